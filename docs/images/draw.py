"""Draw the pictures of the README and docs/plots.md: python docs/images/draw.py [NAME ...]

overview and plot-bidne show workplace-2013, by SocioPatterns (Génois et al. 2015), which is CC0.
The others show generated networks. changes.png is a browser's screenshot of the first command in
docs/changes.md.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap

import tne_numba as tne
from tne_numba import plots
from tne_numba.changes.dates import snapshot_names
from tne_numba.plots.canvas import INK, MUTED
from tne_numba.plots.colours import PALETTE

HERE = Path(__file__).parent


def office():
    """The departments, the contacts, and the same with two people's ids swapped after a week."""
    data = tne.datasets.load("workplace-2013")
    frame = data.events.to_frame()
    partners = frame.drop_duplicates(["source", "target"])[["source", "target"]].stack()
    busiest = partners.value_counts().groupby(data.labels).idxmax()
    a, b = busiest[["DISQ", "SRH"]]
    later, ends = frame["time"] >= 7 * 86_400, ["source", "target"]
    frame.loc[later, ends] = frame.loc[later, ends].replace({a: b, b: a})
    return data.labels.rename("department"), data.events, tne.as_events(frame, time_unit="s")


def memberships(model, labels, ax):
    """A row for each person, by department, and a column for each day, coloured by community."""
    days = dict(zip(snapshot_names(model.graphs_), model.communities_, strict=True))
    table = pd.DataFrame({day: each for day, each in days.items() if len(each)}).astype(float)
    order = pd.DataFrame({"label": labels, "usual": table.median(axis=1)}).dropna()
    order = order.sort_values(["label", "usual"])
    department = np.unique(order["label"], return_inverse=True)[1]
    main = pd.Series(department, order.index).groupby(order["usual"]).agg(lambda x: x.mode()[0])
    spare = iter(PALETTE[department.max() + 1 :])
    count = int(table.max(axis=None)) + 1
    colours = [
        PALETTE[main[c]] if c in main.drop_duplicates() else next(spare) for c in range(count)
    ]
    style = {"cmap": ListedColormap(colours), "vmin": -0.5, "vmax": count - 0.5}
    ax.pcolormesh(table.loc[order.index], **style)
    sizes = order.groupby("label").size()
    ax.vlines(range(1, table.shape[1]), 0, len(order), color="white", linewidth=1.5)
    ax.hlines(sizes.cumsum()[:-1], 0, table.shape[1], color="white", linewidth=3)
    ax.set_yticks(sizes.cumsum() - sizes / 2, sizes.index)
    ax.set_xticks(np.arange(table.shape[1])[::3] + 0.5, table.columns[::3])
    ax.tick_params(length=0, labelcolor=MUTED, labelsize=9)
    ax.invert_yaxis()
    ax.spines[:].set_visible(False)


def overview():
    """The README's picture: one panel for each question."""
    labels, events, swapped = office()
    figure, (teams, days, moves) = plt.subplots(1, 3, figsize=(13, 4.4), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.12, h_pad=0.1)
    plots.node_map(tne.MTNE().fit(events), labels, ax=teams)
    memberships(tne.BiDNE("day").fit(events), labels, days)
    plots.node_paths(tne.BiDNE("day").fit(swapped), labels, legend=False, ax=moves)
    words = {
        teams: ("Who belongs together", "MTNE's vectors of 92 office workers"),
        days: ("Which groups last", "Each person's community by day (white: not seen)"),
        moves: ("Who moved, and where to", "We swapped two people's ids; moves() finds them"),
    }
    for ax, (title, caption) in words.items():
        ax.set_title(title, loc="left", fontsize=13, fontweight="bold", color=INK)
        ax.set_xlabel(caption, fontsize=10, color=MUTED)
    return figure, 120


def plot_bidne():
    labels, _, swapped = office()
    return plots.overview(tne.BiDNE("day").fit(swapped), labels), 80


def plot_mtne():
    data = tne.datasets.make_network(200, 12_000, 5, readable=True)
    return plots.overview(tne.MTNE().fit(data.events), data.labels), 80


def plot_large():
    data = tne.datasets.make_network(50_000, 1_000_000, 24)
    return plots.node_map(tne.MTNE().fit(data.events), data.labels).figure, 90


PICTURES = {
    "overview": overview,
    "plot-bidne": plot_bidne,
    "plot-mtne": plot_mtne,
    "plot-large": plot_large,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or PICTURES:
        figure, dpi = PICTURES[name]()
        plots.save(figure, HERE / f"{name}.png", dpi)
