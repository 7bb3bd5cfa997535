"""The optimizers that the page offers: each one's rule, to run and to write out."""

from dataclasses import replace
from typing import Any

from autograd.compiler import Recording
from autograd.pages import LiveGraph, formula, function, setting_names, tree_of
from nn.optimizers import SGD, Adadelta, Adagrad, Adam, AdamW, Momentum, RMSProp
from nn.training.job import Job
from nn.training.rule import Rule

OFFERED = SGD, Momentum, Adagrad, RMSProp, Adadelta, Adam, AdamW
COMMON = ["t", "η", "norm", "weight_decay"]  # As in Rule.settings


def optimizers(job: Job, live: LiveGraph) -> list[dict[str, object]]:
    """The job's own comes first."""
    own, params = _name(job), job.optimizer.params[:1]
    others = [replace(job, optimizer=kind(params)) for kind in OFFERED if kind.__name__ != own]
    return [_described(each, live) for each in [job, *others]]


def _name(job: Job) -> str:
    has_momentum = type(job.optimizer) is SGD and job.optimizer.state_names
    return type(job.optimizer).__name__ + " + momentum" * bool(has_momentum)


def _described(job: Job, live: LiveGraph) -> dict[str, object]:
    optimizer, rule = job.optimizer, Rule(job).recording()
    names = ["w", "g", *optimizer.state_names, *COMMON, *setting_names(optimizer)]
    decay = 2 + len(optimizer.state_names) + COMMON.index("weight_decay")
    return {
        "name": _name(job),
        "update": function(lambda given: rule(*given), rule.arguments),
        "states": len(optimizer.state_names),
        "settings": optimizer.settings(),
        "names": names,
        "formulas": _formulas(rule, live, zero=None),
        "withoutDecay": _formulas(rule, live, zero=decay),
    }


def _formulas(rule: Recording, live: LiveGraph, zero: int | None) -> list[object]:
    """One for each result. Their terms are the rule's arguments, and then its results."""
    terms: list[Any] = live.operations.terms(rule.arguments + len(rule.results))
    given = [0.0 if i == zero else x for i, x in enumerate(terms[: rule.arguments])]
    named = dict(zip(rule.results, terms[rule.arguments :]))
    return [tree_of(formula(rule, given, named, place, False)) for place in rule.results]
