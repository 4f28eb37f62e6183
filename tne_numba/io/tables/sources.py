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
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, TextIO

import pandas as pd

from tne_numba.engine.memory import ensure_memory
from tne_numba.errors import InputError, require
from tne_numba.io.patterns import is_time_like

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
    encoding: str | None = None

    @property
    def format(self) -> str:
        """The suffix, less that of a compression."""
        path = Path(self.name.lower())
        return path.with_suffix("").suffix if path.suffix in _UNPACK else path.suffix

    @contextmanager
    def binary(self) -> Iterator[IO[bytes]]:
        """The bytes, unpacked if the name says that they are compressed."""
        if self.format in _FOREIGN:
            raise InputError(f"{self.name} is not a table of text: {_FOREIGN[self.format]}")
        unpack = _UNPACK.get(Path(self.name.lower()).suffix)
        with _whole(self.name), self.raw() as file:
            yield unpack(file) if unpack else file

    @contextmanager
    def text(self) -> Iterator[TextIO]:
        """The text, with any line ending as a newline."""
        with self.binary() as file:
            try:
                yield io.TextIOWrapper(file, self.encoding or "utf-8-sig")
            except UnicodeError as error:
                raise self.not_text() from error

    def not_text(self) -> InputError:
        return InputError(
            f"{self.name} is not {self.encoding or 'UTF-8'} text: name its encoding, "
            "as in --encoding cp1252 or --encoding utf-16"
        )


def find_sources(path: Any, encoding: str | None = None) -> list[Source]:
    """What a path holds: itself, a workbook's sheets, or the files of a folder or an archive.

    `path` may also be "-", for standard input, or an open file.
    """
    try:
        "".encode("utf-8" if encoding is None else encoding)
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"encoding {encoding!r:.80} is not a text encoding") from error
    files = sorted(_files(path, encoding), key=lambda file: _natural_key(file.name))
    # KONECT keeps the network in out.NAME, beside files about its nodes.
    if any(Path(file.name).name.startswith(("ent.", "rel.")) for file in files):
        files = [file for file in files if Path(file.name).name.startswith("out.")] or files
    sources = []
    for file in files:
        sources += _sheets(file) if file.format == ".xlsx" else [replace(file, encoding=encoding)]
    if not sources:
        raise InputError(f"{path} holds nothing to read")
    return sources


def _files(path: Any, encoding: str | None) -> list[Source]:
    if hasattr(path, "read"):
        data = path.read()
        data = data.encode(encoding or "utf-8") if isinstance(data, str) else data
        return [_held("the input", data)]
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"a path is needed, not a {type(path).__name__}: see as_events for data")
    if path == "-":
        return [_held("standard input", sys.stdin.buffer.read())]
    name = os.path.expanduser(path)
    if os.path.isdir(name):
        return _in_folder(name)
    if not os.path.isfile(name):  # a pipe, which can be read only once, or nothing
        return [_held(name, Path(name).read_bytes())]
    with _whole(name):
        if name.lower().endswith(".zip"):
            return _in_zip(name)
        return _in_tar(name) if name.lower().endswith(_TARS) else [_on_disk(name)]


def _sheets(workbook: Source) -> list[Source]:
    """Each sheet as text, so that its title and header are found as in any file."""
    require("openpyxl", "excel")
    with workbook.binary() as file:
        try:
            sheets = pd.read_excel(
                file, None, header=None, dtype=object, na_filter=False, engine="openpyxl"
            )
        except (KeyError, ValueError, TypeError, SyntaxError) as error:
            raise InputError(f"{workbook.name} is damaged, or is not a workbook") from error
    tables, notes = [], []  # beside a sheet with numbers or dates, one of words alone is a note
    for title, sheet in sheets.items():
        text = sheet.to_csv(sep="\t", header=False, index=False)
        source = _held(f"{workbook.name}, sheet {title!r}", text.encode())
        if any(is_time_like(str(cell)) for cell in sheet.head(100).to_numpy().flat):
            tables.append(source)
        elif sheet.size:
            notes.append(source)
    return tables or notes


def _natural_key(name: str) -> tuple[list[Any], str]:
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
