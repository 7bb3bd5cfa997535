"""What is known about libraries. A name stands for itself and for everything under it."""

import sys
from enum import Enum
from functools import cache, lru_cache
from pathlib import Path, PurePath
from types import MethodDescriptorType, WrapperDescriptorType

# fmt: off
PURE = {
    "autograd", "nn", "numpy", "scipy.special", "scipy.constants",
    "builtins", "math", "cmath", "statistics", "numbers", "fractions", "operator", "functools",
    "itertools", "collections", "array", "bisect", "heapq", "copy", "contextlib", "abc", "typing",
    "types", "dataclasses", "enum", "string", "argparse.Namespace", "argparse._AttributeHolder",
    "sys.float_info", "sys.maxsize",
}
# Files, clocks, randomness and global settings
EXCEPTIONS = {
    "autograd.notation", "autograd.inspection", "autograd.explanations", "autograd.pictures",
    "autograd.pages", "nn.plot", "nn.state.files", "nn.training.fit",
    "statistics.NormalDist", "statistics.kde_random",
    *(f"builtins.{name}" for name in [
        "print", "input", "eval", "exec", "compile", "__import__", "globals", "id", "breakpoint",
    ]),
    *(f"numpy.{name}" for name in [
        "random", "matlib", "testing", "ctypeslib", "f2py", "fromfile", "memmap", "seterr",
        "seterrcall", "set_printoptions", "datetime64", "lib.npyio", "lib._npyio_impl",
        "lib.format", "lib._format_impl", "lib._datasource",
    ]),
}
# Reading these like the user's own code would only end, much later, at something unknown.
NOT_WORTH_READING = {
    *sys.stdlib_module_names, "scipy", "pandas", "matplotlib", "sklearn", "torch", "jax", "numba",
}

# Attributes that are unsafe on any object, and methods that are so on a pandas table
IMPURE_ATTRIBUTES = {"grad", "zero_grad", "tofile", "dump", "ctypes", "__globals__"}
IMPURE_TABLE_METHODS = {
    "sample", "eval", "query", "info", "plot", "hist", "boxplot", "to_csv", "to_json", "to_excel",
    "to_pickle", "to_parquet", "to_feather", "to_hdf", "to_sql", "to_clipboard",
}
IMPURE_PATH_METHODS = set(dir(Path)) - set(dir(PurePath))
# Ways to reach an attribute, or to call a constructor, without naming it
ANY_ATTRIBUTE = {"getattr", "vars", "attrgetter", "methodcaller", "__dict__", "__getattribute__"}
ANY_CONSTRUCTOR = {"type", "classmethod", "replace", "__class__"}
# fmt: on


class Trust(Enum):
    PURE = "known to be pure"
    UNKNOWN = "not known to be pure"
    READ = "judged by reading its code"


@cache
def trust(name: str) -> Trust:
    """How to treat a dotted name, such as numpy.random.rand."""
    parts = name.split(".")
    if parts[0] in sys.stdlib_module_names:
        parts[0] = parts[0].lstrip("_")  # operator's functions come from _operator.
    names = {".".join(parts[: i + 1]) for i in range(len(parts))}
    if names & EXCEPTIONS:
        return Trust.UNKNOWN
    if names & PURE:
        return Trust.PURE
    return Trust.UNKNOWN if {name.split(".")[0], *names} & NOT_WORTH_READING else Trust.READ


@lru_cache(1024)
def is_native(kind: type) -> bool:
    """Whether the class is written in C, so that it may hold what `vars` does not show."""
    methods = WrapperDescriptorType, MethodDescriptorType
    return any(isinstance(m, methods) and m.__objclass__ is kind for m in vars(kind).values())


@lru_cache(1024)
def trust_in_class(kind: type) -> Trust:
    verdict = trust(f"{kind.__module__}.{kind.__name__}")
    if is_native(kind):
        return Trust.UNKNOWN if verdict is Trust.READ else verdict
    # A class that `exec` made claims to be built in.
    is_stray = kind.__module__ == "builtins" and "__module__" in vars(kind)
    return Trust.READ if is_stray else verdict
