"""The page's pictures, as SVG: the timeline, the communities' flows and the map."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd

from tne_numba.plots.canvas import shown
from tne_numba.report.markup import counted, tag

WIDTH, LEFT, RIGHT = 1000, 64, 24
OTHER, GREY = -1, "#c3c8cf"  # all communities that have no colour of their own
_LETTER = 6.8  # the width of one, on average


def timeline(activity: pd.DataFrame, change_points: pd.DataFrame) -> Element:
    """Bars of each snapshot's events and active nodes, and a line at each change point."""
    x, step = _columns(len(activity))
    marks: list[object] = []
    for column, words, top in (("events", "Events", 46), ("nodes", "Active members", 196)):
        values = activity[column].to_numpy()
        ticks = _round_ticks(values.max())
        foot, scale = top + 110, 110 / max(ticks[-1], values.max())
        marks.append(tag("text.axis-title", words, x=LEFT, y=top - 10))
        for tick in ticks:
            y = foot - tick * scale
            marks.append(tag("line.grid", x1=LEFT, x2=WIDTH - RIGHT, y1=y, y2=y))
            marks.append(tag("text.axis", f"{tick:,}", x=LEFT - 8, y=y + 4, text_anchor="end"))
        for centre, value, period in zip(x, values, activity["period"], strict=True):
            tip, height = (
                tag("title", f"{period}: {value:,} {words.lower()}"),
                max(value * scale, 1.0),
            )
            box = {"x": centre - 0.4 * step, "y": foot - height, "width": max(0.8 * step, 0.5)}
            marks.append(tag(f"rect.{column}", tip, height=height, **box))
    places = np.searchsorted(activity["snapshot"], change_points["snapshot"])
    for rank, (edge, period) in enumerate(
        zip(x[places] - step / 2, change_points["period"], strict=True), 1
    ):
        line, dot = (
            tag("line", x1=edge, x2=edge, y1=20, y2=306),
            tag("circle", cx=edge, cy=12, r=10),
        )
        tip = tag("title", f"Change point {rank}: {period}")
        marks.append(tag("g.change", tip, line, dot, tag("text", str(rank), x=edge, y=16)))
    return _svg(334, "Activity over time", marks, _time_axis(x, activity["period"].tolist(), 306))


def flows(
    sizes: pd.DataFrame, moved: pd.DataFrame, periods: Sequence[str], colours: Mapping[int, str]
) -> Element:
    """A band for each community, and a ribbon for the nodes that go from one to another.

    Args:
        sizes: The active members, with a row for each community and a column for each snapshot.
        moved: snapshot, from_community, to_community, nodes.
        periods: The columns' names.
        colours: By community.
    """
    (x, step), count, gap = _columns(len(periods)), sizes.to_numpy(), 7
    room = max(300, 34 * len(sizes))
    scale, half = room / max(count.sum(axis=0).max(), 1), min(0.14 * step, 9.0)
    height = np.where(count > 0, np.maximum(count * scale, 1.0), 0.0)
    stacked = (height + gap * (count > 0)).cumsum(axis=0)
    total = stacked.max(initial=0)
    top = stacked - height + (total - stacked.max(axis=0, initial=0)) / 2
    bands, blocks, numbers = [], [], []
    for c, community in enumerate(sizes.index):
        colour, present = colours.get(community, GREY), np.flatnonzero(count[c]).tolist()
        name = "Smaller communities" if community == OTHER else f"Community {community}"
        for a in present:
            tip = tag("title", f"{name}, {periods[a]}: {counted(count[c, a], 'active member')}")
            box = {"x": x[a] - half, "y": top[c, a], "width": 2 * half, "height": height[c, a]}
            blocks.append(tag("rect", tip, fill=colour, **box))
        for a, b in pairwise(present):
            if b == a + 1:
                ends = (
                    (x[a] + half, top[c, a], height[c, a]),
                    (x[b] - half, top[c, b], height[c, b]),
                )
                bands.append(tag("path", tag("title", name), d=_ribbon(*ends), fill=colour))
        if community != OTHER and len(present):
            a = present[np.argmax(height[c, present] >= min(16, height[c].max()))]
            numbers.append(_badge(community, colour, x[a], top[c, a] + height[c, a] / 2))
    ribbons = []
    for flow in moved.query("from_community != to_community").itertuples():
        if flow.nodes * scale >= 1:
            b = sizes.columns.get_loc(flow.snapshot)
            c, d = sizes.index.get_indexer([flow.from_community, flow.to_community])
            thick = flow.nodes * scale
            start = x[b - 1] + half, top[c, b - 1] + (d > c) * (height[c, b - 1] - thick), thick
            end = x[b] - half, top[d, b] + (d < c) * (height[d, b] - thick), thick
            origin, goal = (n if n != OTHER else "others" for n in sizes.index[[c, d]])
            tip = tag("title", f"{periods[b]}: {flow.nodes:,} from {origin} to {goal}")
            colour = colours.get(flow.from_community, GREY)
            ribbons.append(tag("path.ribbon", tip, d=_ribbon(start, end), fill=colour))
    axis = _time_axis(x, periods, total + 8)
    opacity = "0.45" if len(periods) <= 12 else "0.65"  # or many columns would look like stripes
    return _svg(
        total + 36,
        "Communities over time",
        tag("g", bands, opacity=opacity),
        ribbons,
        blocks,
        numbers,
        axis,
    )


