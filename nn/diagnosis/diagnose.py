"""`diagnose`, which says in words why a network does not learn, and its result."""

from dataclasses import dataclass
from typing import Any

from autograd.notation.language import Catalogue, Language
from nn.diagnosis.findings import examine
from nn.diagnosis.survey import Survey
from nn.inputs.tables import Data
from nn.losses import Loss, mse
from nn.module import Module
from nn.training.epochs import History
from nn.training.fit import new_job


@dataclass(frozen=True)
class Finding:
    """One fault. Its `text` gives the evidence and a remedy."""

    kind: str
    text: str

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, repr=False)
class Diagnosis:
    """The faults that were found, causes first, and a summary of what was examined."""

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
    job = new_job(model, X, y, loss, optimizer=None, batch_size=None)
    try:
        survey = Survey(job)
    except ValueError as error:
        if loss is mse:
            error.add_note("diagnose used mse. Pass it the loss= that fit had.")
        raise
    findings = []
    for key, numbers in examine(survey, history).items():
        kind = key.split("_")[0]  # The keys rate_low and rate_rising are both of the kind "rate".
        findings.append(Finding(kind, say(f"finding_{key}", **_rounded(numbers))))

    name = getattr(loss, "__name__", "loss")
    losses = _rounded({"loss": survey.loss, "baseline": survey.baseline})
    summary = [say("surveyed", len(survey.rows), name=name, **losses)]
    if not survey.layers:
        summary.append(say("no_layers"))
    if not findings:
        summary.append(say("no_findings"))
        if history is None:
            summary.append(say("no_history"))
    return Diagnosis(findings, " ".join(summary))


def _rounded(numbers: dict[str, object]) -> dict[str, Any]:
    """The parts of a message, with each float written to three digits."""
    return {name: f"{x:.3g}" if isinstance(x, float) else x for name, x in numbers.items()}
