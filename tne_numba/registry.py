"""Every model by the name that `--model` and saved files use."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from tne_numba.errors import InputError

if TYPE_CHECKING:
    from tne_numba.base.model import Model

MODELS = {
    "mtne": "mtne.estimator.MTNE",
    "bidne": "bidne.estimator.BiDNE",
    "forecaster": "forecast.estimator.Forecaster",
    "deepwalk": "baselines.DeepWalk",
    "node2vec": "baselines.Node2Vec",
    "line": "baselines.LINE",
    "grarep": "baselines.GraRep",
    "tne": "baselines.TNE",
    "dynamictriad": "baselines.DynamicTriad",
    "htne": "baselines.HTNE",
    "m2dne": "baselines.M2DNE",
}


def model_class(name: str) -> type[Model]:
    """The estimator class called `name`."""
    if name not in MODELS:
        raise InputError(f"unknown model {name!r}; choose from {', '.join(MODELS)}")
    module, _, attribute = MODELS[name].rpartition(".")
    return getattr(import_module(f"tne_numba.{module}"), attribute)


def model_name(cls: type) -> str:
    """The name under which `cls` is registered."""
    for name, path in MODELS.items():
        if path.endswith(f".{cls.__name__}") and model_class(name) is cls:
            return name
    raise InputError(f"{cls.__name__} is not in tne_numba.registry.MODELS, so it cannot be saved")
