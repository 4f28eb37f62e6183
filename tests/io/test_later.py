"""Later tables are read as the first one was: updates, further files, queries and lists."""

from dataclasses import replace
from io import BytesIO, StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tne_numba import InputError, as_events, read_events, read_labels
from tne_numba.graph.reading import Reading
from tne_numba.io.model_file import read_model, write_model
from tne_numba.io.queries import read_ids_or_pairs, read_queries

UPDATES = Path(__file__).parents[1] / "inputs" / "updates"
T = 1_700_000_000


@pytest.fixture
def saved(tmp_path):
    """Events after a trip through a model file."""

    def saved(events):
        write_model(tmp_path / "m.npz", "mtne", {}, {"events": events})
        return read_model(tmp_path / "m.npz").events("events")

    return saved


def files(name):
    return sorted(UPDATES.glob(f"{name}-*"))


def test_chosen_columns_are_remembered(saved, rows):
    first, second = files("columns")
    earlier = saved(read_events(first, columns="target,source,time"))
    assert rows(read_events(second, like=earlier)) == [("d", "a", T + 500)]
    assert rows(as_events([("a", "d", T + 500)], like=earlier)) == [("a", "d", T + 500)]
    with pytest.raises(InputError, match="like="):
        earlier.conform(read_events(second))
    with pytest.raises(InputError, match="no names"):
        as_events(pd.DataFrame([("a", "d", T + 500)]), like=earlier)


@pytest.mark.parametrize("name", ["floats", "mail"])
def test_an_id_in_another_spelling_is_the_same_node(saved, name):
    first, second = files(name)
    for earlier, later in [(first, second), (second, first)]:
        earlier = saved(read_events(earlier))
        assert earlier.extend(read_events(later, like=earlier)).n_nodes == 3
        assert earlier.extend(read_events(later)).n_nodes == 3
    assert read_events([first, second]).n_nodes == 3


def test_look_ups_find_any_spelling(read):
    assert read("1,7,1\n").index.find(["7.0", 7.0, "07", "7.5"]).tolist() == [1, 1, -1, -1]
    assert read("src,dst,t\n1.5,7,1\n").index.find(["7.0"]).tolist() == [-1]
    events = read("Ana@x.org,Zo\u00eb,1\n")
    found = events.index.find(["A <ana@X.org>", "Zoe\u0308", "zo\u00eb"])
    assert found.tolist() == [1, 0, -1]


def test_new_ids_and_loops_take_the_earlier_spelling(read, rows):
    earlier = read("1,7,1\n", bipartite=False)
    assert rows(earlier.conform(as_events([("8.0", "7", 2), ("7.0", "7", 3)]))) == [
        ("7", "7", 3),
        ("8", "7", 2),
    ]
    sided = read("1,1,1\n", bipartite=True)
    assert rows(read("1.0,2.0,2\n", like=sided)) == [("user:1", "item:2", 2)]


@pytest.mark.parametrize(
    ("first", "options", "second", "expected"),
    [
        ("a b 3 1\n", {"columns": "source,target,weight,time"}, "b a 5 2\n", ("b", "a", 2, 5)),
        (
            "x,y,n,z\na,b,3,1\n",
            {"columns": "target,source,weight,time"},
            "z,n,y,x\n2,5,a,b\n",
            ("a", "b", 2, 5),
        ),
        (
            "x,y,n,z\na,b,3,1\n",
            {"columns": "target,source,weight,time"},
            "b,a,5,2\n",
            ("a", "b", 2, 5),
        ),
        (
            "src,dst,t,w\na,b,1,-3\n",
            {"columns": "weight=_"},
            "src,dst,t,w\na,b,2,-3\n",
            ("a", "b", 2),
        ),
        (
            "p,q,t\na,b,1\n",
            {"columns": "source=q,target=p"},
            "source,target,time\na,b,2\n",
            ("a", "b", 2),
        ),
        (
            "a,b,-3,1\n",
            {"columns": "source,target,r,time", "values": "r"},
            "a,b,-4,2\n",
            ("a", "b", 2, -4),
        ),
        ("a,b,1\n", {"encoding": "cp1252"}, b"\xe9,b,2\n", ("é", "b", 2)),
        ("a,b,13/01/2024\n", {}, "a,b,01/02/2024\n", ("a", "b", pd.Timestamp("2024-02-01"))),
        (
            "a,b,01/02/2024\n",
            {"date_format": "monthfirst"},
            "a,b,01/03/2024\n",
            ("a", "b", pd.Timestamp("2024-01-03")),
        ),
        (
            "a,b,24|02\n",
            {"date_format": "%y|%m", "columns": "source,target,time"},
            "a,b,24|03\n",
            ("a", "b", pd.Timestamp("2024-03")),
        ),
        ("2024-01-01 a b\n", {}, "2024-01-02 b a\n", ("b", "a", pd.Timestamp("2024-01-02"))),
    ],
)
def test_options_and_findings_are_remembered(read, rows, saved, first, options, second, expected):
    assert rows(read(second, like=saved(read(first, **options)))) == [expected]


