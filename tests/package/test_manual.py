"""What a new user is told to type. The pages' Python runs in tests/docs."""

import re
import shlex
import shutil
import subprocess

import matplotlib.pyplot as plt
import pytest

import tne_numba as tne
from tests.docs import pages
from tests.docs.pages import ROOT
from tests.package.processes import python
from tne_numba.cli import main


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield tmp_path
    plt.close("all")


def shell_lines(page):
    blocks = pages.FENCE.findall(pages.text(ROOT / page))
    return [line for _, kind, body in blocks if kind == "sh" for line in body.splitlines()]


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_the_commands_run_and_write_their_files(page, folder):
    written = []
    for line in shell_lines(page):
        if line.startswith(("printf ", "head ")):
            subprocess.run(line, shell=True, check=True)
        elif line.startswith("tne "):
            assert main(shlex.split(line, comments=True)[1:]) == 0, line
            written += re.findall(r"(?:-o|--save) (\S+)", line)
    assert written
    assert all((folder / name).stat().st_size for name in written)


def test_the_demo_finds_what_was_planted(folder):
    printed = python(ROOT / "examples" / "demo.py", cwd=folder, MPLBACKEND="agg")
    scores = re.findall(r"(\d\.\d\d) +chance (\d\.\d\d)", printed)
    assert len(scores) == 2
    assert all(float(found) > 0.9 > 0.1 > float(chance) for found, chance in scores)
    assert re.search(r"[45] of these 5 did change team", printed)
    assert len(list(folder.glob("results/demo-*.png"))) == 2


def test_the_readme_lists_every_page():
    linked = {target for _, target, _ in pages.links(ROOT / "README.md")}
    assert set(ROOT.glob("docs/*.md")) - linked == set()


def test_the_reference_names_everything_public():
    packages = [tne, tne.baselines, tne.datasets, tne.evaluation, tne.plots]
    names = {name for package in packages for name in package.__all__}
    for cls in (
        tne.MTNE,
        tne.BiDNE,
        tne.Forecaster,
        tne.NodeVectors,
        tne.NodeClassifier,
        tne.Events,
    ):
        ours = [base for base in cls.__mro__ if base.__module__.startswith("tne_numba")]
        # scikit-learn adds `set_fit_request` and the like to each class.
        names |= {name for base in ours for name in vars(base) if not re.match("_|set_", name)}
    code = " ".join(re.findall(r"`([^`]+)`", pages.prose(ROOT / "docs" / "reference.md")))
    assert names - set(re.findall(r"\w+", code)) == set()
