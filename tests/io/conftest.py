from io import BytesIO

import pytest

from tne_numba import InputError, read_events


@pytest.fixture
def read():
    """Reads events from text or bytes."""

    def read(text, **options):
        return read_events(BytesIO(text.encode() if isinstance(text, str) else text), **options)

    return read


@pytest.fixture
def refusal(read):
    """The message with which a text is refused."""

    def refusal(text, **options):
        with pytest.raises(InputError) as caught:
            read(text, **options)
        assert "\n" not in str(caught.value)
        return str(caught.value)

    return refusal


@pytest.fixture
def rows():
    """Events as sorted tuples of source, target, time and perhaps weight."""
    return lambda events: sorted(events.to_frame().itertuples(index=False, name=None))
