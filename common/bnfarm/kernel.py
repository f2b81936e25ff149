"""The one way to declare a Numba kernel.

Numba checks no bounds, so the typed wrapper in front of a kernel does.
"""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

from bnfarm.clock import work_clock
from bnfarm.kernel_cache import cache_for

F = TypeVar("F", bound=Callable[..., Any])

# No fastmath: a result must not depend on the CPU or on the size of a block. NumPy's error model
# drops the check for division by zero, which would keep loops from being vectorised.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile on first use, cache on disk, and run without the GIL."""
    compiled = njit(**_OPTIONS)(function)
    compiled._cache = cache_for(function)
    return cast(F, compiled)


def inner_kernel(function: F) -> F:
    """A kernel that only other kernels call. It has no Python entry, so it compiles sooner."""
    return cast(F, njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def borrowing_kernel(function: F) -> F:
    """An inner kernel that counts no references, which would cost more than its work."""
    compiled = inner_kernel(function)
    compiled.targetoptions["_nrt"] = False  # type: ignore[attr-defined]
    return compiled


@cache
def _announce_compiling() -> None:
    logging.getLogger("bnfarm").warning(
        "Compiling kernels for this machine; later runs reuse them."
    )


class _CompilerWatch(event.Listener):  # type: ignore[misc]
    def on_start(self, happening: Any) -> None:
        work_clock.pause()
        if happening.kind == "numba:compile":
            module = happening.data["dispatcher"].py_func.__module__ or ""
            if module.startswith("bnfarm"):
                _announce_compiling()

    def on_end(self, happening: Any) -> None:
        work_clock.resume()


# Numba holds its lock both to compile and to load from the cache.
event.register("numba:compiler_lock", _CompilerWatch())
event.register("numba:compile", _CompilerWatch())
