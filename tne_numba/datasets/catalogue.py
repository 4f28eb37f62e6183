"""The public data sets: who made each, how it is read, and how the papers cut it."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from tne_numba.datasets import formats
from tne_numba.datasets.dataset import Dataset
from tne_numba.datasets.download import fetch
from tne_numba.graph.events import Events

log = logging.getLogger("tne_numba")

NON_COMMERCIAL = "CC BY-NC-SA 3.0"
NETWORK_REPOSITORY = "Network Repository (Rossi and Ahmed 2015)"
DYGLIB = "Poursafaei et al. 2022, as used by DyGLib (Yu et al. 2023)"


@dataclass(frozen=True)
class Entry:
    """`events` and `labels` read a data set from its files; `Dataset` explains the rest."""

    about: str
    citation: str
    events: Callable[[list[Path]], Events]
    labels: Callable[[list[Path]], pd.Series] | None = None
    licence: str = "none stated"
    stands_in_for: str | None = None
    snapshots: int | str | None = None
    stride: int | str | None = None


def _columns(roles: str, unit: str | None = "s", **options) -> Callable[[list[Path]], Events]:
    return partial(formats.edge_list, columns=roles, unit=unit, **options)


CATALOGUE = {
    "school": Entry(
        "contacts in a high school: the MTNE authors' training file",
        "Huang et al. 2020 (MTNE), from SocioPatterns (Fournet and Barrat 2014)",
        _columns("source,target,time", unit=None),
        formats.label_list,
        licence=f"MIT (the authors' repository); the original is {NON_COMMERCIAL}",
    ),
    "dblp": Entry(
        "co-authorships over 27 years, with ten research areas",
        "Zuo et al. 2018, repacked by Passos, Carlini and Trani 2024",
        formats.dblp_events,
        formats.dblp_labels,
    ),
    "digg": Entry(
        "replies on a news site",
        "De Choudhury et al. 2009, through KONECT",
        _columns("source,target,_,time", skiprows=1),
        stands_in_for="MTNE's Digg, which is another network",
    ),
    "reality-call": Entry(
        "mobile phone calls",
        NETWORK_REPOSITORY,
        _columns("source,target,time", skiprows=1),
        stands_in_for="MTNE's Mobile, which is private",
    ),
    "fb-messages": Entry(
        "messages in a student community, 2004",
        NETWORK_REPOSITORY,
        _columns("source,target,time", sep=","),
        snapshots=7,
    ),
    "ia-facebook": Entry(
        "wall posts in 24 monthly steps",
        "Viswanath et al. 2009",
        formats.facebook_events,
        snapshots=24,
    ),
    "ia-contacts-dublin": Entry(
        "contacts between visitors of an exhibition",
        "SocioPatterns (Isella et al. 2011)",
        formats.dublin_events,
        licence=NON_COMMERCIAL,
        snapshots=10,
    ),
    "ia-retweet-pol": Entry(
        "political retweets",
        NETWORK_REPOSITORY,
        _columns("source,target,time", sep=","),
        snapshots=6,
    ),
    "academic": Entry(
        "co-authorships in 36 yearly steps",
        "Zhou et al. 2018 (DynamicTriad)",
        formats.academic_events,
        snapshots="4 steps",
        stride=2,
    ),
    "uci": Entry(
        "the fb-messages network, prepared for streaming forecasts",
        DYGLIB,
        _columns("_,source,target,time", sep=",", skiprows=1),
    ),
    "enron": Entry("company e-mail", DYGLIB, _columns("_,source,target,time", sep=",", skiprows=1)),
    "highschool-2012": Entry(
        "contacts in a high school, with five classes",
        "SocioPatterns (Fournet and Barrat 2014)",
        _columns("time,source,target"),
        formats.label_list,
        licence=NON_COMMERCIAL,
    ),
    "hospital": Entry(
        "contacts on a hospital ward, with four roles",
        "SocioPatterns (PLoS ONE 8(9) e73970)",
        _columns("time,source,target"),
        formats.hospital_labels,
        licence=NON_COMMERCIAL,
    ),
    "workplace-2013": Entry(
        "contacts in an office building, with five departments",
        "SocioPatterns (Génois et al. 2015)",
        _columns("time,source,target"),
        formats.label_list,
        licence="CC0",
    ),
    "bitcoin-alpha": Entry(
        "who rated whom on a trading platform; the ratings are left out",
        "SNAP (Kumar et al. 2016)",
        _columns("source,target,_,time", sep=","),
    ),
}


def names() -> list[str]:
    """The names that `load` takes."""
    return list(CATALOGUE)


def describe() -> pd.DataFrame:
    """A row for each data set: what it is, its credit and its licence. Nothing is downloaded."""
    columns = ["about", "citation", "licence", "stands_in_for"]
    rows = [[getattr(entry, column) for column in columns] for entry in CATALOGUE.values()]
    return pd.DataFrame(rows, index=pd.Index(names(), name="name"), columns=columns)


def load(name: str) -> Dataset:
    """A public data set, from the cache or else downloaded into it. Print it to see its credit.

    Event lists come as a plain frame of source, target and time would: directed, unweighted and
    with their self-loops. ia-facebook and academic come in steps, weighted and undirected.
    """
    files = fetch(name)
    entry = CATALOGUE[name]
    events = entry.events(files)
    labels = None
    if entry.labels:
        labels = entry.labels(files).rename("label").rename_axis("node")
        labels = labels[events.index.find(labels.index) >= 0]
    dataset = Dataset(
        name,
        events,
        labels,
        entry.snapshots,
        entry.stride,
        entry.citation,
        entry.licence,
        entry.stands_in_for,
    )
    log.info("%s", dataset)
    return dataset
