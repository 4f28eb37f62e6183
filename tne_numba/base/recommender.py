"""Recommending partners: who is asked about, and which candidates each may be given."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from tne_numba.base.model import Model
from tne_numba.base.params import FLAG, whole
from tne_numba.base.ranking import pair_matrix, ranking_table
from tne_numba.cluster import map_chunks
from tne_numba.engine.memory import ensure_memory
from tne_numba.engine.topk import Ranking, empty_ranking
from tne_numba.engine.workers import Workers
from tne_numba.errors import InputError
from tne_numba.graph.events import Events
from tne_numba.graph.ids import id_array, id_texts, merge_ids
from tne_numba.graph.order import occurs
from tne_numba.graph.sides import PREFIXES, with_prefix
from tne_numba.io.options import ENDS
from tne_numba.io.queries import side_named

Ids = Iterable[Any] | str | int
# From some of a request's rows, and their rows of its `excluded`, to their top k.
Ranker = Callable[[np.ndarray, sparse.csr_array, Workers], Ranking]

log = logging.getLogger("tne_numba")
_CHUNK_ROWS, _CHUNK_LINES = 8192, 2**20  # the most nodes, and lines of the table, in a chunk


class Request(NamedTuple):
    """What `recommend` asks of a model, for the nodes of one side."""

    rows: np.ndarray  # int32; −1 for a newcomer, whom the model has never seen
    excluded: sparse.csr_array  # (rows, nodes), sorted: what each is not given, itself included
    allowed: np.ndarray  # which nodes may be candidates at all
    k: int
    new_only: bool = False  # whether `excluded` holds each row's past partners
    reverse: bool = False  # the rows are a bipartite network's targets, and candidates sources
    exact: bool = False  # whether to score every candidate
    within: Any = None  # the span of time that the user asks about
    given_active: bool = False  # whether each source is known to have an event within it


class Recommender(Model):
    """A model that ranks each node's likely partners. A subclass writes `_ranker`."""

    def recommend(
        self,
        nodes: Ids | None = None,
        k: int = 10,
        new_only: bool = False,
        candidates: Ids | None = None,
        exclude: Any = None,
        **options: Any,
    ) -> pd.DataFrame:
        """Each node's k likeliest partners: node, rank, candidate and score.

        In a bipartite network, partners are of the other side. An id that the model has not seen
        gets the list for a newcomer, with a notice. Filters apply before the top k is cut.

        Args:
            nodes: Whom to ask about; by default all nodes or, if bipartite, all sources.
            k: The partners for each.
            new_only: Leave out nodes that were ever linked to the node, in either direction.
            candidates: The only ids that may be recommended.
            exclude: Ids that nobody is given, or a table of (node, candidate) pairs.
            **options: The keyword-only arguments of `recommend_chunks`.
        """
        chunks = self.recommend_chunks(nodes, k, new_only, candidates, exclude, **options)
        return pd.concat(chunks, ignore_index=True)

    def recommend_chunks(
        self,
        nodes: Ids | None = None,
        k: int = 10,
        new_only: bool = False,
        candidates: Ids | None = None,
        exclude: Any = None,
        *,
        within: Any = None,
        given_active: bool = False,
        exact: bool = False,
        scheduler: str | None = None,
    ) -> Iterator[pd.DataFrame]:
        """The table of `recommend` in pieces, in order, so that it can be streamed to a file.

        Args:
            within: A span of time. Adds the column `probability`, of an event within that span.
            given_active: Take it as known that each source has some event within that span.
            exact: Score every candidate, even where a large network makes that slow.
            scheduler: The address of a Dask scheduler whose workers share the nodes.
        """
        check_is_fitted(self)
        whole(1).check("k", k)
        FLAG.check("exact", exact)
        FLAG.check("given_active", given_active)
        if given_active and within is None:
            raise InputError("given_active changes only the probabilities: give within too")
        if within is not None:
            nobody = np.zeros(0, np.int32)
            self._probabilities(nobody, nobody, within)  # refuse before any work
        is_target, n = self._sides(), len(self.nodes_)
        ids, rows, reverse = self._asked(nodes, is_target)
        k = min(k, n)
        ensure_memory(40 * len(rows) * k, f"listing {k:,} partners for {len(rows):,} nodes")
        given = np.unique(~reverse).tolist() or [True]  # the sides that the answers come from
        allowed = np.ones(n, bool)
        if candidates is not None:
            allowed = self._candidate_mask(_filter(candidates), given, is_target)
        excluded = pair_matrix(np.arange(len(rows)), rows, (len(rows), n))
        if new_only:
            excluded += self._partners(rows)
        if _is_table(exclude := _filter(exclude)):
            excluded += self._pairs(exclude, ids, rows)
        elif exclude is not None:
            banned, unknown = self._among(exclude, given)
            allowed &= ~banned
            if unknown and not banned.any():
                log.warning("none of the ids to exclude had been seen: %s", _listed(unknown))
        excluded.sort_indices()

        def request(side: bool) -> Request:
            among = allowed if is_target is None else allowed & (is_target != side)
            chosen = np.flatnonzero(reverse == side)
            asked = rows[chosen], excluded[chosen]
            return Request(
                *asked, among, k, bool(new_only), side, bool(exact), within, given_active
            )

        job = _Job(self, ids, reverse, [request(False), request(True)])
        size = min(_CHUNK_ROWS, max(_CHUNK_LINES // k, 64))
        chunks = (slice(start, start + size) for start in range(0, max(len(rows), 1), size))
        return map_chunks(_Job.table, job, chunks, scheduler)

    def _ranker(self, request: Request) -> Ranker:
        """Prepare once for a request. A row's answer must not depend on the rows beside it."""
        raise NotImplementedError

    def _probabilities(
        self, source: np.ndarray, target: np.ndarray, within: Any, given_active: bool = False
    ) -> np.ndarray:
        """The chance that each pair of rows has an event within that span. −1 is a newcomer."""
        raise InputError(f"{type(self).__name__} gives no probabilities: use the forecaster")

    def _sides(self) -> np.ndarray | None:
        """In a bipartite network, which nodes are targets; else None.

        A network is bipartite if it was read as such, or if no node both sends and receives.
        """
        events = self.events_
        if events.is_target is not None or not events.directed:
            return events.is_target
        sends, receives = (occurs(end, events.n_nodes) for end in (events.source, events.target))
        return None if (sends & receives).any() else receives

    def _find(self, ids: np.ndarray) -> np.ndarray:
        """The int32 row of each id, or −1."""
        return self.events_.index.find(ids)

    def _partners(self, rows: np.ndarray) -> sparse.csr_array:
        """A boolean (rows, nodes) matrix of who was ever linked to each row; nobody, to −1."""
        select = pair_matrix(np.arange(len(rows)), rows, (len(rows), len(self.nodes_)))
        return select @ self.events_.adjacency().astype(bool)

    def _find_on_side(self, ids: np.ndarray, is_target: bool) -> np.ndarray:
        """Like `_find`; where the sides share ids, 7 also finds "user:7" or "item:7"."""
        rows = self._find(ids)
        missing = np.flatnonzero(rows < 0)
        if len(missing) and str(self.nodes_[0]).startswith(PREFIXES):
            rows[missing] = self._find(with_prefix(ids[missing], np.full(len(missing), is_target)))
        return rows

    def _asked(
        self, nodes: Ids | None, is_target: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The ids asked about, their rows, and which of them are a bipartite network's targets."""
        known = self.nodes_
        if nodes is None:
            rows = np.arange(len(known)) if is_target is None else np.flatnonzero(~is_target)
            return known[rows], rows.astype(np.int32), np.zeros(len(rows), bool)
        ids = id_array(nodes)
        rows = self._find_on_side(ids, False)
        new = rows < 0
        reverse = np.zeros(len(ids), bool) if is_target is None else is_target[rows]
        if not new.any():
            return known[rows], rows, reverse
        if pd.isna(ids[new]).any():
            raise InputError("an id to recommend for is missing (None or NaN)")
        texts = id_texts(ids[new])
        reverse[new] = [is_target is not None and text.startswith(PREFIXES[1]) for text in texts]
        log.warning(
            "%s of %s nodes asked about had not been seen, and got a newcomer's list: %s",
            *(f"{len(texts):,}", f"{len(ids):,}", _listed(texts)),
        )
        return np.where(new, ids, known[rows]), rows, reverse

    def _among(self, ids: Ids, sides: list[bool]) -> tuple[np.ndarray, list[str]]:
        """A mask of the nodes with these ids, and the unknown ids. A bare 7 is on `sides`."""
        ids = id_array(ids.iloc[:, 0] if isinstance(ids, pd.DataFrame) else ids)
        rows = np.array([self._find_on_side(ids, side) for side in sides])
        found = np.isin(np.arange(len(self.nodes_)), rows, kind="table")
        return found, id_texts(ids[(rows < 0).all(axis=0)])

    def _candidate_mask(
        self, ids: Ids, sides: list[bool], is_target: np.ndarray | None
    ) -> np.ndarray:
        """A mask of the candidates, with a notice of unknown ones. Some must be on `sides`."""
        if _is_table(ids):
            raise InputError("candidates must be a list of ids, not a table of pairs")
        found, unknown = self._among(ids, sides)
        if unknown and not found.any():
            raise InputError(f"the model has seen none of the candidates: {_listed(unknown)}")
        if is_target is not None and found.any() and not np.isin(is_target[found], sides).any():
            raise InputError(
                "the network has two sides, and all candidates are on that of the nodes asked "
                f"about: {_listed(id_texts(self.nodes_[found]))}"
            )
        if unknown:
            message = "%s of the candidates had not been seen, and cannot be ranked: %s"
            log.warning(message, f"{len(unknown):,}", _listed(unknown))
        return found

    def _pairs(self, pairs: Any, ids: np.ndarray, rows: np.ndarray) -> sparse.csr_array:
        """A table of pairs as an (ids, nodes) matrix. A pair is left out for either of its ends."""
        table = pd.DataFrame(list(pairs) if isinstance(pairs, tuple) else pairs)
        first, second = (id_array(table[name]) for name in _pair_columns(table, self.events_))
        ends = np.concatenate([self._find_on_side(first, False), self._find_on_side(second, True)])
        # Newcomers have no row, so they are numbered on from the nodes, by their ids.
        n, pair_ids = len(self.nodes_), np.concatenate([first, second], dtype=object)
        new, (asked, listed) = merge_ids([ids[rows < 0].astype(object), pair_ids[ends < 0]])
        own, other = rows.copy(), np.roll(ends, len(first))
        own[rows < 0], ends[ends < 0] = n + asked, n + listed
        select = pair_matrix(np.arange(len(ids)), own, (len(ids), n + len(new)))
        if len(first) and (other.reshape(2, -1) < 0).all(axis=1).any() and not len(asked):
            example = _listed(id_texts(pair_ids[:: len(first)]))
            log.warning("no pair to exclude is of two known nodes; the first is %s", example)
        return select @ pair_matrix(ends, other, (n + len(new), n))


class _Job:
    """One call of `recommend`, which answers any slice of its nodes. It is sent to Dask workers."""

    def __init__(
        self, model: Recommender, ids: np.ndarray, reverse: np.ndarray, requests: list[Request]
    ) -> None:
        self.model, self.ids, self.reverse, self.requests = model, ids, reverse, requests
        self._lock = threading.Lock()
        self._rankers: dict[bool, Ranker] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return _Job, (self.model, self.ids, self.reverse, self.requests)

    def table(self, chunk: slice) -> pd.DataFrame:
        model, reverse = self.model, self.reverse[chunk]
        best, scores = empty_ranking(len(reverse), self.requests[0].k)
        rows = np.empty(len(reverse), np.int32)
        with Workers(model.n_jobs) as workers:
            for request in self.requests:
                here = reverse == request.reverse
                start = np.count_nonzero(self.reverse[: chunk.start] == request.reverse)
                part = slice(start, start + np.count_nonzero(here))
                rows[here] = request.rows[part]
                if here.any() and request.allowed.any():
                    rank = self._ranker(request)
                    best[here], scores[here] = rank(rows[here], request.excluded[part], workers)
        table = ranking_table(self.ids[chunk], model.nodes_, best, scores)
        if (within := self.requests[0].within) is not None:
            which = np.nonzero(best >= 0)[0]
            ends = np.array([rows[which], best[best >= 0]])
            source, target = np.where(reverse[which], ends[::-1], ends)
            given_active = self.requests[0].given_active
            table["probability"] = model._probabilities(source, target, within, given_active)
        return table

    def _ranker(self, request: Request) -> Ranker:
        with self._lock:
            if request.reverse not in self._rankers:
                self._rankers[request.reverse] = self.model._ranker(request)
            return self._rankers[request.reverse]


def _filter(given: Any) -> Any:
    """The value of `candidates` or `exclude`, in a form in which pairs can be told from ids."""
    if isinstance(given, Mapping):
        raise InputError("give candidates and exclude as a list or a DataFrame, not a dictionary")
    if isinstance(given, Events):
        return given.to_frame()[list(ENDS)]
    return list(given) if isinstance(given, Iterator | Set | pd.Series | pd.Index) else given


def _is_table(exclude: Any) -> bool:
    """Whether `exclude` is pairs: a table of two or more columns, or a list of 2-tuples."""
    if isinstance(exclude, pd.DataFrame | np.ndarray):
        return exclude.ndim == 2 and exclude.shape[1] > 1
    listed = isinstance(exclude, list | tuple) and len(exclude) > 0
    return listed and all(isinstance(pair, tuple | list) and len(pair) == 2 for pair in exclude)


def _pair_columns(table: pd.DataFrame, events: Events) -> list[Any]:
    for names in (["node", "candidate"], ["source", "target"]):
        if set(names) <= set(table.columns):
            return names
    sides = {name: side_named(name, events) for name in table.columns}
    ends = [[name for name in sides if sides[name] is side] for side in (False, True)]
    if len(ends[0]) == len(ends[1]) == 1:
        return ends[0] + ends[1]
    if table.shape[1] > 2:
        raise InputError("a table to exclude needs two columns, or ones named node and candidate")
    return list(table.columns)


def _listed(texts: list[str]) -> str:
    return ", ".join(map(repr, texts[:5])) + (", …" if len(texts) > 5 else "")
