"""Draw the pictures of the README and docs/plots.md: python docs/images/draw.py

All of them show generated networks.
"""

from pathlib import Path

import matplotlib.pyplot as plt

import tne_numba as tne
from tne_numba import plots

HERE = Path(__file__).parent


def front_page(network, mtne, bidne):
    """The README's picture: one panel for each question that the models answer."""
    figure, (teams, moves, triads) = plt.subplots(
        1, 3, figsize=(13, 4.4), width_ratios=(1.13, 1.13, 1), layout="constrained"
    )
    figure.get_layout_engine().set(w_pad=0.12, h_pad=0.1)
    plots.node_map(mtne, network.labels, legend=False, ax=teams)
    plots.node_paths(bidne, network.labels, nodes=network.switched.index, legend=False, ax=moves)
    plots.triad_weights(mtne, ax=triads)
    words = {
        teams: ("Who belongs together", "MTNE's vectors, coloured by planted community"),
        moves: ("Who moved, and where to", "Bi-DNE's paths for three nodes that change community"),
        triads: ("How new links come about", "MTNE's weights of the nine triad types"),
    }
    for ax, (title, caption) in words.items():
        ax.set_title(title, loc="left", fontsize=13, fontweight="bold")
        ax.set_xlabel(caption, fontsize=10, color="#6b7280")
    return figure


def main():
    network = tne.datasets.make_network(1000, 80_000, 7, n_switching=3, readable=True)
    mtne, bidne = tne.MTNE().fit(network.events), tne.BiDNE(snapshots=6).fit(network.events)
    plots.save(front_page(network, mtne, bidne), HERE / "overview.png", dpi=120)

    small = tne.datasets.make_network(200, 12_000, 5, n_switching=3, readable=True)
    for name, model in (("mtne", tne.MTNE()), ("bidne", tne.BiDNE(snapshots=6))):
        figure = plots.overview(model.fit(small.events), small.labels)
        plots.save(figure, HERE / f"plot-{name}.png", dpi=80)

    large = tne.datasets.make_network(50_000, 1_000_000, 24)
    ax = plots.node_map(tne.MTNE().fit(large.events), large.labels)
    plots.save(ax.figure, HERE / "plot-large.png", dpi=90)


if __name__ == "__main__":
    main()
