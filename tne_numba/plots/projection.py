"""From many dimensions to two, by a rule that later vectors can follow too."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import sparse

from tne_numba.base.params import one_of
from tne_numba.base.ranking import nearest
from tne_numba.engine.jit import kernel

Projection = Callable[[np.ndarray], np.ndarray]

LANDMARKS = 4000  # vectors that a projection is fitted to
NEIGHBOURS = 10  # that attract a landmark, and one more for every 200 landmarks
ANCHORS = 6  # landmarks that decide a vector's place
PHASES = ((12.0, 0.5, 80), (0.9, 0.8, 200))  # exaggeration, momentum, steps


def fit_projection(vectors: np.ndarray, method: str = "tsne") -> Projection:
    """A function from (n, d) vectors to (n, 2) places. Equal vectors get equal places.

    "tsne" keeps neighbours together, so clusters show but their distances mean little.
    "pca" is linear: it keeps large distances, and clusters may overlap.
    """
    one_of("tsne", "pca").check("projection", method)
    landmarks = vectors[np.random.RandomState(0).permutation(len(vectors))[:LANDMARKS]]
    linear = _pca(landmarks)
    if method == "pca" or len(vectors) <= 2 * ANCHORS:
        return linear
    places = _tsne(landmarks, linear(landmarks))
    places = _pca(places)(places)  # the long axis is horizontal
    return lambda later: _place(later, landmarks, places, linear)


def _pca(vectors: np.ndarray) -> Projection:
    centre = vectors.mean(axis=0, dtype=np.float64)
    centred = vectors - centre
    axes = np.linalg.eigh(centred.T @ centred)[1][:, :-3:-1]
    axes *= np.sign(axes[np.abs(axes).argmax(axis=0), range(axes.shape[1])])
    axes = np.pad(axes, ((0, 0), (0, 2 - axes.shape[1])))
    return lambda later: (later - centre) @ axes


def _tsne(vectors: np.ndarray, start: np.ndarray) -> np.ndarray:
    """t-SNE (van der Maaten and Hinton 2008), with equal affinities to the nearest neighbours.

    With q = 1 / (1 + ‖y_i − y_j‖²), a point moves along Σ_j (p_ij · q − q² / Σq) · (y_j − y_i).
    """
    n = len(vectors)
    k = min(NEIGHBOURS + n // 200, n // 4)
    near = nearest(vectors, np.arange(n), k)[0].ravel()
    p = sparse.csr_array((np.full(n * k, 0.5 / (n * k)), near, k * np.arange(n + 1)), shape=(n, n))
    p = p + p.T
    y = np.ascontiguousarray(0.01 * start.T / (start.std() or 1), np.float32)
    jitter = np.random.RandomState(0).normal(size=y.shape)
    attraction, repulsion, velocity = np.zeros((3, 2, n), np.float32)
    indptr, indices = p.indptr.astype(np.int32), p.indices.astype(np.int32)
    for exaggeration, momentum, steps in PHASES:
        y += 0.02 * (y.std() or 1) * jitter  # to separate points that coincide
        for _ in range(steps):
            total = _gradient(y, indptr, indices, p.data, attraction, repulsion)
            velocity = momentum * velocity + n * (attraction - repulsion / (total * exaggeration))
            y += velocity
    return y.T


@kernel
def _gradient(
    y: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    p: np.ndarray,
    attraction: np.ndarray,
    repulsion: np.ndarray,
) -> float:
    """Fill `attraction` with Σ p·q·(y_j − y_i) and `repulsion` with Σ q²·(y_j − y_i); return Σq."""
    one, total = np.float32(1), 0.0
    for i in range(y.shape[1]):
        sum_x = sum_y = sum_q = np.float32(0)
        for j in range(y.shape[1]):
            dx, dy = y[0, j] - y[0, i], y[1, j] - y[1, i]
            q = one / (one + dx * dx + dy * dy)
            sum_x, sum_y, sum_q = sum_x + q * q * dx, sum_y + q * q * dy, sum_q + q
        repulsion[0, i], repulsion[1, i], total = sum_x, sum_y, total + float(sum_q) - 1
        attraction[0, i] = attraction[1, i] = 0
        for entry in range(indptr[i], indptr[i + 1]):
            dx, dy = y[0, indices[entry]] - y[0, i], y[1, indices[entry]] - y[1, i]
            strength = p[entry] / (one + dx * dx + dy * dy)
            attraction[0, i] += strength * dx
            attraction[1, i] += strength * dy
    return total


def _place(
    vectors: np.ndarray, landmarks: np.ndarray, places: np.ndarray, linear: Projection
) -> np.ndarray:
    """A robust mean of the places of each vector's nearest landmarks, and a small offset.

    A plain mean would leave a vector between two clusters if one anchor lay in the other, so
    anchors that are far from the current estimate lose their weight. The offset follows the
    vector's difference from its nearest landmark, and separates vectors that share one.
    """
    both = np.concatenate([landmarks, vectors])
    is_landmark = np.arange(len(both)) < len(landmarks)
    near, score = nearest(both, np.flatnonzero(~is_landmark), ANCHORS, allowed=is_landmark)
    farthest = np.maximum(-score[:, -1:], 1e-30)
    weight = closeness = np.exp(8 * (score - score[:, :1]) / farthest)
    anchors, softening = places[near], (0.1 * places.std()) ** 2
    for _ in range(8):
        place = np.einsum("na,nac->nc", weight / weight.sum(axis=1, keepdims=True), anchors)
        weight = closeness / (softening + np.square(anchors - place[:, None]).sum(axis=2))
    offset = (linear(vectors) - linear(landmarks)[near[:, 0]]) / np.sqrt(farthest)
    spacing = 4 * places.std() / len(landmarks) ** 0.5  # were the landmarks spread evenly
    return place + spacing * np.tanh(vectors.shape[1] ** 0.5 * offset / 3)
