import io

import pandas as pd
import pytest

import tne_numba as tne
from tne_numba.cli import main


@pytest.fixture
def tne_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame = tne.datasets.make_network(n_nodes=40, n_events=800).events.to_frame()
    frame[:600].to_csv("old.csv", index=False)
    frame[600:].to_csv("new.csv", index=False)

    def run(line):
        status = main(line.split())
        return status or 0, *capsys.readouterr()

    return run


@pytest.mark.parametrize("model", ["", "--model mtne"])
def test_files_and_the_saved_model_give_the_same_table(tne_run, model):
    status, out, _ = tne_run(f"recommend old.csv {model} --node 3 5 -k 2 --new-only --save m.npz")
    table = pd.read_csv(io.StringIO(out))
    assert status == 0 and list(table) == ["node", "rank", "candidate", "score"]
    assert table["node"].tolist() == [3, 3, 5, 5]
    assert tne_run("recommend m.npz --node 3 --node 5 -k 2 --new-only --threads 1")[1] == out


def test_an_unknown_node_gets_a_list_and_is_counted(tne_run):
    status, out, err = tne_run("recommend old.csv --node 3 nobody -k 2")
    assert status == 0 and out.count("nobody") == 2 and "1 of 2 nodes" in err


def test_a_saved_forecaster_is_updated_and_described(tne_run):
    tne_run("recommend old.csv --save m.npz -o all.csv")
    assert pd.read_csv("all.csv")["node"].nunique() == 40
    assert tne_run("update m.npz new.csv --save m.npz")[0] == 0
    assert len(tne.load("m.npz").events_) == 800
    assert "time scales" in tne_run("info m.npz")[1]


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("old.csv -k 0", "-k"),
        ("m.npz old.csv", "one model"),
        ("m.npz --dim 3", "--dim"),
        ("m.npz --model mtne", "--model"),
    ],
)
def test_mistakes_get_one_line(tne_run, line, named):
    status, out, err = tne_run(f"recommend {line} --quiet")
    assert (status, out) == (2, "") and err.startswith("tne: error:") and named in err
