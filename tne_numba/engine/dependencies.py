"""A fingerprint of all that a compiled function is built from, which Numba's cache lacks."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from numbers import Number
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_COMPILER = [str(Path(__file__).with_name(name)) for name in ("jit.py", "pipelines.py", "simd.py")]
_sources: dict[Callable[..., Any], str] = {}


def note_source(function: Callable[..., Any]) -> None:
    """Hash the function's file now: by the time it is compiled, the file may have been edited."""
    _sources[function] = _hash_file(function.__code__.co_filename)


def fingerprint(function: Callable[..., Any]) -> str:
    """A hash of the files of the function and its callees, and of the constants that they read."""
    parts, functions = set(_compiler_hashes()), [function]
    for caller in functions:
        parts.add(_sources[caller])
        for name, value in _referenced(caller):
            callee = getattr(value, "py_func", value)
            if isinstance(callee, FunctionType):
                if callee in _sources and callee not in functions:
                    functions.append(callee)
            elif isinstance(value, Number | tuple | np.ndarray):
                parts.add(f"{name} = {value!r}")
            elif isinstance(value, type) and issubclass(value, tuple):
                parts.add(f"{name}{vars(value).get('_fields')}")
    return hashlib.sha256("\n".join(sorted(parts)).encode()).hexdigest()


def _referenced(function: Callable[..., Any]) -> Iterator[tuple[str, Any]]:
    """The globals that a function names, and the attributes that it names of modules among them."""
    names, namespaces = _names(function.__code__), [function.__globals__]
    for namespace in namespaces:
        for name in names & namespace.keys():
            value = namespace[name]
            if not isinstance(value, ModuleType):
                yield name, value
            elif not any(vars(value) is seen for seen in namespaces):
                namespaces.append(vars(value))


def _names(code: CodeType) -> set[str]:
    inner = (_names(constant) for constant in code.co_consts if isinstance(constant, CodeType))
    return set(code.co_names).union(*inner)


@cache
def _compiler_hashes() -> list[str]:
    return list(map(_hash_file, _COMPILER))


def _hash_file(path: str) -> str:
    with suppress(OSError):  # code that was typed at a prompt has no file, and is never cached
        return hashlib.sha256(Path(path).read_bytes()).hexdigest()
    return ""
