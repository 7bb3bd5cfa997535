"""Everything that some code can get at, and whether all of it is of a known kind."""

import builtins
import gc
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import is_dataclass
from functools import partial
from pathlib import PurePath
from types import BuiltinFunctionType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

from autograd.arrays.array import ValueArray
from autograd.compiler.purity.bytecode import mentions
from autograd.compiler.purity.state import CONTAINERS, MISSING, State, is_atom
from autograd.errors import TraceError
from autograd.libraries import trust as libraries
from autograd.libraries.shipped import SHIPPED
from autograd.libraries.trust import Trust, is_native, trust, trust_in_class
from autograd.op import Op, Primitive
from autograd.value import Value

EVERY = "*"  # Stands for any attribute name, once code looks attributes up with `getattr`.
CONSTRUCTORS = {"__init__", "__new__"}
# Neither Python nor this library calls these in the middle of a call, unless the code names them.
ON_MENTION = {
    *CONSTRUCTORS, "__post_init__", "__init_subclass__", "__annotate_func__", "__repr__", "__str__",
    "__getstate__", "__setstate__", "predict", "zero_grad", "state_dict", "load_state_dict",
}  # fmt: skip
MADE_BY_DATACLASS = {"__eq__", "__lt__", "__le__", "__gt__", "__ge__", "__setattr__", "__delattr__"}
ADVICE = "Keep it out of the code that is called, and pass in what varies as an input"


