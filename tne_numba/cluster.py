"""Running a job's chunks on a Dask cluster."""

from __future__ import annotations

import logging
import pickle
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from tne_numba.errors import InputError, TneError, require

S = TypeVar("S")
C = TypeVar("C")
R = TypeVar("R")
log = logging.getLogger("tne_numba")
_OUT_OF_MEMORY = "a chunk killed several Dask workers in turn, perhaps for lack of memory"


@contextmanager
def connect(scheduler: str) -> Iterator[Any]:
    """A client of the Dask scheduler at that address."""
    distributed = require("distributed", "dask")
    try:
        client = distributed.Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {scheduler}: {error}") from error
    with client:
        if not client.nthreads():
            log.warning("waiting for a worker to join %s", scheduler)
        yield client


def map_chunks(
    function: Callable[[S, C], R], shared: S, chunks: Iterable[C], scheduler: str | None = None
) -> Iterator[R]:
    """`function(shared, chunk)` for each chunk, in order: here, or on a Dask cluster.

    `shared`, such as a model, is sent to each worker once, and to any that joins later. Only a few
    chunks a worker are under way at a time. A dead worker's chunks are run again by the others.
    """
    if scheduler is None:
        yield from (function(shared, chunk) for chunk in chunks)
        return
    distributed = require("distributed", "dask")
    with connect(scheduler) as client, _sent(client, shared) as name:
        window = 3 * max(sum(client.nthreads().values()), 2)
        running: deque[Any] = deque()
        try:
            for place, chunk in enumerate(chunks):
                task = function, name, pickle.dumps(chunk)  # or Dask would look into the chunk
                running.append(client.submit(_run, *task, priority=-place, pure=False))
                if len(running) >= window:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        except distributed.KilledWorker as error:
            raise TneError(_OUT_OF_MEMORY) from error


@contextmanager
def _sent(client: Any, shared: Any) -> Iterator[str]:
    """Put `shared` on every worker as a plugin, which the scheduler keeps for new workers."""
    plugin = require("distributed", "dask").WorkerPlugin()
    plugin.shared, name = shared, f"tne-{uuid.uuid4().hex}"
    client.register_plugin(plugin, name=name)
    try:
        yield name
    finally:
        with suppress(OSError):  # a worker that has just died cannot be told
            client.unregister_worker_plugin(name)


def _run(function: Callable[[Any, Any], R], name: str, chunk: bytes) -> R:
    worker = require("distributed", "dask").get_worker()
    return function(worker.plugins[name].shared, pickle.loads(chunk))
