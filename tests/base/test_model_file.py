import json
import os
import pickle
import signal
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import tne_numba as tne
from tests.base.models import NAMES, answers, make, network
from tne_numba.errors import InputError
from tne_numba.io import model_file


@pytest.fixture(scope="module")
def model():
    return make("mtne").fit(network()[:200])


@pytest.fixture
def path(model, tmp_path):
    model.save(tmp_path / "model.npz")
    return tmp_path / "model.npz"


def rewrite(path, arrays, sign=True):
    """Write arrays as a forger would, with or without a fresh checksum."""
    arrays = dict(arrays)
    if sign:
        del arrays["sha256"]
        arrays["sha256"] = model_file._digest(arrays)
    np.savez(path, **arrays)


def with_header(arrays, **changes):
    header = json.loads(arrays["header"].tobytes()) | changes
    return {**arrays, "header": np.frombuffer(json.dumps(header).encode(), np.uint8)}


@pytest.mark.parametrize(
    "ids", [[7, 2**63 + 1, -5], ["007", "7", "New York\n\0"], [(1, "a"), (2, "b"), 1.5]]
)
def test_ids_come_back_exactly(ids, tmp_path):
    column = pd.Series(ids, dtype=object)
    frame = pd.DataFrame({"source": column, "target": column[[1, 2, 0]].to_numpy(), "time": 1})
    make("mtne").fit(frame).save(tmp_path / "ids")
    assert set(tne.load(tmp_path / "ids").nodes_.tolist()) == set(ids)


def test_cut_off_and_damaged_files_are_refused_or_unharmed(model, path):
    whole, random = path.read_bytes(), np.random.default_rng(0)
    for length in (0, 3, 100, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(InputError, match="cut off"):
            tne.load(path)
    for place in [*random.integers(len(whole), size=100), *range(len(whole) - 300, len(whole))]:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            loaded = tne.load(path)
        except InputError:
            continue
        assert answers(loaded) == answers(model)


def test_foreign_files_are_refused_and_run_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    np.savez(tmp_path / "a.npz", x=np.ones(3))
    np.savez(tmp_path / "b.npz", header=np.array([Trap()]))
    np.save(tmp_path / "c.npy", np.ones(3))
    (tmp_path / "d.npz").write_bytes(pickle.dumps(Trap()))
    for file in list(tmp_path.iterdir()):
        with pytest.raises(InputError, match="not a tne-numba model"):
            tne.load(file)
    assert not (tmp_path / "ran").exists()


def test_a_changed_file_is_refused(path):
    arrays = dict(np.load(path))
    rewrite(path, arrays | {"embedding": arrays["embedding"] + 1}, sign=False)
    with pytest.raises(InputError, match="changed after it was saved"):
        tne.load(path)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"version": model_file.VERSION + 1}, "upgrade tne-numba"),
        ({"model": "os.system"}, "unknown model"),
        ({"params": {"max_triads": -1}}, "max_triads"),
        ({"params": {"surprise": 1}}, "surprise"),
        ({"values": {}}, "missing"),
        ({"values": []}, "header"),
    ],
)
def test_a_bad_header_is_refused_by_name(path, changes, message):
    rewrite(path, with_header(dict(np.load(path)), **changes))
    with pytest.raises(InputError, match=message):
        tne.load(path)


@pytest.mark.parametrize("name", NAMES)
def test_no_forged_array_reaches_a_kernel(name, tmp_path):
    path = tmp_path / "model.npz"
    make(name).fit(network()[:200]).save(path)
    arrays = dict(np.load(path))
    for key, array in arrays.items():
        if key in ("header", "sha256") or not array.size:
            continue
        wild = {"f": np.nan, "i": -7}.get(array.dtype.kind)
        forgeries = [array.astype(np.complex64), array[None]]
        if wild and array.dtype != np.int64:  # int64 is times and ids, which may be anything
            forgeries.append(np.full_like(array, wild))
        for forgery in forgeries:
            rewrite(path, arrays | {key: forgery})
            with pytest.raises(InputError, match="not a valid model"):
                tne.load(path)


def test_a_full_disk_leaves_the_earlier_file(model, path, monkeypatch):
    def fail(descriptor):
        raise OSError(28, "No space left on device")

    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="No space"):
        model.save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix", reason="needs SIGKILL")
def test_a_kill_during_a_save_leaves_the_earlier_file(path):
    before = path.read_bytes()
    code = (
        "import os, sys, numpy, tne_numba; model = tne_numba.load(sys.argv[1])\n"
        "numpy.savez = lambda file, **arrays: (file.write(b'half'), file.flush(), "
        "os.kill(os.getpid(), 9))\n"
        "model.save(sys.argv[1])"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == -signal.SIGKILL
    assert path.read_bytes() == before
