"""Having numba build a function once, and find it again in later processes."""

import sys
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core import event

# numba notices edits only to a function's own file, but the kernel is made from the table too.
_SOURCES = [*Path(__file__).parent.glob("*.py"), *Path(__file__).parent.parent.glob("*.py")]
_SOURCE_DIGEST = sha256(b"".join(path.read_bytes() for path in sorted(_SOURCES))).hexdigest()

# The kernel allocates nothing, so it can do without numba's reference counting.
_OPTIONS = {"error_model": "numpy", "_nrt": False}


def inner(**options: Any) -> Callable[[Any], Any]:
    """For functions that only other compiled functions call."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS, **options)


def entry_point(signature: str) -> Callable[[Any], Any]:
    """For functions that Python calls. They are built, or loaded, right away."""

    def build(function: Any) -> Any:
        with event.install_listener("numba:compile", _Announcer(function.__name__)):
            return _cached(numba.njit, signature, function, "", nogil=True)

    return build


def c_function(signature: Any, function: Any, contents: str) -> Any:
    """A function to be called by address. `contents` must tell it from others of its name."""
    return _cached(numba.cfunc, signature, function, contents)


def _cached(decorator: Any, signature: Any, function: Any, contents: str, **options: Any) -> Any:
    function.__qualname__ += "_" + sha256((_SOURCE_DIGEST + contents).encode()).hexdigest()[:12]
    try:
        return decorator(signature, cache=True, **_OPTIONS, **options)(function)
    except (RuntimeError, OSError):  # Neither the package's folder nor the user's can be written.
        return decorator(signature, **_OPTIONS, **options)(function)


class _Announcer(event.Listener):
    def __init__(self, name: str) -> None:
        self.name = name

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"].__name__ == self.name:
            print(
                f"hanagrad: compiling the {self.name} kernel. This takes a few seconds, once.",
                file=sys.stderr,
                flush=True,
            )

    def on_end(self, ended: event.Event) -> None:
        pass
