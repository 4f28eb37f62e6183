"""The cache of public files: each comes from a pinned address and is checked on every use."""

from __future__ import annotations

import csv
import hashlib
import logging
import os
import tempfile
from pathlib import Path
from typing import NamedTuple

from tne_numba.errors import InputError, MissingExtraError, require
from tne_numba.io.atomic import replacing

SOURCES = Path(__file__).with_name("sources.csv")
TIMEOUT = 30  # seconds of silence after which a download is given up
RETRIES = 3  # after 1, 2 and 3 seconds

log = logging.getLogger("tne_numba")


class DownloadError(InputError):
    """A data set's files are not in the cache and could not be put there."""


class Source(NamedTuple):
    """One row of sources.csv."""

    dataset: str
    file: str
    sha256: str
    url: str

    @property
    def path(self) -> Path:
        return cache_folder() / self.dataset / self.file

    def is_cached(self) -> bool:
        try:
            return hashlib.sha256(self.path.read_bytes()).hexdigest() == self.sha256
        except OSError:
            return False


def cache_folder() -> Path:
    """Where data sets are kept: $TNE_DATA, or else tne-numba in the user's cache folder."""
    if chosen := os.environ.get("TNE_DATA"):
        return Path(chosen).expanduser()
    cache = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    return Path(cache or Path.home() / ".cache") / "tne-numba"


def sources(name: str) -> list[Source]:
    """The files of a data set; where each is a time step, in time order."""
    with SOURCES.open(encoding="utf-8", newline="") as file:
        rows = [Source(**row) for row in csv.DictReader(file)]
    if chosen := [row for row in rows if row.dataset == name]:
        return chosen
    known = ", ".join(dict.fromkeys(row.dataset for row in rows))
    raise InputError(f"unknown data set {name!r}; choose from {known}")


def fetch(name: str) -> list[Path]:
    """The checked files of a data set. Only those absent or damaged are downloaded."""
    files = sources(name)
    missing = [source for source in files if not source.is_cached()]
    for done, source in enumerate(missing):
        try:
            _download(source)
        except (OSError, ValueError, MissingExtraError) as error:
            raise DownloadError(_advice(missing[done:], error)) from error
    return [source.path for source in files]


def _download(source: Source) -> None:
    """Pooch retries, and checks a draft, so a bad transfer never reaches the cache."""
    pooch = require("pooch", "data")
    pooch.get_logger().setLevel(logging.WARNING)
    log.info("downloading %s/%s", source.dataset, source.file)
    source.path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        files = pooch.create(
            folder,
            base_url="",
            registry={source.file: f"sha256:{source.sha256}"},
            urls={source.file: source.url},
            retry_if_failed=RETRIES,
        )
        draft = files.fetch(source.file, downloader=pooch.HTTPDownloader(timeout=TIMEOUT))
        with replacing(source.path) as file:  # Pooch's own file is private, whatever the umask
            file.write(Path(draft).read_bytes())


def _advice(missing: list[Source], error: Exception) -> str:
    """One line on what went wrong, and which file to put where."""
    first, *others = missing
    state = "has the wrong SHA-256" if os.path.exists(first.path) else "is not in the cache"
    advice = (
        f"{first.dataset}/{first.file} {state} and {_cause(error)}. "
        f"Point TNE_DATA at a full cache, or save {first.url} as {first.path}"
    )
    if others:
        advice += f" (and {len(others)} more of {first.dataset}'s files, listed in {SOURCES})"
    return advice


def _cause(error: Exception) -> str:
    if isinstance(error, MissingExtraError):
        return f"cannot be downloaded ({error})"
    if (response := getattr(error, "response", None)) is not None:
        return f"its download failed (HTTP {response.status_code} {response.reason})"
    if isinstance(error, OSError):
        return f"its download failed ({error.strerror or type(error).__name__})"
    return "the download was corrupt (wrong SHA-256)"
