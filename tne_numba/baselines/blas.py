"""Dense linear algebra whose bytes do not depend on how many threads BLAS has."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from threadpoolctl import threadpool_limits

_one_at_a_time = threading.RLock()  # the limit is the process's: another fit would lift it early


@contextmanager
def serial_blas() -> Iterator[None]:
    """Keep each BLAS call on its caller's thread, so that its sums have one order."""
    with _one_at_a_time, threadpool_limits(1, "blas"):
        yield
