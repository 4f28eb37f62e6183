"""The forecaster's features, slowly and plainly, from a list of events."""

import math
from collections import Counter
from itertools import chain

import numpy as np


def features(events, scales, x, y, t, directed):
    """`events` are (source, target, time, weight), with both directions of an undirected one."""
    past = sorted((e for e in events if e[2] < t), key=lambda e: (e[2], e[0], e[1]))

    def recency(time):
        return scales[-1] / (t - time)

    def between(a, b):
        return [e for e in past if a in (None, e[0]) and b in (None, e[1])]

    def both_ways(a, b):
        return sorted(between(a, b) + between(b, a), key=lambda e: e[2])

    def partners(a):
        return {end for e in past if a in e[:2] for end in e[:2]} - {a}

    def latest(entries, end):
        return list(dict.fromkeys(e[end] for e in sorted(entries, key=lambda e: (-e[2], -e[end]))))

    def timeline(entries):
        times = sorted(e[2] for e in entries)
        moments = [*times[:1], *sorted(set(times), reverse=True)[:4]]
        marks = [recency(time) for time in moments] + [0] * (5 - len(moments))
        marks.append(times.count(times[-1]) if times else 0)
        sums = [10 * sum(e[3] * math.exp((e[2] - t) / s) for e in entries) for s in scales]
        return [len(times), *marks, *sums]

    def lines(a):
        firsts = [(a, b, both_ways(a, b)[0][2], 1) for b in partners(a)]
        return between(a, None), between(None, a), firsts

    def since_then(a, b):
        if not between(a, b):
            return [0, 0]
        last = between(a, b)[-1][2]
        return [
            100 / (1 + sum(e[2] > last for e in own))
            for own in (between(a, None), between(None, b))
        ]

    triads, paths = np.zeros(5 + len(scales)), np.zeros(3 + len(scales))
    ranked = list(dict.fromkeys(m for role in lines(x)[::2] for m in latest(role, 1) if m != x))
    for m in partners(x) & partners(y) if x != y else ():
        degree, cosine = len(partners(m)), 100 / math.sqrt(len(partners(x)) * len(partners(y)))
        share, left = 1 / math.log(degree), np.exp((both_ways(m, y)[0][2] - t) / np.array(scales))
        recent = 10 * share / (1 + ranked.index(m))
        triads += [1, share, 100 / degree, cosine, recent, *10 * share * left]
    for m in partners(x) - {y} if x != y else ():
        for n in partners(m) & partners(y) - {x}:
            weight = 10 / math.sqrt(len(partners(m)) * len(partners(n)))
            left = np.exp((both_ways(n, y)[0][2] - t) / np.array(scales))
            paths += [1, weight, weight / (1 + ranked.index(m)), *weight * left]

    def steps(a):
        return [e[1] for e in between(a, None)], [e[0] for e in between(None, a)] * directed

    first, second = Counter(), Counter()
    for ends in steps(x):
        for back, m in enumerate(reversed(ends)):
            first[m] += 1 / (back + 9)
    first = Counter({m: weight / first.total() for m, weight in first.items()})
    for m in first:
        for n in (ends := [*chain(*steps(m))]):
            second[n] += first[m] / len(ends) * (n != x)
    walks = np.zeros(3 + 2 * len(scales))
    of_y = [(e[1], e[2]) for e in between(y, None)]
    of_y += [(e[0], e[2]) for e in between(None, y)] * directed
    for m, time in of_y if x != y else ():
        left = np.exp((time - t) / np.array(scales)) / math.sqrt(len([*chain(*steps(m))]))
        means = np.array([second[y], first[m], second[m]]) / len(of_y)
        walks += 1000 * np.r_[means, first[m] * left, second[m] * left]

    sent = between(x, None)
    times = sorted({e[2] for e in sent}, reverse=True)
    messages = [{e[1] for e in sent if e[2] == time} for time in times]
    sequence, totals = np.zeros(11), np.ones(2)
    for r, message in enumerate(messages if between(x, y) else ()):
        n, shares, repeats = len(message), np.zeros(2), 0
        if r + 1 < len(messages):
            gap, pause, previous = times[r] - times[r + 1], t - times[0], max(messages[r + 1])
            alike = 3 * 0.93**r * 2 * math.sqrt(gap * pause) / (gap + pause)
            shares = np.array([alike, 0.98**r * (previous == max(messages[0]))])
            repeats = alike * (previous == max(message))
        totals += shares
        sequence[8] += 5 * repeats
        if y in message:
            sums = np.outer([10 * 0.7**r, 3 * 0.93**r, 0.98**r], [1, n / 3]).ravel()
            sequence += [*sums, *20 * shares, 0, *([0, 0] if sequence[9] else [30 / (1 + r), n])]
    sequence[6:9] /= totals[[0, 1, 0]]
    senders = latest(between(None, x), 0)
    reply = 30 / (1 + senders.index(y)) if y in senders else 0

    pair = timeline(between(x, y)) + timeline(between(y, x)) + since_then(x, y) + since_then(y, x)
    once = [e for e in past if directed or e[0] <= e[1]]
    since = once[len(once) * 9 // 10][2] if past else 0
    lately = [sum(e[2] >= since for e in entries) for entries in lines(y)]
    nodes = [value for end in (x, y) for entries in lines(end) for value in timeline(entries)]
    return np.log1p([*nodes, *lately, *triads, *paths, *walks, *pair, *sequence, reply, x == y])
