"""Which column is what."""

import numpy as np
import pytest

EPOCH = 1_700_000_000


def table(*columns):
    return "\n".join(" ".join(map(str, row)) for row in zip(*columns, strict=True))


def ends(n, count, seed=0):
    rng = np.random.default_rng(seed)
    source = rng.integers(0, n, count)
    return source, (source + rng.integers(1, n, count)) % n


TIMES = {
    "counter": lambda rng, count: np.arange(count),
    "seconds": lambda rng, count: EPOCH + rng.integers(0, 10**7, count),
    "fractions": lambda rng, count: rng.random(count).round(3),
    "years": lambda rng, count: rng.integers(1990, 2020, count),
    "steps": lambda rng, count: rng.integers(0, 27, count),
    "few steps": lambda rng, count: rng.integers(0, 4, count),
    "like ids": lambda rng, count: rng.integers(0, 100, count),
    "negative": lambda rng, count: rng.integers(-500, 500, count),
}


@pytest.mark.parametrize("kind", TIMES)
@pytest.mark.parametrize("order", ["time", "source", "shuffled"])
@pytest.mark.parametrize(("n", "count"), [(5, 20), (100, 40), (100, 1000), (3000, 1000)])
def test_plain_files_need_no_option(read, kind, order, n, count):
    (source, target), time = ends(n, count), TIMES[kind](np.random.default_rng(1), count)
    at = {"time": np.argsort(time), "source": np.argsort(source), "shuffled": slice(None)}[order]
    events = read(table(source[at], target[at], time[at]))
    assert events.time == pytest.approx(np.sort(time))


@pytest.mark.parametrize("kind", ["counter", "seconds", "fractions", "years", "few steps"])
@pytest.mark.parametrize("in_order", [True, False])
@pytest.mark.parametrize("n", [30, 300])
def test_a_time_in_front_is_never_read_as_a_node(read, kind, in_order, n):
    time = TIMES[kind](np.random.default_rng(1), 1000)
    time = np.sort(time) if in_order else np.random.default_rng(2).permutation(time)
    try:
        events = read(table(time, *ends(n, 1000)))
    except ValueError as error:
        assert "--columns time,source,target" in str(error)
    else:
        assert events.time == pytest.approx(np.sort(time))


@pytest.mark.parametrize("n", [500, 10**6])
def test_columns_are_judged_by_the_whole_file(read, refusal, n):
    step = np.repeat([1, 2, 3], 10_000)
    assert read(table(*ends(n, len(step)), step)).time.tolist() == step.tolist()
    assert "--columns time,source,target" in refusal(table(step, *ends(n, len(step))))


def test_a_time_in_front_of_two_sides_is_asked_about(refusal):
    text = table(EPOCH + np.arange(50), np.arange(50) % 7, 100 + np.arange(50) % 9)
    assert "--columns time,source,target" in refusal(text)


@pytest.mark.parametrize("values", [[1, 2, 3, 4, 5], [0.5, 3.5, 5], [-10, 1, 10], [-1, 1], [1]])
def test_a_rating_is_not_a_time(read, refusal, values):
    text = table(*ends(20, 60), np.random.default_rng(0).choice(values, 60))
    assert "--columns source,target,time" in refusal(text)
    assert len(read(text, columns="source,target,time")) == 60


def test_an_unnamed_number_beside_the_time_is_asked_about(read, refusal):
    text = table(*ends(9, 30), np.arange(30) % 5 + 1, EPOCH + np.arange(30))
    assert "source,target,_,time or --columns source,target,weight,time" in refusal(text)
    assert read(text, columns="source,target,weight,time").weight.max() == 5
    assert read(text, columns="source,target,_,time").weight is None


