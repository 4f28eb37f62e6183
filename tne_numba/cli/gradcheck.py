"""Check the hand-derived gradients against numeric ones.

For each term of a loss, the code that trains takes a step on a small problem in float64. The
gradient that it followed is set beside central differences of the loss in plain NumPy. Each line
shows a parameter's worst coordinate. The exit status is 1 if any relative error is above 1e-6.

examples:
  tne gradcheck
  tne gradcheck --model mtne bidne --plot errors.png
"""

from __future__ import annotations

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tne_numba.errors import require

if TYPE_CHECKING:
    from tne_numba.gradcheck.case import Case
    from tne_numba.gradcheck.numeric import GradientCheck

_LINE = "{:<13}{:<{width}}{:<19}{:>15}{:>15}{:>9}  {}"


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", nargs="+", action="extend", metavar="NAME", help="default: every model")
    add("--plot", metavar="FILE", help="draw error against step size: .png, .svg or .pdf")


def run(args: argparse.Namespace) -> int:
    from tne_numba.gradcheck.catalogue import CHECKED, cases

    if args.plot is not None:
        _check_plot(args.plot)
    names = [name.lower() for given in args.model or CHECKED for name in given.split(",")]
    models = {name: cases(name) for name in names}
    width = 2 + max(len(case.term) for found in models.values() for case in found)
    header = "model", "term", "parameter", "analytic", "numeric", "error", ""
    print(_LINE.format(*header, width=width).rstrip())
    passed = []
    for model, term, name, check in _checks(models):
        print(_LINE.format(model, term, *_cells(name, check), width=width), flush=True)
        passed.append(bool(check))
    print(f"\n{sum(passed)} of {len(passed)} gradients match.")
    if args.plot is not None:
        from tne_numba.gradcheck.plot import error_figure
        from tne_numba.plots.canvas import save

        save(error_figure(models), args.plot)
    return 0 if all(passed) else 1


def _check_plot(path: str) -> None:
    from tne_numba.io.export import check_output
    from tne_numba.plots.canvas import figure_format

    figure_format(path)
    check_output(path)
    require("matplotlib", "plot")


def _checks(models: dict[str, list[Case]]) -> Iterator[tuple[str, str, str, GradientCheck]]:
    """Model, term, parameter and result, for the parameters that either side says a term has."""
    for model, cases in models.items():
        for case in cases:
            for name, check in case.checks().items():
                if check.analytic.any() or check.numeric.any():
                    yield model, case.term, name, check


def _cells(name: str, check: GradientCheck) -> tuple[str, ...]:
    at = check.worst
    return (
        f"{name}[{','.join(map(str, at))}]",
        f"{check.analytic[at]:.9f}",
        f"{check.numeric[at]:.9f}",
        f"{check.error:.0e}",
        "ok" if check else f"MISMATCH: {check.hint}",
    )