class Reach:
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
        """The attributes `moving_parts` of `moving` will change while the code runs compiled."""
        self.doubt = ""
        self.state = State()
        self.reached: dict[int, object] = {}
        self.has_values = self._assigns = False
        self._containers: set[int] = set()
        self._moving, self._moving_parts = moving, set(moving_parts)
        self._pending = deque(roots.items())
        self._names: set[str] = set()
        self._strings: set[str] = set()
        self._lookups: list[Callable[[str], object]] = []
        self._classes: set[type] = set()
        self._formulas: dict[str, object] = {}
        self._caches: list[tuple[str, object]] = []
        self._is_vouched = vouched
        self.asks_identity = self.asks_about_a_comparison = ""
        """The path to a function that does so. In a trace, a comparison is no bool."""
        for kind in Value, ValueArray:  # Any code may meet these.
            self._class(kind)
        self._explore()
        # Declaring a primitive vouches for its formulas, but what they read may still go stale.
        self._vouched = Reach(self._formulas, vouched=True) if self._formulas else None
        self._containers |= self._vouched._containers if self._vouched else set()

    def _explore(self) -> None:
        while self._pending and (self._is_vouched or not self.doubt):
            path, item = self._pending.popleft()
            if id(item) not in self.reached and item is not MISSING:
                self.reached[id(item)] = item
                self._visit(path, item)
            if EVERY in self._names and not self._pending:
                self._mention("the code", self._strings)

    def may_change(self, other: "Reach") -> bool:
        """Whether some call of this code could change what the other reads."""
        is_unknown = self.doubt or self._formulas or self._assigns or self._caches
        return bool(is_unknown or self._containers & other._containers)

    def is_stale(self) -> bool:
        return bool(self.state.change() or (self._vouched and self._vouched.is_stale()))

    def states(self) -> list[State]:
        """What `is_stale` looks at. These do not keep the roots themselves alive."""
        return [self.state, *(self._vouched.states() if self._vouched else [])]

    def mentions(self, names: set[str]) -> bool:
        """Whether the code may use an attribute, or a library's function, of one of these names."""
        functions = {getattr(x, "__name__", "") for x in self.reached.values() if callable(x)}
        return not (names | {EVERY}).isdisjoint(self._names | functions)

    def holds(self, value: Value) -> bool:
        return id(value) in self.reached or self.state.holds(value)

    def require_pure(self) -> None:
        # A cache may fill up, but what it hands out is state like any other.
        for path, cache in self._caches:
            for part in gc.get_referents(cache):
                if part is not vars(cache) and not isinstance(part, type):
                    results = part.values() if type(part) is dict else [part]
                    self._pending.extend((f"the result of {path}", x) for x in results)
        self._explore()
        if self.doubt:
            raise TraceError(f"cannot compile, because {self.doubt}. {ADVICE}")
        if changed := self.state.change():
            raise TraceError(
                f"cannot compile, because a call changes the state {changed}. {ADVICE}"
            )

    @contextmanager
    def dry_run(self) -> Iterator[None]:
        """For a call that the job does not need. It fails as a TraceError, and leaves no mark."""
        self.require_pure()
        try:
            yield
            self.require_pure()  # It may have stored a condition, where a bool changed nothing.
        except Exception as error:
            self.state.undo()
            if isinstance(error, TraceError):
                raise
            raise TraceError(f"cannot compile, because tracing raised {error!r}") from error

    def _distrust(self, path: str, what: str = "is not known to be pure") -> None:
        self.doubt = self.doubt or f"{path} {what}"

    def _follow(self, path: str, item: object) -> None:
        self._pending.append((path, item))

    def _follow_variable(self, path: str, owner: object, name: str) -> None:
        self._follow(path, self.state.watch_variable(path, owner, name))

    def _mention(self, path: str, names: Iterable[str]) -> None:
        for name in sorted(set(names) - self._names):
            self._names.add(name)
            if name in libraries.IMPURE_ATTRIBUTES:
                self._distrust(path, f"uses .{name}")
            for look_up in list(self._lookups):
                look_up(name)
            self._mention_implied(path, name)

    def _mention_implied(self, path: str, name: str) -> None:
        is_setter = name.strip("_") in ("setattr", "delattr")
        self._assigns |= is_setter or name in libraries.ANY_ATTRIBUTE
        if name in libraries.ANY_ATTRIBUTE:
            self._mention(path, [EVERY])
        if name in libraries.ANY_CONSTRUCTOR:
            self._mention(path, CONSTRUCTORS)

    def _on_mention(self, look_up: Callable[[str], object]) -> None:
        self._lookups.append(look_up)
        for name in sorted(self._names):
            look_up(name)

    def _distrust_names(self, path: str, names: Iterable[str], what: str) -> None:
        def look_up(name: str) -> None:
            if name in names or name == EVERY:
                self._distrust(f"{path}.{name}", what)

        self._on_mention(look_up)

    def _visit(self, path: str, item: Any) -> None:
        if _is_plain(type(item)):
            self.has_values |= isinstance(item, Value)
        elif isinstance(item, FunctionType):
            self._function(path, item)
        elif isinstance(item, ModuleType):
            self._module(path, item)
        elif isinstance(item, type):
            self._class(item)
            self._mention_implied(path, item.__name__)
            for name in CONSTRUCTORS:
                self._class_attribute(item, name)
        elif isinstance(item, Op):
            if isinstance(item, Primitive):
                self._formulas[path] = item.forward, item.derivatives
        elif isinstance(item, BuiltinFunctionType):
            self._native_function(path, item)
        elif _is_table(type(item)):
            self._container(path, item, np.asarray(item))
            self._distrust_names(path, libraries.IMPURE_TABLE_METHODS, "is not known to be pure")
        elif _is_path(type(item)):  # It is only a name, until a method goes to the disk.
            self._distrust_names(path, libraries.IMPURE_PATH_METHODS, "uses the file system")
        elif _is_unknown(item):
            self._distrust(f"{path} (a {type(item).__module__}.{type(item).__name__})")
        else:
            self._instance(path, item)

    def _native_function(self, path: str, function: BuiltinFunctionType) -> None:
        owner, name = function.__self__, function.__name__
        if owner is not None and not isinstance(owner, ModuleType):
            self._follow(path, owner)
            self._mention(path, [name])
        elif trust(f"{function.__module__ or 'builtins'}.{name}") is Trust.PURE:
            self._mention_implied(path, name)
        else:
            self._distrust(path)

    def _function(self, path: str, function: FunctionType) -> None:
        code, scope = function.__code__, function.__globals__
        # Not `__module__`, which `functools.wraps` copies from another function
        verdict = trust(f"{scope.get('__name__', '__main__')}.{code.co_name}")
        if Trust.UNKNOWN in (verdict, trust(f"{function.__module__}.{code.co_name}")):
            return self._distrust(path)
        cells = dict(zip(code.co_freevars, function.__closure__ or ()))
        held = {n: self.state.watch_variable(n, cell, "cell_contents") for n, cell in cells.items()}
        if verdict is Trust.PURE:  # Such as grad(f), which holds the user's f
            self._mention_implied(path, code.co_name)
            return self._pending.extend(held.items())

        used = mentions(code)
        if used.imports:
            self._distrust(path, "holds an import")
        self._strings |= used.strings
        self._assigns |= used.assigns
        self.asks_identity = path if used.asks_identity else self.asks_identity
        if used.asks_about_a_comparison:
            self.asks_about_a_comparison = path
        place = f"in {code.co_name}, " if code.co_name.isidentifier() else ""
        self._mention(path, used.attributes)
        self.state.watch_variable(path, function, "__code__")
        for name in "__defaults__", "__kwdefaults__":
            self._follow_variable(f"{path}.{name}", function, name)
        self._attributes(path, function)
        for name, *attributes in used.enclosing_chains:
            if name != "__class__":  # That is only how super() finds its way.
                self._chain(place + name, held[name], attributes)
        for name, *attributes in used.global_chains:
            item = self.state.watch_variable(name, scope, name)
            self._chain(
                place + name, getattr(builtins, name, item) if item is MISSING else item, attributes
            )
        return None

    def _chain(self, path: str, item: object, attributes: list[str]) -> None:
        """Reaching np.exp is not reaching all of NumPy, nor is Class.x calling the class."""
        while attributes and isinstance(item, ModuleType):
            path, item = f"{path}.{attributes[0]}", self._in_module(path, item, attributes[0])
            attributes = attributes[1:]
        self._mention(path, attributes)
        if attributes and isinstance(item, type):
            self._class(item)
        else:
            self._follow(path, item)

    def _in_module(self, path: str, module: ModuleType, name: str) -> object:
        path, verdict = f"{path}.{name}", trust(f"{module.__name__}.{name}")
        item = self.state.watch_variable(path, vars(module), name)
        if verdict is Trust.PURE:
            return getattr(module, name, MISSING)
        if verdict is Trust.UNKNOWN or item is MISSING:
            self._distrust(path)
            return MISSING
        return item

    def _module(self, path: str, module: ModuleType) -> None:
        """A module that is handed around, so that any mention of an attribute may mean it."""
        names = set(dir(module))

        def look_up(name: str) -> None:
            if name == EVERY:
                self._distrust(path, "may be searched with getattr")
            elif name in names and not name.startswith("__"):
                self._follow(f"{path}.{name}", self._in_module(path, module, name))

        if trust(module.__name__) is Trust.UNKNOWN:
            self._distrust(path)
        else:
            self._on_mention(look_up)

    def _class(self, kind: type) -> None:
        if kind in self._classes:
            return
        self._classes.add(kind)
        if kind in SHIPPED:
            self._additions(kind)
        for base in kind.__mro__[1:]:
            if base in SHIPPED:
                self._class(base)
        if any(trust_in_class(base) is Trust.UNKNOWN for base in kind.__mro__):
            self._distrust(f"{kind.__module__}.{kind.__name__}")
        elif own := _own_classes(kind):
            self._class(type(kind))
            # Python calls these without being told, and a library calls what is overridden.
            inherited = {name for base in kind.__mro__ if base not in own for name in vars(base)}
            for name in sorted({name for base in own for name in vars(base)} - ON_MENTION):
                if name in inherited or name.startswith("__"):
                    self._class_attribute(kind, name)
            self._on_mention(partial(self._class_attribute, kind))

    def _additions(self, kind: type) -> None:
        """What users have put into one of this library's classes is their code."""
        self.state.watch_class(kind)
        shipped = {name for base in kind.__mro__ for name in SHIPPED.get(base, vars(base))}
        for name, member in vars(kind).items():
            path = f"{kind.__name__}.{name}"
            if member is SHIPPED[kind].get(name, MISSING) or _is_machinery(kind, name):
                continue
            if name not in ON_MENTION and (name in shipped or name.startswith("__")):
                self._follow(path, member)
            else:
                self._on_mention(partial(self._follow_if, name, path, member))

    def _class_attribute(self, kind: type, wanted: str) -> None:
        for base in _own_classes(kind):
            for name in vars(base).keys() - ON_MENTION if wanted == EVERY else [wanted]:
                if not _is_machinery(base, name):
                    self._follow_variable(f"{base.__name__}.{name}", base, name)

    def _instance(self, path: str, item: Any) -> None:
        kind: type = type(item)
        self._class(kind)
        self._mention_implied(path, kind.__name__)
        is_own = trust_in_class(kind) is Trust.READ
        if kind is np.vectorize:
            return self._follow(path, item.pyfunc)
        if not is_own and kind not in (MethodType, partial) and hasattr(item, "__wrapped__"):
            self._caches += [(path, item)] * hasattr(item, "cache_info")
            return self._follow(path, item.__wrapped__)  # Its cache is no state of the user's.
        if isinstance(item, (*CONTAINERS, tuple, frozenset)):
            self._container(path, item, item)
            self._follow(path, item.default_factory if isinstance(item, defaultdict) else None)
        elif any(map(is_native, kind.__mro__[:-1])):  # A method, a property, a partial, a view…
            self._pending.extend((path, x) for x in gc.get_referents(item) if x is not kind)
        return self._attributes(path, item)

    def _attributes(self, path: str, item: object) -> None:
        found = dict(getattr(item, "__dict__", ()))
        if item is self._moving:
            self._distrust_names(path, self._moving_parts, "changes while training runs")
            for name in sorted(found):
                self._steady_attribute(path, name)
            self._on_mention(partial(self._steady_attribute, path))
            return
        if hasattr(item, "__dict__"):
            self.state.watch_container(path, vars(item))
        for base in _own_classes(type(item)):
            for name, slot in vars(base).items():
                if isinstance(slot, MemberDescriptorType):
                    found[name] = self.state.watch_variable(f"{path}.{name}", item, name)
        for name, part in found.items():
            # Such as a generator that only `__init__` used
            if not callable(part) and _is_unknown(part):
                self._on_mention(partial(self._follow_if, name, f"{path}.{name}", part))
            else:
                self._follow(f"{path}.{name}", part)

    def _steady_attribute(self, path: str, name: str) -> None:
        if name not in self._moving_parts:
            self._follow_variable(f"{path}.{name}", vars(self._moving), name)

    def _follow_if(self, wanted: str, path: str, item: object, name: str) -> None:
        if name in (wanted, EVERY):
            self._follow(path, item)

    def _container(self, path: str, container: object, cells: Any) -> None:
        keys: Iterable[object] = ()
        if isinstance(cells, np.ndarray):
            cells = list(cells.flat) if cells.dtype == object else []
        elif isinstance(cells, dict):
            keys, cells = cells, [*cells.values(), *cells]
        kinds = set(map(type, cells))
        has_values = any(issubclass(kind, Value) for kind in kinds)
        self.has_values |= has_values
        are_plain = all(map(_is_plain, kinds))
        if not isinstance(container, (tuple, frozenset)):
            # A view changes with the array that it shows.
            base = container.base if isinstance(container, np.ndarray) else None
            self._containers.add(id(container if base is None else base))
            self.state.watch_container(path, container, are_plain and not has_values)
        if not are_plain:
            names = [*keys, *range(len(cells))]
            self._pending.extend((f"{path}[{k!r:.20}]", cell) for k, cell in zip(names, cells))


