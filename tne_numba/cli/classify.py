"""Predict a label, with its probability, for each node that has none.

examples:
  tne classify messages.csv --labels teams.csv -o predicted.csv
  tne classify model.npz --labels staff.csv --label-columns node=email,label=department
"""

from __future__ import annotations

import argparse
import math

from tne_numba.cli import options
from tne_numba.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files", nargs="+", metavar="FILE|MODEL.npz", help="events to learn from, or a saved model"
    )
    parser.add_argument(
        "--labels",
        required=True,
        metavar="FILE",
        help="the id and label of the nodes that have one",
    )
    parser.add_argument(
        "--label-columns", metavar="ROLES", help="which columns of --labels hold node and label"
    )
    options.add_output_options(parser)
    options.add_input_options(parser)
    options.add_model_options(parser)


def run(args: argparse.Namespace) -> None:
    from tne_numba.base.embedding import EmbeddingModel
    from tne_numba.classify.estimator import NodeClassifier
    from tne_numba.classify.labels import known_labels

    options.check_outputs(args, [*args.files, args.labels])
    saved = any(map(options.is_model_file, args.files))
    model = options.saved_model(args, "mtne", ("encoding",)) if saved else options.build_model(args)
    if not isinstance(model, EmbeddingModel):
        raise InputError(f"{type(model).__name__} has no vectors to classify by: use --model mtne")
    events = model.events_ if saved else options.read_input(args)
    labels = options.read_labels(args, events)
    if not saved:
        known_labels(events.index, labels.index, labels)  # bad labels should not wait for training
        model.fit(events)
    classifier = NodeClassifier(model).fit(labels.index, labels)
    table = classifier.to_frame()
    options.log.info(
        "%s of %s nodes have a label, in %d classes; %s",
        f"{classifier.n_known_:,}",
        f"{len(model.nodes_):,}",
        len(classifier.classes_),
        "too few to cross-validate"
        if math.isnan(classifier.cv_score_)
        else f"cross-validated macro-F1 {classifier.cv_score_:.3f}, "
        f"accuracy {classifier.cv_accuracy_:.3f}",
    )
    options.write_outputs(args, table, model)
