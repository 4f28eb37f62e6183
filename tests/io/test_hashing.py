"""The hash table of a file's ids."""

import numpy as np

from tne_numba.io.columns.hashing import BytesTable


def test_codes_stay_valid_as_the_table_grows_and_widens():
    rng, table, seen = np.random.default_rng(0), BytesTable(), []
    for count, width in [(0, 8), (5, 8), (3000, 8), (3000, 24), (50, 16), (20_000, 8)]:
        numbers = rng.integers(0, 5000, count)
        cells = np.array([f"{n}".rjust(n % width, "0") for n in numbers], f"S{width}")
        seen.append((cells, table.codes(cells)))
    for cells, codes in seen:
        assert np.array_equal(table.keys[codes], cells)
    assert sorted(table.keys) == sorted({cell for cells, _ in seen for cell in cells})
