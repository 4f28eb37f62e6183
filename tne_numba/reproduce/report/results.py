"""The figures of a run by their place, and what counts as a difference between two of them."""

from __future__ import annotations

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from tne_numba.evaluation.summary import over_seeds
from tne_numba.evaluation.trial import HELD_OUT, PUBLISHED
from tne_numba.reproduce.methods import MTNE_VERSIONS, RULES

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
    """A mean over seeds. `error` is its standard error; NaN from one seed."""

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


def exactly(value: float) -> Score:
    """A published figure or a goal, as a score without noise."""
    return Score(value, 0, 1, 0)


def recall_at(dataset: str, k: int = 10) -> Measure:
    """The measure by which recommendations are compared."""
    return Measure("mtne", dataset, "recommendation", HELD_OUT, f"recall@{k}")


class Results:
    """The mean and spread of every figure.

    A few seeds tell little of a spread, so for its standard error a score takes the typical
    spread of its column wherever that is larger than its own. One seed gives no standard error,
    except for a rule without training, whose figure is then exact.
    """

    def __init__(self, figures: pd.DataFrame) -> None:
        self.summary = table = over_seeds(figures.drop(columns="seed"))
        is_rule = table["method"].isin(RULES)
        varying = table["std"].where((table["std"] > ROUNDING) & ~is_rule)
        typical = varying.groupby([table[c] for c in Measure._fields]).transform("median")
        spread = table["std"].clip(lower=typical.where(~is_rule).fillna(0))
        error = (spread / table["seeds"] ** 0.5).mask(is_rule & (table["seeds"] == 1), 0)
        places = table[[*Measure._fields, "method", "variant"]].itertuples(index=False, name=None)
        scores = map(Score, table["mean"], table["std"], table["seeds"], error)
        self._scores = dict(zip(places, scores, strict=True))

    def get(self, measure: Measure, method: str, variant: str = "") -> Score | None:
        """A method's score; None if its cell failed or the task had too few samples."""
        return self._scores.get((*measure, method, variant))

    def facts(
        self, experiment: str, dataset: str, task: str, method: str = "network"
    ) -> dict[str, float]:
        """Figures that are no scores, such as a network's sizes, by name."""
        place = self.summary[["experiment", "dataset", "task", "method", "variant"]]
        rows = self.summary[(place == [experiment, dataset, task, method, ""]).all(axis=1)]
        return dict(zip(rows["metric"], rows["mean"], strict=True))

    def negatives(self, measure: Measure) -> int | None:
        """How many false targets a true one was ranked among."""
        here = (self.summary[list(Measure._fields)] == list(measure)).all(axis=1)
        return next(iter(self.summary.loc[here, "negatives"]), None)

    def beside_published(self) -> pd.DataFrame:
        """The summary without times and losses, and with each published figure."""
        table = self.summary[~self.summary["task"].isin(["time", "loss"])]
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
    name = "" if measure.task == "sizes" else "MTNE" if method in MTNE_VERSIONS else method
    return _published().get((dataset, name, measure.task, measure.metric))


def published_methods(task: str) -> list[str]:
    """The methods that have published figures for a task."""
    return list(dict.fromkeys(place[1] for place in _published() if place[2] == task))


@cache
def _published() -> dict[tuple[str, ...], float]:
    table = pd.read_csv(Path(__file__).with_name("published.csv"), keep_default_na=False)
    return table.set_index(["dataset", "method", "task", "metric"])["value"].to_dict()
