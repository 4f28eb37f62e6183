"""g = σ(λ) − truth. ∂λ/∂d = −2 / (1 + d) and ∂λ/∂b = 1, so ∂L/∂d = −2g / (1 + d) and ∂L/∂b = g."""

import math

import numpy as np
from gravity_checks import check

from tne_numba import engine, register_model
from tne_numba.base.embedding import EmbeddingModel


@engine.kernel
def gravity_step(batch, u, shared, rate):
    total = 0.0
    for i in range(len(batch.source)):
        for k in range(-1, batch.negatives.shape[1]):  # −1 is the real target
            x, y = batch.source[i], batch.target[i] if k < 0 else batch.negatives[i, k]
            if y >= 0:
                d = engine.distance(u, x, u, y)
                score = shared[0] - 2 * math.log1p(d)
                total += engine.softplus(-score if k < 0 else score)
                g = engine.sigmoid(score) - (1 if k < 0 else 0)
                engine.pull(u, x, y, engine.clip(2 * rate * -2 * g / (1 + d), 0.5))
                shared[0] -= rate * g
    return total


class GravityObjective(engine.Objective):
    def __init__(self, vectors):
        self.vectors, self.shared = vectors, np.zeros(1)

    def step(self, batch, rate, shared):
        return gravity_step(batch, self.vectors, shared, rate)


class Gravity(EmbeddingModel):
    def __init__(self, n_components=16, n_epochs=20, learning_rate=0.05, random_state=0, n_jobs=-1):
        self.n_components, self.n_epochs, self.learning_rate = n_components, n_epochs, learning_rate
        self.random_state, self.n_jobs = random_state, n_jobs

    def _fit(self, events, trainer):
        vectors = engine.random_rows(events.n_nodes, self.n_components, trainer.seed)
        schedule = engine.Schedule(events.source, events.target, events.n_nodes, n_negatives=5)
        objective = GravityObjective(vectors)
        self.loss_curve_ = trainer.train(objective, schedule, self.n_epochs, self.learning_rate)
        self.embedding_ = vectors[:, : self.n_components].copy()


register_model("gravity", Gravity)

if __name__ == "__main__":
    check(gravity_step, GravityObjective, Gravity)