def node_map(
    places: np.ndarray,
    colours: Sequence[str],
    tips: Sequence[str],
    named: Mapping[int, str],
    badges: Mapping[int, np.ndarray],
) -> Element:
    """A dot for each place. `named` dots are ringed; `badges` gives each community's dots."""
    frame = np.array([WIDTH, 560.0])
    centred = places - (places.min(axis=0) + places.max(axis=0)) / 2
    xy = frame / 2 + centred * (frame - (120, 60)) / np.maximum(np.ptp(places, axis=0), 1e-12)
    radius = float(np.clip(70 / len(xy) ** 0.45, 2.2, 7))
    dots = [
        tag("circle", tag("title", tips[i]), cx=xy[i, 0], cy=xy[i, 1], r=radius, fill=colours[i])
        for i in np.argsort([colour != GREY for colour in colours], kind="stable")
    ]
    marks, taken = [], [(*xy[i], radius + 3, radius + 3) for i in named]
    for community, members in badges.items():
        sample = xy[members[:300]]
        apart = np.linalg.norm(sample[:, None] - sample, axis=2)
        centre = sample[np.sqrt(apart).sum(axis=1).argmin()]  # a member where they are densest
        spot = _free_spot(centre + _AROUND * 16, (12, 10), taken, frame)
        marks.append(_badge(community, colours[members[0]], *spot))
    for i, name in named.items():
        half = (_LETTER * len(shown(name)) / 2 + 2, 8)
        spot = _free_spot(xy[i] + _AROUND[1:] * np.add(half, radius + 4), half, taken, frame)
        marks.append(tag("circle.ring", cx=xy[i, 0], cy=xy[i, 1], r=radius + 1.5))
        marks.append(tag("text.name", shown(name), x=spot[0], y=spot[1] + 4))
    return _svg(frame[1], "Map of the members", tag("g.dots", dots), marks)


_AROUND = np.array([(0, 0), (1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (-1, -1), (1, 1), (-1, 1)])


def _free_spot(
    spots: np.ndarray, half: tuple[float, float], taken: list[tuple[float, ...]], frame: np.ndarray
) -> np.ndarray:
    """The first spot whose box covers fewest of `taken` (centres and half-sizes), now taken too."""
    boxes = np.reshape(taken, (-1, 4))
    covers = (np.abs(spots[:, None] - boxes[:, :2]) < boxes[:, 2:] + half).all(axis=2).sum(axis=1)
    outside = (np.abs(spots - frame / 2) > frame / 2 - half).any(axis=1)
    spot = spots[np.argmin(covers + 9 * outside)]
    taken.append((*spot, *half))
    return spot


def _svg(height: float, about: str, *content: object) -> Element:
    picture = tag(
        "svg", *content, viewBox=f"0 0 {WIDTH} {height:.0f}", role="img", aria_label=about
    )
    return tag("div.scroll", picture)


def _columns(count: int) -> tuple[np.ndarray, float]:
    """The centres of so many columns, and their distance."""
    step = (WIDTH - LEFT - RIGHT) / count
    return LEFT + step * (np.arange(count) + 0.5), step


def _round_ticks(most: int) -> range:
    steps = (digit * 10**power for power in range(12) for digit in (1, 2, 5))
    return range(0, most + 1, next(step for step in steps if 4 * step > most))


def _time_axis(x: np.ndarray, periods: Sequence[str], y: float) -> Iterator[Element]:
    width = _LETTER * max(map(len, periods))
    every = int(np.ceil((width + 14) * len(x) / (WIDTH - LEFT - RIGHT)))
    for centre, period in zip(x[::every], periods[::every], strict=True):
        if centre + width / 2 <= WIDTH:
            yield tag("line.tick", x1=centre, x2=centre, y1=y, y2=y + 5)
            yield tag("text.axis", period, x=centre, y=y + 20, text_anchor="middle")


def _ribbon(start: tuple[float, float, float], end: tuple[float, float, float]) -> str:
    """The outline between two upright edges, each given by its x, top and height."""
    (x0, y0, h0), (x1, y1, h1) = start, end
    points = x0, y0, (x0 + x1) / 2, y1, x1, y1 + h1, y0 + h0
    form = "M{0} {1}C{2} {1} {2} {3} {4} {3}V{5}C{2} {5} {2} {6} {0} {6}Z"
    return form.format(*(f"{value:.1f}" for value in points))


def _badge(community: int, colour: str, x: float, y: float) -> Element:
    width = 12.0 + 7 * len(str(community))
    box = tag("rect", x=x - width / 2, y=y - 9, width=width, height=18, rx=9, stroke=colour)
    return tag("g.badge", box, tag("text", str(community), x=x, y=y + 4))
