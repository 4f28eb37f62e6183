"""The methods that MTNE and Bi-DNE are compared with. See docs/baselines.md."""

from tne_numba.baselines.deepwalk import DeepWalk
from tne_numba.baselines.dynamictriad import DynamicTriad
from tne_numba.baselines.grarep import GraRep
from tne_numba.baselines.htne import HTNE
from tne_numba.baselines.line import LINE
from tne_numba.baselines.m2dne import M2DNE
from tne_numba.baselines.node2vec import Node2Vec
from tne_numba.baselines.tne import TNE
from tne_numba.baselines.untrained import (
    Activity,
    AdamicAdar,
    EdgeBank,
    Popularity,
    Recency,
    ThreeStepPaths,
)

__all__ = [
    "HTNE",
    "LINE",
    "M2DNE",
    "TNE",
    "Activity",
    "AdamicAdar",
    "DeepWalk",
    "DynamicTriad",
    "EdgeBank",
    "GraRep",
    "Node2Vec",
    "Popularity",
    "Recency",
    "ThreeStepPaths",
]
