import doctest
import pkgutil
import re
import shutil
from importlib import import_module

import matplotlib.pyplot as plt
import pytest

import tne_numba
from tests.docs import pages
from tests.docs.pages import PAGES, ROOT

PACKAGE = ROOT / "tne_numba"
SOURCES = sorted(PACKAGE.rglob("*.py"))
FOLDERS = {module.name for module in pkgutil.iter_modules(tne_numba.__path__) if module.ispkg}
FILE_NAME = re.compile(r".*\.(py|md|csv|tsv|npz|png|svg|pdf|html|json|txt|emb|parquet)")


def each(paths):
    return pytest.mark.parametrize("path", paths, ids=lambda p: p.relative_to(ROOT).as_posix())


@pytest.fixture
def scratch_folder(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")
    yield
    plt.close("all")


@each([page for page in PAGES if "```python" in pages.text(page)])
def test_a_pages_code_runs_and_prints_what_it_shows(path, scratch_folder, request):
    fences = pages.FENCE.findall(pages.text(path))
    code = "".join(body for skipped, kind, body in fences if kind == "python" and not skipped)
    if re.search(r"datasets\.(load|fetch)\(", code):
        request.getfixturevalue("real_data")
    pages.run(path)


def test_a_page_that_shows_the_wrong_output_fails(tmp_path):
    page = tmp_path / "page.md"
    code = "```python\nx = 1\n```\n<!-- not run -->\n```python\nx = 2\n```\n"
    code += "```python\nprint(x)\n```\n"
    page.write_text(code + "```output\n1\n```\n")
    assert pages.run(page)["x"] == 1
    page.write_text(code + "```output\n2\n```\n")
    with pytest.raises(AssertionError, match="the code printed"):
        pages.run(page)


@each([page for page in PAGES if "```output" in pages.text(page)])
def test_worked_numbers_are_those_that_the_code_gives(path):
    fences = pages.FENCE.findall(pages.text(path))
    computed = "".join(body for _, kind, body in fences if kind in ("python", "output"))
    worked = re.findall(r"\d\.\d{4}\b", pages.prose(path))
    assert [number for number in worked if number not in computed] == []


@each([source for source in SOURCES if ">>> " in pages.text(source)])
def test_docstring_examples(path, scratch_folder):
    name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    failed, attempted = doctest.testmod(import_module(name))
    assert attempted and not failed


@each(PAGES)
def test_links_and_images_lead_somewhere(path):
    broken = [
        (target.name, anchor)
        for _, target, anchor in pages.links(path)
        if not target.exists()
        or (anchor and target.suffix == ".md" and anchor not in pages.anchors(target))
    ]
    assert not broken, broken


@each(PAGES)
def test_named_functions_exist(path):
    """[`name`](file.py) is defined in that file, and `folder.module.name` can be imported."""
    missing = []
    for label, target, _ in pages.links(path):
        if target.suffix == ".py" and re.fullmatch(r"`[\w.]+`", label) and ".py" not in label:
            name = label.strip("`").rpartition(".")[2]
            defined = re.search(rf"(def|class) {name}\b|^ *{name}[ :].*=", pages.text(target), re.M)
            missing += [] if defined or name == target.stem else [label]
    for first, rest in re.findall(r"`(\w+)\.([\w.]+)[`(]", pages.prose(path)):
        if first in {"tne", "tne_numba", *FOLDERS} and not FILE_NAME.fullmatch(f".{rest}"):
            try:
                pkgutil.resolve_name(f"tne_numba.{f'{first}.' if first in FOLDERS else ''}{rest}")
            except (ImportError, AttributeError):
                missing.append(f"{first}.{rest}")
    assert not missing, missing


def test_the_source_points_back_at_pages_and_sections_that_exist():
    pointers = {
        pointer
        for source in SOURCES
        for pointer in re.findall(r'(docs/[\w/-]+\.md)(?:,\s+"([^"]+)")?', pages.text(source))
    }
    assert ("docs/gradients/first-spring.md", "") in pointers
    broken = [
        (page, section)
        for page, section in sorted(pointers)
        if not (ROOT / page).exists()
        or (section and pages.anchor_of(section) not in pages.anchors(ROOT / page))
    ]
    assert not broken, broken
