"""The MLP with ReLU that turns features into scores: forward, backward, and Adam.

    h₀ = features      z_l = h_l W_l + b_l      h_{l+1} = max(z_l, 0)      the output is the last z

Derived in docs/gradients/forecaster.md.
"""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from tne_numba.engine.jit import kernel
from tne_numba.engine.simd import SIMD_WIDTH, load, store

# A loss takes the outputs, and gives its value and its gradient with respect to them.
Loss = Callable[[np.ndarray], tuple[float, np.ndarray]]


class MLP:
    """A multilayer perceptron whose weights W and biases b are views of one flat array, `params`.

    Args:
        sizes: The widths of the input and of each layer. Layers' widths are multiples of 16.
        params: `count_params(sizes)` numbers.
    """

    def __init__(self, sizes: tuple[int, ...], params: np.ndarray) -> None:
        self.sizes, self.params = sizes, params

    def layers(self, flat: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each layer's (W, b) within `params`, or within a gradient of the same shape."""
        layers, start = [], 0
        for n_in, n_out in pairwise(self.sizes):
            block = flat[start : start + (n_in + 1) * n_out].reshape(n_in + 1, n_out)
            layers.append((block[:-1], block[-1]))
            start += block.size
        return layers

    def forward(self, inputs: np.ndarray) -> list[np.ndarray]:
        """h₀, h₁, … and last the output, a row for each input. See "Forward"."""
        h = [inputs]
        for W, b in self.layers(self.params):
            z = matmul(h[-1], W)
            z += b
            h.append(z if len(h) == len(self.sizes) - 1 else np.maximum(z, 0, out=z))
        return h

    def backward(self, h: list[np.ndarray], delta: np.ndarray) -> np.ndarray:
        """∂L/∂params, from δ = ∂L/∂output. See "Backward"."""
        gradient = np.empty_like(self.params)
        weights, grads = self.layers(self.params), self.layers(gradient)
        for layer in reversed(range(len(weights))):
            (W, _), (grad_W, grad_b) = weights[layer], grads[layer]
            grad_W[:] = matmul(h[layer].T, delta)
            grad_b[:] = delta.sum(axis=0)
            if layer > 0:
                delta = matmul(delta, W.T.copy()) * (h[layer] > 0)
        return gradient

    def gradient(self, inputs: np.ndarray, loss: Loss) -> tuple[float, np.ndarray]:
        """The loss of a batch, and its gradient."""
        h = self.forward(inputs)
        value, delta = loss(h[-1])
        return value, self.backward(h, delta)

    def fold_scaling(self, center: np.ndarray, spread: np.ndarray) -> None:
        """Having learned on (features − center) / spread, take plain features from now on."""
        W, b = self.layers(self.params)[0]
        W /= spread[:, None]
        b -= (center[:, None] * W).sum(axis=0)


def count_params(sizes: tuple[int, ...]) -> int:
    return sum((n_in + 1) * n_out for n_in, n_out in pairwise(sizes))


def random_mlp(sizes: tuple[int, ...], rng: np.random.Generator) -> MLP:
    """Hidden weights of variance 1 / inputs; an output layer of zeros, which prefers nothing."""
    mlp = MLP(sizes, np.zeros(count_params(sizes), dtype=np.float32))
    for W, _ in mlp.layers(mlp.params)[:-1]:
        W[:] = rng.normal(0, len(W) ** -0.5, W.shape)
    return mlp


def cross_entropy(logits: np.ndarray, right: np.ndarray) -> tuple[float, np.ndarray]:
    """The mean of −log softmax(a)[right] over the rows a of `logits`; ∂/∂a = (p − 1[right]) / n.

    See "The loss".
    """
    rows = np.arange(len(logits))
    shifted = logits - logits.max(axis=1, keepdims=True)
    odds = np.exp(np.maximum(shifted, -40))  # smaller ones would breed slow subnormal numbers
    total = odds.sum(axis=1)
    p = odds / total[:, None]
    p[rows, right] -= 1
    return float(np.mean(np.log(total) - shifted[rows, right])), p / len(logits)


class Adam:
    """Steps scaled by each parameter's running gradient, with weight decay. See "The step"."""

    def __init__(self, params: np.ndarray, decay: float) -> None:
        self.params, self.decay, self.n_steps = params, decay, 0
        self.m, self.v = np.zeros_like(params), np.zeros_like(params)

    def step(self, gradient: np.ndarray, learning_rate: float) -> None:
        self.n_steps += 1
        gradient = gradient + 1e-15  # keeps a dead unit's averages from going subnormal
        self.m += 0.1 * (gradient - self.m)
        self.v += 0.01 * (gradient * gradient - self.v)
        m, v = self.m / (1 - 0.9**self.n_steps), self.v / (1 - 0.99**self.n_steps)
        self.params -= learning_rate * (m / (np.sqrt(v) + 1e-8) + self.decay * self.params)


def matmul(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """a @ b, where a row's bytes depend on no other row and no thread count, unlike with BLAS."""
    product = np.empty((len(a), b.shape[1]), dtype=b.dtype)
    _multiply(a, b, product)
    return product


@kernel
def _multiply(a: np.ndarray, b: np.ndarray, product: np.ndarray) -> None:
    """Four rows by sixteen columns at a time, all in registers. Spare rows repeat the last."""
    last = len(a) - 1
    for i0 in range(0, len(a), 4):
        i1, i2, i3 = min(i0 + 1, last), min(i0 + 2, last), min(i0 + 3, last)
        for column in range(0, b.shape[1], SIMD_WIDTH):
            w = load(b, 0, column)
            s0, s1, s2, s3 = a[i0, 0] * w, a[i1, 0] * w, a[i2, 0] * w, a[i3, 0] * w
            for k in range(1, len(b)):
                w = load(b, k, column)
                s0, s1 = s0 + a[i0, k] * w, s1 + a[i1, k] * w
                s2, s3 = s2 + a[i2, k] * w, s3 + a[i3, k] * w
            store(product, i0, column, s0)
            store(product, i1, column, s1)
            store(product, i2, column, s2)
            store(product, i3, column, s3)
