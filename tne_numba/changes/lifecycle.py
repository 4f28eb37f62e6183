"""The births, splits, merges and ends of numbered communities."""

from __future__ import annotations

import numpy as np
import pandas as pd

from tne_numba.graph.snapshots import Snapshots

MIN_MISSED = 5  # a community has ended once so many appearances of its members were due in vain


def memberships(graphs: Snapshots, labels: list[np.ndarray]) -> pd.DataFrame:
    """A row for each active node of each snapshot: snapshot, row, community, previous, next.

    The last two are the node's communities when it was last and is next active; −1 for none.
    """
    table = pd.DataFrame(
        {
            "snapshot": np.repeat(np.arange(len(labels)), list(map(len, labels))),
            "row": np.concatenate([graphs.active(a) for a in range(len(labels))]),
            "community": np.concatenate(labels),
        }
    )
    by_node = table.groupby("row")["community"]
    return table.assign(
        previous=by_node.shift(1, fill_value=-1), next=by_node.shift(-1, fill_value=-1)
    )


def community_events(graphs: Snapshots, labels: list[np.ndarray], min_size: int) -> pd.DataFrame:
    """A row for each community's start, and for its finish if it has one.

    It is born if most of its first members are new, and else splits from their commonest community.
    It ends if most of its last members never return, and else merges into their commonest one.
    """
    members = memberships(graphs, labels).query("community >= 0")
    groups = members.groupby("community")["snapshot"]
    largest = members.groupby(["community", "snapshot"]).size().groupby("community").max()
    starts = _majority(members[members["snapshot"] == groups.transform("min")], "previous")
    starts["event"] = np.where(starts["other"] < 0, "birth", "split")

    ends = _majority(members[members["snapshot"] == groups.transform("max")], "next")
    ends["event"] = np.where(ends["other"] < 0, "end", "merge")
    active = np.array(list(map(len, labels)))
    so_far, used = active.cumsum(), np.flatnonzero(active)
    last, first = ends["snapshot"].to_numpy(), starts["snapshot"].to_numpy()
    share = groups.size() / (so_far[last] - so_far[first] + active[first])
    gone = (ends["other"] >= 0) | (share * (so_far[-1] - so_far[last]) >= MIN_MISSED)
    ends = ends[gone].assign(snapshot=used[np.searchsorted(used, last[gone], side="right")])

    table = pd.concat([starts, ends]).reset_index()
    table = table[table["community"].map(largest) >= min_size].astype({"community": np.int64})
    table = table.sort_values(["snapshot", "community"], ignore_index=True)
    table["time"] = graphs.events.clock.show(graphs.bounds[table["snapshot"], 0])
    table["other"] = table["other"].astype("Int64").mask(table["other"] < 0)
    return table[["snapshot", "time", "event", "community", "other", "size"]]


def _majority(members: pd.DataFrame, column: str) -> pd.DataFrame:
    """For each community: snapshot, size, and as `other` the column's commonest community.

    That is −1 unless most members have one.
    """
    table = members.groupby("community")["snapshot"].agg(snapshot="first", size="size")
    counts = members[members[column] >= 0].groupby(["community", column]).size()
    counts = counts.rename("count").reset_index().sort_values("count", kind="stable")
    known = counts.groupby("community").agg(other=(column, "last"), count=("count", "sum"))
    known = known.reindex(table.index, fill_value=0)
    return table.assign(other=known["other"].where(2 * known["count"] > table["size"], -1))
