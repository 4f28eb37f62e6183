"""Each model's cases, by the name that `--model` takes."""

from __future__ import annotations

from importlib import import_module

from tne_numba.errors import InputError
from tne_numba.gradcheck.baselines import CASES
from tne_numba.gradcheck.case import Case
from tne_numba.registry import MODELS

_OWN_MODULE = ("mtne", "bidne", "forecaster")
CHECKED = (*_OWN_MODULE, *CASES)


def cases(model: str) -> list[Case]:
    """A case for each term of the model's loss."""
    if model not in CHECKED:
        problem = f"{model} has no gradient" if model in MODELS else f"unknown model {model!r}"
        raise InputError(f"{problem}; choose from {', '.join(CHECKED)}")
    if model in CASES:
        return CASES[model]()
    return import_module(f"tne_numba.gradcheck.{model}").cases()
