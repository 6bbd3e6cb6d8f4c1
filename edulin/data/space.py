"""The coordinates that a run trains in, and the way back to the units of X.

The kernels see rows z, whose last entry stands for the bias, and weights θ with z·θ = w·x + b.
With the book's settings z is just (x, 1) and θ is (w, b).
"""

from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from edulin.data.arrays import Array, Matrix, column_peaks, is_sparse, with_column
from edulin.data.inputs import Data, columns_of_ones


@dataclass(frozen=True, eq=False)
class Space:
    """z = ((x − centre)/scale @ basis, unit). A part that is None does nothing."""

    Z: Matrix
    centre: Array | None = None
    scale: Array | None = None
    basis: Array | None = None
    unit: float = 1.0
    penalised: Array | None = None  # each θ's share of the penalty, where the basis makes it uneven
    bias_at: int = -1  # which of (w, b) makes up for the centring: b, or a column of ones

    @property
    def is_plain(self) -> bool:
        return self.centre is None and self.scale is None and self.basis is None and self.unit == 1

    def penalty(self, lam: float) -> Array:
        """lam for all the weights, or for each of them."""
        return np.array([lam]) if self.penalised is None else lam * self.penalised

    def to_model(self, theta: Array) -> Array:
        """θ as (w, b), along the last axis."""
        if self.is_plain:
            return theta
        w, b = theta[..., :-1], theta[..., -1] * self.unit
        w = w if self.basis is None else w @ self.basis.T
        w = w if self.scale is None else w / self.scale
        weights = np.concatenate([w, b[..., None]], axis=-1)
        if self.centre is not None:
            weights[..., self.bias_at] -= w @ self.centre
        return weights

    def from_model(self, weights: Array) -> Array:
        """(w, b) as θ, along the last axis."""
        if self.is_plain:
            return weights
        if not weights.any():
            return np.zeros((*weights.shape[:-1], self.Z.shape[1]))
        weights = weights.copy()
        w, b = weights[..., :-1], weights[..., -1]
        if self.centre is not None:
            weights[..., self.bias_at] += w @ self.centre
        w = w if self.scale is None else w * self.scale
        w = w if self.basis is None else np.linalg.solve(self.basis, w.T).T
        return np.concatenate([w, b[..., None] / self.unit], axis=-1)


@dataclass(frozen=True, eq=False)
class CentredSparse(Space):
    """Sparse rows centred on μ without filling in their zeros, for Pegasos' bias.

    Write w = v − c·μ, and carry c and v·μ as two more weights. Then a row is scored as
    (x, −1, μ·μ − x·μ), and a step along x − μ adds (x, x·μ, 1).
    """

    pushes: Matrix = None  # what a step adds, where Z is what is scored

    @classmethod
    def of(cls, data: Data) -> "CentredSparse":
        mean = np.ravel(data.X.mean(axis=0))
        along = data.X @ mean
        Z = reduce(with_column, [-1, mean @ mean - along, 1], data.X)
        return cls(Z, mean, pushes=reduce(with_column, [along, 1, 1], data.X))

    def to_model(self, theta: Array) -> Array:
        w = theta[..., :-3] - theta[..., -2:-1] * self.centre
        return super().to_model(np.concatenate([w, theta[..., -1:]], axis=-1))

    def from_model(self, weights: Array) -> Array:
        w, along = weights[..., :-1], (weights[..., :-1] * self.centre).sum(axis=-1, keepdims=True)
        return np.concatenate([w, along, 0 * along, weights[..., -1:] + along], axis=-1)


def rescaled(data: Data, standardize: bool, centred: bool) -> Space:
    """Standardise the features, or only centre them. Only a bias can make up for centring."""
    if is_sparse(data.Z):  # centring would fill in the zeros
        return _by_peaks(data.Z) if standardize else Space(data.Z)
    if not (standardize or (centred and data.has_bias)):
        return Space(data.Z)
    ones = [] if data.has_bias else columns_of_ones(data.X).tolist()
    means = column_means(data.X)
    means[ones] = 0
    Z = data.Z - np.append(means, 0)
    if not standardize:
        return Space(Z, means)
    spreads = np.sqrt(np.einsum("ij,ij->j", Z, Z)[:-1] / len(Z))
    spreads[spreads == 0] = 1
    if not (data.has_bias or ones):
        return Space(data.Z / np.append(spreads, 1), scale=spreads)
    Z /= np.append(spreads, 1)
    return Space(Z, means, spreads, bias_at=ones[0] if ones else -1)


def column_means(X: Array) -> Array:
    """The means, exact for a constant column, so that centring leaves it exactly 0."""
    means: Array = np.ones(len(X)) @ X / len(X)
    maybe = np.flatnonzero(abs(means - X[0]) <= 1e-9 * abs(means))
    constant = maybe[(X[:, maybe] == X[0, maybe]).all(axis=0)]
    means[constant] = X[0, constant]
    return means


def _by_peaks(Z: Matrix) -> Space:
    """Scale sparse columns by their largest value. Their spread would inflate rare words."""
    peaks = column_peaks(Z)
    peaks[peaks == 0] = 1
    Z = Z.copy()
    Z.data /= peaks[Z.indices]
    return Space(Z, scale=peaks[:-1])


def in_basis(space: Space, basis: Array, lam: float, has_bias: bool) -> Space:
    """The space with the weights measured along the columns of `basis`."""
    penalised = None
    if lam:  # turn the basis until ‖w‖² is again a weighted sum of squares
        shares, turn = np.linalg.eigh(basis.T @ basis)
        basis, penalised = basis @ turn, np.append(np.maximum(shares, 0), 0)
    Z = with_column(space.Z[:, :-1] @ basis, has_bias)
    return replace(space, Z=Z, basis=basis, penalised=penalised)
