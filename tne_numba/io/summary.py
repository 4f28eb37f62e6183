"""What was read, in words: one line for every run, and more for `tne info`."""

from __future__ import annotations

import numpy as np
import pandas as pd

from tne_numba.graph.events import Events


def counted(count: int | np.integer, noun: str) -> str:
    """As in "1 row" and "1,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def summary(events: Events) -> str:
    """Events, nodes, period, columns and what was dropped, on one line."""
    nodes = counted(events.n_nodes, "node") + _sides(events)
    whole = f"{counted(len(events), f'{_kind(events)} event')} among {nodes}"
    loops = _loops(events)
    loops = f"{loops}, which embedding models skip" if loops else ""
    return "; ".join(filter(None, [whole, _period(events), *events.notes, loops]))


def details(events: Events) -> dict[str, str]:
    """Facts about a network, by name."""
    pair = events.source.astype(np.int64) * events.n_nodes + events.target
    n_pairs = len(pd.unique(pair))
    load = np.bincount(np.concatenate([events.source, events.target]))
    busiest = np.argsort(-load, kind="stable")[:3]
    facts = {
        "events": f"{len(events):,}, {_kind(events)}",
        "nodes": f"{events.n_nodes:,}{_sides(events)}",
        "pairs": f"{n_pairs:,}; {1 - n_pairs / len(events):.0%} of events repeat a pair",
        "period": _period(events),
        "distinct times": f"{1 + np.count_nonzero(events.time[1:] != events.time[:-1]):,}",
        "events a node": f"median {np.median(load):g}, at most {load.max():,}",
        "busiest": ", ".join(f"{str(events.nodes[row])!r} ({load[row]:,})" for row in busiest),
        "self-loops": _loops(events) or "none",
        "weights": "none",
    }
    if events.weight is not None:
        low, high = events.weight.min(), events.weight.max()
        facts["weights"] = f"{low:g} to {high:g}, mean {events.weight.mean(dtype=float):.4g}"
    for name, column in events.values.items():
        known = pd.Series(column).dropna()
        missing = f", {len(column) - len(known):,} missing" * (len(known) < len(column))
        facts[f"values {name!r}"] = f"{known.min():g} to {known.max():g}{missing}"
    return facts | ({"read as": "\n".join(events.notes)} if events.notes else {})


def _kind(events: Events) -> str:
    return "directed" if events.directed else "undirected"


def _sides(events: Events) -> str:
    if events.is_target is None:
        return ""
    targets = int(events.is_target.sum())
    return f" ({counted(events.n_nodes - targets, 'source')}, {counted(targets, 'target')})"


def _period(events: Events) -> str:
    clock = events.clock
    if clock.steps is not None:
        return counted(clock.steps, "snapshot")
    first, last = clock.show(events.time[[0, -1]])
    unit = f" {clock.unit}" if clock.unit and not clock.dated else ""
    return f"from {first} to {last}{unit}"


def _loops(events: Events) -> str:
    is_loop = events.source == events.target
    if not is_loop.any():
        return ""
    linked = np.zeros(events.n_nodes, dtype=bool)
    linked[events.source[~is_loop]] = linked[events.target[~is_loop]] = True
    alone = np.count_nonzero(~linked)
    loops = counted(np.count_nonzero(is_loop), "self-loop")
    return f"{loops} and {counted(alone, 'node')} seen only in them" if alone else loops
