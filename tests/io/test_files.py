"""Compressed files, archives, Parquet, several files, folders, labels and the public networks."""

import bz2
import gzip
import lzma
import shutil
from io import StringIO

import pandas as pd
import pytest

from tne_numba import InputError, read_events, read_labels

TEXT = b"a,b,1\nb,c,2\n"
ROWS = [("a", "b", 1), ("b", "c", 2)]


@pytest.fixture
def folder(tmp_path):
    def folder(**files):
        (tmp_path / "in").mkdir()
        for name, text in files.items():
            (tmp_path / "in" / name).write_text(text)
        return tmp_path / "in"

    return folder


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed(tmp_path, rows, suffix, module):
    path = tmp_path / f"e.csv.{suffix}"
    path.write_bytes(module.compress(TEXT))
    assert rows(read_events(path)) == ROWS
    for damaged in (module.compress(TEXT)[:-9], TEXT):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            read_events(path)


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_an_archive_of_timed_files_is_one_network(folder, tmp_path, rows, kind):
    stamps = folder(x="a b 1700000001\n", y="b c 1700000002\n", README="Hello")
    path = shutil.make_archive(tmp_path / "e", kind, stamps)
    assert rows(read_events(path)) == [(u, v, 1700000000 + t) for u, v, t in ROWS]
    with open(path, "r+b") as file:
        file.truncate(len(file.read()) - 5)
    with pytest.raises(InputError, match="damaged"):
        read_events(path)


def test_an_archive_without_times_is_snapshots(folder, tmp_path, rows):
    path = shutil.make_archive(tmp_path / "e", "zip", folder(x="a b\n", y="b c\n"))
    assert rows(read_events(path)) == [("a", "b", 0), ("b", "c", 1)]


def test_parquet(tmp_path, rows):
    pytest.importorskip("pyarrow")
    when = pd.Timestamp("2024-03-02", tz="Europe/Rome")
    frame = pd.DataFrame({"src": [2**60 + 1], "dst": [7], "time": [when]})
    frame.set_index("time").to_parquet(tmp_path / "e.parquet")
    assert rows(read_events(tmp_path / "e.parquet")) == [(str(2**60 + 1), "7", when)]
    (tmp_path / "e.parquet").write_bytes(TEXT)
    with pytest.raises(InputError, match="not a Parquet"):
        read_events(tmp_path / "e.parquet")


def test_several_files_settle_their_dates_together(folder):
    path = folder(x="from,to,date\na,b,01/02/2024\n", y="date;to;from\n13/02/2024;c;b\n", z="")
    assert read_events(sorted(path.iterdir())).to_frame()["time"].dt.day.tolist() == [1, 13]


def test_a_fault_names_its_own_file(folder):
    path = folder(x="a,b,1\n", y="a,b,2\nb,c,3\nc,a,\n")
    with pytest.raises(InputError, match="y, line 3"):
        read_events([path / "x", path / "y"])
    with pytest.raises(InputError, match="twice"):
        read_events([path / "x", path / "x"])


def test_a_folder_is_snapshots_in_natural_order(folder, rows):
    events = read_events(folder(day10="c a 3\n", day2="", day1="a b 5\nb c 1\n", README="Hi"))
    assert rows(events) == [("a", "b", 0, 5), ("b", "c", 0, 1), ("c", "a", 2, 3)]
    assert events.clock.steps == 3


def test_times_in_a_folder_are_no_weights(folder):
    path = folder(x="a b 1700000001\n", y="b c 1700000002\n")
    assert (read_events(path).weight, read_events(path).clock.steps) == (None, 2)
    assert read_events(path, columns="source,target,time").time[0] == 1700000001


def test_adjacency_lists(folder, rows):
    events = read_events(folder(**{"0": "1 2 1.0 3 2.0\n2 1 1.0\n3 1 2.0\n4 \n", "1": "1\n2\n"}))
    assert rows(events) == [("1", "2", 0, 1), ("1", "3", 0, 2)]
    assert (events.directed, events.clock.steps) == (False, 2)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("007 red\n7 blue\n", None),
        ("node,label\n007,red\n7,blue\n7,blue\n8,\n", None),
        ("Class;Age;Student ID\nred;1;007\nblue;2;7\n", "node=Student ID"),
        ("Teams\n\nwho\tteam\n007\tred\n7\tblue\n", None),
        (",id,team\n0,007,red\n1,7,blue\n", None),
        ("007 F red\n7 M blue\n", "node,_,label"),
    ],
)
def test_labels(text, columns):
    assert read_labels(StringIO(text), columns=columns).to_dict() == {"007": "red", "7": "blue"}


@pytest.mark.parametrize("header", ["", "name,team\n", "user,department\n", "id,role\n"])
def test_labels_of_named_nodes(header):
    assert read_labels(StringIO(header + "ana,1\nbo,x\n")).to_dict() == {"ana": "1", "bo": "x"}


@pytest.mark.parametrize(
    ("text", "words"),
    [("a x\nb y\na z\n", "line 3"), ("a\nb\n", "two columns"), ("id,p,q\n1,2,3\n", "label=NAME")],
)
def test_bad_labels(text, words):
    with pytest.raises(InputError, match=words):
        read_labels(StringIO(text))


@pytest.mark.parametrize(
    ("path", "columns", "n_nodes", "n_events"),
    [
        ("school/school_train.txt", None, 178, 9324),
        ("school/school_test.txt", None, 151, 1089),
        ("digg/digg", None, 30398, 87627),
        ("reality-call/ia-reality-call.txt", "source,target,time", 6809, 52050),
        ("fb-messages/fb-messages.edges", None, 1899, 61734),
        ("ia-retweet-pol/rt-pol.txt", None, 18470, 61157),
        ("ia-contacts-dublin/sciencegallery_infectious_contacts.tgz", None, 10972, 415912),
        ("uci/ml_uci.csv", None, 1899, 59835),
        ("enron/ml_enron.csv", None, 184, 125235),
        ("highschool-2012/highschool_2012.csv.gz", None, 180, 45047),
        ("hospital/hospital_lyon_contacts.dat.gz", None, 75, 32424),
        ("workplace-2013/workplace_InVS_tij.dat.zip", None, 92, 9827),
        ("bitcoin-alpha/soc-sign-bitcoinalpha.csv.gz", "source,target,_,time", 3783, 24186),
        ("academic", None, 48521, 624380),
    ],
)
def test_public_networks(real_data, path, columns, n_nodes, n_events):
    events = read_events(real_data / path, columns=columns)
    assert (events.n_nodes, len(events)) == (n_nodes, n_events)


@pytest.mark.parametrize(
    ("path", "count"),
    [
        ("school/school_label.txt", 180),
        ("highschool-2012/highschool_2012_metadata.txt", 180),
        ("workplace-2013/workplace_InVS_metadata.txt", 92),
    ],
)
def test_public_labels(real_data, path, count):
    labels = read_labels(real_data / path)
    assert (len(labels), labels.nunique()) == (count, 5)
