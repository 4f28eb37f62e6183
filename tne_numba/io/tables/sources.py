"""Paths to named byte streams: files, compressed files, archives, folders and standard input."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, TextIO

import pandas as pd

from tne_numba.engine.memory import ensure_memory
from tne_numba.errors import InputError, require
from tne_numba.io.tables.layout import is_time_like

_UNPACK: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
_TARS = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz")
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, tarfile.TarError)
_FOREIGN = {
    **dict.fromkeys((".xls", ".ods"), "save it as .xlsx or CSV"),
    **dict.fromkeys((".gexf", ".graphml", ".gml"), "open it with NetworkX, and see as_events"),
    **dict.fromkeys((".json", ".npy", ".npz", ".pkl"), "give CSV, Parquet or JSON Lines (.jsonl)"),
    **dict.fromkeys((".zst", ".7z", ".rar"), "unpack it first"),
}
_NOT_DATA = re.compile(
    r"\.|~\$|__MACOSX|_SUCCESS|(?i:readme|licen[cs]e|meta\.|thumbs\.db|desktop\.ini)"
)


@dataclass(frozen=True)
class Source:
    """One file's contents, which can be read any number of times."""

    name: str
    raw: Callable[[], IO[bytes]]
    is_sheet: bool = False  # a worksheet, written out as UTF-8 text

    @property
    def suffix(self) -> str:
        return "" if self.is_sheet else Path(self.name).suffix.lower()

    @property
    def format(self) -> str:
        """The suffix, less that of a compression."""
        return (
            Path(self.name).with_suffix("").suffix.lower()
            if self.suffix in _UNPACK
            else self.suffix
        )

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        """The bytes, unpacked if the name says that they are compressed."""
        if self.format in _FOREIGN:
            raise InputError(f"{self.name} is not a table of text: {_FOREIGN[self.format]}")
        with _whole(self.name), self.raw() as file:
            yield _UNPACK[self.suffix](file) if self.suffix in _UNPACK else file

    @contextmanager
    def text(self, encoding: str | None) -> Iterator[TextIO]:
        """The text, with any line ending as a newline."""
        with self.binary() as file:
            try:
                yield io.TextIOWrapper(file, (not self.is_sheet and encoding) or "utf-8-sig")
            except UnicodeError as error:
                raise self.not_text(encoding) from error

    def not_text(self, encoding: str | None) -> InputError:
        """The error for bytes that are no text in this encoding."""
        return InputError(
            f"{self.name} is not {encoding or 'UTF-8'} text: name its encoding, "
            "as in --encoding cp1252 or --encoding utf-16"
        )


def find_sources(path: Any, encoding: str | None = None) -> list[Source]:
    """What a path holds: itself, a workbook's sheets, or the files of a folder or an archive.

    `path` may also be "-", for standard input, or an open file.
    """
    if hasattr(path, "read"):
        data = path.read()
        return [
            _held("the input", data.encode(encoding or "utf-8") if isinstance(data, str) else data)
        ]
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a path is needed, not a {type(path).__name__}: see as_events for data")
    if path == "-":
        return [_held("standard input", sys.stdin.buffer.read())]
    name = os.path.expanduser(path)
    if os.path.isdir(name):
        sources = _in_folder(name)
    elif not os.path.isfile(name):  # a pipe, which can be read only once, or nothing
        with open(name, "rb") as file:
            return [_held(name, file.read())]
    elif name.lower().endswith((".zip", *_TARS)):
        with _whole(name):
            sources = _in_zip(name) if name.lower().endswith(".zip") else _in_tar(name)
    else:
        sources = [_on_disk(name)]
    # KONECT keeps the network in out.NAME, beside files about its nodes.
    konect = [source for source in sources if Path(source.name).name.startswith("out.")]
    if any(re.match(r"(ent|rel)\.", Path(source.name).name) for source in sources):
        sources = konect or sources
    sources = sorted(sources, key=lambda source: natural_key(source.name))
    sources = [table for s in sources for table in (_sheets(s) if s.format == ".xlsx" else [s])]
    if not sources:
        raise InputError(f"{name} holds nothing to read")
    return sources


def _sheets(workbook: Source) -> list[Source]:
    """Each sheet that has cells, as text, so that its title and header are found as in any file."""
    require("openpyxl", "excel")
    with workbook.binary() as file:
        try:
            sheets = pd.read_excel(
                file, None, header=None, dtype=object, na_filter=False, engine="openpyxl"
            )
        except (KeyError, ValueError, TypeError, SyntaxError) as error:
            raise InputError(f"{workbook.name} is damaged, or is not a workbook") from error
    filled = {title: sheet for title, sheet in sheets.items() if sheet.size}
    timed = {
        t: s for t, s in filled.items() if s.head(100).map(str).map(is_time_like).any(axis=None)
    }
    texts = {  # beside a sheet with numbers or dates, one of words alone is a note
        f"{workbook.name}, sheet {title}": sheet.to_csv(sep="\t", header=False, index=False)
        for title, sheet in (timed or filled).items()
    }
    return [Source(name, partial(io.BytesIO, text.encode()), True) for name, text in texts.items()]


def natural_key(name: str) -> tuple[list[Any], str]:
    """A key by which day2 comes before day10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name


def _on_disk(name: str) -> Source:
    return Source(name, lambda: open(name, "rb"))


def _held(name: str, data: bytes) -> Source:
    return Source(name, partial(io.BytesIO, data))


def _is_data(member: str) -> bool:
    return not any(_NOT_DATA.match(part) for part in PurePosixPath(member).parts)


def _in_folder(name: str) -> list[Source]:
    paths = [os.path.join(name, entry) for entry in os.listdir(name) if _is_data(entry)]
    for path in paths:
        if not os.path.isfile(path):
            raise InputError(f"a folder of snapshots must hold only files, and {path} is not one")
    return list(map(_on_disk, paths))


def _in_zip(name: str) -> list[Source]:
    def member(info: zipfile.ZipInfo) -> IO[bytes]:
        with zipfile.ZipFile(name) as archive:
            try:
                return archive.open(info)
            except RuntimeError as error:  # a password, or a rare method
                raise InputError(f"cannot unpack {name}: unpack it first") from error

    with zipfile.ZipFile(name) as archive:
        files = [i for i in archive.infolist() if _is_data(i.filename) and not i.is_dir()]
    return [Source(f"{name}/{info.filename}", partial(member, info)) for info in files]


def _in_tar(name: str) -> list[Source]:
    """A compressed tar has no index, so its files are unpacked in one pass and held."""
    sources, size = [], 0
    with tarfile.open(name) as archive:
        for info in archive:
            if info.isfile() and _is_data(info.name) and (file := archive.extractfile(info)):
                size += info.size
                ensure_memory(2 * size, f"unpacking {name}")
                sources.append(_held(f"{name}/{info.name}", file.read()))
        while archive.fileobj.read(1 << 20):  # the checksum comes at the very end
            pass
    return sources


@contextmanager
def _whole(name: str) -> Iterator[None]:
    """Turn what the unpackers raise into one plain error."""
    try:
        yield
    except (*_DAMAGE, OSError, NotImplementedError) as error:
        if isinstance(error, OSError) and error.errno:
            raise
        raise InputError(f"{name} is damaged, cut off, or not what its suffix says") from error
