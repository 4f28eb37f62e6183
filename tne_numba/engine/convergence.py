"""Training to convergence, for a learning rate that is too high to end on."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from tne_numba.engine.trainer import Epoch, Trainer, converged

TOL, MAX_EPOCHS = 0.01, 200


def run_to_convergence(
    trainer: Trainer, run_epoch: Callable[[Epoch], float], learning_rate: float, decay: float = 1.0
) -> tuple[np.ndarray, bool]:
    """Hold the learning rate until the loss has `converged`, and then let it decay to zero.

    At a constant learning rate the loss levels off above its minimum, by the noise of SGD. The
    decay removes that noise, and takes `decay` times as many epochs as the first phase did.

    Returns each epoch's loss, and whether the first phase ended before `MAX_EPOCHS`.
    """
    held = trainer.run_epochs(
        run_epoch, MAX_EPOCHS, learning_rate, final_learning_rate=learning_rate, tol=TOL
    )
    decayed = trainer.run_epochs(
        lambda epoch: run_epoch(epoch._replace(number=len(held) + epoch.number)),
        round(decay * len(held)),
        learning_rate,
    )
    return np.concatenate([held, decayed]), converged(held, TOL)
