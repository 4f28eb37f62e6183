"""A matrix that waits in a temporary file, so that it takes no memory until it is read."""

from __future__ import annotations

import tempfile
import weakref
from typing import Any

import numpy as np


class DiskArray:
    """A read-only matrix. `np.asarray` maps it into memory for as long as the result lives.

    The file has no name, so it goes with this object or with the process.
    """

    def __init__(self, values: np.ndarray) -> None:
        self.shape, self.dtype = values.shape, values.dtype
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._file.write(np.ascontiguousarray(values).data)
        self._file.flush()

    def __len__(self) -> int:
        return self.shape[0]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        mapped = np.memmap(self._file, self.dtype, "c", shape=self.shape)
        return (np.array if copy else np.asarray)(mapped, dtype)

    def __getitem__(self, index: Any) -> np.ndarray:
        return np.asarray(self)[index]

    def __reduce__(self) -> tuple[Any, ...]:
        return np.array, (np.asarray(self),)
