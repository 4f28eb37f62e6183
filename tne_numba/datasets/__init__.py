"""Public temporal networks by name, and generated ones with known structure."""

from tne_numba.datasets.catalogue import describe, load, names
from tne_numba.datasets.dataset import Dataset
from tne_numba.datasets.download import DownloadError, cache_folder, fetch
from tne_numba.datasets.generator import make_network

__all__ = [
    "Dataset",
    "DownloadError",
    "cache_folder",
    "describe",
    "fetch",
    "load",
    "make_network",
    "names",
]
