"""Exercise 6: a model of your own, on all cores.

In a gravity model the odds of meeting fall as a power of distance, so that a far friend pulls
gently. With one learned number b for the whole network:

    λ = b − 2·log(1 + d)        L = −log σ(λ(x,y)) − Σ_k log σ(−λ(x,n_k))

Derive ∂L/∂d and ∂L/∂b, then fill the four gaps in order, running the file after each. Read
"Writing a model" in docs/gradients/kernels.md first. Import what you need yourself.
"""

from gravity_checks import check

from tne_numba import engine
from tne_numba.base.embedding import EmbeddingModel


@engine.kernel
def gravity_step(batch, u, shared, rate):
    """Move u and b = shared[0] in place by an SGD step, pair by pair. Return the summed loss.

    `rate` is the learning rate.
    Sample i has x = batch.source[i], y = batch.target[i] and the negatives batch.negatives[i, k],
    where −1 means none. Use engine.distance(u, x, u, y), engine.pull(u, x, y, strength),
    engine.sigmoid, engine.softplus and math.log1p. −log σ(λ) is softplus(−λ).
    """
    total = 0.0
    # TODO 1
    return total


class GravityObjective(engine.Objective):
    """Trains `vectors` in place."""

    def __init__(self, vectors):
        self.vectors = vectors
        # TODO 2: set self.shared to a float64 array that holds b = 0, and finish `step`.

    def step(self, batch, rate, shared):
        """Runs on any thread. `shared` is this block's copy of self.shared: move that one."""
        return 0.0


class Gravity(EmbeddingModel):
    """scikit-learn asks that `__init__` only stores its arguments."""

    def __init__(self, n_components=16, n_epochs=20, learning_rate=0.05, random_state=0, n_jobs=-1):
        self.n_components, self.n_epochs, self.learning_rate = n_components, n_epochs, learning_rate
        self.random_state, self.n_jobs = random_state, n_jobs

    def _fit(self, events, trainer):
        """`events` has n_nodes, and the rows of each event's ends in `source` and `target`.

        engine.random_rows(n_rows, n_components, trainer.seed) gives padded vectors to start from.
        engine.Schedule(source, target, n_nodes, n_negatives) says what to train on; take 5.
        trainer.train(objective, schedule, n_epochs, rate) returns the loss of each epoch.
        """
        # TODO 3: set self.loss_curve_, and self.embedding_ without the padding's columns.


# TODO 4: with register_model, name the class "gravity". It then saves, loads, and runs as
#   tne embed ../../data/messages.csv --import ex6_gravity.py --model gravity

if __name__ == "__main__":
    check(gravity_step, GravityObjective, Gravity)
