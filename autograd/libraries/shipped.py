"""This library's classes as they were before any user's code ran. What differs is the user's."""

from collections.abc import Iterable

SHIPPED: dict[type, dict[str, object]] = {}
"""The members of each class."""


def record_classes(names: Iterable[object]) -> None:
    """Record the classes among `names`, and those of their bases that are this library's."""
    for kind in names:
        if not isinstance(kind, type):
            continue
        for base in kind.__mro__:
            if base.__module__.split(".")[0] in ("autograd", "nn"):
                SHIPPED.setdefault(base, dict(vars(base)))
