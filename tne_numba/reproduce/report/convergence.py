"""The report's part on convergence: the loss curves of `paper()` and of every baseline."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from tne_numba.engine.trainer import converged
from tne_numba.reproduce.cell import LONGER, LONGER_PROTOCOL
from tne_numba.reproduce.grid import Scope
from tne_numba.reproduce.methods import (
    BIDNE_BASELINES,
    BIDNE_VERSIONS,
    ITERATIVE,
    MTNE_VERSIONS,
)
from tne_numba.reproduce.report.blocks import Block, Entry, Plot, Row, Section, Table
from tne_numba.reproduce.report.curves import loss_plot
from tne_numba.reproduce.report.results import Measure, Results
from tne_numba.reproduce.report.tables import change_entry, entry

TOLERANCE = 0.02


def convergence_section(results: Results, scope: Scope) -> Section:
    introduction = (
        "A comparison is fair only if every method has finished training. A loss counts as flat "
        f"if the last quarter of the epochs brought less than {TOLERANCE:.0%} of its whole fall. "
        "The curves are those of the first seed's fit to the whole network. GraRep is a "
        "factorisation in closed form, and has none."
    )
    mtne = (*ITERATIVE, MTNE_VERSIONS[0])
    bidne = (*BIDNE_BASELINES, BIDNE_VERSIONS[0])
    note = "For a method that embeds each snapshot alone, the curve is the largest snapshot's."
    blocks = _blocks(results, "mtne", "MTNE's experiments", "", mtne, scope.linked)
    blocks += _blocks(results, "bidne", "Bi-DNE's experiments", note, bidne, scope.stepped)
    return Section("Convergence", [introduction, *blocks, _more_epochs(results, scope)])


def _more_epochs(results: Results, scope: Scope) -> Table:
    def entries(method: str, name: str) -> list[Entry]:
        measure = Measure("mtne", name, "classification")
        usual = results.get(measure, method)
        longer = results.get(measure._replace(protocol=LONGER_PROTOCOL), method)
        return [entry(usual), entry(longer), change_entry(longer, usual)]

    note = (
        "A learning rate that decays to zero flattens any loss, so each baseline is also trained "
        f"for {LONGER} times its epochs. Macro-F1 of node classification; a change in bold is "
        "beyond the noise."
    )
    headings = ("Own epochs", f"{LONGER} times as many", "Change")
    rows = [
        Row(method, [found for name in scope.mtne_swept for found in entries(method, name)])
        for method in ITERATIVE
    ]
    return Table("The baselines at more epochs", note, [*product(scope.mtne_swept, headings)], rows)


def _blocks(
    results: Results,
    experiment: str,
    title: str,
    note: str,
    methods: Sequence[str],
    datasets: Sequence[str],
) -> list[Block]:
    curves = {
        method: {
            name: list(results.facts(experiment, name, "loss", method).values())
            for name in datasets
        }
        for method in methods
    }
    rows = [Row(method, list(map(_entry, lines.values()))) for method, lines in curves.items()]
    return [
        Table(f"Epochs in {title}", note, [("", name) for name in datasets], rows),
        Plot(f"{experiment}-losses", f"Loss curves in {title}", "", loss_plot(curves)),
    ]


def _entry(losses: list[float]) -> Entry:
    if not losses:
        return Entry()
    flat = converged(losses, TOLERANCE)
    return Entry(f"{len(losses):,}, {'flat' if flat else 'not flat'}", best=not flat)
