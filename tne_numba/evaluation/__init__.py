"""How good a model is, by the papers' protocols and on events held out. See docs/evaluation.md."""

from tne_numba.evaluation.backtest import Backtest, backtest
from tne_numba.evaluation.links import later_links, links_as_published
from tne_numba.evaluation.metrics import mean_reciprocal_rank
from tne_numba.evaluation.nodes import node_classification
from tne_numba.evaluation.ranking import evaluate_ranking
from tne_numba.evaluation.recommendation import recommendation
from tne_numba.evaluation.snapshots import SnapshotTasks
from tne_numba.evaluation.split import split_in_time
from tne_numba.evaluation.streaming import evaluate_streaming
from tne_numba.evaluation.summary import evaluate
from tne_numba.evaluation.trial import TASKS

__all__ = [
    "TASKS",
    "Backtest",
    "SnapshotTasks",
    "backtest",
    "evaluate",
    "evaluate_ranking",
    "evaluate_streaming",
    "later_links",
    "links_as_published",
    "mean_reciprocal_rank",
    "node_classification",
    "recommendation",
    "split_in_time",
]
