"""On pure noise there is nothing to predict, so every row marked "held out" must be at chance."""

import numpy as np
import pytest

import tne_numba as tne
from tne_numba.baselines import LINE
from tne_numba.evaluation import TASKS, evaluate

MODELS = {
    "line": (LINE(n_components=32), ["links", "later-links", "snapshot-forecast", "ranking"]),
    "bidne": (tne.BiDNE(n_components=32), ["snapshot-forecast", "closure", "growth"]),
    "mtne": (tne.MTNE(n_components=16), ["recommendation", "streaming"]),
    "forecaster": (tne.Forecaster(), ["streaming", "backtest"]),
}


def ceiling(row):
    """A little more than guessing gets among 200 nodes, of which a third are not yet partners."""
    metric, _, k = row.metric.removeprefix("raw_").partition("@")
    if row.task in ("recommendation", "backtest") and k:
        candidates = 199 if row.task == "backtest" and not metric.startswith("new") else 115
        return 1.3 * int(k) / candidates if metric.endswith("recall") else 0.14
    if row.task in ("ranking", "streaming") and not metric.startswith("ap"):
        count = row.negatives + 1
        return 1.25 * (int(k) if k else np.sum(1 / np.arange(1, count + 1))) / count
    return 0.56


@pytest.mark.parametrize("name", MODELS)
def test_every_held_out_row_is_at_chance(noise, name):
    model, tasks = MODELS[name]
    table = evaluate(model, noise, tasks=tasks, snapshots=4, repeats=1)
    errors = table["metric"].str.contains("error")  # these have no level of chance
    rows = list(table[(table["protocol"] == "held out") & ~errors].itertuples())
    assert rows and not [row for row in rows if row.mean > ceiling(row)]
    assert set(table.query("protocol == 'held out'")["saw_scored"]) == {"no"}


def test_a_model_does_score_on_the_noise_that_it_saw(noise):
    assert (evaluate(LINE(), noise, tasks="links", repeats=1)["mean"] > 0.55).all()


def test_these_tests_cover_every_task_with_held_out_rows():
    covered = {task for _, tasks in MODELS.values() for task in tasks}
    assert set(TASKS) - covered == {"classification", "snapshots"}
