"""What every model trains on: compilation, row operations, random numbers, blocks, threads."""

from tne_numba.engine.jit import builder, inline, kernel
from tne_numba.engine.random import random_rows
from tne_numba.engine.rows import add_scaled, distance, dot, padded, pull, pull_toward
from tne_numba.engine.scalars import clip, sigmoid, softplus
from tne_numba.engine.schedule import Batch, Partition, Schedule
from tne_numba.engine.trainer import Epoch, Objective, Trainer

__all__ = [
    "Batch",
    "Epoch",
    "Objective",
    "Partition",
    "Schedule",
    "Trainer",
    "add_scaled",
    "builder",
    "clip",
    "distance",
    "dot",
    "inline",
    "kernel",
    "padded",
    "pull",
    "pull_toward",
    "random_rows",
    "sigmoid",
    "softplus",
]
