"""Each bug shows once the one before it is mended.

1. All of ∂L/∂θ has the wrong sign, so the fault is in what both gradients share: ∂L/∂x.
2. The worst row is then p or q, at half of what it should be: ∂d/∂u has a factor of 2.
3. That leaves the rows of the two k. u_k is in both brackets of x, so it gets c_i + c_j.
"""

import numpy as np
from ex5_three_bugs import GAMMA, TIES, XI, check, direction, i, j, p, q, sigma


def gradients(u, theta):
    grad_u, grad_theta = np.zeros_like(u), np.zeros_like(theta)
    stays_open = np.prod([1 - sigma(theta @ direction(u, k)) for k in TIES])
    for k, (c_i, c_j) in TIES.items():
        grad_x = -stays_open / (1 - stays_open) * sigma(theta @ direction(u, k))  # 1
        grad_theta += grad_x * direction(u, k)
        grad_u[i] -= grad_x * c_i * theta
        grad_u[j] -= grad_x * c_j * theta
        grad_u[k] += grad_x * (c_i + c_j) * theta  # 3
    gap = u[p] - u[q]
    if GAMMA - XI * gap @ gap > 0:
        grad_u[p] -= 2 * XI * gap  # 2
        grad_u[q] = -grad_u[p]
    return grad_u, grad_theta


if __name__ == "__main__":
    check(gradients)
