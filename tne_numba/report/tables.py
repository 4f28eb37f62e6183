"""All that the page says, as tables."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from tne_numba.base.snapshot import SnapshotModel
from tne_numba.changes.dates import snapshot_names
from tne_numba.changes.detection import ChangeDetection
from tne_numba.changes.lifecycle import community_events, memberships
from tne_numba.changes.scan import DECAY
from tne_numba.graph.ids import id_array, id_texts
from tne_numba.graph.snapshots import Snapshots

MAIN_MEMBERS = 8
CHIEF_PARTNERS = 3
MIN_SIZE = 3  # of a community whose birth or end is listed


class Tables(NamedTuple):
    """What `--tables` writes. Empty snapshots have no rows."""

    activity: pd.DataFrame
    change_points: pd.DataFrame
    communities: pd.DataFrame
    community_events: pd.DataFrame
    flows: pd.DataFrame
    memberships: pd.DataFrame
    moves: pd.DataFrame


class Findings:
    """A fitted model's changes, with nodes still as rows.

    Attributes:
        names: Each node's id as text.
        labels: Each node's label as text, or missing; None if there are no labels.
        periods: Each snapshot's name.
        members: A row for each active node of each snapshot; see `memberships`.
        ranked: A row for each community and node that was ever in it, the main members first.
        moves: As `SnapshotModel.moves`, with `row`, and lists of rows as `before` and `after`.
    """

    def __init__(self, model: SnapshotModel, labels: pd.Series | None) -> None:
        self.model, graphs = model, model.graphs_
        self.names = np.array(id_texts(model.nodes_), dtype=object)
        self.periods, self.labels = snapshot_names(graphs), None
        if labels is not None:
            texts = pd.Series(id_texts(id_array(labels.to_numpy())), labels.index, dtype=object)
            self.labels = texts.reindex(range(len(self.names))).to_numpy()
        communities = [series.to_numpy() for series in model.communities_]
        detection = ChangeDetection(graphs, communities)
        self.members = memberships(graphs, communities)
        self.members["partners"] = np.concatenate(
            [np.diff(graphs.local(a).indptr) for a in range(len(graphs))]
        )
        totals = (
            self.members.query("community >= 0").groupby(["community", "row"])["partners"].sum()
        )
        self.ranked = totals.sort_values(ascending=False, kind="stable").reset_index()
        self.moves = detection.moves()
        self.moves["row"] = model.events_.index.rows(self.moves["node"])
        self.moves["before"], self.moves["after"] = _chief_partners(graphs, self.moves)
        tables = Tables(
            activity=self._activity(),
            change_points=detection.change_points(),
            communities=self._communities(),
            community_events=community_events(graphs, communities, MIN_SIZE),
            flows=self.flows(np.unique(self.members["snapshot"])),
            memberships=self._with_nodes(self.members[["snapshot", "row", "community"]]),
            moves=self._moves(),
        )
        self.tables = Tables(*map(self._with_periods, tables))

    def flows(self, snapshots: np.ndarray) -> pd.DataFrame:
        """How many nodes go from one community to another, into each of these from the last."""
        now = self.members.loc[
            self.members["snapshot"].isin(snapshots), ["snapshot", "row", "community"]
        ]
        following = dict(pairwise(snapshots))
        before = now.assign(snapshot=now["snapshot"].map(following).fillna(-1).astype(int))
        both = before.rename(columns={"community": "from_community"}).merge(
            now.rename(columns={"community": "to_community"}), on=["snapshot", "row"]
        )
        groups = both.groupby(["snapshot", "from_community", "to_community"])
        return groups.size().rename("nodes").reset_index()

    def _activity(self) -> pd.DataFrame:
        table = self.model.snapshots_.assign(events=np.diff(self.model.graphs_.stretches).ravel())
        nodes = self.members.groupby("snapshot").size().rename("nodes")
        return table.join(nodes, how="inner").reset_index()

    def _communities(self) -> pd.DataFrame:
        """A row for each, from the one with most members over time to the one with fewest."""
        sizes = self.members.query("community >= 0").groupby(["community", "snapshot"]).size()
        groups = sizes.rename("size").reset_index().groupby("community")
        main = self.ranked.groupby("community").head(MAIN_MEMBERS)
        table = pd.DataFrame(
            {
                "first": self.periods[groups["snapshot"].min()],
                "last": self.periods[groups["snapshot"].max()],
                "typical_size": groups["size"].median().round().astype(int),
                "members": self.ranked.groupby("community").size(),
                "main_members": main.groupby("community")["row"].agg(self._joined),
            }
        )
        if self.labels is not None:
            label = pd.Series(self.labels[self.members["row"]], name="label")
            shares = label.groupby(self.members["community"]).value_counts(normalize=True)
            commonest = shares.rename("label_share").groupby("community").head(1)
            table = table.join(commonest.reset_index("label"))
        return table.iloc[np.argsort(-groups["size"].sum().to_numpy(), kind="stable")].reset_index()

    def _moves(self) -> pd.DataFrame:
        table = self.moves.drop(columns=["node", "before", "after"])
        for side in ("before", "after"):
            table[f"partners_{side}"] = list(map(self._joined, self.moves[side]))
        return self._with_nodes(table[["row", *table.columns.drop("row")]])

    def _joined(self, rows: np.ndarray) -> str:
        return "; ".join(self.names[rows])

    def _with_nodes(self, table: pd.DataFrame) -> pd.DataFrame:
        rows = table["row"].to_numpy()
        table = table.rename(columns={"row": "node"}).assign(node=self.model.nodes_[rows])
        return table if self.labels is None else table.assign(label=self.labels[rows])

    def _with_periods(self, table: pd.DataFrame) -> pd.DataFrame:
        if "snapshot" in table:
            names = self.periods.astype(object)[table["snapshot"]]
            table.insert(table.columns.get_loc("snapshot") + 1, "period", names)
        return table


def _chief_partners(graphs: Snapshots, moves: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """For each move, the chief partners before it and after it.

    Each snapshot counts by the logarithm of the pair's weight, and the nearer the more.
    """
    events, move = graphs.events, np.full(graphs.events.n_nodes, -1)
    move[moves["row"]] = np.arange(len(moves))
    parts = []
    for own, other in ((events.source, events.target), (events.target, events.source)):
        at = np.flatnonzero((move >= 0)[own] & (own != other))
        which = move[own[at]]
        snapshot = np.searchsorted(graphs.stretches[:, 0], at, side="right") - 1
        offset = snapshot - moves["snapshot"].to_numpy()[which] + 0.5
        weight = 1.0 if events.weight is None else events.weight[at]
        columns = {"move": which, "partner": other[at], "offset": offset, "weight": weight}
        parts.append(pd.DataFrame(columns))
    links = pd.concat(parts).groupby(["move", "partner", "offset"], as_index=False)["weight"].sum()
    links["weight"] = np.log1p(links["weight"]) * DECAY ** links["offset"].abs()
    links["after"] = links["offset"] > 0
    totals = links.groupby(["after", "move", "partner"])["weight"].sum()
    ranked = totals.sort_values(ascending=False, kind="stable").reset_index()
    chief = ranked.groupby(["after", "move"]).head(CHIEF_PARTNERS)
    before, after = (chief[chief["after"] == side].groupby("move")["partner"] for side in (0, 1))
    return before.agg(list), after.agg(list)
