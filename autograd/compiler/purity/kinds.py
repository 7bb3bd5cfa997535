"""The kinds of object that the search tells apart."""

from collections.abc import Iterator
from pathlib import PurePath

from autograd.compiler.purity.state import is_atom
from autograd.libraries.trust import Trust, trust, trust_in_class
from autograd.value import Value


def is_plain(kind: type) -> bool:
    """Whether this is a class of numbers, text or Values that adds no code of the user's."""
    return (issubclass(kind, Value) or is_atom(kind)) and trust(kind.__module__) is not Trust.READ


def is_table(kind: type) -> bool:
    return kind.__module__.startswith("pandas") and hasattr(kind, "__pandas_priority__")


def is_path(kind: type) -> bool:
    return issubclass(kind, PurePath) and not is_users(kind)


def is_users(kind: type) -> bool:
    """Whether the class is the user's own, and so is judged by reading its code."""
    return trust_in_class(kind) is Trust.READ


def users_classes(kind: type) -> list[type]:
    """The user's own classes among `kind` and its bases."""
    return list(filter(is_users, kind.__mro__))


def has_unknown_base(kind: type) -> bool:
    return Trust.UNKNOWN in map(trust_in_class, kind.__mro__)


def is_unknown(kind: type) -> bool:
    """Whether objects of this class may have state that cannot be seen, as an iterator has."""
    if is_plain(kind) or is_table(kind) or is_path(kind):
        return False
    return has_unknown_base(kind) or (issubclass(kind, Iterator) and not is_users(kind))
