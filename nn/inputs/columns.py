"""Matching the named columns of a table to those that a model was fitted on."""

import reprlib
from collections import Counter

Names = list[str] | None


def column_names(data: object) -> Names:
    """The names of a pandas table's columns, or None for other data."""
    return list(map(str, data.columns)) if hasattr(data, "columns") else None


def are_numbered(labels: Names) -> bool:
    """Whether the columns lack real names. pandas then numbers them from 0."""
    return not labels or labels == list(map(str, range(len(labels))))


def column_order(given: Names, wanted: Names, name: str) -> list[int] | None:
    """The index in `given` of each wanted column, or None if the columns go by position."""
    if not given or not wanted or given == wanted:
        return None
    index = {label: i for i, label in enumerate(given)}
    if len(index) == len(given) == len(wanted) and index.keys() == set(wanted):
        return [index[label] for label in wanted]
    if are_numbered(given) or are_numbered(wanted):
        return None
    raise ValueError(
        f"{name} {_mismatch(Counter(given), Counter(wanted))}. "
        "Select or rename them, or pass .to_numpy() to go by position"
    )


def _mismatch(given: Counter[str], wanted: Counter[str]) -> str:
    """How the given columns differ from the wanted ones, for an error message."""
    faults = []
    if extra := list(given - wanted):
        faults.append(f"has the columns {reprlib.repr(extra)} too many")
    if missing := list(wanted - given):
        faults.append(f"lacks the columns {reprlib.repr(missing)}, which the model expects")
    return ", and ".join(faults) or "has columns of one name, in another order than the model's"
