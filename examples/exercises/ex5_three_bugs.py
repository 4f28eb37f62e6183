"""Exercise 5: three bugs.

The loss below is a small Bi-DNE. A pair (i, j) closes through two common neighbours k, and a
hinge keeps two other nodes, p and q, a margin apart:

    x_k = θ·(c_i·(u_k − u_i) + c_j·(u_k − u_j))
    L   = −log(1 − Π_k (1 − σ(x_k))) + max(0, γ − ξ·d(p,q))

`loss` is right. `gradients` has a flipped sign, a lost factor and a dropped term. Run the file
before you read the code, and mend one bug at a time. Start with the plainer of the two verdicts.
Then ask whose row is the worst, and how its analytic value compares with the numeric one.

Here q is a node. The page's e^−q is `stays_open`, and its c_i and c_j are given, in `TIES`.
"""

import numpy as np
from marking import mark_gradients
from scipy.special import expit as sigma

i, j, p, q = 0, 1, 4, 5
TIES = {2: (0.3, 0.2), 3: (0.1, 0.4)}  # c_i and c_j, for each k
XI, GAMMA = 0.6, 3.0


def direction(u, k):
    c_i, c_j = TIES[k]
    return c_i * (u[k] - u[i]) + c_j * (u[k] - u[j])


def loss(u, theta):
    stays_open = np.prod([1 - sigma(theta @ direction(u, k)) for k in TIES])
    return -np.log(1 - stays_open) + max(0, GAMMA - XI * np.sum((u[p] - u[q]) ** 2))


def gradients(u, theta):
    # TODO: three lines are wrong.
    grad_u, grad_theta = np.zeros_like(u), np.zeros_like(theta)
    stays_open = np.prod([1 - sigma(theta @ direction(u, k)) for k in TIES])
    for k, (c_i, c_j) in TIES.items():
        grad_x = stays_open / (1 - stays_open) * sigma(theta @ direction(u, k))
        grad_theta += grad_x * direction(u, k)
        grad_u[i] -= grad_x * c_i * theta
        grad_u[j] -= grad_x * c_j * theta
        grad_u[k] += grad_x * c_i * theta
    gap = u[p] - u[q]
    if GAMMA - XI * gap @ gap > 0:
        grad_u[p] -= XI * gap
        grad_u[q] = -grad_u[p]
    return grad_u, grad_theta


def check(gradients):
    random = np.random.default_rng(5)
    mark_gradients(loss, gradients, u=random.normal(0, 0.6, (6, 2)), theta=random.normal(size=2))


if __name__ == "__main__":
    check(gradients)
