"""A hash of the code behind a result, so that no result outlives a change to that code."""

from __future__ import annotations

import hashlib
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
LIBRARIES = ("numba", "numpy", "scipy", "pandas", "scikit-learn")
_MODEL_FOLDERS = ("mtne", "bidne", "forecast", "baselines")
_SHOWING_FOLDERS = ("cli", "gradcheck", "plots", "reproduce")  # these decide no figure


@cache
def fingerprint(module: str) -> str:
    """The hash for a model that is defined in `module`.

    It covers the libraries' versions, the data's checksums, the shared code, and the folders of
    that model and of the models that it imports from. An edit to one model reruns only that one.
    """
    skipped = {*_MODEL_FOLDERS, *_SHOWING_FOLDERS} - _reached(module)
    own = Path("reproduce", "cell.py")
    files = [path for path in _sources() if path.parts[0] not in skipped or path == own]
    return digest(
        *map(version, LIBRARIES), *(f"{path.as_posix()}\n{_sources()[path]}" for path in files)
    )


def digest(*texts: str) -> str:
    """A short hash of some texts."""
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:24]


@cache
def _sources() -> dict[Path, str]:
    paths = sorted([*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.csv")])
    return {path.relative_to(PACKAGE): path.read_text(encoding="utf-8") for path in paths}


def _reached(text: str, known: frozenset[str] = frozenset()) -> frozenset[str]:
    """The model folders that `text` names, and those that their code names in turn."""
    named = set(re.findall(r"tne_numba(?:\.| import )(\w+)", text)).intersection(_MODEL_FOLDERS)
    if named <= known:
        return known
    code = "".join(source for path, source in _sources().items() if path.parts[0] in named)
    return _reached(code, known | named)
