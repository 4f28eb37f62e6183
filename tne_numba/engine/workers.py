"""The threads of one fit. Kernels drop the GIL, so plain Python threads run them side by side."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise
from typing import Any, TypeVar

import joblib

T = TypeVar("T")
W = TypeVar("W", bound="Workers")


class Workers:
    """A pool of `n_jobs` threads (-1: one a core), as a context manager.

    Callers cut their work by the data's size alone and combine results in a fixed order, so the
    number of threads never shows in a result.
    """

    def __init__(self, n_jobs: int | None = 1) -> None:
        n_jobs = n_jobs or 1
        self.count = n_jobs if n_jobs > 0 else max(1, joblib.cpu_count() + 1 + n_jobs)
        self.stopping = threading.Event()  # long tasks look at it, so that Ctrl-C is prompt
        self._pool = ThreadPoolExecutor(self.count, "tne") if self.count > 1 else None

    def __enter__(self: W) -> W:
        return self

    def __exit__(self, kind: type[BaseException] | None, *error: object) -> None:
        self.stopping.set()
        if not self._pool:
            return
        self._pool.shutdown(wait=False, cancel_futures=True)
        if kind is KeyboardInterrupt:  # a long task may end by itself: its result is never used
            closing = threading.Thread(target=self._pool.shutdown, daemon=True)
            closing.start()
            closing.join(0.5)
        else:
            self._pool.shutdown()

    def submit(self, function: Callable[..., T], *args: Any) -> Future[T]:
        """Queue a task; with one thread, run it now. A task may wait only for earlier tasks."""
        if self._pool:
            return self._pool.submit(function, *args)
        done: Future[T] = Future()
        done.set_result(function(*args))
        return done

    def map(self, function: Callable[..., T], items: Iterable[Any]) -> list[T]:
        """`function(item)` for each item, in order.

        The caller takes items too: for short ones, waking a thread costs as much as the work.
        """
        waiting = deque(enumerate(items))
        results: list[Any] = [None] * len(waiting)

        def drain() -> None:
            try:
                for place, item in _taken(waiting):
                    results[place] = function(item)
            finally:
                waiting.clear()  # after an error or Ctrl-C, the others stop too

        others = [self.submit(drain) for _ in range(min(self.count, len(waiting)) - 1)]
        drain()
        for task in others:
            if not task.cancel():
                task.result()
        return results

    def ranges(self, function: Callable[..., T], n: int, *args: Any, grain: int = 4096) -> list[T]:
        """`function(start, stop, *args)` over even pieces of `range(n)`, of about `grain` each."""
        pieces = max(1, -(-n // grain))
        if pieces == 1:
            return [function(0, n, *args)]
        cuts = pairwise(n * piece // pieces for piece in range(pieces + 1))
        return self.map(lambda cut: function(*cut, *args), cuts)


def _taken(waiting: deque[T]) -> Iterator[T]:
    with suppress(IndexError):
        while True:
            yield waiting.popleft()
