"""Exercise 3: slow forgetting.

Let memory fade as a power of age, and keep the decay positive by softplus in place of exp. Each
node has its own ρ and its own events, of ages Δ:

    δ = log(1 + e^ρ)        S = Σ_i (1 + Δ_i)^−δ        L = −log σ(δ_x·S_x · δ_y·S_y)

Find ∂L/∂ρ. Hints: a^−δ = exp(−δ·log a); you have met the derivative of softplus under another name;
and δ reaches L by two paths.
"""

import numpy as np
from marking import mark_gradients
from scipy.special import expit as sigma

AGES = [np.array([0.5, 2.0, 7.0]), np.array([1.0, 30.0])]  # of x's events, and of y's


def loss(rho):
    delta = np.log1p(np.exp(rho))
    S = np.array([np.sum((1 + AGES[e]) ** -delta[e]) for e in range(2)])
    return -np.log(sigma(np.prod(delta * S)))


def gradients(rho):
    grad_rho = np.zeros_like(rho)
    # TODO
    return grad_rho


def check(gradients):
    mark_gradients(loss, gradients, rho=np.array([0.8, -1.3]))


if __name__ == "__main__":
    check(gradients)
