"""Public temporal networks by name, and generated ones with known structure."""

from tne_numba.datasets.catalogue import describe, load, names
from tne_numba.datasets.dataset import Dataset
from tne_numba.datasets.download import cache_folder, fetch

__all__ = ["Dataset", "cache_folder", "describe", "fetch", "load", "names"]
