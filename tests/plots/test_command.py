import errno
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pytest
from matplotlib.figure import Figure

from tne_numba.cli import main
from tne_numba.cli.plot import KINDS


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch, mtne, bidne, planted):
    monkeypatch.chdir(tmp_path)
    mtne.save("mtne.npz")
    bidne.save("bidne.npz")
    planted.labels.to_csv("teams.csv")
    Path("old.png").write_bytes(b"earlier")


def plot(arguments):
    return main(["plot", *arguments.split()])


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_is_drawn(kind):
    model = "mtne" if kind in ("overview", "triads", "half-lives") else "bidne"
    assert plot(f"{model}.npz -o old.png --kind {kind} --dpi 40") == 0
    assert plt.imread("old.png").std() > 0.02 and not plt.get_fignums()


def test_options_reach_the_picture():
    options = "--labels teams.csv --node user007 --snapshot 2 --projection pca"
    for kind in ("overview", "map", "snapshots"):
        assert plot(f"bidne.npz -o a.svg --kind {kind} {options}") == 0
        text = Path("a.svg").read_text(encoding="utf-8")
        assert "team 3 (25)" in text and "user007" in text
        assert "snapshot 2" in text and "snapshot 3" not in text


@pytest.mark.parametrize("suffix", ["png", "svg", "pdf"])
def test_a_rerun_gives_the_same_bytes(suffix):
    for name in "ab":
        assert plot(f"mtne.npz -o {name}.{suffix} --kind map --dpi 40") == 0
    assert Path(f"a.{suffix}").read_bytes() == Path(f"b.{suffix}").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("teams.csv -o old.png", "tne embed FILE --save"),
        ("absent.npz -o old.png", "absent.npz"),
        ("mtne.npz -o mtne.npz", ".png, .svg or .pdf"),
        ("mtne.npz -o no/such.png", "cannot write"),
        ("mtne.npz -o old.png --labels old.png", "it is an input"),
        ("mtne.npz -o old.png --kind growth", "MTNE has no growth law"),
        ("mtne.npz -o old.png --snapshot 0", "MTNE has no snapshots"),
        ("mtne.npz -o old.png --kind loss --labels teams.csv", "--labels has no effect"),
        ("mtne.npz -o old.png --encoding cp1252", "without --labels"),
        ("mtne.npz -o old.png --dpi 100000", "--dpi must be"),
        ("bidne.npz -o old.png --node nobody", "unknown node 'nobody'"),
        ("bidne.npz -o old.png --kind map --snapshot 0 1", "use --kind snapshots"),
    ],
)
def test_a_mistake_is_one_line_and_touches_no_file(arguments, message, capsys):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert plot(arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert line.startswith("tne: error:") and message in line
    assert before == {path: path.read_bytes() for path in Path().iterdir()}


def test_a_full_disk_keeps_the_earlier_picture(monkeypatch):
    def fill_disk(figure, file, **options):
        file.write(b"half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Figure, "savefig", fill_disk)
    assert plot("mtne.npz -o old.png --kind loss") == 2
    assert Path("old.png").read_bytes() == b"earlier" and len(list(Path().iterdir())) == 4


def test_without_matplotlib_the_extra_is_named(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "matplotlib.figure", None)
    assert plot("mtne.npz -o old.png") == 2
    assert "[plot]" in capsys.readouterr().err


def test_the_demo_finds_the_teams(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "examples" / "demo.py"))["main"]()
    rows = [line.split() for line in capsys.readouterr().out.splitlines() if "chance" in line]
    assert [row[0] for row in rows] == ["MTNE", "Bi-DNE"]
    assert all(float(row[1]) > 0.9 and float(row[3]) < 0.05 for row in rows)
    assert len(list(Path("results").glob("demo-*.png"))) == 2
