"""Node vectors and link forecasts from who interacted with whom, and when."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from tne_numba.base.capabilities import FiltersByTime as FiltersByTime
    from tne_numba.base.lookup import NodeVectors as NodeVectors
    from tne_numba.base.model import load as load
    from tne_numba.base.model import updating as updating
    from tne_numba.bidne.estimator import BiDNE as BiDNE
    from tne_numba.classify.estimator import NodeClassifier as NodeClassifier
    from tne_numba.errors import InputError as InputError
    from tne_numba.errors import TneError as TneError
    from tne_numba.forecast.estimator import Forecaster as Forecaster
    from tne_numba.gradcheck.numeric import check_gradient as check_gradient
    from tne_numba.graph.events import Events as Events
    from tne_numba.io.frames import as_events as as_events
    from tne_numba.io.labels import read_labels as read_labels
    from tne_numba.io.reader import read_events as read_events
    from tne_numba.mtne.estimator import MTNE as MTNE
    from tne_numba.registry import register_model as register_model
    from tne_numba.report.report import ChangeReport as ChangeReport

# Names load on first use, so that `tne --help` waits for neither Numba nor pandas.
_HOMES = {
    "BiDNE": "bidne.estimator",
    "ChangeReport": "report.report",
    "Events": "graph.events",
    "FiltersByTime": "base.capabilities",
    "Forecaster": "forecast.estimator",
    "InputError": "errors",
    "MTNE": "mtne.estimator",
    "NodeClassifier": "classify.estimator",
    "NodeVectors": "base.lookup",
    "TneError": "errors",
    "as_events": "io.frames",
    "check_gradient": "gradcheck.numeric",
    "load": "base.model",
    "read_events": "io.reader",
    "read_labels": "io.labels",
    "register_model": "registry",
    "updating": "base.model",
}
_PACKAGES = ("baselines", "datasets", "evaluation", "plots")
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    if name in _PACKAGES:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*_HOMES, *_PACKAGES, "__version__"])
