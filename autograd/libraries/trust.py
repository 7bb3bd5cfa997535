"""What is known about libraries. A name stands for itself and for everything under it."""

import sys
from enum import Enum
from functools import cache, lru_cache
from itertools import accumulate
from pathlib import Path, PurePath
from types import MethodDescriptorType, WrapperDescriptorType

PURE = """
    autograd nn numpy scipy.special scipy.constants
    builtins math cmath statistics numbers fractions operator functools itertools collections
    array bisect heapq copy contextlib abc typing types dataclasses enum string
    argparse.Namespace argparse._AttributeHolder sys.float_info sys.maxsize
""".split()  # noqa: SIM905

# These parts of the pure libraries use files, clocks, randomness or global settings.
EXCEPTIONS = """
    autograd.notation autograd.inspection autograd.explanations autograd.pictures autograd.pages
    nn.plot nn.state.files nn.training.fit
    statistics.NormalDist statistics.kde_random
    builtins.print builtins.input builtins.eval builtins.exec builtins.compile
    builtins.__import__ builtins.globals builtins.id builtins.breakpoint
    numpy.random numpy.matlib numpy.testing numpy.ctypeslib numpy.f2py numpy.fromfile numpy.memmap
    numpy.seterr numpy.seterrcall numpy.set_printoptions numpy.datetime64 numpy.lib.npyio
    numpy.lib._npyio_impl numpy.lib.format numpy.lib._format_impl numpy.lib._datasource
""".split()  # noqa: SIM905

# Reading these like the user's own code would only end, much later, at something unknown.
LARGE_LIBRARIES = {"scipy", "pandas", "matplotlib", "sklearn", "torch", "jax", "numba"}
NOT_WORTH_READING = sys.stdlib_module_names | LARGE_LIBRARIES

# These attributes are impure on any object.
IMPURE_ATTRIBUTES = {"grad", "zero_grad", "tofile", "dump", "ctypes", "__globals__"}
# These methods are impure on a pandas table.
IMPURE_TABLE_METHODS = """
    sample eval query info plot hist boxplot
    to_csv to_json to_excel to_pickle to_parquet to_feather to_hdf to_sql to_clipboard
""".split()  # noqa: SIM905
IMPURE_PATH_METHODS = set(dir(Path)) - set(dir(PurePath))

# With these, code can reach an attribute, or call a constructor, without naming it.
ANY_ATTRIBUTE = {"getattr", "vars", "attrgetter", "methodcaller", "__dict__", "__getattribute__"}
ANY_CONSTRUCTOR = {"type", "classmethod", "replace", "__class__"}


class Trust(Enum):
    PURE = "known to be pure"
    UNKNOWN = "not known to be pure"
    READ = "judged by reading its code"


@cache
def trust(name: str) -> Trust:
    """How to treat a dotted name, such as numpy.random.rand."""
    package = name.partition(".")[0]
    if package in sys.stdlib_module_names:
        name = name.lstrip("_")  # The functions of `operator` come from `_operator`.
    prefixes = dotted_prefixes(name)
    if prefixes.intersection(EXCEPTIONS):
        return Trust.UNKNOWN
    if prefixes.intersection(PURE):
        return Trust.PURE
    return Trust.UNKNOWN if package in NOT_WORTH_READING else Trust.READ


def dotted_prefixes(name: str) -> set[str]:
    """For "a.b.c", the names "a", "a.b" and "a.b.c"."""
    return set(accumulate(name.split("."), "{}.{}".format))


@lru_cache(1024)
def is_native(kind: type) -> bool:
    """Whether the class is written in C, so that it may hold what `vars` does not show."""
    methods = WrapperDescriptorType, MethodDescriptorType
    return any(isinstance(m, methods) and m.__objclass__ is kind for m in vars(kind).values())


@lru_cache(1024)
def trust_in_class(kind: type) -> Trust:
    """How to treat a class. One that is written in C has no code that could be read."""
    verdict = trust(f"{kind.__module__}.{kind.__name__}")
    if is_native(kind):
        return Trust.UNKNOWN if verdict is Trust.READ else verdict
    # A class that `exec` made claims to be built in.
    if kind.__module__ == "builtins" and "__module__" in vars(kind):
        return Trust.READ
    return verdict
