from pathlib import Path

import pytest

from tne_numba.cli import main


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    """Runs the command, which must succeed, and returns its standard output and error."""

    def run(*argv):
        status = main(list(map(str, argv)))
        captured = capsys.readouterr()
        assert status == 0, captured.err
        return captured

    return run


@pytest.fixture
def mistake(capsys):
    """Runs the command, which must fail in one line and touch no file, and returns that line."""

    def mistake(*argv):
        before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        assert main([*map(str, argv), "--quiet"]) == 2
        out, err = capsys.readouterr()
        assert (out, err.count("\n"), err[:12]) == ("", 1, "tne: error: ")
        assert before == {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
        return err

    return mistake
