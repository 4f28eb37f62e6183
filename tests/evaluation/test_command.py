import json

import pandas as pd
import pytest

import tne_numba as tne
from tne_numba.cli import main


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    network = tne.datasets.make_network(150, 3000)
    network.events.to_frame().to_csv("events.csv", index=False)
    network.labels.to_csv("labels.csv")


def run(line):
    return main(["evaluate", "events.csv", "-q", *line.split()])


def test_json_names_each_model_and_its_protocol(capsys):
    line = "--labels labels.csv --task classification --json --model mtne line --max-triads 2"
    assert run(line) == 0
    rows = [row for row in json.loads(capsys.readouterr().out) if row["metric"] == "f1"]
    assert [row["model"] for row in rows] == ["mtne", "line"]
    assert all(row["mean"] > 0.6 and row["seeds"] == 3 and row["protocol"] for row in rows)


def test_the_table_shows_the_look_up_row_beside_snapshot_tasks(capsys):
    assert run("--model line --snapshots 4 --task snapshot-forecast --repeats 2") == 0
    shown = capsys.readouterr().out
    assert "prediction, held out" in shown and "adjacency  1.000 ±0.000" in shown


def test_vectors_alone_train_nothing():
    assert main(["embed", "events.csv", "--model", "line", "-o", "line.emb", "-q"]) == 0
    assert run("--vectors line.emb --labels labels.csv -o scores.csv") == 0
    table = pd.read_csv("scores.csv")
    assert set(table.model) == {"line.emb"} and set(table.task) == {"classification", "links"}


def test_ranking_and_backtest_stand_beside_the_rules(capsys):
    assert run("--model line --dim 8 --task ranking backtest --repeats 1 --max-events 50") == 0
    ranking, backtest, _ = capsys.readouterr().out.split("\n\n")
    assert "negatives)" in ranking and "EdgeBank" in ranking
    assert "new_recall@10" in backtest and "Best popularity" in backtest


@pytest.mark.parametrize(
    "line",
    [
        "--task guessing",
        "--task backtest --period 0",
        "--task backtest --period soon",
        "--task ranking --max-events 0",
        "--vectors missing.emb",
        "--vectors labels.csv --dim 8",
        "--labels labels.csv -o labels.csv",
        "--json -o scores.csv",
        "--model line --preset paper",
    ],
)
def test_a_mistake_is_one_line(line, capsys):
    assert run(line) == 2
    shown = capsys.readouterr()
    assert shown.out == "" and shown.err.startswith("tne: error:") and shown.err.count("\n") == 1
