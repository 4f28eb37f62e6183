"""Features from the order of a source's latest events. A *message* is a node's events of one time.

Decayed counts know how often and how lately x wrote to y, but not what came in between. Here each
of x's latest messages gets a row of weights, once for all consecutive pairs with that source and
time, and a pair sums the rows of the messages that went to its target.
"""

from __future__ import annotations

import math

import numpy as np

from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.simd import SIMD_WIDTH, load, store
from tne_numba.store.index import EventIndex, Ranges

# r is a message's rank among the latest that x sent, from 0, and n its number of targets.
_DECAYS = np.array([[0.7], [0.93], [0.98]], np.float32) ** np.arange(128, dtype=np.float32)
_SCALES = np.array([[10], [3], [1]], np.float32)
COLUMNS = (
    # Σ scale · decayʳ over the messages to y; then each term times n / 3, as it holds n events.
    *(f"messages_{speed}{by}" for speed in ("fast", "medium", "slow") for by in ("", "_by_size")),
    "after_like_pause",  # y's share of the messages that followed a pause like the present one
    "after_same_target",  # and of those that followed one to x's last target
    "repeats",  # after such pauses, the share of all messages that kept to the previous target
    "message_rank",  # 30 / (1 + r) of the last message to y
    "message_size",  # and its n
    "reply_rank",  # 30 / (1 + y's rank among the latest distinct senders to x)
)
_PAUSE, _SAME_TARGET, _REPEATS, _RANK, _SIZE, _REPLY = range(6, 12)
_MAX_SENT, _MAX_RECEIVED = 1024, 64  # events that are read


def sequence_columns(
    index: EventIndex, target: np.ndarray, time: np.ndarray, *entries: Ranges
) -> np.ndarray:
    """The `COLUMNS` for each pair (x, y). They are zero unless the two have met.

    `entries` are three ranges with two items a pair, for x to y and then for y to x: those events,
    all that their sender has sent, and all that their receiver has received.
    """
    rows, timelines = np.zeros((len(target), SIMD_WIDTH), np.float32), index.timelines
    weights = np.zeros((_DECAYS.shape[1], SIMD_WIDTH), np.float32)
    scratch = _SCALES * _DECAYS, weights, np.empty(len(weights), time.dtype)
    bounds: np.ndarray = np.array(entries).reshape(6, -1)
    _scan(timelines.time, timelines.label, target, time, bounds, *scratch, rows)
    return rows[:, : len(COLUMNS)]


@kernel
def _scan(
    times: np.ndarray,
    label: np.ndarray,
    target: np.ndarray,
    time: np.ndarray,
    bounds: np.ndarray,
    decays: np.ndarray,
    weights: np.ndarray,
    sent_at: np.ndarray,
    rows: np.ndarray,
) -> None:
    weighed, n_messages, n_pause, n_same, n_repeats = -1, 0, 1.0, 1.0, 0.0
    for i in range(len(rows)):
        entry, stop = bounds[1, 2 * i] - 1, bounds[3, 2 * i]
        if entry >= bounds[0, 2 * i]:
            if weighed < 0 or stop != bounds[3, 2 * weighed] or time[i] != time[weighed]:
                weighed, start = i, max(bounds[2, 2 * i], stop - _MAX_SENT)
                n_messages, n_pause, n_same, n_repeats = _weigh(
                    times, label, start, stop, time[i], decays, weights, sent_at
                )
            sums, first = load(rows, i, 0), -1
            for r in range(n_messages):
                if entry >= bounds[0, 2 * i] and times[entry] == sent_at[r]:
                    sums, first = sums + load(weights, r, 0), r if first < 0 else first
                    while entry >= bounds[0, 2 * i] and times[entry] == sent_at[r]:
                        entry -= 1
            store(rows, i, 0, sums)
            rows[i, _PAUSE] *= 20 / n_pause
            rows[i, _SAME_TARGET] *= 20 / n_same
            rows[i, _REPEATS] = 5 * n_repeats / n_pause
            if first >= 0:
                rows[i, _RANK], rows[i, _SIZE] = 30 / (1 + first), weights[first, _SIZE]

        back = 2 * i + 1
        if bounds[1, back] > bounds[0, back]:
            stop, seen, rank = bounds[5, back], 0, 1
            for entry in range(stop - 1, max(bounds[4, back], stop - _MAX_RECEIVED) - 1, -1):
                if label[entry] == target[i]:
                    rows[i, _REPLY] = 30 / rank
                    break
                bit = 1 << (int(label[entry]) % 61)  # senders are told apart by row modulo 61
                seen, rank = seen | bit, rank + (seen & bit == 0)


@inline
def _weigh(
    times: np.ndarray,
    label: np.ndarray,
    start: int,
    stop: int,
    t: float,
    decays: np.ndarray,
    weights: np.ndarray,
    sent_at: np.ndarray,
) -> tuple[int, float, float, float]:
    """Fill in a row of `weights`, and the time, for each message among these entries.

    Return their number, and three columns' totals. Those that divide start at 1, to shrink shares
    of few messages. Where one target is wanted, a message's last entry stands for it.
    """
    pause, last_target = float(t - times[stop - 1]), label[stop - 1]
    r, n_pause, n_same, n_repeats = 0, 1.0, 1.0, 0.0
    while r < len(weights) and stop > start:
        sent_at[r], own, size = times[stop - 1], label[stop - 1], 1
        stop -= 1
        while stop > start and times[stop - 1] == sent_at[r]:
            size += label[stop - 1] != label[stop]
            stop -= 1
        for speed in range(3):
            weights[r, 2 * speed] = decays[speed, r]
            weights[r, 2 * speed + 1] = decays[speed, r] * size * (1 / 3)
        alike = same = 0.0
        if stop > start:
            gap = float(sent_at[r] - times[stop - 1])
            alike = decays[1, r] * 2 * math.sqrt(gap * pause) / (gap + pause)
            same = decays[2, r] * (label[stop - 1] == last_target)
            n_repeats += alike * (label[stop - 1] == own)
        weights[r, _PAUSE], weights[r, _SAME_TARGET], weights[r, _SIZE] = alike, same, size
        r, n_pause, n_same = r + 1, n_pause + alike, n_same + same
    return r, n_pause, n_same, n_repeats
