import re

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

import tne_numba as tne
from tne_numba import InputError, plots
from tne_numba.baselines import GraRep


def weights_written(ax):
    return [text.get_text() for text in ax.texts if len(text.get_text()) > 1]


def network_written(model):
    text = plots.half_lives(model).get_legend().get_texts()[1].get_text()
    value, unit = re.fullmatch(r"network (\S+) (.+)", text).groups()
    return float(value.replace(",", "")), unit


def titles(figure):
    return {ax.get_title("left") for ax in figure.axes}


def test_each_triad_type_is_drawn_with_its_weight_and_its_arrows(mtne):
    ax = plots.triad_weights(mtne)
    assert weights_written(ax) == [f"{weight:.1%}" for weight in mtne.type_weights_]
    arrows = [type(p.get_arrowstyle()).__name__ for p in ax.patches if hasattr(p, "get_arrowstyle")]
    sign = {"CurveFilledB": "→", "CurveFilledA": "←", "CurveFilledAB": "↔"}
    drawn = [f"x{sign[a]}m{sign[b]}y" for a, b in zip(arrows[::3], arrows[1::3], strict=True)]
    assert drawn == mtne.type_weights_.index.tolist()


def test_half_lives_show_every_node_and_the_evidence_in_the_users_unit(mtne, planted):
    table, ax = mtne.half_life_table(), plots.half_lives(mtne)
    value, unit = network_written(mtne)
    assert pd.Timedelta(value, unit) / table["network"].iloc[0] == pytest.approx(1, abs=0.01)
    assert np.allclose(ax.lines[0].get_ydata(), np.sort(table["half_life"] / pd.Timedelta(1, unit)))
    assert len(ax.collections[1].get_offsets()) == table["differs"].sum()

    frame = planted.events.to_frame().assign(time=planted.events.time // 10**9)
    bare = tne.MTNE(n_epochs=1, n_jobs=1).fit(frame)
    expected = pytest.approx(bare.half_life_table()["network"].iloc[0], rel=0.01)
    assert network_written(bare) == (expected, "units of time")


def test_curves_show_the_models_own_numbers(mtne, bidne):
    real, fitted = plots.growth(bidne).lines
    assert np.array_equal(real.get_ydata(), bidne.growth_["real"])
    assert np.array_equal(fitted.get_ydata(), bidne.growth_["fitted"])
    assert np.array_equal(plots.drift(bidne).lines[0].get_ydata(), bidne.drift()["relative"])
    assert np.array_equal(plots.loss_curve(mtne).lines[0].get_ydata(), mtne.loss_curve_)


def test_loss_curves_can_share_axes(mtne, bidne):
    ax = plots.loss_curve(bidne, label="$b^$", ax=plots.loss_curve(mtne, label="_a"))
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["_a", "$b^$"]
    assert len({line.get_color() for line in ax.lines}) == 2


def test_the_overview_holds_what_applies(mtne, bidne, planted):
    assert titles(plots.overview(mtne)) == {
        "100 nodes",
        "Weights of the triad types",
        "How fast nodes forget",
        "Training loss",
    }
    assert titles(plots.overview(bidne)) > {"Growth", "Drift", "Training loss"}
    assert titles(plots.overview(GraRep().fit(planted.events))) == {"100 nodes"}
    single = tne.BiDNE(snapshots=1, n_jobs=1).fit(planted.events)
    assert titles(plots.overview(single)) == {"1 Jan 2024 (snapshot 0)", "Training loss"}


def test_a_model_that_lacks_a_part_says_so(mtne, bidne):
    with pytest.raises(InputError, match="BiDNE has no triad types"):
        plots.triad_weights(bidne)
    with pytest.raises(InputError, match="MTNE has no growth law"):
        plots.growth(mtne)
    with pytest.raises(NotFittedError):
        plots.loss_curve(tne.MTNE())
