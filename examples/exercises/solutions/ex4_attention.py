"""With g = σ(λ) − 1 and the scores s_h = −d(x,h), the three kinds of distance have

∂L/∂d(x,y) = −g
∂L/∂d(h,y) = −g·w_h
∂L/∂d(x,h) = −∂L/∂s_h = −w_h·(∂L/∂w_h − Σ_k w_k·∂L/∂w_k)        with ∂L/∂w_h = −g·d(h,y)
"""

import numpy as np
from ex4_attention import PARTNERS, check, d, sigma, softmax, spring, x, y


def gradients(u):
    w = softmax([-d(u, x, h) for h in PARTNERS])
    to_y = np.array([d(u, h, y) for h in PARTNERS])
    g = sigma(-d(u, x, y) - w @ to_y) - 1
    grad_w = -g * to_y
    grad_s = w * (grad_w - w @ grad_w)

    grad_u = np.zeros_like(u)
    spring(grad_u, u, x, y, -g)
    for k, h in enumerate(PARTNERS):
        spring(grad_u, u, h, y, -g * w[k])
        spring(grad_u, u, x, h, -grad_s[k])
    return grad_u


if __name__ == "__main__":
    check(gradients)
