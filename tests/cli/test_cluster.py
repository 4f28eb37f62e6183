"""Jobs on a real Dask cluster on this machine give the bytes of one process."""

import os
from pathlib import Path

import pytest

from tests.base.models import make, network
from tne_numba.cluster import map_chunks

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def scheduler():
    options = {"n_workers": 2, "threads_per_worker": 1, "silence_logs": 50}
    with distributed.LocalCluster(host="127.0.0.1", dashboard_address=None, **options) as cluster:
        yield cluster.scheduler_address


@pytest.mark.parametrize("name", ["mtne", "forecaster"])
def test_recommendations_are_those_of_one_machine(run, scheduler, name, monkeypatch):
    monkeypatch.setattr("tne_numba.base.recommender._CHUNK_ROWS", 16)
    make(name).fit(network()).save("m.npz")
    run("recommend", "m.npz", "--new-only", "-o", "here.csv")
    run("recommend", "m.npz", "--new-only", "-o", "there.csv", "--scheduler", scheduler)
    assert Path("here.csv").read_bytes() == Path("there.csv").read_bytes()


def test_features_are_those_of_one_machine(run, scheduler, monkeypatch):
    monkeypatch.setattr("tne_numba.store.feature_table._ROWS_A_FRAME", 64)
    network().to_csv("events.csv", index=False)
    run("features", "events.csv", "-o", "here.csv")
    run("features", "events.csv", "-o", "there.csv", "--scheduler", scheduler)
    assert Path("here.csv").read_bytes() == Path("there.csv").read_bytes()


def test_a_dead_workers_chunks_are_run_again_and_each_worker_loads_once(scheduler, tmp_path):
    class Shared:
        def __getstate__(self):
            return 100

        def __setstate__(self, offset):
            self.offset = offset
            with open(tmp_path / "loads", "a") as file:
                print(os.getpid(), file=file)

    def work(shared, chunk):
        if chunk == 7 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os._exit(1)
        return shared.offset + chunk

    assert list(map_chunks(work, Shared(), range(30), scheduler)) == list(range(100, 130))
    loads = (tmp_path / "loads").read_text().split()
    assert (tmp_path / "died").exists()
    assert 2 <= len(loads) == len(set(loads))


def test_a_scheduler_that_is_not_there_is_a_mistake(mistake):
    make("grarep").fit(network()).save("m.npz")
    assert "no Dask scheduler" in mistake("recommend", "m.npz", "--scheduler", "nonsense://")
