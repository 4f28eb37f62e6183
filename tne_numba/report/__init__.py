"""One HTML page, and the same as tables, on who belongs where, who changed, and when."""

from tne_numba.report.report import ChangeReport

__all__ = ["ChangeReport"]
