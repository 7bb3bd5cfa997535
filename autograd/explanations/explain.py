"""`explain`: why a gradient is what it is."""

import os
import pathlib
from collections.abc import Iterable
from math import inf
from typing import Literal, get_args

from autograd.explanations.answer_key import AnswerKey
from autograd.explanations.documents import as_html, as_tex
from autograd.explanations.matrices import MatrixForm
from autograd.explanations.one_gradient import OneGradient
from autograd.explanations.stored import notes_on_stored_grads
from autograd.explanations.updates import Optimizer, descent, enough_digits, step_of
from autograd.graphs.collector import collector_paused
from autograd.graphs.nodes import require_value
from autograd.inspection.account import Account
from autograd.inspection.paths import Path
from autograd.nonfinite import raise_on_nan
from autograd.notation.equations import Block, Line, as_latex, as_text
from autograd.notation.language import Language
from autograd.notation.printing import digits, words
from autograd.op import as_float
from autograd.value import Value, topological_order

FormName = Literal["scalar", "matrix"]
MOST_IN_A_KEY = 5000  # The most nodes that an answer key writes out


@collector_paused()
def explain(
    y: Value,
    x: Value | None = None,
    max_paths: int = 8,
    *,
    lr: float | None = None,
    optimizer: Optimizer | None = None,
    form: FormName = "scalar",
    samples: Iterable[object] | None = None,
    language: Language = "en",
) -> "Explanation":
    """∂y/∂x as a sum over paths; or without `x`, the whole forward and backward pass.

    `lr` adds one step of gradient descent, and `optimizer` its own next step, on paper only.
    `form="matrix"` writes layers with W, δ and ⊙. `samples` names the rows of a batch.
    """
    require_value(y, "explain")
    if x is not None:
        require_value(x, "explain")
    if max_paths < 1:
        raise ValueError(f"max_paths must be at least 1, got {max_paths}")
    if lr is not None and not 0 <= as_float(lr) < inf:
        raise ValueError(f"lr must be at least 0 and finite, got {lr}")
    if optimizer is not None and not hasattr(optimizer, "state_names"):
        raise TypeError(f"optimizer must be such as Adam(model.parameters()), got {optimizer!r}")
    if lr is not None and optimizer is not None:
        raise ValueError("the optimizer has a rate of its own: pass either lr or optimizer")
    if (lr is not None or optimizer is not None) and x is not None and x.operation:
        raise ValueError("only a leaf can be updated: leave out lr, or ask about a weight")
    if form not in get_args(FormName):
        raise ValueError(f'form must be "scalar" or "matrix", got {form!r}')
    if form == "matrix" and x is not None:
        raise ValueError('form="matrix" writes out all the layers: leave out x')
    if x is None and form == "scalar":
        size = len(topological_order(y))
        if size > MOST_IN_A_KEY:
            raise ValueError(
                f"{size:,} nodes are too many to write out whole (the limit is {MOST_IN_A_KEY:,}): "
                "ask about one node, with explain(y, x)"
            )
    return Explanation(Account(y, x, samples, language), max_paths, form, lr, optimizer)


class Explanation:
    """Print it, or show it in Jupyter. The paths' products plus `remainder` make `gradient`."""

    def __init__(
        self,
        account: Account,
        max_paths: int,
        form: FormName,
        lr: float | None,
        optimizer: Optimizer | None,
    ) -> None:
        self._say = account.say
        x = account.asked
        weights = account.weights if x is None else [x]
        raise_on_nan(account.nodes, account.causes, weights)
        self.gradients = {str(account.names.of[w]): account.gradient.get(w, 0.0) for w in weights}
        if x is None:
            key = AnswerKey(account) if form == "scalar" else MatrixForm(account)
            blocks = key.blocks()
            self.notes = key.notes() + account.notes() + notes_on_stored_grads(account, weights)
        else:
            one = OneGradient(account, x, max_paths)
            self.gradient = one.gradient
            self.remainder = one.remainder
            self.path_count = one.path_count
            self.paths = [_through_originals(path, account) for path in one.paths]
            blocks = one.blocks()
            self.notes = one.notes()
        if form == "scalar" and (x is None or self.paths):
            lines = [Line(name, ":", words(text)) for name, text in account.classes()]
            blocks.append(Block("", lines))
        self._blocks = [block for block in blocks if block.lines]
        if lr is not None:
            self._add_update(account, *descent(account, weights, float(lr)))
        elif optimizer is not None:
            self._add_update(account, *step_of(optimizer, account, weights))

    def _add_update(self, account: Account, block: Block, new: dict[Value, float]) -> None:
        """Add the block that works out the `new` weights, and say what they do to the output."""
        if block.lines:
            self._blocks.append(block)
        self.updates = {str(account.names.of[w]): new[w] for w in new}
        self.loss_after = account.textbook.result_with({w.serial: new[w] for w in new})
        x = account.asked
        precision = enough_digits(account.output.data, self.loss_after)
        effect = account.say(
            "effect" if x is None else "effect_of_one",
            weight="" if x is None else account.name(x).text,
            name=account.name(account.output).text,
            before=digits(account.output.data, precision),
            after=digits(self.loss_after, precision),
        )
        self.notes.insert(0, effect)

    def __str__(self) -> str:
        return as_text(self._blocks, self.notes)

    __repr__ = __str__

    def latex(self) -> str:
        """An `aligned` environment, for use in display math."""
        return as_latex(self._blocks, self.notes)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a whole .tex document, or an .html page that prints well."""
        match pathlib.Path(path).suffix.lower():
            case ".tex":
                content = as_tex(self._blocks, self.notes)
            case ".html":
                content = as_html(self._blocks, self.notes, self._say("key"), self._say.language)
            case _:
                raise ValueError(f"cannot save {path}: end its name in .tex or .html")
        pathlib.Path(path).write_bytes(content.encode())

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"


def _through_originals(path: Path, account: Account) -> Path:
    """The same path through the user's own nodes, rather than the account's copies."""
    own = account.original
    edges = (edge._replace(source=own(edge.source), target=own(edge.target)) for edge in path.edges)
    return Path(own(path.start), tuple(edges))
