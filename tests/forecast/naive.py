"""The forecaster's features, slowly and plainly, from a list of events."""

import math

import numpy as np


def features(events, scales, x, y, t, distance):
    """`events` are (source, target, time, weight), with both directions of an undirected one."""
    past = sorted((e for e in events if e[2] < t), key=lambda e: e[2])

    def fresh(time):
        return scales[-1] / (t - time)

    def between(a, b):
        return [e for e in past if a in (None, e[0]) and b in (None, e[1])]

    def both_ways(a, b):
        return sorted(between(a, b) + between(b, a), key=lambda e: e[2])

    def partners(a):
        return {end for e in past if a in e[:2] for end in e[:2]} - {a}

    def timeline(entries):
        times = sorted(e[2] for e in entries)
        moments = [*times[:1], *sorted(set(times), reverse=True)[:4]]
        marks = [fresh(time) for time in moments] + [0] * (5 - len(moments))
        marks.append(times.count(times[-1]) if times else 0)
        sums = [10 * sum(e[3] * math.exp((e[2] - t) / s) for e in entries) for s in scales]
        return [len(times), *marks, *sums]

    def lines(a):
        firsts = [(a, b, both_ways(a, b)[0][2], 1) for b in partners(a)]
        return between(a, None), between(None, a), firsts

    def kind(a, b):
        return bool(between(a, b)) + 2 * bool(between(b, a)) - 1

    def turns(a, b):
        if not between(a, b):
            return [0, 0]
        last = between(a, b)[-1][2]
        return [
            100 / (1 + sum(e[2] > last for e in own))
            for own in (between(a, None), between(None, b))
        ]

    totals, by_scale, by_type = np.zeros(6), np.zeros(len(scales)), np.zeros((2, 9))
    for m in partners(x) & partners(y) if x != y else ():
        near, far, degree = both_ways(x, m), both_ways(y, m), len(partners(m))
        share = 1 / math.log(degree)
        totals += [
            1,
            share,
            100 / degree,
            100 / math.sqrt(len(partners(x)) * len(partners(y))),
            share * math.log(min(len(near), len(far))),
            100 * len(near) * len(far) / degree**2,
        ]
        left = 10 * share * np.exp((min(near[-1][2], far[-1][2]) - t) / np.array(scales))
        by_scale += left
        by_type[:, 3 * kind(x, m) + kind(y, m)] += left[[-1, -3]]

    moment = [fresh(past[-min(k, len(past))][2]) if past else 0 for k in (1, 10, 100, 1000)]
    vectors = [0, 0, 0] if distance is None else [1, distance, 2 / (distance + 0.05)]
    back = (y, x) if x != y else (-1, -1)  # a self-loop has one direction
    pair = timeline(between(x, y)) + timeline(between(*back)) + turns(x, y) + turns(*back)
    contacts = [*totals, *by_scale, *by_type.ravel()]
    since = past[len(past) * 9 // 10][2] if past else 0
    lately = [sum(e[2] >= since for e in entries) for entries in lines(y)]
    nodes = [value for end in (x, y) for entries in lines(end) for value in timeline(entries)]
    return np.log1p([*moment, *nodes, *lately, *vectors, *contacts, *pair, x == y])