@pytest.mark.parametrize(
    ("first", "options", "second"),
    [
        ("a b 3 1\n", {"columns": "source,target,weight,time"}, "b a 2\n"),
        ("a b 3 1\n", {"columns": "source,target,weight,time"}, "from,to,time\nb,a,2\n"),
        ("p,q,t\na,b,1\n", {"columns": "source=q,target=p"}, "from,to,t\na,b,2\n"),
        ("t,src,dst\n1,1,2\n", {}, "1,2,3\n"),
    ],
)
def test_a_table_of_another_shape_is_asked_about(read, refusal, first, options, second):
    assert "--columns" in refusal(second, like=read(first, **options))


def of_format_1(events):
    return replace(events, reading=Reading())


@pytest.mark.parametrize("bipartite", [False, True])
def test_a_model_of_format_1_is_not_updated_in_reverse(read, refusal, saved, bipartite):
    def day(start):
        return "".join(f"{i % 7} {5 + i} {T + start + i}\n" for i in range(40))

    plain = of_format_1(read(day(0), bipartite=bipartite, directed=True))
    assert len(read(day(100), like=plain)) == 40
    old = of_format_1(read(day(0), columns="target,source,time", bipartite=bipartite))
    assert "in reverse: give --columns target,source,time" in refusal(day(100), like=old)
    new = saved(old.extend(read(day(100), like=old, columns="target,source,time")))
    assert new.extend(read(day(200), like=new)).adjacency().nnz == old.adjacency().nnz


def test_replies_are_not_a_reversed_file(read):
    asked = [(i, i + 1, i) for i in range(40)]
    old = of_format_1(as_events(asked + [(b, a, t) for a, b, t in asked[:25]]))
    assert len(read("".join(f"{b} {a} 50\n" for a, b, _ in asked[25:]), like=old)) == 15


def test_a_model_of_format_1_does_not_lose_its_weights(read, refusal):
    old = of_format_1(read("src,dst,t,n\na,b,1,5\n", columns="weight=n"))
    assert "had weights" in refusal("src,dst,t,n\na,b,2,3\n", like=old)
    assert read("src,dst,t,n\na,b,2,3\n", like=old, columns="weight=n").weight == 3
    assert read("src,dst,t\na,b,2\n", like=old).weight is None


def test_a_long_row_is_refused_as_in_the_first_file(read, refusal):
    like = read("p,q,t\na,b,1\n", columns="source=q,target=p")
    assert "line 3 has 4 cells" in refusal("p,q,t\na,b,2\na,b,3,4\nb,a,5\n", like=like)


def test_frames_are_read_as_the_first_frame(rows):
    frame = pd.DataFrame({"p": ["a"], "q": ["b"], "day": ["01/02/2024"], "n": [3]})
    earlier = as_events(frame, columns="source=q,target=p,weight=n", date_format="dayfirst")
    assert rows(as_events(frame, like=earlier)) == [("b", "a", pd.Timestamp("2024-02-01"), 3)]


def test_a_further_file_takes_the_first_ones_roles(rows):
    parts = [BytesIO(b"time,to,from\n2024-01-01,b,a\n"), BytesIO(b"2024-01-02,c,b\n")]
    with pytest.raises(InputError, match="time,target,source or --columns time,source,target"):
        read_events(parts)
    parts = [BytesIO(b"time,from,to\n2024-01-01,a,b\n"), BytesIO(b"2024-01-02,b,c\n")]
    assert [row[:2] for row in rows(read_events(parts))] == [("a", "b"), ("b", "c")]


def test_values_follow_their_events(read, rows, saved):
    header = "source,target,time,rating\n"
    earlier = saved(read(header + "b,c,2,-2.5\na,b,1,NA\nb,c,2,-7\n", values=["rating"]))
    both = earlier.extend(read(header + "a,c,0,4\n", like=earlier))
    assert np.array_equal(both.values["rating"], [4, np.nan, -2.5, -7], equal_nan=True)
    assert rows(both[:1]) == [("a", "c", 0, 4)]
    with pytest.raises(InputError, match="rating"):
        earlier.extend(read("a,b,3\n"))


