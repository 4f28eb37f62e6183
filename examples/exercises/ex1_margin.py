"""Exercise 1: a margin.

With λ = −d, no pair's chance σ(λ) can exceed ½. Mend that with a learned number b:

    λ = b − d        L = −log σ(λ(x,y)) − log σ(−λ(x,n))

Find ∂L/∂u and ∂L/∂b. Start from g = ∂L/∂λ of each pair. How many paths lead from b to L?
"""

import numpy as np
from marking import mark_gradients
from scipy.special import expit as sigma

x, y, n = 0, 1, 2


def loss(u, b):
    real, false = b - np.sum((u[x] - u[y]) ** 2), b - np.sum((u[x] - u[n]) ** 2)
    return -np.log(sigma(real)) - np.log(sigma(-false))


def gradients(u, b):
    grad_u, grad_b = np.zeros_like(u), 0.0
    # TODO
    return grad_u, grad_b


def check(gradients):
    mark_gradients(loss, gradients, u=np.random.default_rng(1).normal(0, 0.6, (3, 2)), b=0.7)


if __name__ == "__main__":
    check(gradients)
