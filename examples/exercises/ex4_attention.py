"""Exercise 4: attention by distance, as in HTNE.

x is likely to meet y if y is near x's recent partners h, above all those that are near x:

    w = softmax over h of −d(x,h)        λ = −d(x,y) − Σ_h w_h·d(h,y)        L = −log σ(λ)

Find ∂L/∂u. The vectors enter only through distances, so find ∂L/∂d for each of the three kinds,
and let `spring` do the rest. One kind goes through the softmax.
"""

import numpy as np
from marking import mark_gradients
from scipy.special import expit as sigma
from scipy.special import softmax

x, y, PARTNERS = 0, 1, [2, 3, 4]


def d(u, i, j):
    return np.sum((u[i] - u[j]) ** 2)


def spring(grad_u, u, i, j, grad_d):
    """Add to `grad_u` the gradient that flows through d(i,j)."""
    grad_u[i] += 2 * grad_d * (u[i] - u[j])
    grad_u[j] -= 2 * grad_d * (u[i] - u[j])


def loss(u):
    w = softmax([-d(u, x, h) for h in PARTNERS])
    return -np.log(sigma(-d(u, x, y) - w @ [d(u, h, y) for h in PARTNERS]))


def gradients(u):
    grad_u = np.zeros_like(u)
    # TODO
    return grad_u


def check(gradients):
    mark_gradients(loss, gradients, u=np.random.default_rng(4).normal(0, 0.5, (5, 2)))


if __name__ == "__main__":
    check(gradients)
