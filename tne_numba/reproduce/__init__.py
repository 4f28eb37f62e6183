"""Both papers' experiments, with their baselines, and a report of which claims hold.

`grid` lists the cells, `runner` runs and keeps them, and `report` turns their figures into tables,
plots and verdicts. See docs/reproduce.md.
"""

from tne_numba.reproduce.grid import FULL, QUICK, Scope
from tne_numba.reproduce.run import reproduce

__all__ = ["FULL", "QUICK", "Scope", "reproduce"]
