"""Full ranking, by the protocol of the Temporal Graph Benchmark (TGB, Huang et al. 2023).

The cuts are DyGLib's, and no node is hidden. Each event's target is ranked among all targets, less
the source's other true ones at that time.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from tne_numba.evaluation import pairs
from tne_numba.evaluation.classifier import Scores
from tne_numba.evaluation.metrics import reciprocal_ranks
from tne_numba.evaluation.replay import Replay
from tne_numba.evaluation.split import OPTIONAL_COUNT, part_positions
from tne_numba.forecast.sampling import oriented
from tne_numba.io.frames import as_events

_CHUNK = 2**18  # pairs to score in one call


class _Queries(NamedTuple):
    """Events to rank. `column` is each one's place in `targets`; `true` has its source's all."""

    positions: np.ndarray
    source: np.ndarray
    column: np.ndarray
    true: sparse.csr_array
    targets: np.ndarray


def evaluate_ranking(
    model: Any,
    events: Any,
    *,
    part: str = "test",
    seed: int = 0,
    max_events: int | None = None,
    batch_memory: bool = False,
    scheduler: str | None = None,
) -> Scores:
    """Fit a copy of `model` on the first 70% of the events, and rank later ones' targets.

    Args:
        model: As for `evaluate_streaming`.
        events: The whole network.
        part: "test" for the last 15%, or "validation" for the 15% before it.
        seed: Chooses the sample of events, and the direction of undirected ones.
        max_events: Rank only a random sample of so many events.
        batch_memory: Let history grow only after each batch of 200, as TGB does for EdgeBank.
            By default it is all strictly earlier events.
        scheduler: The address of a Dask scheduler, whose workers then do the ranking.

    Returns:
        `mrr`; `hits@10`, the share of ranks up to 10; `n_negatives`, the number of other targets;
        `n_events` ranked; and `fit_seconds`.
    """
    OPTIONAL_COUNT.check("max_events", max_events)
    events, rng = as_events(events), np.random.default_rng(seed)
    scored = part_positions(events, part)
    source, target = oriented(events, rng)
    targets = np.unique(target)
    column = np.asarray(np.searchsorted(targets, target))

    # A query is a source at a time. An undirected event is a true target for both of its ends.
    tick = np.unique(events.time[scored], return_inverse=True)[1]
    ends = np.stack([source[scored], target[scored]])
    if not events.directed and events.is_target is None:
        tick, ends = np.tile(tick, 2), np.hstack([ends, ends[::-1]])
    query = np.unique(tick * events.n_nodes + ends[0], return_inverse=True)[1]
    shape = (len(query), events.n_nodes)
    true = sparse.csr_array((np.ones(len(query), bool), (query, ends[1])), shape)[:, targets]

    chosen = pairs.at_most(max_events or len(scored), np.array(scored), rng)
    step = max(1, _CHUNK // len(targets))
    chunks = [
        _Queries(some, source[some], column[some], true[query[some - scored.start]], targets)
        for some in np.split(chosen, range(step, len(chosen), step))
    ]
    trained = np.arange(len(events)) < part_positions(events, None).start
    replay = Replay(model, events, trained, scored, batch_memory)
    reciprocal = np.concatenate(replay.map(_rank, chunks, scheduler))
    return {
        "mrr": float(reciprocal.mean()),
        "hits@10": float((reciprocal >= 1 / 10).mean()),
        "n_negatives": len(targets) - 1,
        "n_events": len(chosen),
        "fit_seconds": replay.fit_seconds,
    }


def _rank(replay: Replay, queries: _Queries) -> np.ndarray:
    source, target = np.broadcast_arrays(queries.source[:, None], queries.targets)
    scores = replay.score(queries.positions, source, target)
    own = scores[np.arange(len(scores)), queries.column]
    return reciprocal_ranks(own, scores, ~queries.true.toarray())
