"""The package as it is installed: what it needs, and what it says of itself."""

import re
import shutil

import pytest

from tests.docs.pages import ROOT, text
from tests.package.processes import python
from tne_numba import __version__
from tne_numba.cli import COMMANDS, main

HEAVY = {"llvmlite", "matplotlib", "numba", "numpy", "pandas", "scipy", "sklearn"}


def test_it_runs_with_nowhere_to_cache(tmp_path, capsys):
    """Permissions do not bind root, so a file stands wherever a cache folder would be made."""
    package = tmp_path / "tne_numba"
    shutil.copytree(ROOT / "tne_numba", package, ignore=shutil.ignore_patterns("__pycache__"))
    for source in package.rglob("__init__.py"):
        source.with_name("__pycache__").touch()
    nowhere = package / "__pycache__" / "nowhere"
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR", "TNE_DATA"], nowhere)
    before = set(tmp_path.rglob("*"))
    command = ["embed", str(ROOT / "data" / "messages.csv"), "--epochs", "2"]

    found = python("-c", "import tne_numba; print(tne_numba.__path__[0])", cwd=tmp_path)
    vectors = python("-m", "tne_numba", *command, cwd=tmp_path, **places)

    assert package.samefile(found.strip())
    assert set(tmp_path.rglob("*")) == before
    assert main(command) == 0
    assert vectors.splitlines() == capsys.readouterr().out.splitlines()


def test_no_commands_help_imports_a_heavy_library():
    calls = "".join(f"main({[*command, '--help']}); " for command in [(), *zip(COMMANDS)])
    printed = python(
        "-c", f"import sys; from tne_numba.cli import main; {calls}print(*sys.modules)"
    )
    assert printed.count("usage: tne") == 1 + len(COMMANDS)
    assert HEAVY & set(printed.splitlines()[-1].split()) == set()


@pytest.mark.parametrize(
    ("name", "pattern"), [("CHANGELOG.md", r"^## (\d.*)"), ("CITATION.cff", r"^version: (.*)")]
)
def test_the_version_is_the_same_everywhere(name, pattern):
    assert re.search(pattern, text(ROOT / name), re.MULTILINE)[1] == __version__


def test_every_extra_that_an_error_names_exists():
    code = "".join(map(text, ROOT.glob("tne_numba/**/*.py")))
    named = set(re.findall(r'\brequire\("[\w.]+", "(\w+)"\)', code))
    assert "plot" in named
    assert named <= set(re.findall(r"^(\w+) =$", text(ROOT / "setup.cfg"), re.MULTILINE))
