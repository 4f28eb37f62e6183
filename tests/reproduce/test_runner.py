import itertools
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import BaseEstimator

from tne_numba.baselines import LINE
from tne_numba.reproduce import FULL, QUICK, runner
from tne_numba.reproduce.cell import GENERATED, Cell, run_cell
from tne_numba.reproduce.fingerprint import PACKAGE
from tne_numba.reproduce.grid import cells
from tne_numba.reproduce.methods import RULES
from tne_numba.reproduce.runner import run_cells


class Fragile(BaseEstimator):
    """Raises, or ends its process: each time, or only while the file `fuse` exists."""

    def __init__(self, fault="", fuse=None):
        self.fault, self.fuse = fault, fuse

    def fit(self, events):
        if self.fault == "raise":
            raise FloatingPointError("diverged")
        if self.fault == "die":
            os._exit(1)
        if self.fuse and os.path.exists(self.fuse):
            os.remove(self.fuse)
            os._exit(1)

    def transform(self, nodes):
        return np.eye(len(nodes), 4)


def cell(model, seed=0):
    return Cell(
        "mtne", GENERATED, type(model).__name__, "", seed, ("classification", "links"), model
    )


def scores(outcomes):
    return [[result for result in outcome.results if result.task != "time"] for outcome in outcomes]


LOOPBACK = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
GOOD = [cell(LINE(n_components=8, n_jobs=1), seed) for seed in range(3)]


@pytest.fixture(autouse=True)
def workers_find_this_module(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    found = scores(run_cells(GOOD, tmp_path_factory.mktemp("cells"), n_jobs=1))
    assert len(found[0]) == 6 and found[0] != found[1]
    return found


def test_a_stopped_run_goes_on_where_it_was(tmp_path, monkeypatch, expected):
    ran = []

    def counted(cell, key):
        ran.append(key)
        if len(ran) == 3:
            raise KeyboardInterrupt
        return run_cell(cell, key)

    monkeypatch.setattr(runner, "run_cell", counted)
    with pytest.raises(KeyboardInterrupt):
        run_cells(GOOD, tmp_path, n_jobs=1)
    (tmp_path / next(c.file_name for c in GOOD if c.key == ran[0])).write_text('[["cut off')
    assert scores(run_cells(GOOD, tmp_path, n_jobs=1)) == expected
    assert sorted(ran[3:]) == sorted([ran[0], ran[2]])


def test_cells_of_earlier_code_are_run_again_unless_they_are_to_be_kept(tmp_path, monkeypatch):
    before = [outcome.key for outcome in run_cells(GOOD, tmp_path, n_jobs=1)]
    monkeypatch.setattr("tne_numba.reproduce.cell.fingerprint", lambda module: "edited")
    (deleted,) = tmp_path.glob("generated_LINE_classification_seed_1_*.json")
    deleted.unlink()
    kept = run_cells(GOOD, tmp_path, n_jobs=1, keep_stale=True)
    assert [outcome.key for outcome in kept] == [before[0], GOOD[1].key, before[2]]
    assert not {outcome.key for outcome in run_cells(GOOD, tmp_path, n_jobs=1)} & set(before)


def test_the_key_follows_settings_data_tasks_and_seed():
    first = GOOD[0]
    changes = [
        {"model": LINE(n_components=9, n_jobs=1)},
        {"dataset": "dblp"},
        {"tasks": ("links",)},
    ]
    assert len({first.key, GOOD[1].key, *(replace(first, **change).key for change in changes)}) == 5
    assert "other code" in run_cell(first, GOOD[1].key).error


def test_the_fingerprint_follows_the_code_that_a_model_uses(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "tne_numba", ignore=shutil.ignore_patterns("__py*"))
    show = (
        "from fingerprint import *; print(*map(fingerprint, ['tne_numba.mtne', 'tne_numba.bidne']))"
    )

    def after_editing(name):
        with open(copy / name, "a") as file:
            file.write("\n")
        found = subprocess.check_output([sys.executable, "-c", show], cwd=copy / "reproduce")
        return np.array(found.split())

    names = ("cli/embed.py", "reproduce/report/html.py", "mtne/loss.py", "engine/rows.py")
    seen = [after_editing(name) for name in (*names, "datasets/sources.csv")]
    changed = [(before != after).tolist() for before, after in itertools.pairwise(seen)]
    assert changed == [[False, False], [True, False], [True, True], [True, True]]


def test_a_cell_that_raises_or_kills_its_process_loses_nothing_else(tmp_path, expected):
    *good, raised, died = run_cells(
        [*GOOD, cell(Fragile("raise")), cell(Fragile("die"))], tmp_path, n_jobs=2
    )
    assert scores(good) == expected
    assert "diverged" in raised.error and "killed its worker" in died.error
    assert len(list(tmp_path.iterdir())) == len(GOOD)


def test_a_dask_cluster_gives_the_same_numbers_though_a_worker_dies(tmp_path, expected):
    distributed = pytest.importorskip("distributed")
    fuse = tmp_path / "fuse"
    fuse.touch()
    with distributed.LocalCluster(n_workers=2, **LOOPBACK) as cluster:
        grid = [*GOOD, cell(Fragile(fuse=str(fuse)))]
        *good, retried = run_cells(grid, tmp_path / "cells", scheduler=cluster.scheduler_address)
    assert scores(good) == expected
    assert not fuse.exists() and retried.results and retried.error is None


def test_a_lone_dask_worker_runs_the_cells_and_a_killer_is_reported(tmp_path, expected):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(
        n_workers=1, scheduler_kwargs={"allowed_failures": 0}, **LOOPBACK
    ) as cluster:
        grid = [cell(Fragile("die")), GOOD[0]]
        died, good = run_cells(grid, tmp_path, scheduler=cluster.scheduler_address)
    assert "killed its worker" in died.error
    assert scores([good]) == expected[:1]


def test_the_quick_run_has_every_method_and_repeats_sets_all_seeds():
    assert {c.method for c in cells(QUICK)} == {c.method for c in cells(FULL)}
    repeated = [c for c in cells(replace(FULL, repeats=10)) if c.method not in (*RULES, "network")]
    assert set(np.bincount([c.seed for c in repeated], minlength=10)) == {len(repeated) // 10}


def test_a_bipartite_network_s_simple_rule_counts_three_step_paths():
    rules = {c.dataset: type(c.model).__name__ for c in cells(FULL) if c.method == "Adamic-Adar"}
    assert (rules["wikipedia"], rules["dblp"]) == ("ThreeStepPaths", "AdamicAdar")
