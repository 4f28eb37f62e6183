"""Exercise 2: dot products, as in word2vec, DeepWalk and LINE.

Score a pair by its dot product, and set each edge against several negatives:

    λ(x,y) = u_x · u_y        L = Σ_samples ( −log σ(λ(x,y)) − Σ_k log σ(−λ(x,n_k)) )

Find ∂L/∂u. It is no spring: which way does u_x move? Mind that a node can be drawn twice, and
that NumPy's `grad_u[[3, 3]] += ...` adds only once.
"""

import numpy as np
from marking import mark_gradients
from scipy.special import expit as sigma

SAMPLES = [(0, 1, [2, 3, 3]), (1, 2, [0, 4, 3])]  # x, y and the negatives


def loss(u):
    total = 0.0
    for x, y, negatives in SAMPLES:
        total -= np.log(sigma(u[y] @ u[x])) + np.log(sigma(-u[negatives] @ u[x])).sum()
    return total


def gradients(u):
    grad_u = np.zeros_like(u)
    # TODO
    return grad_u


def check(gradients):
    mark_gradients(loss, gradients, u=np.random.default_rng(2).normal(0, 0.6, (5, 3)))


if __name__ == "__main__":
    check(gradients)
