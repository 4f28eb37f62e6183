"""What MTNE's paper claims, and whether our results bear it out."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from tne_numba.evaluation.recommendation import TOPS
from tne_numba.evaluation.trial import HELD_OUT
from tne_numba.reproduce.grid import MTNE_SWEEPS, Scope
from tne_numba.reproduce.methods import (
    MTNE_BASELINES,
    MTNE_VERSIONS,
    NO_TRIADS,
    STATIC,
    TEMPORAL,
    variant,
)
from tne_numba.reproduce.report import judge
from tne_numba.reproduce.report.blocks import CONTRADICTED, UNTESTED, Claim, Claims, Verdict
from tne_numba.reproduce.report.results import (
    STAND_INS,
    Difference,
    Measure,
    Results,
    difference,
    exactly,
    published,
    recall_at,
)
from tne_numba.reproduce.report.sweeps import mean_curve
from tne_numba.reproduce.report.tables import percent

MOBILE = "reality-call"


def mtne_claims(results: Results, scope: Scope) -> Claims:
    classes = [Measure("mtne", name, "classification") for name in scope.labelled]
    links = [Measure("mtne", name, "links") for name in scope.linked if name != "dblp"]
    later = [measure._replace(protocol=HELD_OUT) for measure in links]
    recalls = [recall_at(name) for name in scope.linked]
    precisions = [measure._replace(metric="precision@10") for measure in recalls]
    swept = [Measure("mtne", name, "classification") for name in scope.mtne_swept]
    every, no_triads = [*classes, *later], variant(*NO_TRIADS)

    def of_both(text: str, verdict: Callable[[str], Verdict]) -> Claim:
        return Claim(text, [verdict(version) for version in MTNE_VERSIONS])

    def best(text: str, measures: Sequence[Measure]) -> Claim:
        return of_both(text, lambda version: judge.best(results, version, MTNE_BASELINES, measures))

    absent = "Weibo could not be had, Mobile is private, and our digg is another network."
    claims = [
        best("MTNE classifies nodes better than all eight baselines (Table 3)", classes),
        best("It is best at link prediction on every network (Table 4)", links),
        best("That lead carries over to edges that it has not seen (our test)", later),
        best("It is best at recommending new partners (Table 5)", recalls),
        best(
            "It is best at every list length on Mobile's stand-in (Table 6)",
            [recall_at(MOBILE, k) for k in TOPS],
        ),
        of_both(
            "The published figures are reached on the paper's own networks",
            lambda version: _reaches(results, version, [*classes, *links, *precisions, *recalls]),
        ),
        of_both(
            "Triads are what improves the vectors",
            lambda version: judge.helps(results, version, no_triads, every),
        ),
        of_both(
            "Triads help to tell which links come next (our test)",
            lambda version: judge.helps(results, version, no_triads, recalls),
        ),
        of_both(
            "F1 peaks at five triads (Figure 4a)", lambda version: _peak(results, version, swept)
        ),
        of_both(
            "F1 rises fast up to five negatives, then slowly (Figure 4b)",
            lambda version: _knee(results, version, swept),
        ),
        Claim(
            "Temporal baselines recommend better than static ones",
            [judge.group_leads(results, TEMPORAL, STATIC, recalls)],
        ),
        Claim("The figures on Weibo, Mobile and Digg", [Verdict("", UNTESTED, absent)]),
    ]
    return Claims("MTNE's claims", claims)


def _reaches(results: Results, version: str, measures: Sequence[Measure]) -> Verdict:
    gaps, short = [], []
    for measure in measures:
        ours, theirs = results.get(measure, version), published(measure, version)
        if ours and theirs and measure.dataset not in STAND_INS:
            gaps.append(difference(ours, exactly(theirs)))
            if gaps[-1].sign < 0:
                figures = f"{percent(ours.mean)} against {percent(theirs)}"
                short.append(f"{measure.dataset} {measure.task} {measure.metric} {figures}")
    if not gaps:
        return judge.missing(version)
    evidence = f"Ours are {judge.tally(gaps, 'higher', 'lower')}."
    evidence += f" Lower: {'; '.join(short)}." if short else ""
    return judge.decide(version, judge.never_negative(gaps), evidence, gaps)


def _peak(results: Results, version: str, measures: Sequence[Measure]) -> Verdict:
    """Five is clearly above every other value."""
    found = mean_curve(results, measures, version, "max_triads", MTNE_SWEEPS["max_triads"])
    if not found:
        return judge.missing(version)
    gaps = {value: difference(found[5], score) for value, score in found.items()}
    evidence = (
        f"H = 5 is {judge.points(gaps[1].size)} points from H = 1 and "
        f"{judge.points(gaps[10].size)} from H = 10, with noise of {percent(gaps[1].margin)}; "
        f"the highest is H = {max(found, key=lambda value: found[value].mean)}."
    )
    others = [gap for value, gap in gaps.items() if value != 5]
    return judge.decide(version, judge.clearly_positive(others), evidence, others)


def _knee(results: Results, version: str, measures: Sequence[Measure]) -> Verdict:
    """A clear rise from one to five; from there to ten a smaller one, or at least no fall."""
    found = mean_curve(results, measures, version, "n_negatives", MTNE_SWEEPS["n_negatives"])
    if not found:
        return judge.missing(version)
    early, late = difference(found[5], found[1]), difference(found[10], found[5])
    evidence = (
        f"{judge.points(early.size)} points from K = 1 to 5 and {judge.points(late.size)} "
        f"from 5 to 10, with noise of {percent(early.margin)}."
    )
    slower = Difference(early.size - late.size, early.margin + late.margin)
    outcome = CONTRADICTED if late.sign < 0 else judge.clearly_positive([early, slower])
    return judge.decide(version, outcome, evidence, [early, late])
