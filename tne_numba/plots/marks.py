"""What a map is drawn with: dots, paths and names."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from tne_numba.errors import require
from tne_numba.plots.canvas import FAINT, INK, LITERAL, MUTED, shown
from tne_numba.plots.colours import Colouring
from tne_numba.plots.projection import Projection

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_DOTS = 200_000  # more would only cover each other


def draw_dots(
    ax: Axes,
    project: Projection,
    vectors: np.ndarray,
    rows: np.ndarray,
    colours: Colouring,
    crowd: int,
) -> None:
    """Dots sized for a `crowd`, in random order so that no class hides another."""
    rows = np.random.RandomState(0).permutation(rows)[:MOST_DOTS]
    rows = rows[np.argsort(colours.is_named[rows], kind="stable")]
    size = float(np.clip(1500 / max(crowd, 1) ** 0.67, 0.8, 45))
    x, y = project(vectors[rows]).T
    ax.scatter(x, y, size, colours.rgb[rows], alpha=0.85, linewidths=0, rasterized=crowd > 5000)
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set_color(FAINT)
    ax.margins(0.06)


def draw_paths(ax: Axes, paths: np.ndarray, ids: np.ndarray, rgb: np.ndarray) -> None:
    """Each path from a hollow start to its named end, with an arrow on its longest step."""
    begun = ~np.isnan(paths[:, -1, 0])
    for path in paths[begun]:
        path = path[~np.isnan(path[:, 0])]
        ax.plot(*path.T, color=INK, linewidth=1, marker="o", markersize=2, alpha=0.75)
        ax.plot(*path[0], marker="o", markersize=5, color=INK, markerfacecolor="white")
        steps = np.linalg.norm(np.diff(path, axis=0), axis=1)
        if steps.max(initial=0) > 0.1 * ax.dataLim.width:
            tail, head = path[steps.argmax() :][:2]
            arrow = {"arrowstyle": "-|>", "color": INK, "linewidth": 0, "mutation_scale": 14}
            ax.annotate("", 0.4 * tail + 0.6 * head, tail, arrowprops=arrow)
    draw_names(ax, paths[begun, -1], ids[begun], rgb[begun])


def draw_names(ax: Axes, places: np.ndarray, ids: np.ndarray, rgb: np.ndarray) -> None:
    """Ring the places and write their ids, toward the middle and clear of each other."""
    if not len(places):
        return
    ax.scatter(*places.T, 50, rgb, edgecolors=INK, linewidths=1.2, zorder=3)
    halo = [require("matplotlib.patheffects", "plot").withStroke(linewidth=3, foreground="white")]
    low, extent = ax.dataLim.min, np.maximum(ax.dataLim.size, 1e-30)
    points = ax.bbox.size * 72 / ax.figure.dpi
    taken: list[np.ndarray] = []
    for place, name in zip(places, ids, strict=True):
        spot = (place - low) / extent * points
        inward = np.where(spot < points / 2, 1, -1)
        offsets = [inward * (12, 10 + 4 * line) for line in range(30)]
        clear = (o for o in offsets if not any(all(abs(spot + o - t) < (90, 13)) for t in taken))
        offset = next(clear, offsets[0])
        taken.append(spot + offset)
        side = int(inward[0] < 0)
        leader = {"arrowstyle": "-", "color": MUTED, "linewidth": 0.6, "relpos": (side, 0.5)}
        ax.annotate(
            shown(name),
            place,
            offset,
            textcoords="offset points",
            horizontalalignment=("left", "right")[side],
            verticalalignment="center",
            arrowprops={**leader, "shrinkA": 1, "shrinkB": 4, "patchA": None},
            fontsize=8.5,
            color=INK,
            path_effects=halo,
            in_layout=False,
            **LITERAL,
        )
