"""Every model by the name that `--model` and saved files use."""

from __future__ import annotations

import re
from importlib import import_module
from typing import Any

from tne_numba.errors import InputError

_BUILT_IN = {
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
# A built-in model stands as its path, so that listing the names imports nothing.
MODELS: dict[str, str | type] = dict(_BUILT_IN)


def register_model(name: str, cls: type) -> None:
    """Give a model of your own a name, under which it saves, loads and runs with `--model`."""
    if not (isinstance(name, str) and re.fullmatch(r"[a-z][a-z0-9_-]*", name)):
        raise InputError(f"a model's name is lower-case letters, digits, - and _, not {name!r:.80}")
    if name in _BUILT_IN:
        raise InputError(f"{name!r} is the name of a built-in model")
    if not (isinstance(cls, type) and issubclass(cls, _imported("base.model.Model"))):
        raise InputError(f"{cls!r:.80} is not a subclass of a model, such as EmbeddingModel")
    MODELS[name] = cls


def model_class(name: str) -> Any:
    """The estimator class called `name`."""
    if name not in MODELS:
        raise InputError(
            f"unknown model {name!r}; choose from {', '.join(MODELS)}, or import the module that "
            "registers it (--import MODULE)"
        )
    entry = MODELS[name]
    return _imported(entry) if isinstance(entry, str) else entry


def model_name(cls: type) -> str:
    """The name under which `cls` is registered."""
    for name, entry in MODELS.items():
        if entry is cls or (str(entry).endswith(f".{cls.__name__}") and model_class(name) is cls):
            return name
    raise InputError(f"{cls.__name__} cannot be saved until tne_numba.register_model names it")


def _imported(path: str) -> Any:
    module, _, attribute = path.rpartition(".")
    return getattr(import_module(f"tne_numba.{module}"), attribute)
