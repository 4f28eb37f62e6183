"""Times that lie far from all others."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tne_numba import InputError, as_events, read_events

INPUTS = Path(__file__).parents[1] / "inputs"
EPOCHS = 1_700_000_000 + 3600 * np.arange(1000)


def frame(*times):
    return pd.DataFrame({"source": "a", "target": "b", "time": np.hstack(times)})


def test_a_stray_time_is_refused_with_its_line_and_the_option():
    path = INPUTS / "ask" / "stray-time.csv"
    with pytest.raises(InputError, match=r"line 123: the time 1970.*--stray-times drop"):
        read_events(path)
    dropped = read_events(path, stray_times="drop")
    assert "dropped 1 row with a stray time" in dropped.notes
    assert len(read_events(path, stray_times="keep")) == len(dropped) + 1


@pytest.mark.parametrize(
    ("usual", "stray"),
    [
        (EPOCHS, [0]),
        (EPOCHS, [-1, 4_070_908_800]),
        (EPOCHS, [0] * 900),
        (EPOCHS, EPOCHS[:900] * 1000),
        (EPOCHS * 1000, EPOCHS[:900]),
        (EPOCHS[:3], [EPOCHS[3] * 1000]),
        (np.arange(100) / 100, [9999.0]),
        (1990 + np.arange(1000) % 30, [2099]),
    ],
)
def test_strays_of_every_kind_are_found(usual, stray):
    with pytest.raises(InputError, match="jump"):
        as_events(frame(usual, stray))
    assert as_events(frame(usual, stray), stray_times="drop").time.tolist() == sorted(usual)


@pytest.mark.parametrize(
    "times",
    [
        [EPOCHS[0] + np.arange(1000), EPOCHS[70:75]],  # a weekend's pause
        [EPOCHS[:500], EPOCHS[:500] + 10**8],  # two waves of a study
        [np.round(1.2 ** np.arange(100))],  # a thin tail
        [[0] * 1000, [1]],
        [[1, 2, 3, 1000]],
    ],
)
def test_pauses_and_thin_tails_pass(times):
    assert len(as_events(frame(*times))) == len(np.hstack(times))


def test_a_batch_in_milliseconds_is_refused():
    first, second = sorted((INPUTS / "updates").glob("milliseconds-*"))
    earlier = read_events(first)
    for stray_times in (None, "drop"):
        with pytest.raises(InputError, match=r"line 2: .* jump"):
            read_events(second, like=earlier, stray_times=stray_times)
    with pytest.raises(InputError, match="jump"):
        earlier.extend(read_events(second))
    assert len(read_events(second, like=earlier, stray_times="keep")) == len(read_events(second))


def test_an_update_may_follow_a_pause_but_not_hold_a_stray():
    earlier = as_events(frame(EPOCHS))
    assert len(as_events(frame(EPOCHS[-1] + 10**7), like=earlier)) == 1
    for stray in (0, 4_070_908_800):
        with pytest.raises(InputError, match=r"row 1: .* jump"):
            as_events(frame(EPOCHS[-1], stray), like=earlier)
    dropping = as_events(frame(EPOCHS), stray_times="drop")
    assert len(as_events(frame(EPOCHS[-1], 0), like=dropping)) == 1
