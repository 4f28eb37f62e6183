"""Write the sample files in this folder: python data/make_samples.py"""

from pathlib import Path

from tne_numba.datasets import make_network


def write_samples(folder: Path) -> None:
    network = make_network(120, 6000, n_communities=4, n_switching=4, readable=True)
    tables = {
        "messages.csv": network.events.to_frame(),
        "teams.csv": network.labels.reset_index(),
        "moves.csv": network.switched.reset_index().assign(time=network.switch_time),
    }
    for name, table in tables.items():
        table.to_csv(folder / name, index=False, lineterminator="\n")


if __name__ == "__main__":
    write_samples(Path(__file__).parent)
