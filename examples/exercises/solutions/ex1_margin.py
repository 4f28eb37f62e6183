"""g = σ(λ) − truth as before, and ∂λ/∂d is still −1. ∂λ/∂b = 1 in both pairs: ∂L/∂b = g_y + g_n."""

import numpy as np
from ex1_margin import check, n, sigma, x, y


def gradients(u, b):
    grad_u, grad_b = np.zeros_like(u), 0.0
    for other, truth in ((y, 1), (n, 0)):
        gap = u[x] - u[other]
        g = sigma(b - gap @ gap) - truth
        grad_u[x] -= 2 * g * gap
        grad_u[other] += 2 * g * gap
        grad_b += g
    return grad_u, grad_b


if __name__ == "__main__":
    check(gradients)
