import numpy as np
import pandas as pd
import pytest

from tne_numba.evaluation.recommendation import TOPS
from tne_numba.reproduce import FULL
from tne_numba.reproduce.grid import cells
from tne_numba.reproduce.methods import BIDNE_VERSIONS, FORECASTER, MTNE_VERSIONS
from tne_numba.reproduce.report import judge
from tne_numba.reproduce.report.bidne_claims import bidne_claims
from tne_numba.reproduce.report.blocks import CONTRADICTED, HOLDS, MIXED, TIE, UNTESTED
from tne_numba.reproduce.report.forecasts import backtested, ranking
from tne_numba.reproduce.report.goals import goals_section
from tne_numba.reproduce.report.mtne_claims import mtne_claims
from tne_numba.reproduce.report.results import Difference, Measure, Results, published, recall_at

COLUMNS = [*Measure._fields, "method", "variant", "seed", "value"]
MEASURE = Measure("mtne", "school", "classification")


def results_of(**scores):
    rows = [
        (*MEASURE, *name.partition("_")[::2], seed, value)
        for name, values in scores.items()
        for seed, value in enumerate(values)
    ]
    return Results(pd.DataFrame(rows, columns=COLUMNS).assign(negatives=None))


@pytest.mark.parametrize(
    ("ours", "baseline", "outcome"),
    [
        ([0.80, 0.81], [0.70, 0.71], HOLDS),
        ([0.70, 0.71], [0.80, 0.81], CONTRADICTED),
        ([0.70, 0.90], [0.68, 0.88], TIE),  # a lead within the spread
        ([0.80], [0.68, 0.88], UNTESTED),  # one seed gives no verdict
        ([0.80], [0.70], UNTESTED),
        ([0.80, 0.81], [], UNTESTED),
    ],
)
def test_a_lead_counts_only_beyond_the_spread(ours, baseline, outcome):
    results = results_of(ours=ours, baseline=baseline)
    assert judge.best(results, "ours", ["baseline"], [MEASURE]).outcome == outcome


@pytest.mark.parametrize(("without", "outcome"), [(0.7, HOLDS), (0.801, TIE), (0.9, CONTRADICTED)])
def test_a_term_helps_ties_or_harms(without, outcome):
    results = results_of(ours=[0.8, 0.81], ours_off=[without, without + 0.01])
    assert judge.helps(results, "ours", "off", [MEASURE]).outcome == outcome


def test_several_differences_make_one_outcome():
    ahead, tie, behind = (Difference(size, 0.1) for size in (1, 0, -1))
    assert judge.clearly_positive([ahead, ahead, ahead, behind], 3 / 4) == HOLDS
    assert judge.clearly_positive([ahead, ahead, tie, behind], 3 / 4) == TIE
    assert judge.clearly_positive([ahead, tie, behind, behind], 3 / 4) == CONTRADICTED
    assert judge.by_majority([ahead, tie, behind]) == MIXED


def invented(score):
    """Results in every place of the papers' grids, with the mean `score(cell)`."""
    recalls = [("recommendation", "held out", f"recall@{k}") for k in TOPS]
    recalls.append(("recommendation", "held out", "precision@10"))
    tasks = ("classification", "links", "reconstruction", "prediction")
    tasks += ("changed-reconstruction", "changed-prediction")
    measures = [(task, how, "f1") for task in tasks for how in ("as published", "held out")]
    measures += [("closure", "held out", metric) for metric in ("auc", "raw_auc")]
    errors = [("growth", "held out", f"{raw}relative_error") for raw in ("", "raw_")]
    rng = np.random.default_rng(0)
    rows = [
        (
            c.experiment,
            c.dataset,
            *m,
            c.method,
            c.variant,
            seed,
            rng.normal(abs((m in errors) - score(c)), 0.001),
        )
        for c in cells(FULL)
        if c.seed == 0
        for m in measures + recalls + errors
        for seed in range(2)
    ]
    results = Results(pd.DataFrame(rows, columns=COLUMNS).assign(negatives=None))
    return [*mtne_claims(results, FULL).claims, *bidne_claims(results, FULL).claims]


def test_every_testable_verdict_follows_the_results():
    drops = {"gamma=0": 0.2, "n_components=24": 0.1, "n_negatives=1": 0.1, "alpha=0.5": 0.1}
    drops |= {f"max_triads={h}": 0.1 for h in (0, 1, 3, 7, 10)}
    drops |= {"beta_triad=0": 0.1, "beta_growth=0": 0.1}

    def as_claimed(cell):
        if cell.method in MTNE_VERSIONS + BIDNE_VERSIONS:
            return 0.99 - drops.get(cell.variant, 0)
        return 0.5 if cell.method in ("DeepWalk", "LINE", "GraRep", "node2vec") else 0.6

    def contrary(cell):
        return 1 - as_claimed(cell) + 0.3 * (cell.variant == "beta_triad=0.5")

    for score, outcome in ((as_claimed, HOLDS), (contrary, CONTRADICTED)):
        others = [c.text for c in invented(score) for v in c.verdicts if v.outcome != outcome]
        assert len(others) == 3, others  # the claims that no run can test


def test_published_figures_stand_in_their_places():
    assert published(MEASURE, "MTNE()") == published(MEASURE, "MTNE.paper()") == 0.9536
    assert published(MEASURE._replace(dataset="dblp"), "LINE") == 0.3019
    assert published(recall_at("reality-call", 20), "M2DNE") == 0.1707
    assert published(Measure("mtne", "digg", "links"), "HTNE") == 0.65
    assert published(Measure("mtne", "digg", "links", "held out"), "HTNE") is None


def test_a_goal_is_a_floor_but_for_the_worst_calibration_error():
    figures = {
        ranking("uci"): 0.7,
        ranking("enron"): 0.6,
        backtested("uci", "1D", "calibration_error"): 0.01,
        backtested("enron", "1D", "calibration_error"): 0.09,
        backtested("uci", "7D", "calibration_error"): 0.01,
    }
    rows = [(*m, FORECASTER, "", seed, value) for m, value in figures.items() for seed in (0, 1)]
    results = Results(pd.DataFrame(rows, columns=COLUMNS).assign(negatives=None))
    goals = goals_section(results, FULL).blocks[-1].rows
    assert [row.entries[-1].text for row in goals] == ["met", "missed", "missed", "met"]
    assert goals[2].label.endswith("(enron)")
