"""`tne embed`, `update` and `info`, as users run them."""

import errno
import os
import subprocess
import sys
import threading
from io import BytesIO, StringIO, TextIOWrapper
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tne_numba as tne
from tne_numba.cli import COMMANDS, main

INPUTS = Path(__file__).parents[1] / "inputs"
CLEAN = INPUTS / "clean.csv"
QUICK = ("--dim", 4, "--epochs", 2, "--threads", 1, "--quiet")


@pytest.fixture
def no_training(monkeypatch):
    monkeypatch.setattr(tne.MTNE, "_fit", lambda *_: pytest.fail("trained before the check"))


def vectors(text):
    return pd.read_csv(StringIO(text), dtype={"node": str}, na_filter=False).set_index("node")


def names(folder):
    return sorted(f"{folder}/{path.name}" for path in (INPUTS / folder).iterdir())


@pytest.mark.parametrize("name", names("same") + names("same-or-ask"))
def test_the_same_events_give_the_same_vectors(run, name):
    assert run("embed", INPUTS / name, *QUICK).out == run("embed", CLEAN, *QUICK).out


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("day-or-month.csv", "line 2: the date '01/02/2024' may have the day or the month first"),
        ("header-only.csv", "no events"),
        ("missing-target.csv", "line 3: the target is missing"),
        ("missing-time.csv", "line 3: the time is missing"),
        ("no-time.txt", "no time column"),
        ("only-loops.txt", "self-loop"),
    ],
)
def test_bad_files_are_refused(mistake, name, words):
    assert words in mistake("embed", INPUTS / "refuse" / name, "-o", "v.csv", "--save", "m.npz")


@pytest.mark.parametrize("model", ["mtne", "bidne"])
@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("gaps.csv", 4),
        ("mail.csv", 4),
        ("one-edge.txt", 2),
        ("one-instant.csv", 13),
        ("ids.csv", 16),
    ],
)
def test_odd_files_give_finite_vectors(run, model, name, count):
    table = vectors(run("embed", INPUTS / "odd" / name, "--model", model, *QUICK).out)
    assert table.index.nunique() == count
    assert np.isfinite(table.to_numpy()).all()


def test_ids_are_written_back_exactly(run):
    path = INPUTS / "odd/ids.csv"
    ids = pd.read_csv(path, dtype=str, na_filter=False)["source"]
    assert sorted(vectors(run("embed", path, *QUICK).out).index) == sorted(ids)


def test_a_formula_is_defused_in_csv_and_exact_in_the_model(run):
    out, err = run("embed", INPUTS / "odd/formula.csv", "--save", "m.npz", *QUICK[:-1])
    assert "'=1+1" in vectors(out).index
    assert "apostrophe" in err
    assert "=1+1" in tne.load("m.npz").nodes_


def test_the_account_goes_to_standard_error(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", TextIOWrapper(BytesIO(b"a b 1\nb c 2\nz z 3\n")))
    out, err = run("embed", "-", *QUICK[:-1])
    assert sorted(vectors(out).index) == ["a", "b", "c"]
    assert err.startswith(
        "tne: read 3 directed events among 4 nodes; from 1 to 3; columns source,target,time; "
        "1 self-loop and 1 node seen only in them"
    )
    assert run("embed", CLEAN, *QUICK).err == ""


def test_options_reach_the_model(run):
    run("embed", "--max-triads", 3, CLEAN, "--seed=5", "--undirected", "--save", "m.npz", *QUICK)
    model = tne.load("m.npz")
    assert (model.max_triads, model.random_state, model.events_.directed) == (3, 5, False)
    again = tne.MTNE(**model.get_params()).fit(tne.read_events(CLEAN, directed=False))
    assert np.array_equal(again.embedding_, model.embedding_)


def test_help_lists_a_models_hyperparameters(run):
    assert "--beta-growth" in run("embed", "--model", "bidne", "--help").out


def test_snapshot_models_write_each_snapshot_or_the_latest(run):
    options = ("--model", "bidne", "--snapshots", 3, *QUICK)
    assert set(vectors(run("embed", CLEAN, *options).out)["snapshot"]) == {0, 1, 2}
    run("embed", CLEAN, "-o", "v.emb", *options)
    assert Path("v.emb").read_text().startswith("10 4\n")


@pytest.mark.parametrize(
    ("argv", "words"),
    [
        (["--snapshots", 3], "no option --snapshots"),
        (["--beta-triad", 3], "mtne has no option --beta-triad"),
        (["--dim", 0], "--dim"),
        (["--dim", "many"], "--dim"),
        (["--model", "nope"], "invalid choice"),
        (["--model", "forecaster"], "tne recommend"),
        (["missing.csv"], "missing.csv: No such file"),
        (["-o", "v.xlsx"], ".parquet"),
        (["-o", "nowhere/v.csv"], "cannot write"),
        (["-o", "."], "folder"),
        (["-o", "./in.csv"], "an input"),
        (["-o", "link.csv"], "an input"),
        (["-o", "m.npz", "--save", "m.npz"], "same file"),
        (["--save", "m.csv"], ".npz"),
        (["-o", "v.emb"], "'New York'"),
    ],
)
def test_mistakes_are_found_before_training(mistake, no_training, argv, words):
    Path("in.csv").write_text("New York,b,1\n")
    os.link("in.csv", "link.csv")
    assert words in mistake("embed", "in.csv", *argv)


@pytest.mark.parametrize("failing", [1, 2])
def test_a_full_disk_changes_neither_output(mistake, monkeypatch, failing):
    calls = []

    def fsync(_):
        calls.append(1)
        if len(calls) == failing:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    for name in ("v.csv", "m.npz"):
        Path(name).write_text("earlier")
    assert "No space" in mistake("embed", CLEAN, "-o", "v.csv", "--save", "m.npz", *QUICK)


@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt, 130), (MemoryError, 2)])
def test_an_interruption_gives_one_line(capsys, monkeypatch, error, status):
    def fit(*_):
        raise error

    monkeypatch.setattr(tne.MTNE, "_fit", fit)
    assert main(["embed", str(CLEAN), "-o", "v.csv", "-q"]) == status
    assert (capsys.readouterr().err.count("\n"), os.listdir()) == (1, [])


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="no named pipes here")
def test_a_named_pipe_is_written_to_and_not_replaced(run):
    os.mkfifo("pipe")
    got = []
    reader = threading.Thread(target=lambda: got.append(Path("pipe").read_text()), daemon=True)
    reader.start()
    run("embed", CLEAN, "-o", "pipe", *QUICK)
    reader.join(30)
    assert (len(vectors(got[0])), Path("pipe").is_fifo()) == (10, True)


