"""Networks whose communities, closing triads and bursts are known, at any size."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from tne_numba.base.params import FLAG, number, whole
from tne_numba.datasets.dataset import Dataset
from tne_numba.engine.alias import alias_table, draw
from tne_numba.engine.jit import inline, kernel
from tne_numba.engine.memory import ensure_memory
from tne_numba.engine.random import below, bits, derive, uniform
from tne_numba.graph.clock import Clock
from tne_numba.graph.events import Events

SECONDS = 120 * 86_400  # the period of every generated network
FIRST_DAY = pd.Timestamp("2024-01-01")
CONTACTS = 8  # how many of its latest contacts a node can introduce to each other
BURST_LENGTH = 0.01  # the longest pause within a burst, as a share of the period
STEP = 1_000_000  # events in one kernel call, so that Ctrl-C is heard


class Probabilities(NamedTuple):
    """The odds of each way in which an event comes about."""

    mixing: float
    closure: float
    bursts: float
    pause_bits: int  # a burst goes on within 2 ** pause_bits events


class Population(NamedTuple):
    """Who belongs where in one phase, with alias tables that draw nodes by their activity."""

    community: np.ndarray
    moved: np.ndarray  # the nodes that switched at the phase's start
    everyone: np.ndarray
    members: np.ndarray  # community c is rows bounds[c]:bounds[c + 1]
    bounds: np.ndarray


class History(NamedTuple):
    """The events so far, and each node's latest contacts in a ring."""

    source: np.ndarray
    target: np.ndarray
    time: np.ndarray
    contacts: np.ndarray
    n_contacts: np.ndarray


