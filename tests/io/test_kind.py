"""A network's sides, direction and calendar, and the formats that declare them."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tne_numba import InputError, as_events, read_events
from tne_numba.graph.snapshots import cut

ASK = Path(__file__).parents[1] / "inputs" / "ask"
PAIRS = np.transpose(np.triu_indices(14, 1))


def test_users_and_songs_are_two_sides():
    assert {"user:3", "item:3"} <= set(read_events(ASK / "two-sides.csv").nodes)


@pytest.mark.parametrize(
    ("names", "n_nodes"),
    [
        ("student,course", 4),
        ("AuthorId,PaperId", 4),
        ("product_id,customer_id", 4),
        ("user_id,friend_id", 2),
        ("from_page,to_page", 2),
        ("team1,team2", 2),
        ("buyer,seller", 2),
        ("caller,callee", 2),
        ("sender,recipient", 2),
        ("user_a,user_b", 2),
        ("follower,followee", 2),
        ("lender,borrower", 2),
        ("author,reply_to", 2),
        ("user_id,song_id", 4),
    ],
)
def test_names_tell_the_sides(read, names, n_nodes):
    text = f"{names},time\n1,2,1\n2,1,2\n"
    assert read(text).n_nodes == read(text, columns="source,target,time").n_nodes == n_nodes


def test_unknown_names_over_shared_numbers_are_asked_about(read, refusal):
    for names in ("bee,flower", "author,conference", "sender_id,channel_id"):
        assert "--no-bipartite" in refusal(f"{names},time\n1,2,1\n2,1,2\n")
    assert read("bee,flower,time\n1,2,1\n2,1,2\n", bipartite=False).n_nodes == 2
    assert read("home,away,time\nana,bo,1\nbo,ana,2\n").n_nodes == 2


@pytest.mark.parametrize("ids", [np.arange(14), np.arange(14).astype(str), list("abcdefghijklmn")])
def test_sorted_ends_are_no_direction(ids):
    ids = np.array(ids)
    frame = pd.DataFrame(ids[PAIRS], columns=["source", "target"]).assign(time=range(len(PAIRS)))
    events = as_events(frame)
    assert not events.directed
    assert "--directed" in events.notes[-1]
    assert as_events(frame, directed=True).directed
    assert as_events(frame[:20]).directed
    assert as_events(frame, like=as_events(frame[:20])).directed
    frame.loc[len(frame)] = ids[1], ids[0], len(frame)
    assert as_events(frame).directed


@pytest.mark.parametrize(("n_reversed", "directed"), [(10, False), (100, True)])
def test_a_long_file_of_sorted_ends_may_have_a_few_exceptions(n_reversed, directed):
    ends = np.tile(PAIRS, (12, 1))
    ends[:n_reversed] = ends[:n_reversed, ::-1].copy()
    assert as_events(np.c_[ends, range(len(ends))]).directed == directed


def test_rare_refunds_to_customers_keep_their_direction():
    payments = [(i % 100, 100 + i % 7, i) for i in range(2000)]
    assert as_events([*payments, (100, 1, 5), (101, 2, 6)]).directed


def test_an_upper_triangle_is_undirected():
    assert not as_events([np.triu(np.ones((14, 14)))]).directed


def test_sorted_ends_of_two_sides_keep_their_direction():
    assert as_events([(u, v + 100, 1) for u, v in PAIRS.tolist()]).directed


@pytest.mark.parametrize("freq", ["YS", "YE", "QS", "MS", "ME", "D"])
@pytest.mark.parametrize(("spec", "count"), [(None, 12), (4, 4)])
def test_calendar_ticks_are_whole_snapshots(freq, spec, count):
    dates = pd.date_range("2000-03-20", periods=12, freq=freq, tz="Europe/Rome")
    snapshots = cut(as_events([("a", "b", date) for date in dates]), spec)
    assert np.diff(snapshots.stretches).ravel().tolist() == [12 // count] * count


@pytest.mark.parametrize("zone", ["Europe/Rome", "America/Denver", "Pacific/Auckland"])
@pytest.mark.parametrize("pattern", ["%Y-%m-%dT%H:%M:%S%z", "%a, %d %b %Y %H:%M:%S %z"])
def test_months_follow_daylight_saving(read, zone, pattern):
    starts = pd.date_range("2024-01-01", periods=12, freq="MS", tz=zone)
    dates = starts[:-1].append(starts[1:] - pd.Timedelta("1min"))
    events = read("".join(f"a;b;{date:{pattern}}\n" for date in dates))
    assert np.diff(cut(events, "month").stretches).ravel().tolist() == [2] * 11


def test_an_update_shows_that_an_offset_was_winter_time(read):
    winter = read("a,b,2024-02-01T00:30+01:00\na,b,2024-03-01T00:30+01:00\n")
    both = winter.extend(read("a,b,2024-04-01T00:30+02:00\n", like=winter))
    assert both.to_frame()["time"].dt.month.tolist() == [2, 3, 4]
    assert winter.extend(read("a,b,2024-03-02T00:30+09:00\n")).clock == winter.clock


@pytest.mark.parametrize("date_format", [None, "monthfirst", "%m/%d/%Y-%H:%M"])
def test_a_dash_before_the_time_of_day_is_no_offset(date_format):
    events = read_events(ASK / "date-dash-time.csv", date_format=date_format)
    assert events.to_frame()["time"][0] == pd.Timestamp("1998-06-13 07:55")


def test_a_konect_archive(tmp_path, rows):
    folder = tmp_path / "wiki"
    folder.mkdir()
    lines = "% asym unweighted\n% 3 3 3\n1 2\t+1 100\n2\t3 +1\t200\n1 2 -1 300\n"
    for name, text in {"out.wiki": lines, "ent.wiki.name": "a\nb\n", "meta.wiki": "x: y"}.items():
        (folder / name).write_text(text)
    archive = shutil.make_archive(tmp_path / "wiki", "bztar", tmp_path, "wiki")
    for path, columns in [(folder, None), (archive, None), (archive, "source,target,_,time")]:
        events = read_events(path, columns=columns)
        assert rows(events) == [("1", "2", 100), ("2", "3", 200)]
        assert events.clock.unit == "s"
        assert "dropped 1 row of weight −1, which removes an edge" in events.notes


def test_konects_signs_are_no_removals(read, refusal):
    text = "% asym signed\n1 2 1 100\n2 3 -1 200\n"
    assert "--values" in refusal(text)
    events = read(text, columns="source,target,sign,time", values=["sign"])
    assert events.values["sign"].tolist() == [1, -1]


def test_matrix_market_files_are_snapshots(tmp_path, rows):
    banner = "%%MatrixMarket matrix coordinate real symmetric\n% a comment\n"
    (tmp_path / "1.mtx").write_text(banner + "3 3 2\n2 1 7\n3 2 9\n")
    (tmp_path / "2.mtx").write_text(banner + "3 3 1\n3 1 4\n")
    assert rows(read_events(tmp_path)) == [("1", "2", 0, 7), ("1", "3", 1, 4), ("2", "3", 0, 9)]
    with pytest.raises(InputError, match="give a folder"):
        read_events(tmp_path / "1.mtx")
    (tmp_path / "2.mtx").write_text("3 3 1\n3 1 4\n")
    with pytest.raises(InputError, match="Matrix Market"):
        read_events(tmp_path)


def test_excel(tmp_path, rows):
    pytest.importorskip("openpyxl")
    when = pd.to_datetime(["2024-03-02 00:00", "2024-03-03 10:30"])
    frame = pd.DataFrame({"From": ["007", "NA"], "To": [7, "Zoë"], "Date": when})
    with pd.ExcelWriter(tmp_path / "e.xlsx") as book:
        pd.Series(["Sent mail"], name="About").to_excel(book, sheet_name="Read me", index=False)
        frame[:1].to_excel(book, sheet_name="Saturday", index=False, startrow=2)
        frame[1:].to_excel(book, sheet_name="Sunday", index=False)
    assert rows(read_events(tmp_path / "e.xlsx")) == [("007", "7", when[0]), ("NA", "Zoë", when[1])]
    (tmp_path / "e.xlsx").write_text("a,b,1")
    with pytest.raises(InputError, match="damaged"):
        read_events(tmp_path / "e.xlsx")


def test_json_lines(tmp_path, rows):
    frame = pd.DataFrame({"src": ["007"], "dst": [2**60 + 1], "timestamp": [1_700_000_000]})
    frame.to_json(tmp_path / "e.jsonl.gz", orient="records", lines=True)
    assert rows(read_events(tmp_path / "e.jsonl.gz")) == [("007", str(2**60 + 1), 1_700_000_000)]
    (tmp_path / "e.jsonl").write_text("a,b,1")
    with pytest.raises(InputError, match="JSON Lines"):
        read_events(tmp_path / "e.jsonl")
