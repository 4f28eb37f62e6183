"""Any bytes give events or a clear error, and what is written plainly reads back exactly."""

import csv
from io import BytesIO, StringIO
from pathlib import Path

from hypothesis import example, given, settings
from hypothesis import strategies as st

from tne_numba import InputError, read_events, read_labels
from tne_numba.io.summary import details, summary

SAMPLES = [p.read_bytes()[:400] for p in sorted((Path(__file__).parents[1] / "inputs").glob("*/*"))]
JUNK = [*(bytes([byte]) for byte in b',;\t \n"\r#%-.@<:/(\xff\0\x1a'), b"9" * 20, b"nan", b"e99"]


@st.composite
def damaged(draw):
    data = draw(st.sampled_from(SAMPLES))
    for _ in range(draw(st.integers(1, 4))):
        at = draw(st.integers(0, len(data)))
        data = data[:at] + draw(st.sampled_from(JUNK)) + data[at + draw(st.integers(0, 5)) :]
    return data


@settings(max_examples=200)
@given(damaged(), st.sampled_from([None, "source,target,time", "source,target,weight,time"]))
@example(b"source,target,time\na,b,e991\nb,c,2\n", None)
@example(b"%source,target,time\n\x1a", "source,target,time")
def test_damage_gives_events_or_one_line(data, columns):
    try:
        events = read_events(BytesIO(data), columns=columns)
        assert summary(events)
        assert details(events)
        assert events.checked() is events
        assert len(read_labels(BytesIO(data)))
    except InputError as error:
        assert "\n" not in str(error)


IDS = st.text("ab07 ,;|#%é\"'", min_size=1, max_size=12).filter(
    lambda text: text == text.strip() and not text.lstrip("#%").startswith(" ")  # a comment
)


@settings(max_examples=50)
@given(st.lists(st.tuples(IDS, IDS, st.integers(0, 2**62)), min_size=1), st.sampled_from(",;\t"))
def test_what_csv_writes_reads_back(rows, separator):
    file = StringIO()
    csv.writer(file, delimiter=separator).writerows([("source", "target", "time"), *rows])
    events = read_events(StringIO(file.getvalue()), time_unit="ns")
    assert sorted(events.to_frame().itertuples(index=False, name=None)) == sorted(rows)
