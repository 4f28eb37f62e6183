"""What a map is drawn with: dots, paths and names."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from tne_numba.plots.canvas import FAINT, INK, LITERAL, MUTED, shown
from tne_numba.plots.colours import Colouring
from tne_numba.plots.projection import Projection

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_DOTS = 200_000  # more would only cover each other
# Where a name may stand, in typographic points from its node.
OFFSETS = np.array([(x, y) for x in (9, -9, 22, -22) for y in range(-52, 53, 13)], dtype=float)


def draw_dots(
    ax: Axes,
    project: Projection,
    vectors: np.ndarray,
    rows: np.ndarray,
    colours: Colouring,
    n_dots: int,
) -> None:
    """Dots sized as if there were `n_dots`, in random order so that no class hides another."""
    rows = np.random.RandomState(0).permutation(rows)[:MOST_DOTS]
    rows = rows[np.argsort(colours.is_named[rows], kind="stable")]
    size = float(np.clip(1500 / max(n_dots, 1) ** 0.67, 0.8, 45))
    x, y = project(vectors[rows]).T
    ax.scatter(x, y, size, colours.rgb[rows], alpha=0.85, linewidths=0, rasterized=n_dots > 5000)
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
    """Ring the places and write their ids where they cover least."""
    if not len(places):
        return
    names = [shown(name) for name in ids]
    offsets = list(_clear_offsets(ax, places, names))
    ax.scatter(places[:, 0], places[:, 1], 50, rgb, edgecolors=INK, linewidths=1.2, zorder=3)
    backing = {"boxstyle": "round,pad=0.12", "color": "white", "alpha": 0.8, "linewidth": 0}
    leader = {"arrowstyle": "-", "color": MUTED, "linewidth": 0.6, "shrinkA": 1, "shrinkB": 4}
    for name, place, offset in zip(names, places, offsets, strict=True):
        side = int(offset[0] < 0)
        ax.annotate(
            name,
            place,
            tuple(offset),
            textcoords="offset points",
            horizontalalignment=("left", "right")[side],
            verticalalignment="center",
            arrowprops={**leader, "relpos": (side, 0.5), "patchA": None},
            fontsize=8.5,
            color=INK,
            bbox=backing,
            in_layout=False,
            **LITERAL,
        )


def _clear_offsets(ax: Axes, places: np.ndarray, names: list[str]) -> Iterator[np.ndarray]:
    """For each name in turn, the cheapest of OFFSETS. All lengths are in typographic points."""
    (left, right), (foot, top) = ax.get_xlim(), ax.get_ylim()
    frame = np.asarray(ax.bbox.size) * 72 / ax.figure.dpi
    origin, scale = np.array([left, foot]), frame / (right - left, top - foot)
    drawn = (_drawn_points(ax) - origin) * scale
    spots = (places - origin) * scale
    taken = np.column_stack([spots, np.full_like(spots, 4)])  # boxes: centre and half-size
    for spot, name in zip(spots, names, strict=True):
        half = np.array([2.8 * len(name), 6.5])
        centres = spot + OFFSETS + np.sign(OFFSETS) * (half[0], 0)
        covered = (abs(centres[:, None] - drawn) < half).all(axis=2).sum(axis=1)
        clashes = (abs(centres[:, None] - taken[:, :2]) < half + taken[:, 2:]).all(axis=2)
        outside = (abs(centres - frame / 2) > frame / 2 - half).any(axis=1)
        cost = 1000 * (clashes.sum(axis=1) + outside) + covered + np.hypot(*OFFSETS.T) / 8
        taken = np.vstack([taken, [*centres[cost.argmin()], *half]])
        yield OFFSETS[cost.argmin()]


def _drawn_points(ax: Axes) -> np.ndarray:
    """Some of the dots, and points along the paths."""
    dots = np.asarray(ax.collections[-1].get_offsets())
    paths = [np.asarray(line.get_xydata()) for line in ax.lines]
    along = [np.linspace(path[:-1], path[1:], 30).reshape(-1, 2) for path in paths]
    return np.concatenate([dots[:: len(dots) // 1000 + 1], *along])
