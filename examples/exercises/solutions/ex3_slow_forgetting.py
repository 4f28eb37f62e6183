"""Write z = δ·S, so that λ = z_x·z_y and g = σ(λ) − 1. Then multiply g by these three:

∂λ/∂z_x = z_y
∂z/∂δ   = S + δ·∂S/∂δ        with ∂S/∂δ = −Σ log(1 + Δ)·(1 + Δ)^−δ
∂δ/∂ρ   = e^ρ / (1 + e^ρ) = σ(ρ)
"""

import numpy as np
from ex3_slow_forgetting import AGES, check, sigma


def gradients(rho):
    delta = np.log1p(np.exp(rho))
    faded = [(1 + AGES[e]) ** -delta[e] for e in range(2)]
    S = np.array([faded[e].sum() for e in range(2)])
    dS = np.array([-np.log1p(AGES[e]) @ faded[e] for e in range(2)])
    z = delta * S
    g = sigma(z[0] * z[1]) - 1
    return g * z[::-1] * (S + delta * dS) * sigma(rho)


if __name__ == "__main__":
    check(gradients)
