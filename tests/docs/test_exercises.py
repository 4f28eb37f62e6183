import runpy
import sys

import pytest

from tests.docs.pages import ROOT
from tne_numba.registry import MODELS

FOLDER = ROOT / "examples" / "exercises"
EXERCISES = sorted(path.stem for path in FOLDER.glob("ex*.py"))


@pytest.fixture
def run(monkeypatch):
    """Runs a file as a student would from the folder, but without starting Python anew."""
    monkeypatch.syspath_prepend(FOLDER)
    monkeypatch.setitem(MODELS, "gravity", None)  # so that the registration is undone
    yield lambda path: runpy.run_path(str(path), run_name="__main__")
    for path in FOLDER.glob("*.py"):
        sys.modules.pop(path.stem, None)


@pytest.mark.parametrize("name", EXERCISES)
def test_a_starter_runs_and_says_what_is_wrong(name, run, capsys):
    with pytest.raises(SystemExit, match="Not yet"):
        run(FOLDER / f"{name}.py")
    assert "MISMATCH" in capsys.readouterr().out


@pytest.mark.parametrize("name", EXERCISES)
def test_a_solution_passes(name, run, capsys):
    run(FOLDER / "solutions" / f"{name}.py")
    assert ": ok" in capsys.readouterr().out


def test_a_whole_model_takes_about_fifty_lines():
    assert len((FOLDER / "solutions" / "ex6_gravity.py").read_bytes().splitlines()) <= 55
