"""g = σ(λ) − truth. ∂λ/∂u_x = u_y and ∂λ/∂u_y = u_x: each end moves along the other's vector."""

import numpy as np
from ex2_dot_products import SAMPLES, check, sigma


def gradients(u):
    grad_u = np.zeros_like(u)
    for x, y, negatives in SAMPLES:
        for other, truth in [(y, 1), *((n, 0) for n in negatives)]:
            g = sigma(u[x] @ u[other]) - truth
            grad_u[x] += g * u[other]
            grad_u[other] += g * u[x]
    return grad_u


if __name__ == "__main__":
    check(gradients)
