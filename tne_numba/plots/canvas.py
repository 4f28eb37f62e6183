"""What all plots share: axes, colours, users' text, and writing a figure."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sklearn.utils.validation import check_is_fitted

from tne_numba.errors import InputError, require
from tne_numba.io.atomic import replacing

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.legend import Legend

INK, MUTED, FAINT = "#22262b", "#6b7280", "#d9dce1"
BLUE, ORANGE = "#2f6fb5", "#e8832a"
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}  # for text that users wrote
LONGEST_NAME = 40

# The formats, each with the metadata that would differ from run to run left out.
FORMATS: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}


def new_figure(size: tuple[float, float], figure: Figure | None = None) -> Figure:
    """A pyplot figure, or else the given empty one, of this size in inches."""
    if figure is None:
        figure = require("matplotlib.pyplot", "plot").figure()
    figure.set_size_inches(size)
    figure.set_layout_engine("constrained", w_pad=0.08, h_pad=0.07)
    return figure


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (5.5, 3.6)) -> Axes:
    return new_figure(size).add_subplot() if ax is None else ax


def heading(ax: Axes, title: str) -> None:
    ax.set_title(title, loc="left", fontsize=11, fontweight="bold", color=INK)


def chart(ax: Axes, title: str, x: str, y: str) -> Axes:
    """Give a chart its words and a light frame."""
    heading(ax, title)
    ax.set_xlabel(x, color=MUTED, fontsize=9)
    ax.set_ylabel(y, color=MUTED, fontsize=9)
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(FAINT)
    ax.tick_params(which="both", color=FAINT, labelcolor=MUTED, labelsize=8.5)
    ax.grid(axis="y", color=FAINT, linewidth=0.5)
    ax.set_axisbelow(True)
    return ax


def add_legend(owner: Any, handles: list[Any], names: list[str], **style: Any) -> Legend:
    """A legend on axes or a figure, with its names as typed."""
    # The names are set afterwards, since a legend drops those that start with an underscore.
    legend = owner.legend(handles, ["·"] * len(handles), frameon=False, fontsize=8.5, **style)
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set(text=name, color=INK, **LITERAL)
    return legend


def shown(name: Any) -> str:
    """An id or label on one line, cut short if it would crowd out the picture."""
    text = "".join(c if c.isprintable() else " " for c in str(name))
    return text if len(text) <= LONGEST_NAME else f"{text[: LONGEST_NAME - 1]}…"


def needs(model: Any, kind: Any, what: str) -> None:
    """Refuse a model that is not fitted, or not of the class or classes that have `what`."""
    check_is_fitted(model)
    if not isinstance(model, kind):
        raise InputError(f"{type(model).__name__} has no {what} to plot")


def figure_format(path: str | os.PathLike[str]) -> str:
    """The format that a name asks for."""
    suffix = Path(path).suffix.lower()[1:]
    if suffix not in FORMATS:
        raise InputError(f"cannot write {os.fspath(path)!r}: end its name in .png, .svg or .pdf")
    return suffix


def save(figure: Figure, path: str | os.PathLike[str], dpi: float = 150) -> None:
    """Write a .png, .svg or .pdf file atomically. The same figure gives the same bytes."""
    form = figure_format(path)
    with require("matplotlib", "plot").rc_context({"svg.hashsalt": "tne"}), replacing(path) as file:
        figure.savefig(file, format=form, dpi=dpi, metadata=FORMATS[form])
