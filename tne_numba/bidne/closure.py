"""One SGD step on the closure term of loss.py, for Bi-DNE and DynamicTriad alike."""

from __future__ import annotations

import numpy as np

from tne_numba.bidne.loss import Triads, closure_step, project, project_backward
from tne_numba.engine.workers import Workers

_GRAIN = 32768  # rows in one kernel call


class ClosureStep:
    """A step on β0·L_t. The vectors enter it only as the numbers z = θ·u.

    So the pass over the triads starts at once, in the background, on z alone. Other terms may move
    the vectors meanwhile, and `finish` then adds this term's move. The vectors, and θ with them,
    come as a list of `parts`: matrices that stand side by side.
    """

    def __init__(
        self,
        triads: Triads,
        parts: list[np.ndarray],
        theta: list[np.ndarray],
        beta: float,
        learning_rate: float,
        workers: Workers,
    ) -> None:
        self.parts, self.theta, self.beta, self.workers = parts, theta, beta, workers
        self.learning_rate, self.n_pairs = learning_rate, len(triads.closes) if beta else 0
        if self.n_pairs:
            z, self.grad_z = np.zeros((2, len(parts[0])))
            for u, direction in zip(parts, theta, strict=True):
                workers.ranges(project, len(z), u, direction, z, grain=_GRAIN)
            # Moving u by −learning rate · grad_z · θ moves z by ‖θ‖² times as much.
            z_rate = learning_rate * beta * np.square(np.hstack(theta), dtype=float).sum()
            self.loss = workers.submit(closure_step, triads, z, self.grad_z, z_rate)

    def finish(self, n_active: int, theta_multiplier: float) -> tuple[float, list[np.ndarray]]:
        """Move the first `n_active` vectors; return the loss and the new θ.

        θ follows the mean gradient of a pair, at `theta_multiplier` times the learning rate.
        """
        if not self.n_pairs:
            return 0.0, self.theta
        loss, u_rate = self.loss.result(), float(self.learning_rate * self.beta)
        theta_rate = self.learning_rate * theta_multiplier / self.n_pairs

        def backward(start: int, stop: int, u: np.ndarray, theta: np.ndarray) -> np.ndarray:
            grad_theta = np.zeros_like(theta)
            project_backward(start, stop, u, n_active, theta, self.grad_z, u_rate, grad_theta)
            return grad_theta

        return self.beta * loss, [
            theta - theta_rate * sum(self.workers.ranges(backward, len(u), u, theta, grain=_GRAIN))
            for u, theta in zip(self.parts, self.theta, strict=True)
        ]
