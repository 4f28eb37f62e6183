"""Save a tiny model of each kind, with its answers, for test_released_formats.py.

Run `python -m tests.base.released.make` after adding a model or raising the format's version.
It writes only what is missing: a file that was released is never made again.
"""

from pathlib import Path

import numpy as np
import pandas as pd

import tne_numba as tne
from tests.base.models import NAMES, UPDATABLE, make
from tne_numba.base.embedding import EmbeddingModel
from tne_numba.graph.snapshots import cut
from tne_numba.io.model_file import VERSION

HERE = Path(__file__).parent
CURRENT = HERE / f"format-{VERSION}"


def networks():
    """One network in each of the forms that a file has to hold."""
    events = tne.datasets.make_network(12, 90, 2, readable=True).events
    dated = events.to_frame()
    dated["time"] = dated["time"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    numbers = {"source": events.source, "target": events.target, "time": np.arange(90) / 4}
    numbers["weight"] = 1 + np.arange(90) % 3
    snapshots = cut(events, 3)
    return {
        "dates": tne.as_events(dated),
        "numbers": tne.as_events(numbers, directed=False),
        "sides": tne.as_events(dated.assign(target="to " + dated["target"]), bipartite=True),
        "steps": tne.as_events([snapshots[a] for a in range(3)]),
    }


def answers(model):
    """What a user would ask of the model, as a table."""
    if isinstance(model, EmbeddingModel):
        return model.to_frame()
    asked = model.events_.to_frame().tail(20).reset_index(drop=True)
    source, target = asked["source"], asked["target"]
    then, now = model.score_links(source, target, asked["time"]), model.score_links(source, target)
    return pd.DataFrame({"source": source, "target": target, "then": then, "now": now})


def main(folder=CURRENT):
    folder.mkdir(exist_ok=True)
    for form, events in networks().items():
        for name in NAMES if form == "dates" else UPDATABLE:
            path = folder / f"{name}.{form}.npz"
            if path.exists():
                continue
            model = make(name, n_components=4)
            if "n_hidden" in model.get_params():
                model.set_params(n_hidden=16)
            answers(model.fit(events)).to_csv(path.with_suffix(".csv"), index=False)
            model.save(path)
            print(f"wrote {path.name}")


if __name__ == "__main__":
    main()
