import re
from dataclasses import replace

import pandas as pd
import pytest

import tne_numba.reproduce
from tne_numba.cli import main
from tne_numba.reproduce import QUICK, grid, methods, run
from tne_numba.reproduce.cell import GENERATED
from tne_numba.reproduce.report.blocks import Entry, Row, Section, Table
from tne_numba.reproduce.report.compose import Report
from tne_numba.reproduce.report.html import to_html

pytest.importorskip("matplotlib")
ONE = (GENERATED,)
DAILY = ((GENERATED, "1D"),)
SETS = ("labelled", "linked", "mtne_swept", "stepped", "bidne_swept", "benchmarks")
TOY = replace(QUICK, **dict.fromkeys(SETS, ONE), backtested=DAILY, calibrated=DAILY, judged=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A run of every method, for one epoch on a generated network."""
    build = methods.build

    def hasty(experiment, method, dataset="", **changes):
        model = build(experiment, method, dataset, **changes)
        return model.set_params(n_epochs=1) if hasattr(model, "n_epochs") else model

    folder = tmp_path_factory.mktemp("run")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(methods, "build", hasty)
        patch.setattr(tne_numba.reproduce, "QUICK", TOY)
        assert reproduce(folder, "--docs", folder / "results.md") == 0
        yield folder


def reproduce(folder, *options):
    usual = ["--quick", "--repeats", 1, "--threads", 1, "--out", folder]
    return main(["reproduce", *map(str, [*usual, *options])])


def test_the_page_is_whole_and_needs_no_other_file(folder):
    page = (folder / "report.html").read_text(encoding="utf-8")
    for part in ("Table 1", "Table 3", "Table 4", "Table 5", "Table 6", "Figure 4", "Main table"):
        assert f"<h3>{part}" in page
    assert all(link.startswith(("#", "data:")) for link in re.findall('(?:href|src)="(.*?)"', page))
    assert page.count("<img") == len(list(folder.glob("figures/*.png"))) == 6
    assert not re.search(r">[^<]*\bnan\b", page)


def test_the_tables_hold_every_method_and_agree_with_the_docs(folder):
    summary = pd.read_csv(folder / "summary.csv")
    assert set(summary.method) == {cell.method for cell in grid.cells(TOY)}
    usual = summary.query("task == 'classification' and protocol == 'as published'")
    f1 = usual.query("method == 'HTNE' and metric == 'f1'")["mean"]
    docs = (folder / "results.md").read_text(encoding="utf-8")
    assert f"{100 * f1.item():.1f}" in re.search(r"\| HTNE \|.*", docs)[0]
    assert "–" not in re.search(r"### More epochs.*?\n## ", docs, re.DOTALL)[0]
    assert all(why in docs for why in pd.read_csv(folder / "verdicts.csv").evidence)


def test_a_quick_run_gives_no_verdict_and_one_seed_decides_nothing(folder, monkeypatch):
    assert set(pd.read_csv(folder / "verdicts.csv").verdict) == {"cannot be tested"}
    monkeypatch.setattr(tne_numba.reproduce, "QUICK", replace(TOY, judged=QUICK.judged))
    assert reproduce(folder) == 0
    assert pd.read_csv(folder / "verdicts.csv").empty
    assert 'class="badge' not in (folder / "report.html").read_text(encoding="utf-8")


def test_a_failed_cell_is_reported_and_a_rerun_mends_it(folder, monkeypatch, capsys):
    before = (folder / "results.csv").read_bytes()

    def with_a_bad_cell(scope):
        bad = methods.build("mtne", "HTNE", n_negatives=0)
        return [replace(c, model=bad) if c.method == "HTNE" else c for c in grid.cells(scope)]

    with monkeypatch.context() as patch:
        patch.setattr(run, "cells", with_a_bad_cell)
        assert reproduce(folder, "--docs", folder / "partial.md") == 1
    assert "n_negatives must be" in (folder / "report.html").read_text(encoding="utf-8")
    assert "Traceback" in (folder / "failures.txt").read_text()
    assert not (folder / "partial.md").exists()
    assert reproduce(folder) == 0
    assert "0 cells to run" in capsys.readouterr().err
    assert (folder / "results.csv").read_bytes() == before
    assert not (folder / "failures.txt").exists()


def test_a_report_is_written_even_if_every_cell_fails(folder, tmp_path, monkeypatch):
    broken = [replace(cell, tasks=("no such task",), model="adjacency") for cell in grid.cells(TOY)]
    monkeypatch.setattr(run, "cells", lambda scope: broken)
    assert reproduce(tmp_path) == 1
    assert set(pd.read_csv(tmp_path / "verdicts.csv").verdict) == {"cannot be tested"}


def test_text_stays_text():
    table = Table("Failed", "", [("", "Error")], [Row("<i>", [Entry("<script>")])])
    page = to_html(Report("tne", [], [Section("One", [table])], []))
    assert "<script>" not in page and "<i>" not in page


@pytest.mark.parametrize("options", [("--repeats", 0), ("--threads", 0), ("--docs", "no/such.md")])
def test_a_mistake_is_refused_before_any_work(tmp_path, options, capsys):
    assert reproduce(tmp_path / "out", *options) == 2
    assert capsys.readouterr().err.startswith("tne: error:")
    assert not (tmp_path / "out").exists()
