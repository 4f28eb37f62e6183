"""What every model with a vector per node per snapshot can answer."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from fractions import Fraction
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from tne_numba.base.embedding import EmbeddingModel, Ids, vector_frame
from tne_numba.base.params import POSITIVE, Rule, either, one_of, whole
from tne_numba.changes import displacement
from tne_numba.changes.communities import tracked_communities
from tne_numba.changes.dates import snapshot_number
from tne_numba.changes.detection import ChangeDetection
from tne_numba.changes.lifecycle import community_events
from tne_numba.engine.trainer import Trainer, ensure_finite
from tne_numba.errors import InputError
from tne_numba.graph.events import Events
from tne_numba.graph.periods import CALENDAR, MAX_SNAPSHOTS, Periods
from tne_numba.graph.snapshots import Snapshots, cut
from tne_numba.io.model_file import Saved

_LOG = logging.getLogger("tne_numba")
_SPAN = Rule(lambda value: isinstance(value, str), "a span such as '30D', '4 steps' or 'month'")
_TOP = either(whole(1), one_of(None))


class SnapshotModel(EmbeddingModel):
    """A model whose result is a vector per node per snapshot.

    A subclass takes the parameters `snapshots` and `stride` (see `graph.snapshots.cut`) and writes
    `_embed`. Only active nodes' rows are stored: a silent node keeps its latest vector, and one
    that has yet to appear gets zeros. A snapshot is given by its number from 0, or from the end
    if negative, or by a date that lies in it.

    Attributes:
        embedding_: Every node's vector at the last snapshot.
        graphs_: The `Snapshots` that the model was fitted on.
    """

    _rules: ClassVar[dict[str, Rule]] = {
        "snapshots": either(whole(1, MAX_SNAPSHOTS), _SPAN, one_of(None)),
        "stride": either(POSITIVE, _SPAN, one_of(None)),
    }
    snapshots: int | str | None
    stride: float | str | None
    graphs_: Snapshots
    _vectors: list[np.ndarray]  # for each snapshot, its active nodes' rows; may be read from disk

    @property
    def snapshots_(self) -> pd.DataFrame:
        """Each snapshot's start and exclusive end, in the user's time."""
        check_is_fitted(self)
        return self.graphs_.to_frame()

    @property
    def communities_(self) -> list[pd.Series]:
        """For each snapshot, its active nodes' communities by id. A community keeps its number."""
        check_is_fitted(self)
        ids = (self.nodes_[self.graphs_.active(a)] for a in range(len(self.graphs_)))
        indexes = (pd.Index(nodes, name="node", tupleize_cols=False) for nodes in ids)
        return [
            pd.Series(labels, index, name="community", copy=True)
            for labels, index in zip(self._community_labels(), indexes, strict=True)
        ]

    def transform(self, nodes: Ids, snapshot: Any = -1) -> np.ndarray:
        """The vectors of these ids at a snapshot, by default the last."""
        rows, a = self._rows(nodes), self.snapshot_number(snapshot)
        return self.embedding_[rows] if a == len(self._vectors) - 1 else self._look_back(rows, a)

    def vectors_at(self, snapshot: Any) -> np.ndarray:
        """Every node's vector at a snapshot, a row for each of `nodes_`."""
        count = self.snapshot_number(snapshot) + 1
        vectors = np.zeros((self.events_.n_nodes, self._vectors[0].shape[1]), dtype=np.float32)
        for a in range(count):
            vectors[self.graphs_.active(a)] = self._vectors[a]
        return vectors

    def frames(self) -> Iterator[pd.DataFrame]:
        """`to_frame`, a snapshot at a time."""
        check_is_fitted(self)
        for a, vectors in enumerate(self._vectors):
            if len(vectors):
                nodes = self.nodes_[self.graphs_.active(a)]
                yield vector_frame({"snapshot": a, "node": nodes}, np.asarray(vectors))

    def to_frame(self) -> pd.DataFrame:
        """The table that `tne embed` writes: snapshot, node, dim_0, …, a row per active node."""
        return pd.concat(self.frames(), ignore_index=True)

    def trajectory(self, node: Any) -> pd.DataFrame:
        """One node's vector at each snapshot from its first: snapshot, active, dim_0, …"""
        row = self._rows([node])
        found = [self._stored(row, a)[1] for a in range(len(self._vectors))]
        active = np.array([len(vector) > 0 for vector in found])
        steps = np.arange(active.argmax(), len(active))
        path = np.concatenate(found)[np.cumsum(active)[steps] - 1]
        return vector_frame({"snapshot": steps, "active": active[steps]}, path)

    def movers(self, a: Any = 0, b: Any = -1, k: int = 10) -> pd.DataFrame:
        """The k nodes that moved most between two snapshots: node, distance, score.

        `distance` is between a node's two vectors; one that appeared in between starts from its
        first. The rows are sorted by `score`: the distance times the evidence, as in `moves`, that
        the node's partners changed in between.
        """
        whole(1).check("k", k)
        a, b = sorted([self.snapshot_number(a), self.snapshot_number(b)])
        evidence = self._detection(b + 1).node_scores(after=a)
        return displacement.movers(self.graphs_, self._vectors, a, b, evidence).head(k)

    def drift(self) -> pd.DataFrame:
        """How much the network moved on the way into each snapshot from 1 on.

        `nodes` counts those active in it that were seen before. `distance` is the root mean square
        of their moves, weighted by their numbers of partners, and shrunk for a node with a short
        history and for a thin snapshot. `relative` is that over the root mean square distance
        between two nodes: near 0 the network stood still, and near 1 the vectors are unrelated.
        """
        check_is_fitted(self)
        return displacement.drift(self.graphs_, self._vectors)

    def moves(self, k: int | None = None) -> pd.DataFrame:
        """Who went from which community to which, and when, by falling score.

        The columns are node, snapshot, time, from_community, to_community and score. `snapshot` is
        the first in which the node has its new partners, and `time` its start. A node has at most
        one row.

        Args:
            k: Give the top k, whatever the evidence. By default, give the moves that are beyond
                chance and lead to another community; perhaps none.
        """
        _TOP.check("k", k)
        return self._detection().moves(k)

    def change_points(self, k: int | None = None) -> pd.DataFrame:
        """When unusually many nodes changed partners: snapshot, time, score, by falling score.

        Args:
            k: Give the top k, whatever the evidence. By default, give those beyond chance.
        """
        _TOP.check("k", k)
        return self._detection().change_points(k)

    def community_events(self, min_size: int = 3) -> pd.DataFrame:
        """The births, splits, merges and ends of communities, in order of time.

        The columns are snapshot, time, event, community, other and size. A community splits from
        `other`, or merges into it. Those that never have `min_size` active members are left out.
        """
        check_is_fitted(self)
        whole(1).check("min_size", min_size)
        return community_events(self.graphs_, self._community_labels(), min_size)

    def snapshot_number(self, snapshot: Any) -> int:
        """The number from 0 of a snapshot given by number, or by a date that lies in it."""
        check_is_fitted(self)
        return snapshot_number(self.graphs_, snapshot)

    def describe(self) -> dict[str, str]:
        facts, sizes = super().describe(), list(map(len, self._vectors))
        facts["snapshots"] = f"{len(sizes):,}, of {min(sizes):,} to {max(sizes):,} active nodes"
        return facts

    def _embed(self, graphs: Snapshots, trainer: Trainer) -> list[np.ndarray]:
        """For each snapshot a, the float32 vectors of `graphs.active(a)`. May set `loss_curve_`."""
        raise NotImplementedError

    def _community_labels(self) -> list[np.ndarray]:
        """For each snapshot a, the communities of `graphs_.active(a)`; −1 for none."""
        return tracked_communities(self.graphs_)

    def _fit(self, events: Events, trainer: Trainer) -> None:
        self.graphs_ = self._cut(events)
        self.loss_curve_ = np.empty(0)
        vectors = self._embed(self.graphs_, trainer)
        self._keep([np.ascontiguousarray(rows, dtype=np.float32) for rows in vectors])

    def _cut(self, events: Events) -> Snapshots:
        return cut(events, self.snapshots, self.stride)

    def _extend_snapshots(self, later: Events) -> int:
        """Cut the grown `events_` as before; return the first snapshot that needs training."""
        old = self.graphs_
        new = self.graphs_ = Snapshots(self.events_, old.periods)
        grown = np.append(new.stretches[: len(old)] != old.stretches, [[True, True]], axis=0)
        first = int(grown.any(axis=1).argmax())
        still_open = int(np.argmax(old.stretches[:, 1] == len(old.events)))
        if first < still_open or new.stretches[0, 0] > 0:
            since = old.bounds[still_open - 1, 1] if still_open else old.bounds[0, 0]
            shown = later.clock.show(later.time[:1])[0], later.clock.show(np.array([since]))[0]
            raise InputError(
                "an event at {} is older than the model's latest snapshot, and trained snapshots "
                "never change: give events from {} on, or fit anew".format(*shown)
            )
        if first < len(old):
            _LOG.info("new events fall in snapshot %d, so it is trained again", first)
        return first

    def _keep(self, vectors: list[np.ndarray]) -> None:
        self._vectors = vectors
        self.embedding_ = self.vectors_at(-1)

    def _detection(self, count: int | None = None) -> ChangeDetection:
        check_is_fitted(self)
        return ChangeDetection(self.graphs_, self._community_labels()[:count])

    def _stored(self, rows: np.ndarray, a: int) -> tuple[np.ndarray, np.ndarray]:
        """Which of `rows` are active in snapshot a, and the vectors of those."""
        active = self.graphs_.active(a)
        place = np.searchsorted(active, rows)
        found = np.searchsorted(active, rows, side="right") > place
        return found, self._vectors[a][place[found]]

    def _look_back(self, rows: np.ndarray, snapshot: int) -> np.ndarray:
        vectors = np.zeros((len(rows), self.embedding_.shape[1]), dtype=np.float32)
        missing = np.flatnonzero(rows < self.graphs_.n_seen[snapshot])
        for a in range(snapshot, -1, -1):
            if not len(missing):
                break
            found, stored = self._stored(rows[missing], a)
            vectors[missing[found]] = stored
            missing = missing[~found]
        return vectors

    def _memory(self, events: Events) -> int:
        updating = "graphs_" in vars(self)
        graphs = Snapshots(events, self.graphs_.periods) if updating else self._cut(events)
        rows = int(np.minimum(np.diff(graphs.stretches), events.n_nodes).sum())
        return (4 * rows + 8 * events.n_nodes) * getattr(self, "n_components", 0) + 16 * len(events)

    def _check_result(self) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            for rows in map(np.asarray, self._vectors):
                ensure_finite(4 * np.einsum("ij,ij->i", rows, rows))

    def _state(self) -> dict[str, Any]:
        periods = self.graphs_.periods
        lengths = (periods.origin, periods.width, periods.stride)
        return {
            "periods.lengths": [part for length in lengths for part in length.as_integer_ratio()],
            "periods.calendar": periods.calendar,
            "periods.count": periods.count,
            "periods.closed": periods.closed,
            "loss_curve": self.loss_curve_,
            **{f"vectors.{a}": rows for a, rows in enumerate(self._vectors)},
        }

    def _restore(self, saved: Saved) -> None:
        graphs = self.graphs_ = Snapshots(self.events_, _saved_periods(saved))
        self.loss_curve_ = saved.array("loss_curve", np.float64, (None,))
        width = saved.array("vectors.0", np.float32, (None, None)).shape[1]
        shapes = [(len(graphs.active(a)), width) for a in range(len(graphs))]
        self._keep([saved.array(f"vectors.{a}", np.float32, s) for a, s in enumerate(shapes)])


def _saved_periods(saved: Saved) -> Periods:
    parts = saved.value("periods.lengths", list)
    saved.require(len(parts) == 6 and all(type(part) is int for part in parts), "periods")
    saved.require(min(parts[1:]) > 0, "periods")
    origin, width, stride = map(Fraction, parts[::2], parts[1::2])
    calendar, count = saved.value("periods.calendar", str | None), saved.value("periods.count", int)
    closed = saved.value("periods.closed", bool)
    saved.require(calendar in (None, *CALENDAR) and closed <= count <= MAX_SNAPSHOTS, "periods")
    saved.require(abs(origin) < 2**1024 and not (calendar and (count or width > 9999)), "periods")
    return Periods(origin, width, stride, calendar, count, closed)
