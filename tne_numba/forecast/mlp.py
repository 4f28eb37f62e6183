"""The multilayer perceptron (MLP) that turns features into scores: forward and backward.

    h₀ = features      z_l = h_l W_l + b_l      h_{l+1} = ReLU(z_l)      the output is the last z

Derived in docs/gradients/forecaster.md.
"""

from __future__ import annotations

from itertools import pairwise

import numpy as np

from tne_numba.engine.jit import kernel
from tne_numba.engine.simd import SIMD_WIDTH, load, store

N_OUTPUTS = SIMD_WIDTH


class MLP:
    """An MLP whose weights W and biases b are views of one flat array, `params`.

    Args:
        sizes: The widths of the input and of each layer. Layers' widths are multiples of 16.
        params: `count_params(sizes)` numbers; zeros by default.
    """

    def __init__(self, sizes: tuple[int, ...], params: np.ndarray | None = None) -> None:
        self.sizes = sizes
        self.params = np.zeros(count_params(sizes), np.float32) if params is None else params

    def layers(self, flat: np.ndarray | None = None) -> list[tuple[np.ndarray, np.ndarray]]:
        """Each layer's (W, b) within `params`, or within a gradient of the same shape."""
        flat = self.params if flat is None else flat
        layers, start = [], 0
        for n_in, n_out in pairwise(self.sizes):
            block = flat[start : start + (n_in + 1) * n_out].reshape(n_in + 1, n_out)
            layers.append((block[:-1], block[-1]))
            start += block.size
        return layers

    def __call__(self, inputs: np.ndarray) -> np.ndarray:
        """The output for each row of inputs."""
        return self.forward(inputs)[-1]

    def forward(self, inputs: np.ndarray) -> list[np.ndarray]:
        """h₀, h₁, … and last the output, a row for each input."""
        h = [inputs]
        for W, b in self.layers():
            z = matmul(h[-1], W)
            z += b
            h.append(z if len(h) == len(self.sizes) - 1 else np.maximum(z, 0, out=z))
        return h

    def backward(self, h: list[np.ndarray], grad_z: np.ndarray) -> np.ndarray:
        """Backpropagation: ∂L/∂params, from what `forward` gave and ∂L/∂output."""
        grad_params = np.empty_like(self.params)
        weights, grads = self.layers(), self.layers(grad_params)
        for layer in reversed(range(len(weights))):
            (W, _), (grad_W, grad_b) = weights[layer], grads[layer]
            grad_W[:] = matmul(h[layer].T, grad_z)
            grad_b[:] = grad_z.sum(axis=0)
            if layer > 0:
                grad_h = matmul(grad_z, W.T.copy())
                grad_z = grad_h * (h[layer] > 0)  # through the ReLU
        return grad_params

    def fold_standardisation(self, mean: np.ndarray, scale: np.ndarray) -> None:
        """Having learned on (features − mean) / scale, take plain features from now on."""
        W, b = self.layers()[0]
        W /= scale[:, None]
        b -= (mean[:, None] * W).sum(axis=0)


def layer_sizes(n_inputs: int, *hidden: int) -> tuple[int, ...]:
    """The widths of all layers. Hidden ones are rounded up to fill SIMD registers."""
    return n_inputs, *(-(-int(width) // SIMD_WIDTH) * SIMD_WIDTH for width in hidden), N_OUTPUTS


def count_params(sizes: tuple[int, ...]) -> int:
    return sum((n_in + 1) * n_out for n_in, n_out in pairwise(sizes))


def random_mlp(sizes: tuple[int, ...], rng: np.random.Generator) -> MLP:
    """Hidden weights of variance 1 / inputs; an output layer of zeros, which prefers nothing."""
    mlp = MLP(sizes)
    for W, _ in mlp.layers()[:-1]:
        W[:] = rng.normal(0, len(W) ** -0.5, W.shape)
    return mlp


def matmul(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """a @ b, with every entry summed in one fixed order.

    Exact repeatability needs this. BLAS picks its order by the matrix's shape and its thread
    count, so that a pair's score would depend on the pairs scored beside it.
    """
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
