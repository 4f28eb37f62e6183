"""`tne changes` and `ChangeReport`."""

from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tne_numba as tne
from tne_numba.changes.dates import snapshot_names
from tne_numba.changes.length import suitable_snapshots
from tne_numba.cli import main
from tne_numba.graph.snapshots import cut
from tne_numba.report import ChangeReport

MARKUP, FORMULA = '<b id="x">Zoë & co</b>', "=1+1"
SMALL = tne.BiDNE(n_components=8, n_epochs=2, n_jobs=1)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.attributes, self.tags, self.text = set(), set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def network():
    """Events and labels in which the two nodes that move have awkward names."""
    data = tne.datasets.make_network(80, 6000, 3, n_switching=2, readable=True)
    names = dict(zip(data.switched.index, (MARKUP, FORMULA), strict=True))
    return data.events.to_frame().replace(names), data.labels.rename(names).replace(
        "team 1", MARKUP
    )


@pytest.fixture
def files(network, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    network[0].to_csv("events.csv", index=False)
    network[1].to_csv("teams.csv")


def changes(arguments):
    return main(["changes", "-q", *arguments.split()])


def test_the_page_and_the_tables_say_who_moved_in_the_users_own_words(files):
    options = "--snapshots month --labels teams.csv --threads 1"
    assert changes(f"events.csv {options} -o out/page.html --tables out") == 0
    page = Page(Path("out/page.html").read_text("utf-8"))
    for words in ("3 main communities", "2 members moved", "Mar 2024", f"mostly {MARKUP}", FORMULA):
        assert words in page.text
    assert not page.attributes & {"id", "src", "href"} and "script" not in page.tags

    tables = {path.stem: pd.read_csv(path) for path in Path("out").glob("*.csv")}
    assert set(tables["moves"]["node"]) == {MARKUP, f"'{FORMULA}"}
    assert tables["activity"]["events"].sum() == 6000
    assert tables["activity"]["nodes"].sum() == len(tables["memberships"])
    assert set(tables["communities"]["label"]) == {MARKUP, "team 2", "team 3"}
    assert tables["community_events"]["event"].tolist() == ["birth"] * 3
    assert tables["change_points"].empty


def test_chief_partners_are_of_the_old_team_and_then_of_another(network):
    events, labels = network
    for move in ChangeReport(events, model=SMALL).tables["moves"].itertuples():
        assert (labels[move.partners_before.split("; ")] == labels[move.node]).all()
        assert (labels[move.partners_after.split("; ")] != labels[move.node]).all()


def test_labels_stay_with_their_nodes_when_one_has_only_self_loops(network):
    events, labels = network
    loop = events.head(1).assign(source="a", target="a", time=events["time"].min())
    report = ChangeReport(pd.concat([loop, events]), labels, model=SMALL)
    members = report.tables["memberships"]
    assert members["label"].tolist() == labels[members["node"]].tolist()
    assert "left out 1 of 6,001 events" in report.to_html()


def test_a_saved_model_of_any_kind_gives_a_page(files, network, capsys):
    tne.BiDNE(4, n_epochs=2, n_jobs=1).fit(network[0]).save("steps.npz")
    model = tne.load("steps.npz")
    tne.MTNE(n_epochs=1, n_jobs=1).fit(network[0]).save("mtne.npz")
    assert changes("steps.npz --title T") == 0
    assert Page(capsys.readouterr().out).text == Page(ChangeReport(model, title="T").to_html()).text
    assert changes("mtne.npz --snapshots month --threads 1") == 0
    assert "Each lasts one month" in capsys.readouterr().out
    assert changes("steps.npz --snapshots month") == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o page.csv", "end its name in .html"),
        ("-o page.html --tables teams.csv", "needs a folder"),
        ("-o page.html --tables no/such", "cannot write"),
        ("-o page.html --model mtne", "MTNE has no snapshots"),
        ("-o page.html --label-columns node,label", "without --labels"),
        ("-o page.html --tables . --labels moves.csv", "it is an input"),
    ],
)
def test_a_mistake_is_one_line_and_touches_no_file(files, arguments, message, capsys):
    Path("moves.csv").write_text("node,label\nuser01,a\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert changes(f"events.csv {arguments}") == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


@pytest.mark.parametrize(
    ("span", "expected"),
    [("10h", "hour"), ("3D", "6h"), ("9D", "day"), ("200D", "week"), ("1000D", "month")],
)
def test_the_snapshot_length_suits_the_span(network, span, expected):
    time = pd.date_range("2024-01-01", periods=6000, freq=pd.Timedelta(span) / 6000)
    assert suitable_snapshots(tne.as_events(network[0].assign(time=time))) == expected


@pytest.mark.parametrize(
    ("times", "unit", "snapshots", "names"),
    [
        ([1_353_303_380, 1_353_403_380], None, "86400 units", ["19 Nov 2012", "20 Nov 2012"]),
        ([0, 90_000], "s", "day", ["day 1", "day 2"]),
        ([0, 4000], "s", "hour", ["day 1, 00:00", "day 1, 01:00"]),
        ([1999, 2000], None, None, ["time 1999", "time 2000"]),
        ([0.0, 0.5], None, 2, ["time 0", "time 0.5"]),
        (
            pd.to_datetime(["2024-03-31 23:30+09:00", "2024-04-01 00:30+09:00"]),
            None,
            "month",
            ["Mar 2024", "Apr 2024"],
        ),
    ],
)
def test_snapshots_are_named_as_a_reader_would(times, unit, snapshots, names):
    events = tne.as_events(pd.DataFrame({"source": 1, "target": 2, "time": times}), time_unit=unit)
    assert snapshot_names(cut(events, snapshots)).tolist() == names


@settings(max_examples=12)
@given(st.lists(st.tuples(*[st.integers(0, 5)] * 3), max_size=25))
def test_any_small_network_gets_a_page(rows):
    frame = pd.DataFrame([(0, 1, 2), *rows], columns=["source", "target", "time"])
    html = ChangeReport(frame, {0: "a"}, model=SMALL).to_html()
    assert "The map" in html and '"nan' not in html
