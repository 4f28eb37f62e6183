import platform
import re
import subprocess
import sys

import numba
import numpy as np
import pytest

from tne_numba.engine import (
    add_scaled,
    clip,
    distance,
    dot,
    kernel,
    padded,
    pull,
    sigmoid,
    softplus,
)
from tne_numba.engine.alias import alias_table, draw


@kernel
def use_rows(rows, out):
    out[0], out[1] = distance(rows, 0, rows, 1), dot(rows, 0, rows, 1)
    pull(rows, 0, 1, 0.25)
    add_scaled(rows, 2, rows, 0, 2.0)


@kernel
def draw_many(table, start, stop, out):
    for i in range(len(out)):
        out[i] = draw(table, start, stop, 7, i)


@pytest.mark.parametrize("n_components", [1, 16, 50])
def test_row_operations_match_numpy(n_components):
    u, v, w = values = np.random.default_rng(0).normal(size=(3, n_components))
    rows, out = padded(values), np.zeros(2)
    use_rows(rows, out)
    np.testing.assert_allclose(out, [np.sum((u - v) ** 2), u @ v])
    moved = u + (v - u) / 4
    np.testing.assert_allclose(rows[:, :n_components], [moved, v - (v - u) / 4, w + 2 * moved])
    assert not rows[:, n_components:].any()
    assert rows.ctypes.data % 64 == 0


def test_scalars_are_stable_and_keep_nan():
    assert [round(sigmoid(x), 9) for x in (-1e30, 0.0, 1e30)] == [0, 0.5, 1]
    assert (softplus(-1e4), softplus(1e4)) == (0, 1e4)
    assert np.isnan(clip(np.nan, 1.0))


def test_alias_draws_follow_their_stretch_of_weights():
    table = alias_table(np.array([9.0, 9, 1, 0, 3, 4]), np.arange(6) + 10, np.array([0, 2, 6]))
    out = np.empty(8000, dtype=np.int64)
    draw_many(table, 2, 6, out)
    shares = np.bincount(out - 10, minlength=6) / len(out)
    np.testing.assert_allclose(shares, np.array([0, 0, 1, 0, 3, 4]) / 8, rtol=0.1)


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="looks at compiled code")
def test_row_loops_use_vector_instructions_and_allocate_nothing():
    fresh = numba.jit(**use_rows.targetoptions)(use_rows.py_func)
    fresh(padded(np.ones((3, 64), np.float32)), np.zeros(2))
    (code,) = fresh.inspect_llvm().values()
    assert "fmul" in code
    assert "<16 x float>" in code
    assert not re.search(r"call .*NRT_(MemInfo_alloc|incref)", code)
    if platform.machine() == "x86_64":
        assert re.search(r"(mul|fmadd\d+)ps", *fresh.inspect_asm().values())


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="looks at compiled code")
@pytest.mark.parametrize(
    ("line", "use"),
    [
        ("from callee import value", "value()"),
        ("import callee", "callee.value()"),
        ("from callee import CONSTANT", "CONSTANT"),
    ],
)
def test_the_cache_notices_an_edit_to_a_callee(tmp_path, line, use):
    (tmp_path / "caller.py").write_text(
        f"{line}\nfrom tne_numba.engine import kernel\n"
        f"@kernel\ndef call():\n    return {use}\nprint(call(), len(call.stats.cache_hits))"
    )

    def run(value):
        (tmp_path / "callee.py").write_text(
            f"from tne_numba.engine import inline\n@inline\ndef value():\n    return {value}\n"
            f"CONSTANT = {value}\n"
        )
        command = [sys.executable, str(tmp_path / "caller.py")]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()

    assert [run(1), run(1), run(22)] == [["1", "0"], ["1", "1"], ["22", "0"]]


@pytest.mark.parametrize(
    "change",
    [
        "numba.core.caching.FunctionCache.__init__ = None",
        "numba.core.caching.IndexDataCacheFile.load = None",
        "del numba.core.cpu.CPUTargetOptions.__base__._nrt",
    ],
)
def test_kernels_still_run_if_numbas_private_interface_changes(tmp_path, change):
    (tmp_path / "script.py").write_text(
        f"import numba\n{change}\nfrom tne_numba.engine import clip, kernel\n"
        "@kernel\ndef call():\n    return clip(7.0, 2.0)\nprint(call())"
    )
    command = [sys.executable, str(tmp_path / "script.py")]
    assert subprocess.run(command, capture_output=True, text=True).stdout == "2.0\n"


def test_an_inline_function_may_print(tmp_path):
    (tmp_path / "script.py").write_text(
        "from tne_numba.engine import inline, kernel\n@inline\ndef show(x):\n    print('x', x)\n"
        "@kernel\ndef call():\n    show(2.0)\ncall()"
    )
    command = [sys.executable, str(tmp_path / "script.py")]
    assert subprocess.check_output(command, text=True, timeout=120) == "x 2.0\n"