def test_a_closed_pipe_is_quiet():
    command = [sys.executable, "-m", "tne_numba", "info", CLEAN]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_help_imports_nothing_heavy():
    code = (
        "import sys; from tne_numba.cli import main; main(['--help']); main(['embed', '-h']);"
        "sys.exit(bool({'numpy', 'pandas', 'numba'} & set(sys.modules)))"
    )
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, text=True)
    assert all(command in shown.stdout for command in COMMANDS)


def test_update_reads_like_the_model_and_saves_in_place_unless_told(run, mistake):
    Path("old.txt").write_text("0 0 10\n1 0 20\n1 1 30\n")
    Path("new.txt").write_text("2 2 40\n")
    run("embed", "old.txt", "--bipartite", "--undirected", "--save", "m.npz", *QUICK)
    before = Path("m.npz").read_bytes()
    out, err = run("update", "m.npz", "new.txt", "--save", "other.npz")
    assert {"user:2", "item:2", "user:0"} <= set(vectors(out).index)
    assert "other.npz" in err
    assert "an input" in mistake("update", "m.npz", "new.txt", "-o", "m.npz")
    assert "no time" in mistake("update", "m.npz", INPUTS / "refuse/no-time.txt")
    assert Path("m.npz").read_bytes() == before
    assert run("update", "m.npz", "new.txt").out == out
    assert len(tne.load("m.npz").events_) == 4


def test_info(run, mistake):
    assert "48, directed" in run("info", CLEAN).out
    run("embed", CLEAN, "--save", "m.npz", *QUICK)
    assert "MTNE" in run("info", "m.npz").out
    assert "--undirected has no effect" in mistake("info", "m.npz", "--undirected")
    Path("m.npz").write_bytes(Path("m.npz").read_bytes()[:-50])
    assert "damaged" in mistake("info", "m.npz")


def test_a_snapshot_model_takes_a_later_folder(run):
    for path, text in {"old/1": "a b\nb c\n", "old/2": "a c\n", "new/3": "a d\n"}.items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(text)
    run("embed", "old", "--model", "bidne", "--save", "m.npz", *QUICK)
    table = vectors(run("update", "m.npz", "new", "--save", "m.npz").out)
    assert table.loc["d", "snapshot"] == 2
    assert "3 snapshots" in run("info", "m.npz").out


def test_recommend_takes_lists_and_serves_newcomers(run, mistake):
    run("embed", CLEAN, "--save", "m.npz", *QUICK)
    a, b, c, d = tne.load("m.npz").nodes_[:4]
    Path("only.txt").write_text(f"{b}\n{c}\n{d}\n")
    Path("seen.csv").write_text(f"node,candidate\n{a},{b}\n")
    lists = ("--candidates", "only.txt", "--exclude", "seen.csv")
    out, err = run("recommend", "m.npz", "--node", a, "stranger", *lists)
    found = vectors(out).astype({"candidate": str}).groupby("node")["candidate"].agg(set)
    assert found.to_dict() == {a: {c, d}, "stranger": {b, c, d}}
    assert "1 of 2 nodes" in err
    assert "not a table" in mistake("recommend", "m.npz", "--candidates", "seen.csv")
    assert "an input" in mistake("recommend", "m.npz", *lists, "-o", "seen.csv")
