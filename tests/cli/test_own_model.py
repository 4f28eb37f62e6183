"""A model written outside the package."""

import sys
from pathlib import Path

import pytest

import tne_numba as tne
from tne_numba.registry import MODELS

CLEAN = Path(__file__).parents[1] / "inputs" / "clean.csv"
SOURCE = """
import numpy as np
import tne_numba as tne
from tne_numba.base.embedding import EmbeddingModel

class Degree(EmbeddingModel):
    def __init__(self, power=1):
        self.power = power

    def _fit(self, events, trainer):
        self.embedding_ = events.adjacency().sum(axis=1)[:, None] ** self.power
        self.loss_curve_ = np.empty(0)

tne.register_model("degree", Degree)
"""


def test_it_trains_saves_and_loads_under_its_name(run, mistake, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setitem(MODELS, "degree", None)  # so that the registration is undone
    Path("my_degree.py").write_text(SOURCE)
    run(
        "embed",
        CLEAN,
        "--import",
        "my_degree.py",
        "--model",
        "degree",
        "--power",
        2,
        "--save",
        "m.npz",
    )
    assert (type(tne.load("m.npz")).__name__, tne.load("m.npz").power) == ("Degree", 2)
    assert run("recommend", "m.npz", "-k", 1).out.count("\n") == 11
    del MODELS["degree"], sys.modules["my_degree"]
    assert "--import" in mistake("info", "m.npz")
    assert "Degree" in run("info", "m.npz", "--import", "my_degree").out
    assert "No module" in mistake("info", "m.npz", "--import", "absent")


@pytest.mark.parametrize(("name", "cls"), [("mtne", tne.BiDNE), ("A b", tne.MTNE), ("x", dict)])
def test_a_bad_registration_is_refused(name, cls):
    with pytest.raises(tne.InputError):
        tne.register_model(name, cls)
