"""The figures of a run by their place, and what counts as a difference between two of them."""

from __future__ import annotations

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from tne_numba.evaluation.summary import over_seeds
from tne_numba.evaluation.trial import HELD_OUT, PUBLISHED
from tne_numba.reproduce.methods import LOOK_UP, MTNE_FACES

SMALLEST_DIFFERENCE = 0.001
ROUNDING = 1e-12  # a smaller spread is none
STAND_INS = {"digg": "digg", "reality-call": "mobile"}  # ours, and the paper's that it replaces


class Measure(NamedTuple):
    """A column of the report: one number for each method."""

    experiment: str
    dataset: str
    task: str
    protocol: str = PUBLISHED
    metric: str = "f1"


class Score(NamedTuple):
    """A mean over seeds. `error` is its standard error; NaN if nothing tells of the spread."""

    mean: float
    std: float
    seeds: int
    error: float


class Difference(NamedTuple):
    """One score less another, and how far seeds alone could move that."""

    size: float
    margin: float

    @property
    def sign(self) -> int:
        """1 or -1 where the difference is clear, else 0."""
        return (self.size > self.margin) - (self.size < -self.margin)


def difference(first: Score, second: Score) -> Difference:
    """A difference is clear beyond two standard errors, and beyond a tenth of a point."""
    noise = 2 * math.hypot(first.error, second.error)
    margin = noise if math.isnan(noise) else max(noise, SMALLEST_DIFFERENCE)
    return Difference(first.mean - second.mean, margin)


def recall_at(dataset: str, k: int = 10) -> Measure:
    """The measure by which recommendations are compared."""
    return Measure("mtne", dataset, "recommendation", HELD_OUT, f"recall@{k}")


class Results:
    """The mean and spread of every figure.

    A few seeds tell little of a spread, and one seed nothing. So for its standard error a score
    takes the typical spread of its column wherever that is larger than its own.
    """

    def __init__(self, figures: pd.DataFrame) -> None:
        self.summary = table = over_seeds(
            figures.drop(columns="seed").assign(negatives=figures.get("negatives"))
        )
        varying = table["std"].where((table["std"] > ROUNDING) & (table["method"] != LOOK_UP))
        typical = pd.Series(math.nan, index=table.index)
        for shared in (Measure._fields, ("experiment", "task", "protocol", "metric")):
            typical = typical.fillna(
                varying.groupby([table[c] for c in shared]).transform("median")
            )
        error = pd.concat([table["std"], typical], axis=1).max(axis=1) / table["seeds"] ** 0.5
        places = table[[*Measure._fields, "method", "variant"]].itertuples(index=False, name=None)
        scores = map(Score, table["mean"], table["std"], table["seeds"], error)
        self._scores = dict(zip(places, scores, strict=True))

    def get(self, measure: Measure, method: str, variant: str = "") -> Score | None:
        """A method's score; None if its cell failed or the task had too few samples."""
        return self._scores.get((*measure, method, variant))

    def facts(self, dataset: str, task: str, method: str | None = None) -> dict[str, float]:
        """Figures that are no scores, such as a network's sizes, by name."""
        rows = self.summary[(self.summary["dataset"] == dataset) & (self.summary["task"] == task)]
        rows = rows if method is None else rows[rows["method"] == method]
        return dict(zip(rows["metric"], rows["mean"], strict=True))

    def beside_published(self) -> pd.DataFrame:
        """The summary without times, and with the published figure wherever there is one."""
        table = self.summary[self.summary["task"] != "time"]
        figures = [
            None
            if row.variant
            else published(Measure(*(getattr(row, c) for c in Measure._fields)), row.method)
            for row in table.itertuples()
        ]
        return table.assign(published=pd.Series(figures, index=table.index, dtype=float))


def published(measure: Measure, method: str) -> float | None:
    """What a paper gives in this place; for a stand-in, on the network that it replaces."""
    if measure.task == "links" and measure.protocol != PUBLISHED:
        return None
    dataset = STAND_INS.get(measure.dataset, measure.dataset)
    name = "" if measure.task == "sizes" else "MTNE" if method in MTNE_FACES else method
    return _published().get((dataset, name, measure.task, measure.metric))


def published_methods(task: str) -> list[str]:
    """The methods that have published figures for a task."""
    return list(dict.fromkeys(place[1] for place in _published() if place[2] == task))


@cache
def _published() -> dict[tuple[str, ...], float]:
    table = pd.read_csv(Path(__file__).with_name("published.csv"), keep_default_na=False)
    return table.set_index(["dataset", "method", "task", "metric"])["value"].to_dict()
