import numpy as np
import pytest

from tne_numba.cli import main
from tne_numba.gradcheck import catalogue
from tne_numba.gradcheck.case import Case
from tne_numba.gradcheck.plot import STEP_SIZES, error_curve


def case_with(slope):
    return Case(
        "waves",
        {"v": np.array([0.3, 1.1])},
        lambda params: np.sin(params["v"]).sum(),
        lambda params, rate: {"v": params["v"] - rate * slope(params["v"])},
    )


def test_a_line_for_each_term_and_parameter(capsys):
    assert main(["gradcheck", "--model", "line", "deepwalk"]) == 0
    header, *lines, _, summary = capsys.readouterr().out.splitlines()
    assert header.split() == ["model", "term", "parameter", "analytic", "numeric", "error"]
    assert [line.split()[0] for line in lines] == ["line"] * 3 + ["deepwalk"] * 2
    for *_, analytic, numeric, _, verdict in map(str.split, lines):
        assert verdict == "ok" and float(analytic) == pytest.approx(float(numeric), abs=1e-6)
    assert summary == "5 of 5 gradients match."


def test_a_mismatch_fails_and_is_still_plotted(monkeypatch, capsys, tmp_path):
    monkeypatch.setitem(catalogue.CASES, "line", lambda: [case_with(lambda v: -np.cos(v))])
    assert main(["gradcheck", "--model", "line", "--plot", str(tmp_path / "errors.svg")]) == 1
    out = capsys.readouterr().out
    assert "v[0]" in out and "sign flipped" in out and "0 of 1" in out
    assert "waves" in (tmp_path / "errors.svg").read_text(encoding="utf-8")


def test_a_right_gradient_draws_a_v_and_a_wrong_one_a_level_line():
    right = error_curve(case_with(np.cos))
    assert 1e-7 < STEP_SIZES[right.argmin()] < 1e-3
    assert min(right[0], right[-1]) > 1000 * right.min()
    assert error_curve(case_with(lambda v: np.cos(v) / 2)) == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "grarep"], "grarep has no gradient"),
        (["--model", "line,mtnee"], "unknown model 'mtnee'"),
        (["--plot", "errors.txt"], ".png"),
        (["--plot", "nowhere/errors.png"], "cannot write"),
    ],
)
def test_mistakes_are_refused_before_any_work(arguments, message, capsys):
    assert main(["gradcheck", *arguments]) == 2
    out, err = capsys.readouterr()
    assert not out and message in err
