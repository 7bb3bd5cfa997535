"""A search through all that some code can get at: what is still to visit, and what was found.

A `path` says how the code gets to an object, as in "model.layers[0]". Error messages show it.
"""

from collections import deque
from collections.abc import Callable, Container, Iterable

from autograd.compiler.purity.state import State
from autograd.libraries.trust import ANY_ATTRIBUTE, ANY_CONSTRUCTOR, IMPURE_ATTRIBUTES

EVERY = "*"  # This stands for any attribute name, once code looks attributes up with `getattr`.
CONSTRUCTORS = {"__init__", "__new__"}
NOT_KNOWN = "is not known to be pure"


class Search:
    def __init__(self, moving: object, moving_parts: Iterable[str]) -> None:
        """The attributes `moving_parts` of `moving` will change while the code runs compiled."""
        self.moving = moving
        self.moving_parts = set(moving_parts)
        self.pending: deque[tuple[str, object]] = deque()
        """The objects that are still to be visited, each with its path."""
        self.reached: dict[int, object] = {}
        """The objects that have been visited, by their id."""
        self.classes: set[type] = set()
        self.containers: set[int] = set()
        """The ids of the containers that could be changed in place."""
        self.formulas: dict[str, object] = {}
        """The formulas of the user's primitives, by their path."""
        self.caches: list[tuple[str, object]] = []
        """The functions that have a `functools` cache, each with its path."""
        self.state = State()

        self.names: set[str] = set()
        """The attribute names that the code mentions."""
        self.strings: set[str] = set()
        """The strings in the code, any of which `getattr` might take as a name."""
        self._listeners: list[Callable[[str], None]] = []

        self.doubt = ""
        """The first reason found why the code may not be pure."""
        self.has_values = False
        self.assigns = False
        """Whether the code may assign to an attribute, or to a variable outside its function."""
        self.asks_identity = ""
        """The path to a function that asks which object something is, or of which class."""
        self.asks_about_a_comparison = ""
        """The path to a function that asks that of a comparison, which in a trace is no bool."""

    def distrust(self, path: str, reason: str = NOT_KNOWN) -> None:
        if not self.doubt:
            self.doubt = f"{path} {reason}"

    def follow(self, path: str, item: object) -> None:
        self.pending.append((path, item))

    def follow_variable(self, path: str, owner: object, name: str) -> None:
        """Watch a variable for changes, and follow what it holds."""
        self.follow(path, self.state.watch_variable(path, owner, name))

    def mention(self, path: str, names: Iterable[str]) -> None:
        """Note that the code at `path` uses attributes of these names, on whatever object."""
        for name in sorted(set(names) - self.names):
            self.names.add(name)
            if name in IMPURE_ATTRIBUTES:
                self.distrust(path, f"uses .{name}")
            for listener in self._listeners:
                listener(name)
            self.mention_implied(path, name)

    def mention_implied(self, path: str, name: str) -> None:
        """Note the attributes that a function such as `getattr` or `type` uses without naming."""
        if name.strip("_") in ("setattr", "delattr"):
            self.assigns = True
        if name in ANY_ATTRIBUTE:
            self.assigns = True
            self.mention(path, [EVERY])
        if name in ANY_CONSTRUCTOR:
            self.mention(path, CONSTRUCTORS)

    def on_mention(self, listener: Callable[[str], None]) -> None:
        """Call `listener` with each name that the code mentions, whether found already or later."""
        self._listeners.append(listener)
        for name in sorted(self.names):
            listener(name)

    def follow_if_mentioned(self, name: str, path: str, item: object) -> None:
        def listener(mentioned: str) -> None:
            if mentioned in (name, EVERY):
                self.follow(path, item)

        self.on_mention(listener)

    def distrust_if_mentioned(
        self, names: Container[str], path: str, reason: str = NOT_KNOWN
    ) -> None:
        def listener(mentioned: str) -> None:
            if mentioned in names or mentioned == EVERY:
                self.distrust(f"{path}.{mentioned}", reason)

        self.on_mention(listener)
