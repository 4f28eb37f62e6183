"""An update happens once, and whole."""

import logging
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import tne_numba as tne
from tne_numba.cli import main

CLEAN = Path(__file__).parents[1] / "inputs" / "clean.csv"
QUICK = ("--dim", 4, "--epochs", 2, "--threads", 1, "--quiet")
posix_only = pytest.mark.skipif(os.name != "posix", reason="uses locks and signals")


@pytest.fixture
def saved(run):
    """Fits m.npz to the first 30 of 48 events, and writes the rest as batches 0, 1 and 2."""
    frame = tne.read_events(CLEAN).to_frame()
    frame[:30].to_csv("first.csv", index=False)
    for batch in range(3):
        frame[30 + 6 * batch :][:6].to_csv(f"{batch}.csv", index=False)

    def saved(model="mtne"):
        command = "recommend" if model == "forecaster" else "embed"
        run(command, "first.csv", "--model", model, "--save", "m.npz", *QUICK)
        return tne.load("m.npz")

    return saved


def count():
    return len(tne.load("m.npz").events_)


@posix_only
def test_updates_at_once_take_turns(saved, caplog):
    caplog.set_level(logging.INFO, "tne_numba")  # undone afterwards, whichever thread ends last
    saved()
    commands = [["update", "m.npz", f"{batch}.csv", "-o", os.devnull, "-q"] for batch in range(3)]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(main, commands)) == [0, 0, 0]
    assert count() == 48


def test_python_cannot_save_over_anothers_update(saved):
    stale = saved()
    with tne.updating("m.npz") as model:
        model.partial_fit(tne.read_events("0.csv"))
    with pytest.raises(tne.InputError, match="has changed since"):
        stale.partial_fit(tne.read_events("1.csv")).save("m.npz")
    model.partial_fit(tne.read_events("1.csv")).save("m.npz")
    assert count() == 42


@pytest.mark.parametrize(
    ("model", "options"),
    [("mtne", []), ("bidne", []), ("forecaster", []), ("forecaster", ["--no-train"])],
)
def test_a_retried_batch_counts_once(run, saved, model, options):
    saved(model)
    run("update", "m.npz", "0.csv", *options)
    answers = run("recommend", "m.npz").out
    assert "skipped 6 of the 6" in run("update", "m.npz", "0.csv", *options).err
    assert (count(), run("recommend", "m.npz").out) == (36, answers)
    assert "skipped 36 of the 48" in run("update", "m.npz", CLEAN, *options).err
    tne.read_events(CLEAN).to_frame().tail(1).to_csv("last.csv", index=False)
    run("update", "m.npz", "last.csv", "--overlap", "keep", *options)
    assert count() == 49


def fit_and_later(run, name, *options):
    """Fits m.npz to a sample's first file, and returns its second."""
    first, second = sorted((CLEAN.parent / "updates").glob(f"{name}-*"))
    run("embed", first, "--save", "m.npz", *options, *QUICK)
    return second


def test_an_update_is_read_with_the_columns_of_the_fit(run):
    run("update", "m.npz", fit_and_later(run, "columns", "--columns", "target,source,time"))
    assert tne.load("m.npz").events_.to_frame().iloc[-1, :2].tolist() == ["d", "a"]


@pytest.mark.parametrize("name", ["floats", "mail"])
def test_another_spelling_in_an_update_adds_no_node(run, name):
    run("update", "m.npz", fit_and_later(run, name))
    assert len(tne.load("m.npz").nodes_) == 3


def test_an_overlapping_export_counts_once(run):
    run("update", "m.npz", fit_and_later(run, "overlap"))
    assert count() == 4


def test_a_batch_in_another_unit_of_time_is_refused(run, mistake):
    assert "milliseconds" in mistake("update", "m.npz", fit_and_later(run, "milliseconds"))


def test_an_updates_options_last_for_that_update(run, saved):
    before = saved().get_params()
    run("update", "m.npz", "0.csv", "--epochs", 7, "--seed", 3, "--threads", 2)
    model = tne.load("m.npz")
    assert model.get_params() == before
    assert len(model.loss_curve_) == 2 + 7


def test_no_train_keeps_the_weights(run, mistake, saved):
    expected = saved("forecaster").observe(tne.read_events("0.csv")).recommend()
    assert "--seed has no effect" in mistake("update", "m.npz", "0.csv", "--no-train", "--seed", 1)
    run("update", "m.npz", "0.csv", "--no-train")
    assert tne.load("m.npz").recommend().equals(expected)
    saved("mtne")
    assert "--no-train" in mistake("update", "m.npz", "0.csv", "--no-train")


@posix_only
def test_sigterm_during_a_save_leaves_no_draft():
    Path("m.npz").write_text("earlier")
    code = (
        "import signal; from tne_numba.io.atomic import replacing\n"
        "with replacing('v.csv'), replacing('m.npz') as file:\n"
        "    file.write(b'half'); signal.raise_signal(signal.SIGTERM)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == -signal.SIGTERM
    assert (os.listdir(), Path("m.npz").read_text()) == (["m.npz"], "earlier")


def test_the_next_save_removes_a_draft_that_a_kill_left(saved):
    model = saved()
    old, fresh = Path(".m.npz.0123abcd.tmp"), Path(".m.npz.4567abcd.tmp")
    for draft in (old, fresh):
        draft.write_text("half")
    os.utime(old, (time.time() - 3600,) * 2)
    model.save("m.npz")
    assert (old.exists(), fresh.exists()) == (False, True)


@posix_only
def test_ctrl_c_stops_a_call_that_python_cannot_interrupt(ctrl_c):
    code = (
        "import hashlib, sys, tne_numba.cli.info as info\n"
        "from tne_numba.cli import main\n"
        "from tne_numba.io.atomic import replacing\n"
        "def run(args):\n"
        "    with replacing('v.csv'):\n"
        "        print(flush=True); hashlib.pbkdf2_hmac('sha256', b'', b'', 2**31 - 1)\n"
        "info.run = run; sys.exit(main())"
    )
    command = [sys.executable, "-c", code, "info", "any.csv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            time.sleep(0.3)
            process.send_signal(signal.SIGINT)
            assert process.communicate(timeout=30)[1] == b"tne: interrupted\n"
        finally:
            process.kill()
    assert (process.returncode, os.listdir()) == (130, [])
