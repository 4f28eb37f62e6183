"""The project's three ways to compile a function, and the cache behind them."""

from __future__ import annotations

import hashlib
import logging
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Without `nnan` and `ninf`: a run that diverges must be seen to.
_OPTIONS: dict[str, Any] = {
    "fastmath": {"nsz", "contract", "reassoc"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}
_jit_modules = {"tne_numba.engine.lanes"}


def kernel(function: F) -> F:
    """Compile a hot loop that Python calls. It drops the GIL and cannot allocate.

    Numba's reference counting is off, so passing arrays to `inline` functions costs nothing
    and threads share no counter. The caller brings every output and scratch array.
    """
    return _compile(function, _nrt=False)


def builder(function: F) -> F:
    """Compile preparation code. It drops the GIL, and may allocate and return arrays."""
    return _compile(function)


def inline(function: F) -> F:
    """Mark a small function to be compiled into its callers. From Python it runs as written."""
    _jit_modules.add(function.__module__)
    register_jitable(forceinline=True, _nrt=False, **_OPTIONS)(function)
    return function


def _compile(function: F, **options: Any) -> F:
    _jit_modules.add(function.__module__)
    compiled = numba.njit(nogil=True, **_OPTIONS, **options)(function)
    # With nowhere to write, or no source file, each process compiles for itself.
    with suppress(RuntimeError, OSError):
        compiled._cache = _Cache(function)
    return cast(F, compiled)


class _Cache(FunctionCache):
    """Numba's disk cache, which also goes stale with a callee's file or with the flags."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file._source_stamp = (
            self._cache_file._source_stamp,
            _fingerprint(function.__module__),
            vars(numba.config)["BOUNDSCHECK"],
        )

    def load_overload(self, signature: Any, context: Any) -> Any:
        found = super().load_overload(signature, context)
        if found is None:
            _announce_compilation()
        return found

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(OSError):  # a full disk costs the next run time, not this run its result
            super().save_overload(signature, result)


@cache
def _announce_compilation() -> None:
    logging.getLogger("tne_numba").info("compiling kernels for this machine; later runs skip this")


@cache
def _fingerprint(module: str) -> str:
    """A hash of the module and of all that it draws compiled code or named tuples from."""
    found, waiting = {__name__}, [module]
    while waiting:
        name = waiting.pop()
        if name in found or name not in sys.modules:
            continue
        found.add(name)
        for value in list(vars(sys.modules[name]).values()):
            home = getattr(value, "__module__", None)
            if home in _jit_modules or (isinstance(value, type) and issubclass(value, tuple)):
                waiting.append(str(home))
    files = (getattr(sys.modules[name], "__file__", None) for name in sorted(found))
    return hashlib.sha256(b"".join(Path(file).read_bytes() for file in files if file)).hexdigest()
