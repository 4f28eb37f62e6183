"""The report's part on convergence: the loss curves of `paper()` and of every baseline."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product

from tne_numba.engine.trainer import converged
from tne_numba.evaluation.snapshots import TASKS
from tne_numba.reproduce.cell import LONGER, LONGER_PROTOCOL
from tne_numba.reproduce.grid import Scope
from tne_numba.reproduce.methods import (
    BIDNE_CHECKED,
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
        "DynamicTriad and `BiDNE.paper()` hold their learning rate until the loss is flat, and "
        "then let it decay, which lowers the loss once more; “converged” means that their first "
        "phase ended so. The curves are those of the first seed's fit to the whole network. GraRep "
        "is a factorisation in closed form, and has none. LINE's rows are scaled back to norm 1 "
        "many times an epoch, so its loss rises again as its steps become too small to undo that."
    )
    mtne = (*ITERATIVE, MTNE_VERSIONS[0])
    note = "For a method that embeds each snapshot alone, the curve is the largest snapshot's."
    blocks = _blocks(results, "mtne", "MTNE's experiments", "", mtne, scope.linked)
    blocks += _blocks(results, "bidne", "Bi-DNE's experiments", note, BIDNE_CHECKED, scope.stepped)
    classes = [Measure("mtne", name, "classification") for name in scope.mtne_swept]
    links = [Measure("bidne", *place) for place in product(scope.bidne_swept[:1], TASKS[:2])]
    blocks += [
        f"A curve does not show what more training would bring, so methods also get {LONGER} times "
        "their epochs. The figures are F1, and a change in bold is beyond the noise.",
        _more_epochs(results, "MTNE's experiments", ITERATIVE, classes),
        _more_epochs(results, "Bi-DNE's experiments", BIDNE_CHECKED, links),
    ]
    return Section("Convergence", [introduction, *blocks])


def _blocks(
    results: Results,
    experiment: str,
    title: str,
    note: str,
    methods: Sequence[str],
    datasets: Sequence[str],
) -> list[Block]:
    def facts(method: str, name: str, task: str) -> list[float]:
        return list(results.facts(experiment, name, task, method).values())

    curves = {m: {name: facts(m, name, "loss") for name in datasets} for m in methods}
    rows = [
        Row(m, [_epochs(curves[m][name], facts(m, name, "training")) for name in datasets])
        for m in methods
    ]
    return [
        Table(f"Epochs in {title}", note, [("", name) for name in datasets], rows),
        Plot(f"{experiment}-losses", f"Loss curves in {title}", "", loss_plot(curves)),
    ]


def _epochs(losses: list[float], own_rule: list[float]) -> Entry:
    """`own_rule` holds the model's own word on whether it converged, if it has one."""
    if not losses:
        return Entry()
    done = all(own_rule) if own_rule else converged(losses, TOLERANCE)
    word = "converged" if own_rule else "flat"
    return Entry(f"{len(losses):,}, {'' if done else 'not '}{word}", best=not done)


def _more_epochs(
    results: Results, title: str, methods: Sequence[str], measures: Sequence[Measure]
) -> Table:
    def entries(method: str, measure: Measure) -> list[Entry]:
        usual = results.get(measure, method)
        longer = results.get(measure._replace(protocol=LONGER_PROTOCOL), method)
        return [entry(usual), change_entry(longer, usual)]

    groups = [f"{measure.task.capitalize()} on {measure.dataset}" for measure in measures]
    rows = [Row(m, [found for each in measures for found in entries(m, each)]) for m in methods]
    return Table(f"More epochs in {title}", "", [*product(groups, ("Usual", "Change"))], rows)
