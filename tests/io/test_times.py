"""Numbers and dates as people write them."""

from datetime import datetime

import pandas as pd
import pytest

from tne_numba.io.tables import delimited

MOMENTS = [datetime(2024, 3, 2, 1, 50), datetime(2024, 3, 26, 18, 5), datetime(2024, 11, 3)]


def listing(*times):
    return "source;target;time\n" + "".join(f"a;b;{time}\n" for time in times)


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%d %H:%M",
        "%Y-%m-%dT%H:%M:%S.%fZ",
        "%Y-%m-%d %I:%M %p",
        "%Y-%m-%d %H:%M:%S UTC",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y, %H:%M",
        "%d-%b-%y %H:%M",
        "%B %d, %Y at %I:%M %p",
        "%a, %d %b %Y %H:%M:%S -0000",
        "%a %b %d %H:%M:%S +0000 %Y",
        "%Y%m%d%H%M",
        "%Y%m%dT%H%M%S",
    ],
)
def test_dates_in_many_forms(read, pattern):
    events = read(listing(*(moment.strftime(pattern) for moment in MOMENTS)))
    assert events.time.tolist() == [pd.Timestamp(moment).value for moment in MOMENTS]


def test_offsets_name_one_instant(read):
    events = read(
        listing(
            "2024-03-02T13:00:00+01:00",
            "2024-03-02 12:00Z",
            "Sat, 2 Mar 2024 07:00:00 EST",
            "Sat, 02 Mar 2024 04:00:00 -0800 (PST)",
            "Sat Mar 02 2024 14:00:00 GMT+0200 (Eastern European Time)",
        )
    )
    assert set(events.time) == {pd.Timestamp("2024-03-02 12:00").value}


def test_one_offset_is_kept(read):
    frame = read(listing("2024-03-01T00:30:00+09:00", "2024-04-01T00:30:00+09:00")).to_frame()
    assert frame["time"].dt.month.tolist() == [3, 4]


@pytest.mark.parametrize(
    "text",
    [
        "From,To,Date,Time\na,b,26/03/2024,18:05\n",
        "from,to,day,time\na,b,2024-03-26,18:05\n",
        "a b 2024-03-26 18:05\n",
        "source target time\na b 2024-03-26 18:05\n",
        "2024-03-26 18:05:00 a b\n",
    ],
)
def test_a_date_and_its_time_of_day_in_two_columns(read, rows, text):
    assert rows(read(text)) == [("a", "b", MOMENTS[1])]


@pytest.mark.parametrize(("option", "month"), [("dayfirst", 2), ("monthfirst", 1), ("%d/%m/%Y", 2)])
def test_an_option_settles_day_and_month(read, option, month):
    assert read(listing("01/02/2024"), date_format=option).to_frame()["time"][0].month == month


@pytest.mark.parametrize(
    ("times", "words"),
    [
        (["01/02/2024", "03/02/2024"], "--date-format dayfirst"),
        (["13/02/2024", "02/13/2024"], "line 3"),
        (["24/03/02", "24/03/26"], "year"),
        (["2024-01-05", "2024-13-01"], "line 3"),
        (["2024-01-05 01:00 PM", "2024-13-01 01:00 PM"], "line 3"),
        (["2024-02-01 10:00", "2024-02-01 11:00+01:00"], "time zone"),
        (["2024-02-01 10:00 CST"], "zone"),
        (["2024-02-01", "9999-12-31"], "line 3"),
        (["2024-02-01", "2024-02-02", "now"], "line 4"),
        (["2024-02-01", "2024-02-02", "1700000000"], "line 4"),
        (["10:30", "11:45"], "line 2"),
        (["March 4", "March 5"], "line 2"),
        (["1,500", "2,250"], "decimals or thousands"),
        (["950", "69.300"], "decimals or thousands"),
        (["1", "inf"], "line 3"),
        (["1", "2", "e991"], "line 4"),
        (["1", "9" * 20], "line 3"),
        (["True", "False"], "line 2"),
    ],
)
def test_what_is_open_or_wrong_is_refused(refusal, times, words):
    assert words in refusal(listing(*times))


@pytest.mark.parametrize(
    ("times", "values"),
    [
        (["0,25", "1,5"], [0.25, 1.5]),
        (["999", "1,709,344,200"], [999, 1709344200]),
        (["1 000", "1.709.344,5"], [1000, 1709344.5]),
        (["-1e3", "+2.5"], [-1000, 2.5]),
        ([2**62, 2**62 + 1], [2**62, 2**62 + 1]),
        ([f"{2**62}.0", f"{2**62 + 1}.0"], [2**62, 2**62 + 1]),
        (["1709344200.000000001", "1709344200.5"], [1709344200000000001, 1709344200500000000]),
    ],
)
def test_numbers_keep_their_value(read, times, values):
    assert read(listing(*times)).time.tolist() == values


def test_nanoseconds_of_dates_stay_in_order(read):
    time = read(listing("2024-03-02 01:50:00.000000002", "2024-03-02 01:50:00.000000001")).time
    assert time[1] - time[0] == 1


def test_a_span_needs_a_unit(read, refusal):
    with pytest.raises(ValueError, match="--time-unit"):
        read(listing(1709344200)).clock.span("30D")
    assert read(listing(5), time_unit="h").clock.span("30D") == 720
    assert read("src,dst,time_ms\na,b,5\n").clock.span("1s") == 1000
    assert "--time-unit ms" in refusal("src,dst,time_ms\na,b,5\n", time_unit="s")


def test_dates_read_piece_by_piece_are_the_same(read, refusal, monkeypatch):
    dates = pd.date_range("2024-03-29", periods=200, freq="h", tz="Europe/Rome")
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 400)
    assert read(listing(*dates)).time.tolist() == dates.as_unit("ns").asi8.tolist()
    assert "line 202" in refusal(listing(*dates, "2024-05-01"))
