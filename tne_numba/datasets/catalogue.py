"""The public data sets: who made each, how it is read, and how the papers cut it."""

from __future__ import annotations

import logging
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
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


CATALOGUE = {
    "school": Entry(
        "contacts in a high school: the MTNE authors' training file",
        "Huang et al. 2020 (MTNE), from SocioPatterns (Fournet and Barrat 2014)",
        formats.edge_list("source,target,time", time_unit=None),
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
        formats.edge_list("source,target,_,time"),
        stands_in_for="MTNE's Digg, which is another network",
    ),
    "reality-call": Entry(
        "mobile phone calls",
        NETWORK_REPOSITORY,
        formats.edge_list("source,target,time"),
        stands_in_for="MTNE's Mobile, which is private",
    ),
    "fb-messages": Entry(
        "messages in a student community, 2004",
        NETWORK_REPOSITORY,
        formats.edge_list("source,target,time"),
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
        formats.edge_list("time,source,target"),
        licence=NON_COMMERCIAL,
        snapshots=10,
    ),
    "ia-retweet-pol": Entry(
        "political retweets",
        NETWORK_REPOSITORY,
        formats.edge_list("source,target,time"),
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
        formats.edge_list("_,source,target,time"),
    ),
    "enron": Entry("company e-mail", DYGLIB, formats.edge_list("_,source,target,time")),
    "highschool-2012": Entry(
        "contacts in a high school, with five classes",
        "SocioPatterns (Fournet and Barrat 2014)",
        formats.edge_list("time,source,target"),
        formats.label_list,
        licence=NON_COMMERCIAL,
    ),
    "hospital": Entry(
        "contacts on a hospital ward, with four roles",
        "SocioPatterns (PLoS ONE 8(9) e73970)",
        formats.edge_list("time,source,target"),
        formats.hospital_labels,
        licence=NON_COMMERCIAL,
    ),
    "workplace-2013": Entry(
        "contacts in an office building, with five departments",
        "SocioPatterns (Génois et al. 2015)",
        formats.edge_list("time,source,target"),
        formats.label_list,
        licence="CC0",
    ),
    "bitcoin-alpha": Entry(
        "who rated whom on a trading platform, with the signed ratings",
        "SNAP (Kumar et al. 2016)",
        formats.edge_list("source,target,rating,time", values=["rating"]),
    ),
    "bitcoin-alpha-labelled": Entry(
        "bitcoin-alpha from the rated user to the rater, with anomalous events labelled",
        "SNAP (Kumar et al. 2016), labelled by Lee et al. 2024 (SLADE)",
        formats.labelled_bitcoin_events,
    ),
    "wikipedia": Entry(
        "which user edited which page in one month, without the edits' features",
        "Kumar et al. 2019 (JODIE)",
        formats.edge_list("source,target,time", bipartite=True),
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

    Ids are whole numbers. Event lists come as a plain frame of source, target and time would:
    unweighted, with their self-loops, and directed unless each pair's ids are sorted.
    ia-facebook and academic come in steps, weighted and undirected.
    """
    files = fetch(name)
    entry = CATALOGUE[name]
    events = entry.events(files)
    values = dict(events.values)
    event_labels = values.pop("label").astype(np.int64) if "label" in values else None
    events = replace(events, nodes=events.nodes.astype(np.int64), values=values)
    labels = None
    if entry.labels:
        found = entry.labels(files).rename("label")
        found.index = pd.Index(found.index.astype(np.int64), name="node")
        labels = found[found.index.isin(events.nodes)].sort_index()
    dataset = Dataset(
        name,
        events,
        labels,
        entry.snapshots,
        entry.stride,
        entry.citation,
        entry.licence,
        entry.stands_in_for,
        event_labels=event_labels,
    )
    log.info("%s", dataset)
    return dataset
