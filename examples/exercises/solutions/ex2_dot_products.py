"""g = σ(λ) − truth. ∂λ/∂u_x = u_y and ∂λ/∂u_y = u_x: each end moves along the other's vector."""

import numpy as np
from ex2_dot_products import SAMPLES, check, sigma


def gradients(u):
    du = np.zeros_like(u)
    for x, y, negatives in SAMPLES:
        for other, truth in [(y, 1), *((n, 0) for n in negatives)]:
            g = sigma(u[x] @ u[other]) - truth
            du[x] += g * u[other]
            du[other] += g * u[x]
    return du


if __name__ == "__main__":
    check(gradients)
