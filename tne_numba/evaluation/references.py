"""The rules without training that are scored beside the models, to show what a task is worth."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from tne_numba.baselines import untrained
from tne_numba.evaluation.steps import ADJACENCY

# Rules of the snapshot tasks. They need no estimator, so a name stands for each.
LAST_SNAPSHOT, ALL_SNAPSHOTS = "AdamicAdar (last snapshot)", "AdamicAdar (all snapshots)"
LAST_VALUE = "same as last time"
TUNED_RULES = ("Best recency", "Best paths", "Best popularity")


@dataclass(frozen=True)
class BestOf:
    """Variants of a rule. A task uses the one that does best on its validation data."""

    variants: tuple[Any, ...]


_LISTS = ("recommendation", "backtest")
_LINKS = ("streaming", "ranking")


def tuned_rules(bipartite: bool) -> dict[str, BestOf]:
    """The rules whose variants are chosen on validation data, by name."""
    kinds = untrained.reference_rules(bipartite)
    paths = "three-step paths" if bipartite else "Adamic-Adar"
    variants = (kinds[kind] for kind in ("recency", paths, "popularity"))
    return {name: BestOf(tuple(rules)) for name, rules in zip(TUNED_RULES, variants, strict=True)}


def reference_rules(bipartite: bool) -> dict[str, tuple[Any, tuple[str, ...]]]:
    """Each rule by name, with the tasks that it belongs beside."""
    recency, paths, popularity = tuned_rules(bipartite).values()
    return {
        ADJACENCY: (ADJACENCY, ("snapshots", "snapshot-forecast")),
        LAST_SNAPSHOT: (LAST_SNAPSHOT, ("closure",)),
        ALL_SNAPSHOTS: (ALL_SNAPSHOTS, ("closure",)),
        LAST_VALUE: (LAST_VALUE, ("growth",)),
        "AdamicAdar": (untrained.AdamicAdar(), ("recommendation",)),
        "Activity": (untrained.Activity(), ("recommendation",)),
        "EdgeBank": (untrained.EdgeBank(), _LINKS),
        "Recency": (untrained.Recency(), _LINKS),
        TUNED_RULES[0]: (recency, ("backtest",)),
        TUNED_RULES[1]: (paths, _LISTS),
        TUNED_RULES[2]: (popularity, _LISTS),
    }
