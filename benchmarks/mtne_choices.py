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

CHOICES: dict[str, dict[str, Any]] = {
    "default": {},
    "`max_triads=0`": {"max_triads": 0},
    '`triad_term="published"`': {"triad_term": "published"},
    "`open_triads_only=True`": {"open_triads_only": True},
    "`lookback=1024, max_repeats=16`": {"lookback": 1024, "max_repeats": 16},
    "`learning_rate=0.003, anneal=False`": {"learning_rate": 0.003, "anneal": False},
    "`init_passes=0`": {"init_passes": 0},
    "`smoothing=0`": {"smoothing": 0},
    "`paper()`": MTNE.paper().get_params(),
    "`paper(max_triads=0)`": MTNE.paper(max_triads=0).get_params(),
    "`paper(open_triads_only=True)`": MTNE.paper(open_triads_only=True).get_params(),
}


def main() -> None:
    labelled = [datasets.load(name) for name in ("dblp", "school")]
    split = split_in_time(datasets.load("fb-messages").events.without_loops())
    rows = []
    for label, params in CHOICES.items():
        fits = [(MTNE(**params).fit(data.events), data.labels) for data in labelled]
        scores = [node_classification(fit.embedding_, fit.nodes_, y) for fit, y in fits]
        scores.append(later_links(MTNE(**params).fit(split.past).embedding_, split, 0))
        losses = (f"{fit.loss_curve_[-1]:.2f}" for fit, _ in fits[:1])
        rows.append((label, *(f"{score['f1']:.3f}" for score in scores), *losses))
    header = ["Setting", "dblp classes", "school classes", "fb-messages later links", "dblp loss"]
    print(table(header, rows))


if __name__ == "__main__":
    main()
