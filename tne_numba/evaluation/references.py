"""The rules without training that are scored beside the models, to show what a task is worth."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from tne_numba.baselines.untrained import Activity, AdamicAdar, EdgeBank, Recency
from tne_numba.evaluation.steps import ADJACENCY

# Rules of the snapshot tasks. They need no estimator, so a name stands for each.
LAST_SNAPSHOT, ALL_SNAPSHOTS = "AdamicAdar (last snapshot)", "AdamicAdar (all snapshots)"
LAST_VALUE = "same as last time"


@dataclass(frozen=True)
class BestOf:
    """Variants of a rule. A task uses the one that does best on its validation data."""

    variants: tuple[Any, ...]


_LISTS = ("recommendation", "backtest")
_LINKS = ("streaming", "ranking")


def reference_rules(bipartite: bool) -> dict[str, tuple[Any, tuple[str, ...]]]:
    """Each rule by name, with the tasks that it belongs beside."""
    return {
        ADJACENCY: (ADJACENCY, ("snapshots", "snapshot-forecast")),
        LAST_SNAPSHOT: (LAST_SNAPSHOT, ("closure",)),
        ALL_SNAPSHOTS: (ALL_SNAPSHOTS, ("closure",)),
        LAST_VALUE: (LAST_VALUE, ("growth",)),
        "AdamicAdar": (AdamicAdar(), _LISTS),
        "Activity": (BestOf(tuple(map(Activity, (0.01, 0.03, 0.1, 0.3, 1.0)))), _LISTS),
        "EdgeBank": (EdgeBank(), _LINKS),
        "Recency": (Recency(), (*_LINKS, "backtest")),
    }
