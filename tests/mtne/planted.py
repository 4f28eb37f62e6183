"""Networks in which triads close by a known rule."""

import numpy as np
import pandas as pd


def closing_network(seed, *, legs=None, half_lives=None, n_nodes=200, n_events=12_000):
    """Half the events are random; the rest join x to a partner y of one of x's partners m.

    `legs` = (a, b) closes only triads in which x, and y, sent to m (0) or received from it (1).
    `half_lives` gives, in events, how fast each node forgets a partner as a go-between.
    """
    random = np.random.default_rng(seed)
    lives = np.full(n_nodes, 600.0) if half_lives is None else half_lives
    past = [[] for _ in range(n_nodes)]  # (partner, 0 if sent else 1, time)
    rows = []

    def recall(node, way, life):
        known = [(p, t) for p, w, t in past[node][-24:] if way is None or w == way]
        if not known:
            return None
        odds = 0.5 ** ((known[-1][1] - np.array([t for _, t in known])) / life)
        return known[random.choice(len(known), p=odds / odds.sum())][0]

    while len(rows) < n_events:
        now = len(rows)
        x, y = random.integers(n_nodes, size=2)
        if now > n_nodes and now % 2:
            m = recall(x, legs and legs[0], lives[x])
            y = None if m is None else recall(m, legs and 1 - legs[1], 600)
        if y is None or y == x:
            continue
        rows.append((x, y, now))
        past[x].append((y, 0, now))
        past[y].append((x, 1, now))
    return pd.DataFrame(rows, columns=["source", "target", "time"])
