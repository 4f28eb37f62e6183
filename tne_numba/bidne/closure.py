"""One SGD step on the closure term of loss.py, for Bi-DNE and DynamicTriad alike."""

from __future__ import annotations

import numpy as np

from tne_numba.bidne.loss import Triads, closure_step, project, project_backward
from tne_numba.engine.workers import Workers


class ClosureStep:
    """A step on β0·L_t. The vectors enter it only as the numbers z = θ·u.

    So the pass over the triads starts at once, in the background, on z alone. Other terms may move
    the vectors meanwhile, and `finish` then adds this term's move.
    """

    def __init__(
        self,
        triads: Triads,
        u: np.ndarray,
        theta: np.ndarray,
        beta: float,
        learning_rate: float,
        workers: Workers,
    ) -> None:
        self.u, self.theta, self.beta, self.workers = u, theta, beta, workers
        self.learning_rate, self.n_pairs = learning_rate, len(triads.closes) if beta else 0
        if self.n_pairs:
            z, self.grad_z = np.zeros((2, len(u)))
            workers.ranges(project, len(u), u, theta, z)
            # Moving u by −learning rate · grad_z · θ moves z by ‖θ‖² times as much.
            z_rate = learning_rate * beta * np.square(theta, dtype=float).sum()
            self.loss = workers.submit(closure_step, triads, z, self.grad_z, z_rate)

    def finish(self, n_active: int, theta_multiplier: float) -> tuple[float, np.ndarray]:
        """Move the first `n_active` vectors; return the loss and the new θ.

        θ follows the mean gradient of a pair, at `theta_multiplier` times the learning rate.
        """
        if not self.n_pairs:
            return 0.0, self.theta
        loss, u_rate = self.loss.result(), float(self.learning_rate * self.beta)

        def backward(start: int, stop: int) -> np.ndarray:
            grad = np.zeros_like(self.theta)
            project_backward(start, stop, self.u, n_active, self.theta, self.grad_z, u_rate, grad)
            return grad

        grad_theta = np.sum(self.workers.ranges(backward, len(self.u)), axis=0)
        theta_rate = self.learning_rate * theta_multiplier / self.n_pairs
        return self.beta * loss, self.theta - theta_rate * grad_theta
