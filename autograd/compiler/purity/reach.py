"""Everything that some code can get at, and whether all of it is of a known kind."""

import gc
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from autograd.arrays.array import ValueArray
from autograd.compiler.purity.classes import visit_class
from autograd.compiler.purity.objects import visit
from autograd.compiler.purity.search import EVERY, Search
from autograd.compiler.purity.state import MISSING, State
from autograd.errors import TraceError
from autograd.value import Value

ADVICE = "Keep it out of the code that is called, and pass in what varies as an input"


class Reach(Search):
    """Code does the same on every call if there is no `doubt` and one call changes nothing.

    Data is followed wherever it leads. A method, or a name in a module, is followed only once some
    code mentions it, so that the random numbers of an `__init__` count for nothing.
    """

    def __init__(
        self,
        roots: Mapping[str, object],
        moving: object = None,
        moving_parts: Iterable[str] = (),
        vouched: bool = False,
    ) -> None:
        """Search from `roots`. If the code is `vouched` for, a doubt does not end the search."""
        super().__init__(moving, moving_parts)
        self._is_vouched = vouched
        self._states = [self.state]
        self.pending.extend(roots.items())
        for kind in Value, ValueArray:  # All code may meet these.
            visit_class(self, kind)
        self._explore()
        if self.formulas:
            # Declaring a primitive vouches for its formulas, but what they read may go stale.
            formulas = Reach(self.formulas, vouched=True)
            self._states += formulas._states
            self.containers |= formulas.containers

    def _explore(self) -> None:
        while self.pending and (self._is_vouched or not self.doubt):
            path, item = self.pending.popleft()
            if id(item) not in self.reached and item is not MISSING:
                self.reached[id(item)] = item
                visit(self, path, item)
            if EVERY in self.names and not self.pending:
                self.mention("the code", self.strings)

    def may_change(self, other: "Reach") -> bool:
        """Whether some call of this code could change what the other reads."""
        may_change_anything = self.doubt or self.formulas or self.assigns or self.caches
        return bool(may_change_anything or self.containers & other.containers)

    def is_stale(self) -> bool:
        """Whether anything that the code reads has changed since the search."""
        return any(map(State.change, self._states))

    def states(self) -> list[State]:
        """What `is_stale` looks at. These do not keep the roots themselves alive."""
        return self._states

    def mentions(self, names: set[str]) -> bool:
        """Whether the code may use an attribute, or a library's function, of one of these names."""
        functions = {getattr(x, "__name__", "") for x in self.reached.values() if callable(x)}
        return not (names | {EVERY}).isdisjoint(self.names | functions)

    def holds(self, value: Value) -> bool:
        return id(value) in self.reached or self.state.holds(value)

    def require_pure(self) -> None:
        """Raise a TraceError if there is a doubt, or if the calls so far have changed anything."""
        self._explore_cached_results()
        if self.doubt:
            raise TraceError(f"cannot compile, because {self.doubt}. {ADVICE}")
        if changed := self.state.change():
            raise TraceError(
                f"cannot compile, because a call changes the state {changed}. {ADVICE}"
            )

    def _explore_cached_results(self) -> None:
        """A cache may fill up, but what it hands out is state like any other."""
        for path, cache in self.caches:
            for part in gc.get_referents(cache):
                if part is vars(cache) or isinstance(part, type):
                    continue
                results = part.values() if type(part) is dict else [part]
                for result in results:
                    self.follow(f"the result of {path}", result)
        self._explore()

    @contextmanager
    def dry_run(self) -> Iterator[None]:
        """Guard a call that the user did not ask for. If it fails, undo it and raise TraceError."""
        self.require_pure()
        try:
            yield
            # Check again: a traced comparison is a node, so storing it changes state that a bool
            # did not.
            self.require_pure()
        except Exception as error:
            self.state.undo()
            if isinstance(error, TraceError):
                raise
            raise TraceError(f"cannot compile, because tracing raised {error!r}") from error
