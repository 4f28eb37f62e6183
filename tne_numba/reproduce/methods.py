"""The rows of the report, and the estimator behind each."""

from __future__ import annotations

from typing import Any

from tne_numba.baselines.untrained import Activity, AdamicAdar, EdgeBank, Recency, ThreeStepPaths
from tne_numba.evaluation.references import (
    ALL_SNAPSHOTS,
    LAST_SNAPSHOT,
    LAST_VALUE,
    TUNED_RULES,
    tuned_rules,
)
from tne_numba.evaluation.steps import ADJACENCY
from tne_numba.registry import model_class

# Each model has two versions: as published, and with this package's defaults.
MTNE_VERSIONS = ("MTNE.paper()", "MTNE()")
BIDNE_VERSIONS = ("BiDNE.paper()", "BiDNE()")
FORECASTER = "Forecaster()"
NO_TRIADS = ("max_triads", 0)
OURS = (*MTNE_VERSIONS, *BIDNE_VERSIONS, FORECASTER)

STATIC = ("DeepWalk", "LINE", "GraRep", "node2vec")
TEMPORAL = ("TNE", "DynamicTriad", "HTNE", "M2DNE")
MTNE_BASELINES = (*STATIC, *TEMPORAL)
ITERATIVE = tuple(name for name in MTNE_BASELINES if name != "GraRep")
BIDNE_STATIC, BIDNE_DYNAMIC = ("DeepWalk", "LINE", "node2vec"), ("TNE", "DynamicTriad")
BIDNE_BASELINES = (*BIDNE_STATIC, *BIDNE_DYNAMIC)
BIDNE_CHECKED = (*BIDNE_BASELINES, BIDNE_VERSIONS[0])  # for convergence

LOOK_UP = "Adjacency look-up"
RECOMMENDING_RULES, STREAMING_RULES = ("Adamic-Adar", "Activity"), ("EdgeBank", "Recency")
CLOSURE_RULES = ("Adamic-Adar, last snapshot", "Adamic-Adar, all snapshots")
GROWTH_RULE = "The same as last time"
BIPARTITE = ("wikipedia",)
UNTRAINED = {
    LOOK_UP: ADJACENCY,
    "Adamic-Adar": AdamicAdar(),
    "Activity": Activity(),
    "EdgeBank": EdgeBank(),
    "Recency": Recency(),
    CLOSURE_RULES[0]: LAST_SNAPSHOT,
    CLOSURE_RULES[1]: ALL_SNAPSHOTS,
    GROWTH_RULE: LAST_VALUE,
}
RULES = (*UNTRAINED, *TUNED_RULES)

# What each paper fixes for all of its methods, and for single ones.
_WALKS = {"walk_length": 8, "window": 5}
_SETTINGS: dict[str, dict[str, Any]] = {"mtne": {"n_components": 64}, "bidne": {"n_components": 48}}
_OWN_SETTINGS: dict[tuple[str, str], dict[str, Any]] = {
    ("bidne", "DeepWalk"): _WALKS,
    ("bidne", "node2vec"): {**_WALKS, "p": 0.15, "q": 4.0},
    # Better on the mean of these four tasks, by the snapshots before the last.
    ("bidne", "DynamicTriad"): {"init_passes": 0},
}


def build(experiment: str, method: str, dataset: str = "", **changes: Any) -> Any:
    """The unfitted, single-threaded estimator of a row. Our own models are left as they come."""
    if method == "Adamic-Adar" and dataset in BIPARTITE:
        return ThreeStepPaths()  # the two sides share no contact
    if method in UNTRAINED:
        return UNTRAINED[method]
    if method in TUNED_RULES:
        return tuned_rules(dataset in BIPARTITE)[method]
    name, _, preset = method.removesuffix("()").partition(".")
    kind: Any = model_class(name.lower())
    model = getattr(kind, preset)() if preset else kind()
    if method in MTNE_BASELINES:
        model.set_params(**_SETTINGS[experiment], **_OWN_SETTINGS.get((experiment, method), {}))
    return model.set_params(n_jobs=1, **changes)


def variant(parameter: str, value: float) -> str:
    """The name of a change to one parameter."""
    return f"{parameter}={value:g}"