@pytest.mark.parametrize(
    "text",
    [
        "% asym positive\n1 2 7\n2 3 9\n",
        "source,target,weight\na,b,1\nb,c,2\n",
        "user,item,rating\na,b,1\nb,c,2\n",
        "%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 7\n2 3 9\n",
    ],
)
def test_a_declared_weight_is_not_a_time(refusal, text):
    assert "no time" in refusal(text)


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("created_at,target_id,SourceID", None),
        ("Date Sent,Recipient,From Address", None),
        ("t,j,i", None),
        ("x,y,z", "source=z,target=Y,time=x"),
        ("x,y,z", {"source": "z", "target": "y", "time": "x"}),
        ("x,y,z", ["time", "target", "source"]),
        ("moment,to,from", "time=moment"),
    ],
)
def test_names_give_roles(read, rows, header, columns):
    text = f"{header}\n5,b,a\n6,c,b\n"
    assert rows(read(text, columns=columns)) == [("a", "b", 5), ("b", "c", 6)]


@pytest.mark.parametrize(
    ("text", "columns", "words"),
    [
        ("from,to,sent,received\na,b,1,2\n", None, "'time=sent' or --columns 'time=received'"),
        ("from,to,size\na,b,5\nb,c,1\nc,a,7\n", None, "--columns time=NAME"),
        ("from,to,sent\na,b,1\n", "from,to,sent", "'from' is not a role"),
        ("from,to,sent\na,b,1\n", "time=when", "no column 'when' among 'from', 'to', 'sent'"),
        ("a,b,1\n", "source,target,_,time", "names 4 columns, and the table has 3"),
        ("a,b,1\n", "source,source,time", "source twice"),
        ("a,b,1\n", "source,target", "must name the time"),
        ("a,b,1\n", "source,time=x", "either roles"),
    ],
)
def test_unclear_columns_are_refused(refusal, text, columns, words):
    assert words in refusal(text, columns=columns)


def test_jodie_keeps_its_sides_apart(read, rows):
    header = "user_id,item_id,timestamp,state_label,comma_separated_list_of_features\n"
    events = read(header + "0,0,0.0,0,0.1,0.2\n1,0,36.0,0,0.3,0.4\n0,1,77.0,0,0.5,0.6\n")
    expected = [("user:0", "item:0", 0), ("user:0", "item:1", 77), ("user:1", "item:0", 36)]
    assert rows(events) == expected
    assert sorted(events.nodes[events.is_target]) == ["item:0", "item:1"]


def test_konect_declares_its_kind(read):
    rows = " unweighted\n1 1 1 5\n2 1 1 6\n"
    assert sorted(read("% bip" + rows).nodes) == ["item:1", "user:1", "user:2"]
    assert not read("% sym" + rows).directed
    assert read("% asym" + rows).directed


def test_the_header_of_unnamed_columns_is_no_event(read, rows):
    assert rows(read(f"0,1,2\n5,6,{EPOCH}\n")) == [("5", "6", EPOCH)]
    assert rows(read(",0,1,2\n0,5,6,7\n1,6,5,8\n")) == [("5", "6", 7), ("6", "5", 8)]
    assert len(read("0,1,2\n5,6,7\n")) == 2


def test_sides_that_share_no_id_keep_their_ids(read):
    events = read("ana tea 1\nbo tea 2\n", bipartite=True)
    assert events.nodes[events.is_target].tolist() == ["tea"]
    assert read("user,item,time\n0,1,1\n1,0,2\n", bipartite=False).n_nodes == 2


def test_weights(read, refusal, rows):
    header = "source,target,time,weight\n"
    events = read(header + "a,b,1,2.5\nb,z,2,0\n")
    assert rows(events) == [("a", "b", 1, 2.5)]
    assert "dropped 1 row of weight 0" in events.notes
    for weight, words in [
        ("-1", "negative"),
        ("", "missing"),
        ("1e99", "between"),
        ("x", "number"),
    ]:
        text = f"{header}a,b,1,2\nb,c,2,{weight}\n"
        assert "line 3" in refusal(text)
        assert words in refusal(text)
        assert read(text, columns="weight=_").weight is None


@pytest.mark.parametrize(
    "option", ["time_unit", "encoding", "directed", "bipartite", "date_format", "columns"]
)
def test_a_bad_argument_fails_by_name(refusal, option):
    assert option in refusal("a b 1", **{option: "nonsense"})
