"""A note for when the `.grad` stored in a leaf differs from the gradient that is shown."""

from collections.abc import Iterable
from math import isclose

from autograd.inspection.account import Account
from autograd.notation.printing import digits
from autograd.value import Value


def notes_on_stored_grads(account: Account, leaves: Iterable[Value]) -> list[str]:
    """A note on the first of `leaves` whose `.grad` is neither 0 nor its gradient, if any."""

    def holds(node: Value, sign: int = 1) -> bool:
        grad = account.original(node).grad
        return isclose(grad, sign * account.gradient[node], rel_tol=1e-9, abs_tol=1e-14)

    for leaf in leaves:
        held = account.original(leaf).grad
        gradient = account.gradient[leaf]
        if held and not holds(leaf):
            # If the nodes after the leaf hold their gradients, then backward() has run and added
            # to an older number. Otherwise the `.grad` may have been set by hand.
            has_run = all(map(holds, [*account.users[leaf], account.output]))
            key = "accumulated" if has_run and not holds(leaf, sign=-1) else "other_grad"
            name = account.name(leaf).text
            return [account.say(key, name=name, held=digits(held), gradient=digits(gradient))]
    return []
