"""Numba's disk cache, made to go stale with a callee, a constant or a compiler flag too.

This builds on classes that are private to Numba. Any failure here means only a compilation.
"""

from __future__ import annotations

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numba
from numba.core.caching import FunctionCache

from tne_numba.engine.dependencies import fingerprint


class KernelCache(FunctionCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self.function = function
        del self._cache_file._source_stamp  # raises if Numba no longer keeps it there

    def load_overload(self, signature: Any, context: Any) -> Any:
        found = None
        with suppress(Exception):
            self._cache_file._source_stamp = (
                fingerprint(self.function),
                _field_names(signature),
                vars(numba.config)["BOUNDSCHECK"],
            )
            found = super().load_overload(signature, context)
        if found is None:
            _announce_compilation()
        return found

    def save_overload(self, signature: Any, result: Any) -> None:
        with suppress(Exception):  # a full disk costs the next run time, not this run its result
            super().save_overload(signature, result)


def _field_names(kinds: Any) -> list[Any]:
    """The fields of the named tuples among some Numba types. The cache knows them only by class."""
    named: Any = (kind for kind in kinds if isinstance(kind, numba.types.BaseNamedTuple))
    return [(kind.fields, _field_names(kind)) for kind in named]


@cache
def _announce_compilation() -> None:
    logging.getLogger("tne_numba").info("compiling kernels for this machine; later runs skip this")
