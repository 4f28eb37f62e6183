"""A colour for each node, from its label or its community, and the key to those colours."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tne_numba.base.embedding import EmbeddingModel
from tne_numba.base.snapshot import SnapshotModel
from tne_numba.changes.lifecycle import memberships
from tne_numba.engine.adjacency import adjacency
from tne_numba.errors import InputError, require
from tne_numba.graph.events import Events
from tne_numba.graph.ids import id_array, id_texts
from tne_numba.graph.leiden import leiden
from tne_numba.plots.canvas import FAINT, LITERAL, MUTED, add_legend, shown

PALETTE = (
    *("#2f6fb5", "#e8832a", "#2e9e5b", "#d63f4c", "#8a5fc4", "#17aec2", "#e072b4", "#8c5a3c"),
    *("#b5b425", "#1b2f6b", "#f2c230", "#0b6157", "#8b1a4a", "#86b6f0", "#8fd16a", "#4d4d4d"),
)


@dataclass(frozen=True)
class Colouring:
    """Colours for the nodes of a network.

    Attributes:
        rgb: A colour for each node.
        is_named: Which nodes have a colour that the key names; they are drawn on top.
        title: The key's heading.
        key: The colour of each line of the legend.
        scale: For labels that are quantities, what a colour bar shows in place of a legend.
    """

    rgb: np.ndarray
    is_named: np.ndarray
    title: str
    key: list[tuple[str, Any]]
    scale: Any = None

    def explain(self, owner: Any, axes: Any, **placement: Any) -> None:
        """Put a legend on `owner` (axes or a figure), or a colour bar beside `axes`."""
        if self.scale is not None:
            bar = owner.figure.colorbar(self.scale, ax=axes, shrink=0.7)
            bar.set_label(self.title, color=MUTED, **LITERAL)
            bar.outline.set_visible(False)
            return
        line = require("matplotlib.lines", "plot").Line2D
        dots = [line([], [], marker="o", linestyle="", color=colour) for _, colour in self.key]
        names = [name for name, _ in self.key]
        legend = add_legend(owner, dots, names, handletextpad=0, **placement)
        legend.set_alignment("left")
        legend.set_title(self.title)
        legend.get_title().set(color=MUTED, fontsize=9, **LITERAL)


def colouring(model: EmbeddingModel, labels: Any = None) -> Colouring:
    """Colours by `labels` (a Series or dict by id), or else by community.

    That is each node's commonest in a snapshot model, and else its community in the whole network.
    """
    events = model.events_
    if labels is None and isinstance(model, SnapshotModel):
        members = memberships(model.graphs_, [each.to_numpy() for each in model.communities_])
        counts = members.query("community >= 0")[["row", "community"]].value_counts(sort=False)
        ranked = counts.sort_values(ascending=False, kind="stable").reset_index()
        if len(ranked):
            return _by_class(
                ranked.groupby("row")["community"].first(), events.n_nodes, "community"
            )
    if labels is None:
        graph = adjacency(events.adjacency().sign())
        community = leiden(graph, leiden(graph))
        by_size = np.argsort(np.argsort(-np.bincount(community), kind="stable"))
        return _by_class(pd.Series(by_size[community] + 1), events.n_nodes, "community")
    labels = labels_by_row(events, labels)
    title = shown(labels.name if isinstance(labels.name, str) else "label")
    if labels.nunique() > len(PALETTE):
        numbers = pd.to_numeric(labels.astype(object), errors="coerce").astype(float)
        if np.isfinite(numbers).all() and (numbers % 1 != 0).any():
            return _by_quantity(numbers, events.n_nodes, title)
    return _by_class(labels, events.n_nodes, title)


def labels_by_row(events: Events, labels: Any) -> pd.Series:
    """The labels of the nodes that have one, indexed by their rows."""
    if not isinstance(labels, pd.Series | dict):
        raise InputError("labels must be a Series or dict by id, as read_labels gives")
    labels = pd.Series(labels).dropna()
    rows = events.index.find(labels.index)
    if not (rows >= 0).any():
        raise InputError("no label belongs to a node of the model; do both use the same ids?")
    labels = labels.set_axis(rows)[rows >= 0]
    clashes = labels.groupby(level=0).nunique() > 1
    if clashes.any():
        raise InputError(f"node {events.nodes[clashes.idxmax()]} has more than one label")
    return labels[~labels.index.duplicated()]


def _by_class(labels: pd.Series, n_nodes: int, title: str) -> Colouring:
    """The largest classes get the palette, in the order of their names; the rest get its tints."""
    codes, values = pd.factorize(labels)
    names, counts = id_texts(id_array(values)), np.bincount(codes)
    by_name = np.array(sorted(range(len(names)), key=lambda code: _natural(names[code])))
    by_size = np.argsort(-counts[by_name], kind="stable")
    named, others = by_name[np.sort(by_size[: len(PALETTE)])], by_name[by_size[len(PALETTE) :]]
    palette = _rgb(PALETTE)
    table = np.empty((len(names), 3))
    table[named] = palette[: len(named)]
    table[others] = 0.62 + 0.28 * palette[np.arange(len(others)) % len(palette)]
    key: list[tuple[str, Any]] = [(f"{shown(names[c])} ({counts[c]:,})", table[c]) for c in named]
    if len(others):
        key.append((f"{len(others):,} more, pale ({counts[others].sum():,})", table[others[0]]))
    if len(labels) < n_nodes:
        key.append((f"no label ({n_nodes - len(labels):,})", FAINT))
    rgb, is_named = _rgb([FAINT]).repeat(n_nodes, axis=0), np.zeros(n_nodes, dtype=bool)
    rgb[labels.index], is_named[labels.index] = table[codes], np.isin(codes, named)
    return Colouring(rgb, is_named, title, key)


def _by_quantity(numbers: pd.Series, n_nodes: int, title: str) -> Colouring:
    scale = require("matplotlib.cm", "plot").ScalarMappable(cmap="viridis")
    rgb, is_named = _rgb([FAINT]).repeat(n_nodes, axis=0), np.zeros(n_nodes, dtype=bool)
    rgb[numbers.index], is_named[numbers.index] = scale.to_rgba(numbers.to_numpy())[:, :3], True
    return Colouring(rgb, is_named, title, [], scale)


def _rgb(colours: Any) -> np.ndarray:
    return require("matplotlib.colors", "plot").to_rgba_array(colours)[:, :3]


def _natural(name: str) -> str:
    """A sort key that puts "team 2" before "team 10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
