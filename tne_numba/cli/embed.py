"""Learn a vector for each node from files of events.

examples:
  tne embed messages.csv -o vectors.csv --save model.npz
  tne embed messages.csv --model bidne --snapshots month -o steps.csv
  tne embed contacts.dat --columns time,source,target --undirected --max-triads 3
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from tne_numba.cli import options
from tne_numba.errors import InputError

if TYPE_CHECKING:
    from tne_numba.io.export import Tables


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="events; a folder of snapshots; - for stdin"
    )
    options.add_output_options(parser)
    options.add_input_options(parser)
    options.add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    from tne_numba.base.embedding import EmbeddingModel
    from tne_numba.io.export import check_ids

    options.check_outputs(args, args.files, vectors=True)
    model = options.build_model(args)
    if not isinstance(model, EmbeddingModel):
        raise InputError(f"{args.model} ranks links and writes no vectors: use tne recommend")
    events = options.read_input(args)
    check_ids(args.output, events.nodes)
    model.fit(events)
    options.write_outputs(args, vector_table(model, args.output), model)


def vector_table(model: Any, output: str | None) -> Tables:
    """The model's vectors in the shape that `output` can hold."""
    from tne_numba.base.embedding import vector_frame
    from tne_numba.base.snapshot import SnapshotModel
    from tne_numba.io.export import table_format

    if not isinstance(model, SnapshotModel):
        return model.to_frame()
    if table_format(output) == "emb":
        options.log.info(".emb holds one vector a node: writing each node's latest")
        return vector_frame({"node": model.nodes_}, model.embedding_)
    return model.frames()