def _is_plain(kind: type) -> bool:
    """A number, a piece of text or a Value, of a class that adds no code of the user's."""
    return (issubclass(kind, Value) or is_atom(kind)) and trust(kind.__module__) is not Trust.READ


def _is_table(kind: type) -> bool:
    return kind.__module__.startswith("pandas") and hasattr(kind, "__pandas_priority__")


def _is_path(kind: type) -> bool:
    return issubclass(kind, PurePath) and trust_in_class(kind) is not Trust.READ


def _is_unknown(item: object) -> bool:
    kind: type = type(item)
    if _is_plain(kind) or _is_table(kind) or _is_path(kind):
        return False
    is_exhaustible = isinstance(item, Iterator) and trust_in_class(kind) is not Trust.READ
    return is_exhaustible or any(trust_in_class(base) is Trust.UNKNOWN for base in kind.__mro__)


def _own_classes(kind: type) -> list[type]:
    return [base for base in kind.__mro__ if trust_in_class(base) is Trust.READ]


def _is_machinery(kind: type, name: str) -> bool:
    """What Python itself keeps in a class, such as its annotations."""
    member = vars(kind).get(name)
    if name in MADE_BY_DATACLASS and is_dataclass(kind) and isinstance(member, FunctionType):
        return member.__code__.co_filename == "<string>"
    is_code = callable(member) or isinstance(member, (classmethod, property))
    if name == "_abc_impl" or isinstance(member, MemberDescriptorType):
        return True
    return name.startswith("__") and not is_code
