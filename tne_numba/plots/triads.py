"""The weight that MTNE learned for each triad type."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from tne_numba.errors import require
from tne_numba.mtne.estimator import MTNE
from tne_numba.plots.canvas import (
    BLUE,
    FAINT,
    INK,
    MUTED,
    axes_or_new,
    heading,
    needs,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

CORNERS = {"x": (-0.3, -0.1), "m": (0.0, 0.3), "y": (0.3, -0.1)}  # within a tile of side 1
ARROWS = {"→": "-|>", "←": "<|-", "↔": "<|-|>"}


def triad_weights(model: Any, *, ax: Axes | None = None) -> Axes:
    """MTNE's nine triad types, each drawn with its learned weight.

    The dashed arrow is the event x → y; the solid ones are the earlier events with the middle node.
    """
    needs(model, MTNE, "triad types")
    weights = model.type_weights_
    ax = axes_or_new(ax, (5.0, 5.3))
    for place, (name, weight) in enumerate(weights.items()):
        row, column = divmod(place, 3)
        _tile(ax, np.array([column, -row]), name, weight, weight / weights.max())
    ax.set(xlim=(-0.5, 2.5), ylim=(-2.5, 0.5), aspect="equal", anchor="N", xticks=[], yticks=[])
    ax.spines[:].set_visible(False)
    heading(ax, "Weights of the triad types")
    ax.set_xlabel("solid: earlier events with m;  dashed: the new event", color=MUTED, fontsize=9)
    return ax


def _tile(ax: Axes, centre: np.ndarray, name: str, weight: float, strength: float) -> None:
    """One type, such as "x→m←y", on a tile that is the darker the more it weighs."""
    patches = require("matplotlib.patches", "plot")
    used = weight > 0
    ink, tint = (INK, 0.04 + 0.42 * strength**2) if used else (FAINT, 0.02)
    ax.add_patch(patches.Rectangle(centre - 0.48, 0.96, 0.96, color=BLUE, alpha=tint, linewidth=0))
    at = {node: centre + corner for node, corner in CORNERS.items()}
    for node, (x, y) in at.items():
        ax.add_patch(patches.Circle((x, y), 0.085, facecolor="white", edgecolor=ink, zorder=3))
        ax.text(x, y, node, ha="center", va="center_baseline", fontsize=8, color=ink, zorder=4)
    legs = [("x", "m", name[1], ink, "-"), ("m", "y", name[3], ink, "-")]
    for tail, head, sign, colour, line in [*legs, ("x", "y", "→", MUTED if used else ink, "--")]:
        gap = 0.09 * (at[head] - at[tail]) / np.linalg.norm(at[head] - at[tail])
        style = {"arrowstyle": ARROWS[sign], "color": colour, "linestyle": line, "linewidth": 1}
        ends = at[tail] + gap, at[head] - gap
        ax.add_patch(
            patches.FancyArrowPatch(*ends, mutation_scale=9, shrinkA=0, shrinkB=0, **style)
        )
    words, face = (f"{weight:.1%}", "bold") if used else ("not seen", "normal")
    x, y = centre
    ax.text(x, y - 0.33, words, ha="center", va="center", weight=face, color=INK if used else MUTED)
