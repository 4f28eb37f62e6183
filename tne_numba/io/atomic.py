"""Writing a file so that a failure leaves the earlier one whole."""

from __future__ import annotations

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

StrPath = str | os.PathLike[str]


def is_stream(path: StrPath | None) -> bool:
    """Whether `path` is standard output (None or "-"), a device or a pipe: not to be replaced."""
    if path is None or path == "-":
        return True
    if os.path.abspath(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/")):
        return True
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def settle(file: BinaryIO) -> None:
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
    draft = target.with_name(f".{target.name[:50]}.{uuid.uuid4().hex[:8]}.tmp")
    try:
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            settle(file)
        os.replace(draft, target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = os.fspath(path)  # the name that the user knows
        raise
    finally:
        if draft.exists():
            draft.unlink()
