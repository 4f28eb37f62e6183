"""Pictures of fitted models. Each function takes axes and returns them. Needs the `plot` extra."""

from tne_numba.plots.canvas import save
from tne_numba.plots.composite import overview
from tne_numba.plots.curves import drift, growth, loss_curve
from tne_numba.plots.lives import half_lives
from tne_numba.plots.maps import node_map, node_paths, snapshot_maps
from tne_numba.plots.triads import triad_weights

__all__ = [
    "drift",
    "growth",
    "half_lives",
    "loss_curve",
    "node_map",
    "node_paths",
    "overview",
    "save",
    "snapshot_maps",
    "triad_weights",
]
