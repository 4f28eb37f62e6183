"""The page's words and its order. It calls nodes "members" and snapshots "periods"."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import Any
from xml.etree.ElementTree import Element, tostring

import numpy as np
import pandas as pd

from tne_numba.changes.detection import MIN_Z
from tne_numba.plots.colours import PALETTE
from tne_numba.plots.projection import fit_projection
from tne_numba.report import charts
from tne_numba.report.charts import GREY, OTHER
from tne_numba.report.markup import counted, tag
from tne_numba.report.tables import MAIN_MEMBERS, Findings

MOST_COLUMNS = 60  # of the flows
MOST_DOTS = 3000
MOST_MEMBERS = 200  # listed for a community
MOVES_SHOWN = (25, 500)  # at once, and on a click
MOVERS_NAMED = 10
MIN_SHARE = 0.005  # of all members over time, that a community needs for a colour of its own
_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def page(findings: Findings, title: str) -> str:
    """The whole HTML document."""
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        tag("title", title),
        tag("style", (files("tne_numba.report") / "page.css").read_text("utf-8")),
    )
    parts = _Sections(findings)
    sections = {
        "What was read": parts.what_was_read(),
        "When the network changed": parts.timeline(),
        "The communities": parts.communities(),
        "Who moved": parts.moves(),
        "The map": parts.map(),
    }
    body = [tag("section", tag("h2", heading), content) for heading, content in sections.items()]
    main = tag("main", tag("h1", title), tag("ul.summary", parts.summary()), body)
    document = tag("html", head, tag("body", main), lang="en")
    return f"<!DOCTYPE html>\n{tostring(document, 'unicode', method='html')}\n"


class _Sections:
    def __init__(self, findings: Findings) -> None:
        self.found, self.tables = findings, findings.tables
        self.groups = self.tables.communities.set_index("community")
        share = findings.members["community"].value_counts(normalize=True)[self.groups.index]
        main = share.index[(share >= MIN_SHARE) | (np.arange(len(share)) < 3)]
        self.colours = dict(zip(main.tolist(), PALETTE, strict=False))
        self.leaders = findings.ranked.groupby("community")["row"].first()

    def summary(self) -> Iterator[Element]:
        activity, points, moves = self.tables.activity, self.tables.change_points, self.found.moves
        last = self.found.members.query("snapshot == snapshot.max()")["community"]
        lasting = np.isin(list(self.colours), last).sum()
        yield tag(
            "li",
            tag("b", counted(len(self.colours), "main community", "main communities")),
            f" among {counted(len(self.found.names), 'member')}, from ",
            f"{activity['period'].iloc[0]} to {activity['period'].iloc[-1]}",
            f"; {lasting} still active at the end." if lasting < len(self.colours) else ".",
        )
        if len(points):
            when = _listed(points["period"][:3])
            yield tag("li", "The network as a whole ", tag("b", "changed most around ", when), ".")
        else:
            yield tag("li", tag("b", "No sudden change"), " of the network as a whole was found.")
        if len(moves):
            who = _listed(map(self._name, moves["row"][:3]))
            bold = tag("b", counted(len(moves), "member"), " moved")
            yield tag(
                "li",
                bold,
                " to another community",
                ", most clearly " if len(moves) > 3 else ": ",
                who,
                ".",
            )
        else:
            yield tag("li", tag("b", "No member"), " clearly moved to another community.")

    def what_was_read(self) -> Element:
        model, activity, labels = self.found.model, self.tables.activity, self.found.labels
        events, rule, typical = model.events_, model.snapshots, activity["nodes"].median()
        facts = {
            "Events": f"{len(events):,}, each a contact between two members.",
            "Members": f"{events.n_nodes:,}, with {typical:,.0f} active in a typical period.",
            "Periods": f"{len(activity):,}, named by their start.",
            "Labels": "" if labels is None else f"For {pd.notna(labels).sum():,} of the members.",
            "Reading": "; ".join(events.notes),
        }
        if events.weight is not None:
            facts["Events"] += f" Their weights add up to {events.weight.sum(dtype=float):,.8g}."
        if isinstance(rule, str) and not rule.isdecimal():
            facts["Periods"] += f" Each lasts {'one ' * rule.isalpha()}{rule}."
        if empty := len(model.graphs_) - len(activity):
            facts["Periods"] += f" {counted(empty, 'empty one is', 'empty ones are')} left out."
        return tag("dl", ((tag("dt", key), tag("dd", text)) for key, text in facts.items() if text))

    def timeline(self) -> Iterator[Element]:
        points = self.tables.change_points
        yield tag(
            "p",
            "A change point is a moment at which unusually many members changed whom they deal "
            "with. More or less activity alone does not make one.",
            " None was found." if points.empty else " The red lines mark them.",
        )
        yield charts.timeline(self.tables.activity, points)
        if len(points):
            rows = []
            for rank, point in enumerate(points.itertuples(), 1):
                movers = self.found.moves.query(f"snapshot == {point.snapshot}")["row"]
                more = f" ({len(movers):,} in all)" * (len(movers) > 5)
                who = [self._noun(movers), self._names(movers[:5]), more]
                who = who if len(movers) else ["none stands out"]
                strength = "strong" if point.score > 1.5 * MIN_Z else "moderate"
                rows.append([str(rank), point.period, f"{strength} ({point.score:.1f})", who])
            yield _table(["Change point", "From", "Evidence", "Who moved then"], rows)

    def communities(self) -> Iterator[Element]:
        others = len(self.groups) - len(self.colours)
        grey = f" Grey is for {counted(others, 'smaller one')}." if others else None
        yield tag(
            "p",
            "A community is a group whose members deal mostly with each other. Each band is one "
            "community, and its thickness shows how many members are active. A thin ribbon shows "
            "members going from one to another. It can lag behind the dates under “Who moved”, and "
            "those on the border of two communities may go back and forth.",
            grey,
        )
        used = self.tables.activity["snapshot"].to_numpy()
        columns = used[
            np.linspace(0, len(used) - 1, min(len(used), MOST_COLUMNS)).round().astype(int)
        ]
        members, moved = self.found.members, self.found.flows(columns)
        sizes = members.groupby([self._main(members["community"]), "snapshot"]).size()
        order = [c for c in (*sorted(self.colours), OTHER) if c in sizes.index]
        sizes = sizes.unstack(fill_value=0).loc[order, columns]
        ends = [self._main(moved[end]) for end in ("from_community", "to_community")]
        moved = moved.groupby(["snapshot", *ends])["nodes"].sum().reset_index()
        yield charts.flows(sizes, moved, self.found.periods[columns].tolist(), self.colours)
        yield tag("div.cards", map(self._card, sorted(self.colours)))

    def moves(self) -> Iterator[Element]:
        yield tag(
            "p",
            "A member has moved if its partners changed by more than chance explains, and the new "
            "ones are mostly in another community. A member who is seldom seen cannot show that.",
            " Higher evidence means a clearer move."
            if len(self.found.moves)
            else " None was found.",
        )
        header = ["Member", "When", "From community", "To community"]
        header += ["Chief partners before", "Chief partners after", "Evidence"]
        rows = [
            [
                [tag("b", self._name(move.row)), self._label(move.row)],
                tag("span.date", self.found.periods[move.snapshot]),
                self._community(move.from_community),
                self._community(move.to_community),
                self._names(move.before),
                self._names(move.after),
                f"{move.score:.1f}",
            ]
            for move in self.found.moves.head(MOVES_SHOWN[1]).itertuples()
        ]
        if rows:
            yield _table(header, rows[: MOVES_SHOWN[0]])
        if rest := rows[MOVES_SHOWN[0] :]:
            words = f"The next {len(rest):,}, of {len(self.found.moves):,} in all"
            yield tag("details", tag("summary", words), _table(header, rest))

    def map(self) -> Iterator[Element]:
        found, by_node = self.found, self.found.members.groupby("row")
        movers = found.moves["row"].to_numpy()[:MOVERS_NAMED]
        busiest = by_node["partners"].sum().sort_values(ascending=False, kind="stable").index
        rows = pd.unique(np.concatenate([movers, busiest[:MOST_DOTS]]))[:MOST_DOTS]
        vectors, community = (
            found.model.embedding_[rows],
            by_node["community"].last()[rows].to_numpy(),
        )
        places = fit_projection(vectors)(vectors).astype(float)
        yield tag(
            "p",
            "Each dot is a member as last seen, near those it deals with and in the colour of its "
            "community. Directions and long distances mean nothing. Point at a dot for its name.",
            " The clearest movers are ringed." * bool(len(movers)),
            f" The {len(rows):,} most active are shown." * (len(rows) < len(busiest)),
        )
        tips = [
            f"{name}, community {c}" for name, c in zip(found.names[rows], community, strict=True)
        ]
        named = dict(enumerate(found.names[movers]))
        badges = {c: dots for c in self.colours if len(dots := np.flatnonzero(community == c)) > 2}
        yield charts.node_map(
            places, [self.colours.get(c, GREY) for c in community], tips, named, badges
        )
        if found.labels is not None:
            labels = pd.Series(found.labels[rows], dtype=object)
            colours = self._label_colours(labels)
            key = [
                tag("span.key", _swatch(c), tag("bdi", name)) for name, c in sorted(colours.items())
            ]
            yield tag("p", "The same map, coloured by label: ", key)
            tips = (found.names[rows] + ", " + labels.fillna("no label")).tolist()
            yield charts.node_map(places, [colours.get(x, GREY) for x in labels], tips, named, {})

    def _label_colours(self, labels: pd.Series) -> dict[str, str]:
        """The commonest labels' colours: that of a community which is mostly theirs, if any."""
        groups = self.groups.loc[list(self.colours)].query("label_share > 0.5")
        colours = {label: self.colours[c] for c, label in groups["label"].drop_duplicates().items()}
        others = [label for label in labels.value_counts().index if label not in colours]
        free = [colour for colour in PALETTE if colour not in colours.values()]
        return colours | dict(zip(others, free, strict=False))

    def _card(self, community: int) -> Element:
        group = self.groups.loc[community]
        rows = self.found.ranked.query(f"community == {community}")["row"]
        rest = rows[MAIN_MEMBERS:MOST_MEMBERS]
        facts = f"{group['first']} to {group['last']}; typically {group['typical_size']:,} active."
        label = None
        if pd.notna(group.get("label")):
            label = [
                " Commonest label: ",
                tag("bdi", group["label"]),
                f" ({group['label_share']:.0%}).",
            ]
        more = f"{len(rest):,} more" + f", of {len(rows):,} in all" * (len(rows) > MOST_MEMBERS)
        return tag(
            "div.card",
            tag("h3", self._community(community, "Community ")),
            tag("p.note", facts, label, self._history(community)),
            tag("p", "Main members: ", self._names(rows[:MAIN_MEMBERS])),
            tag("details", tag("summary", more), self._names(rest)) if len(rest) else None,
            style=f"border-top-color:{self.colours[community]}",
        )

    def _history(self, community: int) -> Iterator[str]:
        for event in self.tables.community_events.query(f"community == {community}").itertuples():
            if event.event in ("split", "merge"):
                verb = "Split from" if event.event == "split" else "Merged into"
                yield f" {verb} community {event.other} ({event.period})."
            elif event.event == "end":
                yield " Then it ended."

    def _main(self, communities: pd.Series) -> pd.Series:
        return communities.where(communities.isin(self.colours), OTHER)

    def _community(self, number: int, word: str = "") -> list[Any]:
        """Its colour and number, with its usual label or else its main member."""
        if number < 0:
            return ["none"]
        group = self.groups.loc[number]
        leader = self.leaders[number]
        about = ["around ", self._noun([leader]), self._name(leader)]
        if group.get("label_share", 0) > 0.5:
            about = ["mostly ", tag("bdi", group["label"])]
        swatch = _swatch(self.colours.get(number, GREY))
        return [
            tag("span.date", swatch, tag("b", f"{word}{number}")),
            " ",
            tag("span.note", "(", about, ")"),
        ]

    def _name(self, row: int) -> Element:
        return tag("bdi", self.found.names[row])

    def _names(self, rows: Iterable[int]) -> list[Any]:
        return [part for row in rows for part in (", ", self._name(row))][1:]

    def _noun(self, rows: Iterable[int]) -> str:
        """A word to put before names that would else be read as counts."""
        names = self.found.names[list(rows)]
        return f"member{'s' * (len(names) > 1)} " * all(name.isdecimal() for name in names)

    def _label(self, row: int) -> Element | None:
        labels = self.found.labels
        return None if labels is None or pd.isna(labels[row]) else tag("div.note", labels[row])


def _swatch(colour: str) -> Element:
    return tag("span.swatch", style=f"background:{colour}")


def _listed(items: Iterable[Any]) -> list[Any]:
    """a, b and c."""
    *rest, last = items
    return [[part for item in rest for part in (", ", item)][1:], " and " * bool(rest), last]


def _table(header: list[str], rows: list[list[Any]]) -> Element:
    head = tag("thead", tag("tr", (tag("th", name) for name in header)))
    body = tag("tbody", (tag("tr", (tag("td", cell) for cell in row)) for row in rows))
    return tag("div.scroll", tag("table", head, body))
