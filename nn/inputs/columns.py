"""Matching the named columns of a table to those that a model was fitted on."""

import reprlib
from collections import Counter

Names = list[str] | None


def column_names(data: object) -> Names:
    return list(map(str, data.columns)) if hasattr(data, "columns") else None


def are_numbered(labels: Names) -> bool:
    """pandas numbers the columns that have no names."""
    return not labels or labels == list(map(str, range(len(labels))))


def column_order(given: Names, wanted: Names, name: str) -> list[int] | None:
    """Where each wanted column is, or None if they count by position."""
    if not given or not wanted or given == wanted:
        return None
    place = {label: i for i, label in enumerate(given)}
    if len(place) == len(given) == len(wanted) and place.keys() == set(wanted):
        return [place[label] for label in wanted]
    if are_numbered(given) or are_numbered(wanted):
        return None
    missing = list(Counter(wanted) - Counter(given))
    extra = list(Counter(given) - Counter(wanted))
    faults = []
    if extra:
        faults.append(f"has the columns {reprlib.repr(extra)} too many")
    if missing:
        faults.append(f"lacks the columns {reprlib.repr(missing)}, which the model expects")
    fault = ", and ".join(faults) or "has columns of one name, in another order than the model's"
    raise ValueError(
        f"{name} {fault}. Select or rename them, or pass .to_numpy() to go by position"
    )
