"""Score models, or another tool's vectors, on your own events and labels.

tasks (default: all that suit each model, but not those marked *):
  classification     tell each node's label from its vector; needs --labels
  links              tell edges from non-edges, as MTNE's paper does: the model saw them
  later-links        the same for pairs first linked in the last 20% of the period
  recommendation     rank each node's new partners in the last 20% of the period
  snapshots          Bi-DNE's four tasks as published: the model saw every snapshot
  snapshot-forecast  the same with the last snapshot held out
  closure *          which open triads close in the next snapshot, for Bi-DNE
  growth *           how many new edges the next snapshot has, for Bi-DNE
  streaming          DyGLib's protocol: average precision, and MRR among 20 negatives
  ranking *          TGB's protocol: MRR of each later event's target among all targets
  backtest *         recommend, score and observe, period by period; calibration too

examples:
  tne evaluate messages.csv --labels teams.csv --model mtne deepwalk
  tne evaluate messages.csv --model bidne --snapshots month --json
  tne evaluate messages.csv --model forecaster --task ranking backtest --period 7D
  tne evaluate messages.csv --labels teams.csv --vectors other-tool.emb
"""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING, Any

from tne_numba.cli import options
from tne_numba.cli.hyperparameters import option_name
from tne_numba.errors import InputError

if TYPE_CHECKING:
    import pandas as pd


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="events; a folder of snapshots; - for stdin"
    )
    group = parser.add_argument_group("scoring")
    group.add_argument("--labels", metavar="FILE", help="each node's id and class")
    group.add_argument(
        "--label-columns", metavar="ROLES", help="which columns of --labels hold node and label"
    )
    group.add_argument("--task", nargs="+", action="extend", metavar="TASK", help="see above")
    group.add_argument(
        "--vectors",
        nargs="+",
        action="extend",
        default=[],
        metavar="FILE",
        help="finished vectors to score: .csv, .tsv, .parquet, .emb or a saved model",
    )
    group.add_argument("--repeats", type=int, default=3, metavar="N", help="seeds (default: 3)")
    group.add_argument(
        "--max-events", type=int, metavar="N", help="streaming, ranking: score a sample of events"
    )
    group.add_argument(
        "--max-nodes", type=int, metavar="N", help="recommendation, backtest: ask a sample of nodes"
    )
    group.add_argument(
        "--period", metavar="SPAN", help="backtest: 7D, or a number (default: a tenth of the test)"
    )
    group.add_argument(
        "--batch-memory",
        action="store_true",
        help="streaming, ranking: history grows only after each 200 events",
    )
    group.add_argument(
        "--no-references", action="store_true", help="leave out the rows of untrained rules"
    )
    group = parser.add_argument_group("writing")
    group.add_argument("--json", action="store_true", help="print JSON instead of a table")
    group.add_argument("-o", "--output", metavar="OUT", help="write .csv, .tsv or .parquet instead")
    options.add_scheduler_option(parser)
    options.add_input_options(parser)
    options.add_model_options(parser, many=True)
    parser.set_defaults(default_models=parser.get_default("model"))


def run(args: argparse.Namespace) -> None:
    from tne_numba.evaluation import evaluate
    from tne_numba.io.export import write_table

    if args.json and args.output:
        raise InputError("--json prints to standard output: leave out -o, or --json")
    options.check_outputs(args, [*args.files, *args.vectors, *filter(None, [args.labels])])
    shared = ("snapshots", "stride", "random_state", "n_jobs")
    protocol = {key: value for key, value in args.settings.items() if key in shared}
    models = _models(args, set(protocol))
    events = options.read_input(args)
    table = evaluate(
        models,
        events,
        options.read_labels(args, events),
        tasks=args.task,
        repeats=args.repeats,
        max_events=args.max_events,
        max_nodes=args.max_nodes,
        period=args.period,
        batch_memory=args.batch_memory,
        scheduler=args.scheduler,
        references=not args.no_references,
        verbose=not args.quiet,
        **protocol,
    )
    if args.output:
        write_table(table, args.output)
    else:
        print(table.to_json(orient="records", indent=2) if args.json else _layout(table))


def _models(args: argparse.Namespace, shared: set[str]) -> dict[str, Any]:
    """The models by name. Each takes the settings that it knows, and the preset if it has one."""
    from tne_numba.base.capabilities import Published
    from tne_numba.registry import model_class

    names = [] if args.vectors and args.model is args.default_models else args.model
    models, unused = {}, set(args.settings) - shared
    presets = [name for name in names if args.preset and issubclass(model_class(name), Published)]
    if args.preset and not presets:
        raise InputError(f"--preset {args.preset} applies to none of the models")
    for name in names:
        known = model_class(name)().get_params(deep=False)
        settings = {key: value for key, value in args.settings.items() if key in known}
        preset = args.preset if name in presets else None
        own = argparse.Namespace(settings=settings, preset=preset, quiet=True)
        models[f"{name} ({preset})" if preset else name] = options.build_model(own, name)
        unused -= set(settings)
    if unused:
        raise InputError(f"{option_name(min(unused))} applies to none of the models")
    return models | {path: path for path in args.vectors}


def _layout(table: pd.DataFrame) -> str:
    """A block for each task and protocol, with a row for each model."""
    spread = table["std"].map(" ±{:.3f}".format).where(table["std"].notna(), "")
    table = table.assign(figure=table["mean"].map("{:.3f}".format) + spread)
    among = table["negatives"].map(" ({:,.0f} negatives)".format, na_action="ignore")
    table["metric"] += among.astype("string").fillna("")
    blocks = []
    for (task, protocol), rows in table.groupby(["task", "protocol"], sort=False):
        grid = rows.pivot(index="model", columns="metric", values="figure")
        grid = grid.loc[rows["model"].unique(), rows["metric"].unique()]
        grid["saw what is scored"] = rows.groupby("model")["saw_scored"].first()
        text = grid.rename_axis(index=None, columns=None).to_string(na_rep="")
        blocks.append(f"{task}, {protocol}\n{text}")
    seeds = table["seeds"].max()
    note = f"Mean ± standard deviation over {seeds} seeds." if seeds > 1 else "One seed."
    return "\n\n".join([*blocks, note])
