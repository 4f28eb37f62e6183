"""The project's three ways to compile a function."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from tne_numba.engine.dependencies import note_source

F = TypeVar("F", bound=Callable[..., Any])

# Without `nnan` and `ninf`: a run that diverges must be seen to.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"nsz", "contract", "reassoc"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
# Options that are private to Numba. Without them kernels are slower to run or to compile, no more.
_KERNEL: dict[str, Any] = {}
_INLINE: dict[str, Any] = {}
with suppress(ImportError):
    from numba.core.cpu import CPUTargetOptions

    if "_nrt" in dir(CPUTargetOptions):  # switches reference counting off
        _KERNEL["_nrt"] = _INLINE["_nrt"] = False
        if numba.__version__.startswith("0.68."):
            from tne_numba.engine.pipelines import InlineCompiler, KernelCompiler

            _KERNEL["pipeline_class"], _INLINE["pipeline_class"] = KernelCompiler, InlineCompiler


def kernel(function: F) -> F:
    """Compile a hot loop that Python calls. It drops the GIL and cannot allocate.

    Numba's reference counting is off, so passing arrays to `inline` functions costs nothing
    and threads share no counter. The caller brings every output and scratch array.
    """
    return _compile(function, **_KERNEL)


def builder(function: F) -> F:
    """Compile preparation code. It drops the GIL, and may allocate and return arrays."""
    return _compile(function)


def inline(function: F) -> F:
    """Mark a small function to be compiled into its callers. From Python it runs as written."""
    note_source(function)
    register_jitable(forceinline=True, **_INLINE, **_OPTIONS)(function)
    return function


def _compile(function: F, **options: Any) -> F:
    note_source(function)
    compiled = numba.njit(nogil=True, **_OPTIONS, **options)(function)
    # With nowhere to write, no source file, or a Numba whose private cache classes have changed,
    # each process compiles for itself.
    with suppress(Exception):
        from tne_numba.engine.cache import KernelCache

        compiled._cache = KernelCache(function)
    return cast(F, compiled)
