"""Rows of float32 as text, in the format "%.9g".

Nine significant digits tell any two float32 apart, so the text reads back to the same bits.
The kernel is here for speed alone: on 10,000 vectors of 64 it takes a sixth of the CPU time of
`np.savetxt`, and a seventeenth of that of `DataFrame.to_csv`.
"""

from __future__ import annotations

import numpy as np

from tne_numba.engine.jit import kernel

_WIDEST = 16  # a separator and -1.23456789e-45
_MINUS, _POINT, _ZERO, _E, _PLUS, _NEWLINE = b"-.0e+\n"
_ONE = 46  # the place of 10⁰ in the table of powers
_POWERS = np.array([float(f"1e{power}") for power in range(-_ONE, 56)])


def format_few_rows(heads: list[str], values: np.ndarray, separator: str) -> memoryview:
    """As `format_rows`, for a table that is written sooner than the kernel is compiled."""
    cells = f"{separator}%.9g" * values.shape[1] + "\n"
    rows = zip(heads, values.tolist(), strict=True)
    text = "".join(head + (cells % tuple(row)).replace("nan", "") for head, row in rows)
    return memoryview(text.encode(errors="backslashreplace"))


def format_rows(heads: list[str], values: np.ndarray, separator: str) -> memoryview:
    """UTF-8 lines: each of `heads`, then its row of `values`. NaN is an empty cell."""
    encoded = [head.encode(errors="backslashreplace") for head in heads]
    lengths = np.fromiter(map(len, encoded), np.int64, len(encoded))
    text = np.frombuffer(bytearray().join(encoded), np.uint8)
    out = np.empty(len(text) + len(heads) + _WIDEST * (values.size + 1), np.uint8)
    values = np.require(values, np.float32, ("C", "W"))
    return out[: _format(text, lengths, values, values.view(np.int32), ord(separator), out)].data


@kernel
def _format(
    text: np.ndarray,
    lengths: np.ndarray,
    values: np.ndarray,
    bits: np.ndarray,
    separator: int,
    out: np.ndarray,
) -> int:
    """Write the lines to `out`, and return their length."""
    read = end = 0
    for row in range(values.shape[0]):
        for _ in range(lengths[row]):
            out[end] = text[read]
            end += 1
            read += 1
        for column in range(values.shape[1]):
            out[end], out[end + 1] = separator, _MINUS
            if np.isnan(values[row, column]):
                end += 1
                continue
            word = int(bits[row, column])
            end += 1 + (word < 0)
            size = abs(np.float64(values[row, column]))

            # size = digits · 10^(power − 8). log₁₀ 2 ≈ 1233 / 4096 gives the power, or one more.
            power = ((((word >> 23) & 255) - 126) * 1233 >> 12) if size else 0
            while size and size < _POWERS[_ONE + power]:
                power -= 1
            digits = np.int64(np.rint(size * _POWERS[_ONE + 8 - power]))
            if digits == 10**9:
                digits, power = digits // 10, power + 1

            # Small numbers start with 0.000, and those with an exponent with one digit.
            plain = -4 <= power <= 8
            point = end + 1 + (max(power, 0) if plain else 0)
            last = point + (8 - power if plain else 8)
            for place in range(last, end - 1, -1):
                if place != point:
                    out[place] = _ZERO + digits % 10
                    digits //= 10
            out[point] = _POINT
            while out[last] == _ZERO:
                last -= 1
            end = last + (last > point)
            if not plain:
                out[end], out[end + 1] = _E, _MINUS if power < 0 else _PLUS
                out[end + 2], out[end + 3] = _ZERO + abs(power) // 10, _ZERO + abs(power) % 10
                end += 4
        out[end] = _NEWLINE
        end += 1
    return end
