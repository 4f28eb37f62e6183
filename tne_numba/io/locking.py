"""Making processes take turns with a file that each of them reads and then replaces."""

from __future__ import annotations

import logging
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, NamedTuple

_held: set[tuple[int, str]] = set()  # (thread, path)


class FileVersion(NamedTuple):
    """What changes when a file is replaced."""

    path: str
    inode: int
    modified: int


def file_version(path: str | os.PathLike[str]) -> FileVersion | None:
    """The version of a regular file; None for anything else."""
    if not os.path.isfile(path):
        return None
    status = os.stat(path)
    return FileVersion(os.path.realpath(path), status.st_ino, status.st_mtime_ns)


@contextmanager
def locked(path: str | os.PathLike[str]) -> Iterator[None]:
    """Hold an exclusive lock on the file, if there is one. A thread may take its own again.

    The lock ends with the process, however that ends, and leaves no file behind.
    """
    key = threading.get_ident(), os.path.realpath(path)
    if key in _held or sys.platform == "win32" or not os.path.isfile(path):
        yield
        return
    while True:
        with open(path, "r+b" if os.access(path, os.W_OK) else "rb") as file:
            if not try_lock(file):
                logging.getLogger("tne_numba").info("waiting for another update of %s", path)
                try_lock(file, wait=True)
            if not os.path.samestat(os.fstat(file.fileno()), os.stat(path)):
                continue  # the holder replaced the file: lock the new one
            _held.add(key)
            try:
                yield
                return
            finally:
                _held.remove(key)


def try_lock(file: BinaryIO, wait: bool = False) -> bool:
    """Lock an open file until it is closed; False if another has it."""
    if sys.platform == "win32":
        return True
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
    except BlockingIOError:
        return False
    return True
