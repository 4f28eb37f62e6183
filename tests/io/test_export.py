"""Tables out."""

import os
import stat

import numpy as np
import pandas as pd
import pytest

from tne_numba import InputError
from tne_numba.base.embedding import vector_frame
from tne_numba.io import export
from tne_numba.io.atomic import replacing
from tne_numba.io.digits import format_few_rows, format_rows
from tne_numba.io.export import write_table

IDS = ["007", "NA", "Doe, J.", 'a"b', "x\ty", "two\nlines", "王芳", "@ana", "+15550100", "-5"]


def table(ids, width=3):
    vectors = np.random.default_rng(0).normal(size=(len(ids), width)).astype(np.float32)
    return vector_frame({"node": np.array(ids, dtype=object)}, vectors)


def test_any_float32_reads_back_to_the_same_bits(tmp_path, monkeypatch):
    monkeypatch.setattr(export, "_CELLS_A_PIECE", 500)
    values = np.random.default_rng(0).integers(0, 2**32, 8000, dtype=np.uint32).view(np.float32)
    tens = np.float32(10.0 ** np.arange(-45, 39))
    edges = [0, -0.0, np.finfo(np.float32).max, *tens, *np.nextafter(tens, np.float32(0))]
    values = np.concatenate([np.float32(edges), values[np.isfinite(values)]])[:7000].reshape(-1, 7)
    for n_jobs, few in [(1, 10**6), (1, 0), (3, 0)]:
        monkeypatch.setattr(export, "_FEW_CELLS", few)
        write_table(vector_frame({"node": range(1000)}, values), tmp_path / "v.csv", n_jobs)
        back = np.loadtxt(tmp_path / "v.csv", np.float32, delimiter=",", skiprows=1)
        assert back[:, 1:].tobytes() == values.tobytes()
        assert back[:, 0].tolist() == list(range(1000))


def test_the_kernel_writes_what_python_does():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(300, 8)) * 10.0 ** rng.integers(-12, 12, (300, 8))
    values[0] = 0, -0.0, np.nan, 100, 2.0**-13, 1e9, 999_999_936, 12.5
    arguments = ["é"] * 300, values.astype(np.float32), ","
    assert bytes(format_rows(*arguments)) == bytes(format_few_rows(*arguments))


@pytest.mark.parametrize("suffix", ["csv", "tsv", "parquet"])
def test_ids_come_back_exactly_from_a_table_in_pieces(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(export, "_CELLS_A_ROW_GROUP", 12)
    path, whole = tmp_path / f"v.{suffix}", table(IDS)
    if suffix == "parquet":
        pytest.importorskip("pyarrow")
    write_table(iter([whole[:4], whole[4:]]), path)
    if suffix == "parquet":
        back = pd.read_parquet(path)
    else:
        back = pd.read_csv(path, sep=export.SEPARATORS[suffix], dtype=str, na_filter=False)
    assert back["node"].tolist() == IDS
    assert np.array_equal(back.iloc[:, 1:].to_numpy(np.float32), whole.iloc[:, 1:])


def test_formulas_get_an_apostrophe_and_a_notice(tmp_path, caplog):
    formulas = ["=1+1", "+SUM(A1)", "-2|x", "@a!b", "\t=1", "\r=1", " =1", "\n+A(1)"]
    write_table(table(formulas), tmp_path / "v.csv")
    assert pd.read_csv(tmp_path / "v.csv")["node"].tolist() == [f"'{text}" for text in formulas]
    assert "8 values" in caplog.text


def test_gensim_loads_emb(tmp_path):
    models = pytest.importorskip("gensim.models")
    whole = table(["=a", "Zoë", '"q"'])
    write_table(whole, tmp_path / "v.emb")
    back = models.KeyedVectors.load_word2vec_format(tmp_path / "v.emb")
    assert back.index_to_key == whole["node"].tolist()
    assert np.array_equal(back.vectors, whole.iloc[:, 1:])


def test_a_table_of_any_columns(tmp_path):
    frame = pd.DataFrame({"a": [1, 2], "b": ["x", None], "c": [0.1, np.nan]})
    write_table(frame, tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "a,b,c\n1,x,0.1\n2,,\n"
    write_table(frame.astype({"c": "float32"}).assign(d=np.float32(2)), tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().endswith("\n2,,,2\n")
    write_table(frame[:0], tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text() == "a,b,c\n"


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "v.emb"
    path.write_text("earlier")
    with pytest.raises(InputError, match="New York"):
        write_table(table(["New York"]), path)
    assert (os.listdir(tmp_path), path.read_text()) == (["v.emb"], "earlier")


def test_replacing_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(mode=0o600)
    link.symlink_to(real)
    with replacing(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), real.read_text()) == (True, "new")
    assert stat.S_IMODE(real.stat().st_mode) == 0o600
