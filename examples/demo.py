"""Embed a generated network with both models, and see whether they find what was planted.

Run it with `make demo`. It needs no download.
"""

import logging
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

import tne_numba as tne

N_TEAMS, N_SWITCHING = 6, 5
RESULTS = Path("results")


def agreement(vectors, teams):
    """How well clusters of the vectors, found without any label, match the teams: 1 is exactly."""
    clusters = KMeans(N_TEAMS, n_init=10, random_state=0).fit_predict(vectors)
    return adjusted_rand_score(teams, clusters)


def main():
    logging.basicConfig(format="%(message)s")
    logging.getLogger("tne_numba").setLevel(logging.INFO)
    network = tne.datasets.make_network(
        600, 40_000, N_TEAMS, n_switching=N_SWITCHING, readable=True
    )
    print(network)
    print(f"{N_SWITCHING} of the users change team on {network.switch_time:%Y-%m-%d}.\n")

    mtne = tne.MTNE().fit(network.events)
    bidne = tne.BiDNE(snapshots=6).fit(network.events)

    teams = network.labels.drop(network.switched.index)
    shuffled = np.random.default_rng(0).permutation(teams)
    print("Do clusters of the vectors match the planted teams? (adjusted Rand index; 1 is exact)")
    for name, model in (("MTNE", mtne), ("Bi-DNE", bidne)):
        vectors = model.transform(teams.index)
        found, chance = agreement(vectors, teams), agreement(vectors, shuffled)
        print(f"  {name:<7}{found:5.2f}   chance {abs(chance):.2f}")

    movers = bidne.movers(k=N_SWITCHING)["node"]
    print(f"\nBi-DNE's top movers: {', '.join(movers)}")
    print(
        f"  {movers.isin(network.switched.index).sum()} of these {N_SWITCHING} did change team.\n"
    )

    if find_spec("matplotlib") is None:
        print('For pictures, run pip install ".[plot]" and try again.')
        return
    RESULTS.mkdir(exist_ok=True)
    for name, model in (("mtne", mtne), ("bidne", bidne)):
        path = RESULTS / f"demo-{name}.png"
        tne.plots.save(tne.plots.overview(model, network.labels.rename("planted")), path)
        print(f"Wrote {path}")


if __name__ == "__main__":
    main()
