"""Whether MTNE's half-lives are evidence: they should repeat, and vanish when times are shuffled.

python -m benchmarks.mtne_half_lives
"""

from __future__ import annotations

import numpy as np
import pandas as pd

from benchmarks.tools import plain_frame, table
from tne_numba import MTNE

NETWORKS = ("enron", "uci")


def half_lives(frame: pd.DataFrame) -> pd.DataFrame:
    return MTNE(n_epochs=1).fit(frame).half_life_table()


def correlation(first: pd.DataFrame, second: pd.DataFrame) -> str:
    """Spearman's, over the nodes of both tables."""
    return f"{first['half_life'].corr(second['half_life'], method='spearman'):.2f}"


def spread(found: pd.DataFrame) -> str:
    """How many nodes differ from the network, and the longest half-life over the shortest."""
    lives = found["half_life"]
    return f"{found['differs'].sum()} of {len(found):,}; {lives.max() / lives.min():,.4g}×"


def run() -> str:
    rows = []
    for name in NETWORKS:
        frame = plain_frame(name)
        times = np.random.default_rng(0).permutation(frame["time"].to_numpy())
        real, shuffled = half_lives(frame), half_lives(frame.assign(time=times))
        halves = half_lives(frame[: len(frame) // 2]), half_lives(frame[len(frame) // 2 :])
        odd = np.arange(len(frame)) * 20 // len(frame) % 2 == 1
        alternating = half_lives(frame[odd]), half_lives(frame[~odd])
        pairs = alternating, halves, (real, shuffled)
        rows.append((name, spread(real), spread(shuffled), *(correlation(*pair) for pair in pairs)))
    header = ["Differ; range", "Shuffled: differ; range", "Odd and even twentieths"]
    return table(["Network", *header, "First and second half", "Real and shuffled"], rows)


if __name__ == "__main__":
    print(run())