def test_queries_keep_their_order(read):
    like = read("13/01/2024 9 1 1\n", columns="time,weight,target,source", bipartite=True)
    expected = [
        ("user:2", "item:1", pd.Timestamp("2024-02-03")),
        ("user:1", "item:5", pd.Timestamp("2024-02-01")),
    ]
    for text in [
        "03/02/2024 1 2\n01/02/2024 5 1\n",
        "source,target,time,y\n2.0,1.0,2024-02-03,0\nuser:1,5.0,2024-02-01,1\n",
    ]:
        assert list(read_queries(StringIO(text), like).itertuples(False, None)) == expected


@pytest.mark.parametrize(
    "text", ["New York\nb\n", "node\nNew York\nb\n", "id,n\nNew York,1\nb,2\n"]
)
def test_a_list_of_ids(read, text):
    assert read_ids_or_pairs(StringIO(text), read("New York,b,1\n")).tolist() == ["New York", "b"]


@pytest.mark.parametrize(
    "text", ["b a\n", "b a 7\n", "source,target\na,b\n", "node,rank,candidate,score\na,1,b,0.5\n"]
)
def test_a_table_of_pairs(read, text):
    like = read("b a 1\n", columns="target,source,time")
    assert read_ids_or_pairs(StringIO(text), like).to_numpy().tolist() == [["a", "b"]]


SONGS = "song_id,user_id,time\n1,2,1\n2,1,2\n"


@pytest.mark.parametrize(
    ("name", "found"), [("user_id", "user:1"), ("Song ID", "item:1"), ("node", "1")]
)
def test_the_header_of_a_list_names_its_side(read, name, found):
    assert read_ids_or_pairs(StringIO(f"{name}\n1\n"), read(SONGS)).tolist() == [found]


def test_bare_pairs_that_could_be_in_either_order_are_refused(read):
    with pytest.raises(InputError, match="user_id,song_id"):
        read_ids_or_pairs(StringIO("1,2\n"), read(SONGS))


def test_the_header_of_labels_names_their_side(read):
    like = read(SONGS)
    assert read_labels(StringIO("song_id,genre\n1,pop\n"), like=like).to_dict() == {"item:1": "pop"}
    assert read_labels(StringIO("user:1,free\n"), like=like).to_dict() == {"user:1": "free"}
    with pytest.raises(InputError, match="user_id or song_id"):
        read_labels(StringIO("1,pop\n"), like=like)
    with pytest.raises(KeyError, match="user:1 or item:1"):
        like.index.rows([1])


def test_a_later_file_does_not_lose_the_weights_unasked(read, refusal):
    like, later = read("from,to,time,weight\na,b,1,5\n"), "from,to,time\na,b,1\na,b,2\n"
    assert "had weights" in refusal(later, like=like)
    assert read(later, like=like, columns="weight=_").weight is None


def test_a_written_table_reads_back_with_its_guarded_ids(read):
    like, written = read("=1+1,b,1\n'c,b,2\n"), "node,rank,candidate\nb,1,'=1+1\nb,2,'c\n"
    assert read_ids_or_pairs(StringIO(written), like)["target"].tolist() == ["=1+1", "'c"]


def test_ids_that_lost_their_leading_zeros_are_refused(read, refusal):
    like = read("from,to,time\n" + "".join(f"{i:03},x,{i}\n" for i in range(20)))
    later = "from,to,time\n" + "".join(f"{i},x,{20 + i}\n" for i in range(20))
    assert "0 for 000" in refusal(later, like=like)
    assert like.extend(read("from,to,time\n7,x,30\n", like=like)).n_nodes == 22


def test_a_query_of_a_mail_log_has_one_recipient(read):
    log = 'From,To,Date\nAna <Ana@x.org>,Bo <bo@x.org>,1\nana@x.org,"bo@x.org, cy@x.org",2\n'
    with pytest.raises(InputError, match="line 3: a query needs exactly one recipient"):
        read_queries(StringIO(log), read(log))
    asked = read_queries(StringIO("From,To,Date\nANA@x.org,Cy <cy@x.org>,3\n"), read(log))
    assert asked.to_numpy().tolist() == [["ana@x.org", "cy@x.org", 3]]
