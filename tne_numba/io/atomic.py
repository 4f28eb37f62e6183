"""Writing a file so that a failure leaves the earlier one whole."""

from __future__ import annotations

import glob
import os
import shutil
import signal
import threading
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from tne_numba.io.locking import try_lock

StrPath = str | os.PathLike[str]
_FATAL = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
_STALE_SECONDS = 60
_drafts: set[Path] = set()


def is_stream(path: StrPath | None) -> bool:
    """Whether `path` is standard output (None or "-"), a device or a pipe: not to be replaced."""
    if path is None or path == "-":
        return True
    if os.path.abspath(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/")):
        return True
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def fsync(file: BinaryIO) -> None:
    """Put what was written on the disk. A full disk shows here at the latest."""
    file.flush()
    os.fsync(file.fileno())


@contextmanager
def replacing(path: StrPath) -> Iterator[BinaryIO]:
    """A binary file that takes the place of `path` once the block ends without an error.

    A device or a pipe is written to as it is.
    """
    if is_stream(path):
        with open(path, "ab") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    prefix = f".{target.name[:50]}."
    _remove_abandoned(target.parent.glob(f"{glob.escape(prefix)}{'[0-9a-f]' * 8}.tmp"))
    draft = target.with_name(f"{prefix}{uuid.uuid4().hex[:8]}.tmp")
    try:
        with _removed_at_exit(draft):
            with open(draft, "xb") as file:
                try_lock(file)
                if target.exists():
                    shutil.copymode(target, draft)
                yield file
                fsync(file)
            os.replace(draft, target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = os.fspath(path)  # the name that the user knows
        raise


def remove_drafts() -> None:
    """Delete the files that this process has yet to finish. For when it is about to be killed."""
    for draft in list(_drafts):
        draft.unlink(missing_ok=True)


@contextmanager
def _removed_at_exit(draft: Path) -> Iterator[None]:
    """Delete the draft when the block ends, or when SIGTERM or SIGHUP ends the process."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    caught = [s for s in _FATAL if on_main_thread and signal.getsignal(s) is signal.SIG_DFL]
    _drafts.add(draft)
    for number in caught:
        signal.signal(number, _die)
    try:
        yield
    finally:
        if draft.exists():
            draft.unlink()
        _drafts.remove(draft)
        for number in caught:
            signal.signal(number, signal.SIG_DFL)


def _die(number: int, frame: object) -> None:
    remove_drafts()
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)


def _remove_abandoned(drafts: Iterable[Path]) -> None:
    """Delete what SIGKILL or a power cut left: drafts that are neither locked nor fresh."""
    for draft in drafts:
        with suppress(OSError), open(draft, "rb") as file:
            if time.time() - draft.stat().st_mtime > _STALE_SECONDS and try_lock(file):
                draft.unlink()