def make_network(
    n_nodes: int = 300,
    n_events: int = 20_000,
    n_communities: int = 5,
    *,
    mixing: float = 0.15,
    closure: float = 0.3,
    bursts: float = 0.3,
    skew: float = 0.5,
    n_switching: int = 0,
    switch_at: float = 0.5,
    readable: bool = False,
    random_state: int = 0,
) -> Dataset:
    """120 days of directed messages among equal communities, with no self-loops.

    Each event either goes on with a recent conversation or starts one. The partner in a new one
    is anyone at all, a contact of a contact, or any member of the sender's community.

    Args:
        n_nodes: The number of nodes. One that gets no event is left out.
        n_events: The number of events.
        n_communities: The number of communities.
        mixing: The share of new conversations that take no notice of communities.
        closure: The share of the others that try to close a triad within the community.
        bursts: The share of events that repeat or answer a recent one.
        skew: The k-th most active node has activity k ** -skew; 0 makes all alike.
        n_switching: How many nodes move to another community.
        switch_at: When they move, as a share of the period.
        readable: Give ids such as "user017", labels such as "team 2" and dates from 2024,
            in place of whole numbers and seconds from 0.
        random_state: The seed.

    Returns:
        The `events`, each node's first community as `labels`, and, if any nodes move, their new
        communities as `switched` and the moment as `switch_time`.

    >>> make_network(100, 5000, n_communities=4)
    generated: 5,000 events among 100 nodes, 4 classes
    """
    whole(2).check("n_nodes", n_nodes)
    whole(1).check("n_events", n_events)
    whole(1, n_nodes // 2).check("n_communities", n_communities)
    whole(0, n_nodes if n_communities > 1 else 0).check("n_switching", n_switching)
    whole(0, 2**63 - 1).check("random_state", random_state)
    number(0, 2).check("skew", skew)
    FLAG.check("readable", readable)
    shares = {"mixing": mixing, "closure": closure, "bursts": bursts, "switch_at": switch_at}
    for name, share in shares.items():
        number(0, 1).check(name, share)
    n_nodes, n_events = int(n_nodes), int(n_events)
    ensure_memory(72 * n_events + 160 * n_nodes, f"generating {n_events:,} events")

    random = np.random.RandomState(derive(random_state) % 2**32)  # NumPy keeps this stream fixed
    rank = random.permutation(n_nodes)
    activity, before = (rank + 1.0) ** -skew, rank % n_communities
    after, movers = before.copy(), random.permutation(n_nodes)[:n_switching]
    after[movers] += random.randint(1, max(n_communities, 2), n_switching)
    after %= n_communities

    pause_bits = int(n_events * BURST_LENGTH).bit_length()
    odds = Probabilities(float(mixing), float(closure), float(bursts), pause_bits)
    switch = round(switch_at * n_events) if n_switching else n_events
    phases = [
        (_population(before, before, activity), 0, switch),
        (_population(after, before, activity), switch, n_events),
    ]
    history = _simulate(phases, odds, derive(random_state, 1))
    return _dataset(history, before, after, switch * SECONDS // n_events, readable)


def _population(community: np.ndarray, earlier: np.ndarray, activity: np.ndarray) -> Population:
    order = np.argsort(community, kind="stable")
    bounds = np.append(0, np.cumsum(np.bincount(community)))
    members = alias_table(activity[order], order, bounds)
    return Population(community, community != earlier, alias_table(activity), members, bounds)


def _simulate(phases: list[tuple[Population, int, int]], odds: Probabilities, seed: int) -> History:
    last, _, n_events = phases[-1]
    n_nodes = len(last.community)
    history = History(
        source=np.empty(n_events, np.int32),
        target=np.empty(n_events, np.int32),
        time=np.empty(n_events, np.int64),
        contacts=np.empty((n_nodes, CONTACTS), np.int32),
        n_contacts=np.zeros(n_nodes, np.int64),
    )
    for people, begin, end in phases:
        history.n_contacts[people.moved] = 0
        for start in range(begin, end, STEP):
            _add_events(history, people, odds, begin, start, min(start + STEP, end), seed)
    return history


@kernel
def _add_events(
    history: History,
    people: Population,
    odds: Probabilities,
    phase: int,
    start: int,
    stop: int,
    seed: int,
) -> None:
    """Events `start:stop` of the phase that began with event `phase`."""
    for i in range(start, stop):
        own = bits(seed, i)
        # Pauses are spread evenly over the powers of two, which gives bursts their heavy tail.
        recent = i - 1 - below(own, 0, 1 << below(own, 1, odds.pause_bits + 1))
        if recent >= phase and uniform(own, 2) < odds.bursts:
            x, y = int(history.source[recent]), int(history.target[recent])
            if uniform(own, 3) < 0.5:
                x, y = y, x
        else:
            x = int(draw(people.everyone, 0, len(people.everyone), own, 4))
            y = _new_partner(history, people, odds, x, bits(own, 5))
            _remember(history, x, y)
            _remember(history, y, x)
        history.source[i], history.target[i] = x, y
        history.time[i] = (i * SECONDS + below(own, 6, SECONDS)) // len(history.time)


@inline
def _new_partner(
    history: History, people: Population, odds: Probabilities, x: int, seed: int
) -> int:
    n_nodes, home = len(people.community), people.community[x]
    table, start, stop = people.members, people.bounds[home], people.bounds[home + 1]
    if uniform(seed, 0) < odds.mixing:
        table, start, stop = people.everyone, 0, n_nodes
    elif uniform(seed, 1) < odds.closure:
        y = _contact(history, _contact(history, x, seed, 2), seed, 3)
        if y != x and people.community[y] == home:
            return y
    for attempt in range(4, 12):
        y = draw(table, start, stop, seed, attempt)
        if y != x:
            return y
    if stop - start > 1:  # x is nearly all of the activity here: take its neighbour in the table
        return table[start + (1 if table[start, 0] == x else 0), 0]
    return (x + 1) % n_nodes


@inline
def _contact(history: History, x: int, seed: int, counter: int) -> int:
    """One of x's latest contacts, or x itself if it has none."""
    known = min(history.n_contacts[x], CONTACTS)
    return history.contacts[x, below(seed, counter, known)] if known else x


@inline
def _remember(history: History, x: int, y: int) -> None:
    history.contacts[x, history.n_contacts[x] % CONTACTS] = y
    history.n_contacts[x] += 1


def _dataset(
    history: History, before: np.ndarray, after: np.ndarray, switch_second: int, readable: bool
) -> Dataset:
    ids, teams = np.arange(len(before)), np.arange(before.max() + 1)
    time, clock, switch_time = history.time, Clock("s"), switch_second
    if readable:
        ids = np.array([f"user{i:0{max(3, len(str(ids[-1])))}}" for i in ids], dtype=object)
        teams = np.array([f"team {team + 1}" for team in teams], dtype=object)
        time, clock = time * 10**9 + FIRST_DAY.value, Clock("ns", dated=True)
        switch_time = FIRST_DAY + pd.Timedelta(seconds=switch_second)
    events = Events(ids, history.source, history.target, time, clock=clock).canonical()
    seen = events.index.find(ids) >= 0

    def labels(community: np.ndarray, who: np.ndarray) -> pd.Series:
        return pd.Series(teams[community[who]], pd.Index(ids[who], name="node"), name="label")

    moved = before != after
    return Dataset(
        "generated",
        events,
        labels(before, seen),
        switched=labels(after, seen & moved) if moved.any() else None,
        switch_time=switch_time if moved.any() else None,
    )
