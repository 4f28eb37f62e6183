"""The rows of the report, and the estimator behind each."""

from __future__ import annotations

from typing import Any

from tne_numba.baselines.untrained import Activity, AdamicAdar, EdgeBank, Recency
from tne_numba.evaluation.steps import ADJACENCY
from tne_numba.registry import model_class

# Each model has two faces: as published, and with this package's defaults.
MTNE_FACES = ("MTNE.paper()", "MTNE()")
BIDNE_FACES = ("BiDNE.paper()", "BiDNE()")
FORECASTER = "Forecaster()"
OURS = (*MTNE_FACES, *BIDNE_FACES, FORECASTER)

STATIC = ("DeepWalk", "LINE", "GraRep", "node2vec")
TEMPORAL = ("TNE", "DynamicTriad", "HTNE", "M2DNE")
MTNE_RIVALS = (*STATIC, *TEMPORAL)
BIDNE_STATIC, BIDNE_DYNAMIC = ("DeepWalk", "LINE", "node2vec"), ("TNE", "DynamicTriad")
BIDNE_RIVALS = (*BIDNE_STATIC, *BIDNE_DYNAMIC)

LOOK_UP = "Adjacency look-up"
RECOMMENDING_RULES, STREAMING_RULES = ("Adamic-Adar", "Activity"), ("EdgeBank", "Recency")
UNTRAINED = {
    LOOK_UP: ADJACENCY,
    "Adamic-Adar": AdamicAdar(),
    "Activity": Activity(),
    "EdgeBank": EdgeBank(),
    "Recency": Recency(),
}

# What each paper fixes for all of its methods, and for single ones.
_WALKS = {"walk_length": 8, "window": 5}
_SETTINGS: dict[str, dict[str, Any]] = {"mtne": {"n_components": 64}, "bidne": {"n_components": 48}}
_OWN_SETTINGS: dict[tuple[str, str], dict[str, Any]] = {
    ("bidne", "DeepWalk"): _WALKS,
    ("bidne", "node2vec"): {**_WALKS, "p": 0.15, "q": 4.0},
    # Better on the mean of these four tasks, by the snapshots before the last.
    ("bidne", "DynamicTriad"): {"init_passes": 0},
}


def build(experiment: str, method: str, **changes: Any) -> Any:
    """The unfitted, single-threaded estimator of a row. Our own models are left as they come."""
    if method in UNTRAINED:
        return UNTRAINED[method]
    name, _, face = method.removesuffix("()").partition(".")
    kind: Any = model_class(name.lower())
    model = getattr(kind, face)() if face else kind()
    if method in MTNE_RIVALS:
        model.set_params(**_SETTINGS[experiment], **_OWN_SETTINGS.get((experiment, method), {}))
    return model.set_params(n_jobs=1, **changes)


def variant(parameter: str, value: float) -> str:
    """The name of a change to one parameter."""
    return f"{parameter}={value:g}"
