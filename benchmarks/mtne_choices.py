"""What each of MTNE's choices is worth: the table of docs/mtne.md.

python -m benchmarks.mtne_choices
"""

from __future__ import annotations

from typing import Any

from benchmarks.tools import table
from tne_numba import MTNE, datasets
from tne_numba.evaluation.links import later_links
from tne_numba.evaluation.nodes import node_classification
from tne_numba.evaluation.split import split_in_time

PAPER = MTNE.paper().get_params()
CHOICES: dict[str, dict[str, Any]] = {
    "default": {},
    "`triad_dropout=0`": {"triad_dropout": 0},
    "`max_triads=0`": {"max_triads": 0},
    '`triad_term="published"`': {"triad_term": "published"},
    "`open_triads_only=True`": {"open_triads_only": True},
    "`lookback=1024, max_repeats=16`": {"lookback": 1024, "max_repeats": 16},
    "`init_passes=0`": {"init_passes": 0},
    "`smoothing=0`": {"smoothing": 0},
    "`paper()`": PAPER,
    "`paper(max_triads=0)`": PAPER | {"max_triads": 0},
    "`paper(open_triads_only=True)`": PAPER | {"open_triads_only": True},
    "`paper(n_epochs=40)`": PAPER | {"n_epochs": 40},
}


def run() -> str:
    dblp, school = datasets.load("dblp"), datasets.load("school")
    labelled = [(dblp.events[:40_000], dblp.labels), (school.events, school.labels)]
    split = split_in_time(datasets.load("bitcoin-alpha").events[:20_000])
    rows = []
    for label, params in CHOICES.items():
        fits = [(MTNE(**params).fit(events), labels) for events, labels in labelled]
        scores = [node_classification(fit.embedding_, fit.nodes_, y) for fit, y in fits]
        scores.append(later_links(MTNE(**params).fit(split.past).embedding_, split, 0))
        losses = fits[0][0].loss_curve_
        figures = (f"{score['f1']:.3f}" for score in scores)
        rows.append((label, *figures, str(len(losses)), f"{losses[-1]:.2f}"))
    tasks = ["dblp classes", "school classes", "bitcoin-alpha later links"]
    return table(["Setting", *tasks, "dblp epochs", "dblp loss"], rows)


if __name__ == "__main__":
    print(run())
