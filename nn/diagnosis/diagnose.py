"""`diagnose`, and its result."""

from dataclasses import dataclass
from typing import Any

from autograd.internals import Catalogue, Language
from nn.core.data import Data
from nn.diagnosis.findings import examine
from nn.diagnosis.survey import Survey
from nn.losses import Loss, mse
from nn.module import Module
from nn.training.epochs import History
from nn.training.fit import new_job


@dataclass(frozen=True)
class Finding:
    kind: str
    text: str
    """The evidence, and a remedy."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False)
class Diagnosis:
    findings: list[Finding]
    summary: str

    def __repr__(self) -> str:
        return "\n".join([self.summary, *(f"{x.kind}: {x.text}" for x in self.findings)])


def diagnose(
    model: Module,
    X: Data,
    y: Data,
    *,
    loss: Loss = mse,
    history: History | None = None,
    language: Language = "en",
) -> Diagnosis:
    """Look for the usual reasons why a network does not learn. The model stays as it is.

    With the `history` that `fit` gave, it also judges the learning rate and overfitting.
    """
    say = Catalogue(language)
    if not isinstance(history, History | None):
        raise TypeError(f"history must be what fit returned, got {type(history).__name__}")
    job = new_job(model, X, y, loss, None, None)
    try:
        survey = Survey(job)
    except ValueError as error:
        if loss is mse:
            error.add_note("diagnose used mse. Pass it the loss= that fit had.")
        raise
    findings = [
        Finding(key.split("_")[0], say(f"finding_{key}", **_written(numbers)))
        for key, numbers in examine(survey, history)
    ]
    numbers = {"name": getattr(loss, "__name__", "loss"), "loss": survey.loss}
    parts = [say("surveyed", len(survey.rows), **_written(numbers | {"baseline": survey.baseline}))]
    parts += [say("no_layers")] * (not survey.layers) + [say("no_findings")] * (not findings)
    parts += [say("no_history")] * (history is None and not findings)
    return Diagnosis(findings, " ".join(parts))


def _written(numbers: dict[str, object]) -> dict[str, Any]:
    return {name: f"{x:.3g}" if isinstance(x, float) else x for name, x in numbers.items()}
