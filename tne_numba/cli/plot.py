"""Draw a saved model: its map, its changes and what it learned.

kinds:
  overview    all that applies to the model, in one figure (the default)
  map         the nodes, coloured by label or else by community
  snapshots   the map at several snapshots, in one projection, with some nodes' paths
  paths       the latest map, with the paths of the nodes that moved
  drift       how far the nodes moved at each snapshot, and the change points
  triads      MTNE's nine triad types and their weights
  half-lives  how fast MTNE's nodes forget, and how sure that is
  growth      Bi-DNE's real and fitted growth
  loss        the training loss by epoch

examples:
  tne plot model.npz -o model.png --labels teams.csv
  tne plot steps.npz -o moves.svg --kind snapshots --node ana bo --snapshot 0 2024-03 -1
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from tne_numba.cli.options import is_model_file, read_labels
from tne_numba.errors import InputError, require

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAP = ("labels", "node", "projection")
# Each kind's function in tne_numba.plots, and the options that it takes.
KINDS = {
    "overview": ("overview", (*_MAP, "snapshot")),
    "map": ("node_map", (*_MAP, "snapshot")),
    "snapshots": ("snapshot_maps", (*_MAP, "snapshot")),
    "paths": ("node_paths", _MAP),
    "drift": ("drift", ()),
    "triads": ("triad_weights", ()),
    "half-lives": ("half_lives", ()),
    "growth": ("growth", ()),
    "loss": ("loss_curve", ()),
}


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model_file", metavar="MODEL.npz", help="a model saved with --save")
    add("-o", "--output", metavar="FIGURE", required=True, help="a .png, .svg or .pdf file")
    add("--kind", choices=list(KINDS), default="overview", metavar="KIND", help="see above")
    add("--labels", metavar="FILE", help="ids and their labels, to colour the nodes by")
    add("--label-columns", metavar="ROLES", help="the label file's columns, as in node,_,label")
    add("--encoding", metavar="NAME", help="the label file's encoding (default: UTF-8)")
    add("--node", nargs="+", action="extend", metavar="ID", help="nodes to name or follow")
    add(
        "--snapshot",
        nargs="+",
        type=_number_or_date,
        metavar="N|DATE",
        help="which to show; -1 is the last",
    )
    add(
        "--projection", choices=("tsne", "pca"), help="tsne shows clusters (default); pca is linear"
    )
    add("--dpi", type=int, default=150, metavar="N", help="dots per inch (default: 150)")


def run(args: argparse.Namespace) -> None:
    from tne_numba import load, plots

    _check(args)
    figure: Figure = require("matplotlib.figure", "plot").Figure()
    model, draw = load(args.model_file), getattr(plots, KINDS[args.kind][0])
    draw(model, **_arguments(args, model), **_canvas(args, model, figure))
    plots.save(figure, args.output, args.dpi)


def _number_or_date(text: str) -> int | str:
    return int(text) if text.removeprefix("-").isdecimal() else text


def _check(args: argparse.Namespace) -> None:
    from tne_numba.base.params import whole
    from tne_numba.io.export import check_output
    from tne_numba.plots.canvas import figure_format

    if not is_model_file(args.model_file):
        raise InputError(
            f"{args.model_file} is not a saved model: make one with tne embed FILE --save MODEL.npz"
        )
    for option in (*_MAP, "snapshot"):
        if getattr(args, option) is not None and option not in KINDS[args.kind][1]:
            raise InputError(f"--{option} has no effect on --kind {args.kind}")
    if args.labels is None and (args.label_columns or args.encoding):
        raise InputError("--label-columns and --encoding have no effect without --labels")
    if args.kind == "map" and len(args.snapshot or ()) > 1:
        raise InputError("--kind map shows one snapshot; for several, use --kind snapshots")
    whole(30, 600).check("--dpi", args.dpi)
    figure_format(args.output)
    check_output(args.output, filter(None, (args.model_file, args.labels)))


def _arguments(args: argparse.Namespace, model: Any) -> dict[str, Any]:
    """The options that were given, as the plotting function takes them."""
    given = {"nodes": args.node, "projection": args.projection}
    given["labels"] = read_labels(args, model.events_)
    if args.snapshot and args.kind == "map":
        given["snapshot"] = args.snapshot[0]
    else:
        given["snapshots"] = args.snapshot
    return {name: value for name, value in given.items() if value is not None}


def _canvas(args: argparse.Namespace, model: Any, figure: Figure) -> dict[str, Any]:
    """What to draw on. The figure is not pyplot's, so no display is ever needed."""
    from tne_numba.plots import maps
    from tne_numba.plots.canvas import new_figure

    if args.kind == "overview":
        return {"figure": figure}
    if args.kind == "snapshots":
        count = len(maps.choose_snapshots(model, args.snapshot))
        return {"axes": maps.add_panels(new_figure(maps.panels_size(count), figure), count)}
    sizes = {"map": maps.MAP_SIZE, "paths": maps.MAP_SIZE, "triads": (5.0, 5.3)}
    sizes["half-lives"] = (7.5, 3.6)
    return {"ax": new_figure(sizes.get(args.kind, (5.5, 3.6)), figure).add_subplot()}
