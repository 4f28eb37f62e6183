"""The errors that a user can mend. The command prints each as one line and exits with 2."""

from __future__ import annotations

from importlib import import_module
from types import ModuleType


class TneError(Exception):
    """Base of every error whose message tells the user what to change."""


class InputError(TneError, ValueError):
    """Bad data, a bad parameter, a damaged model file or a job past a limit."""


class UnknownNodeError(InputError, KeyError):
    """An id that the model has never seen."""

    __str__ = ValueError.__str__  # KeyError would put the message in quotes


class TrainingError(TneError, FloatingPointError, ValueError):
    """Training left the finite numbers."""


class MissingExtraError(TneError, ImportError):
    """An optional dependency is not installed."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the extra that brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"this needs {module.partition('.')[0]}, from the '{extra}' extra of tne-numba: "
            f'run pip install ".[{extra}]" in its folder'
        ) from error
