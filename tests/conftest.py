import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture
def real_data(monkeypatch):
    """The folder of public networks, set as TNE_DATA. Skips the test where there is none."""
    folder = Path(os.environ.get("TNE_DATA") or Path(__file__).parents[2] / "shared" / "data")
    if not (folder / "school").is_dir():
        pytest.skip("the public networks are not here; point TNE_DATA at a full cache")
    monkeypatch.setenv("TNE_DATA", str(folder))
    return folder


@pytest.fixture
def ctrl_c():
    """Makes SIGINT raise KeyboardInterrupt, here and in children. A background job ignores it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
