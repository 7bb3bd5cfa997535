"""The optimizers that the page offers: each one's rule, to run and to write out."""

from dataclasses import replace

from autograd.explanations.updates import formula, setting_names
from autograd.pages.live import LiveGraph
from autograd.pages.script import function
from autograd.pages.templates import tree_of
from autograd.symbols.recording import Recording
from nn.optimizers import SGD, Adadelta, Adagrad, Adam, AdamW, Momentum, Optimizer, RMSProp
from nn.training.job import Job
from nn.training.rule import Rule

OFFERED = SGD, Momentum, Adagrad, RMSProp, Adadelta, Adam, AdamW
COMMON_SETTINGS = ["t", "η", "norm", "weight_decay"]  # In the order of Rule.settings


def optimizers(job: Job, live: LiveGraph) -> list[dict[str, object]]:
    """The page's data about each optimizer. The job's own optimizer comes first."""
    jobs = [job]
    for kind in OFFERED:
        if kind.__name__ != _name(job.optimizer):
            # Only the rule is wanted, so one parameter is enough.
            jobs.append(replace(job, optimizer=kind(job.optimizer.params[:1])))
    return [_describe(each, live) for each in jobs]


def _name(optimizer: Optimizer) -> str:
    if type(optimizer) is SGD and optimizer.state_names:
        return "SGD + momentum"
    return type(optimizer).__name__


def _describe(job: Job, live: LiveGraph) -> dict[str, object]:
    optimizer = job.optimizer
    rule = Rule(job).recording()
    names = ["w", "g", *optimizer.state_names, *COMMON_SETTINGS, *setting_names(optimizer)]
    return {
        "name": _name(optimizer),
        "update": function(lambda arguments: rule(*arguments), rule.arguments),
        "states": len(optimizer.state_names),
        "settings": optimizer.settings(),
        "names": names,  # Of the rule's arguments
        "formulas": _formulas(rule, live),
        "withoutDecay": _formulas(rule, live, zeroed=names.index("weight_decay")),
    }


def _formulas(rule: Recording, live: LiveGraph, zeroed: int | None = None) -> list[object]:
    """A formula for each of the rule's results, with the argument at index `zeroed` set to 0."""
    # The page numbers the terms: first the rule's arguments, and then its results.
    terms = live.operations.terms(rule.arguments + len(rule.results))
    arguments = [0.0 if i == zeroed else terms[i] for i in range(rule.arguments)]
    results = dict(zip(rule.results, terms[rule.arguments :]))
    return [tree_of(formula(rule, arguments, results, result, False)) for result in rule.results]
