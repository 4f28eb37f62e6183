"""A model saved by any release opens whole, and learns on.

A failure here is mended in the loader, never by making the files again.
"""

import json

import numpy as np
import pandas as pd
import pytest

import tne_numba as tne
from tests.base.models import UPDATABLE
from tests.base.released.make import CURRENT, HERE, answers
from tne_numba.registry import MODELS

FILES = sorted(HERE.glob("format-*/*.npz"))


def kind(path):
    return path.name.partition(".")[0].removesuffix("-paper")


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda p: f"{p.parent.name}/{p.stem}")


def test_every_model_has_a_file_in_the_current_format():
    missing = set(MODELS) - {kind(path) for path in CURRENT.glob("*.npz")}
    assert not missing, "run python -m tests.base.released.make"


@each(FILES)
def test_it_keeps_its_events_ids_and_parameters(path):
    model = tne.load(path)
    with np.load(path) as file:
        header, nodes = json.loads(file["header"].tobytes()), file["events.nodes"]
        for name in ("source", "target", "time"):
            assert np.array_equal(getattr(model.events_, name), file[f"events.{name}"])
    ids = nodes.tolist() if nodes.dtype == np.int64 else json.loads(nodes.tobytes())
    assert model.nodes_.tolist() == ids
    assert header["params"].items() <= model.get_params().items()
    assert np.isfinite(model.recommend(k=1)["score"]).all()


# A forecaster of an earlier format is trained again when it is opened, so its scores differ.
@each([path for path in FILES if kind(path) != "forecaster" or path.parent == CURRENT])
def test_it_answers_as_it_did(path):
    expected = pd.read_csv(path.with_suffix(".csv"))
    found = answers(tne.load(path))
    # Stored vectors are exact. Scores are computed, and processors round them differently.
    tolerance = 1e-3 if kind(path) == "forecaster" else 0
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=1e-6, atol=tolerance)


@each([path for path in FILES if kind(path) in UPDATABLE])
def test_it_learns_on_and_saves_again(path, tmp_path):
    model = tne.load(path)
    nodes, later = list(model.nodes_), model.events_.to_frame()
    later["time"] += later["time"].max() - later["time"].min()
    later = later.tail(10).reset_index(drop=True)
    newcomer = "newcomer" if isinstance(nodes[0], str) else 1000
    later.loc[0, "source"] = newcomer

    model.partial_fit(later, overlap="keep").save(tmp_path / "again.npz")

    assert set(model.nodes_) == {*nodes, newcomer}
    assert np.isfinite(model.recommend([newcomer], k=2)["score"]).sum() == 2
    pd.testing.assert_frame_equal(answers(tne.load(tmp_path / "again.npz")), answers(model))
