"""How far each step moves the weights, and how much it shrinks them."""

from typing import Any, NamedTuple

import numpy as np

from edulin.data.arrays import Array


class Pace(NamedTuple):
    rates: Array  # (T, R): η
    bias_rates: Array  # (T, R): η again, except in Pegasos
    penalty: Array  # (R, 1) or (R, D): lam

    def keeps(self) -> Array:
        """(T, R, ·): the factor 1 − η·lam of each step."""
        return np.asarray(1 - self.rates[:, :, None] * self.penalty)

    def decay(self) -> Array:
        """(T + 1, R, ·): the product of those factors so far.

        Writing w = decay·v turns shrinking into a change of units, so that a step only adds
        to v. We divide by the decay, so a factor of 0 (Pegasos' first) becomes 2⁻¹⁰⁰.
        """
        if not self.penalty.any():
            return np.ones((len(self.rates) + 1, 1, 1))
        keeps = self.keeps()
        keeps[keeps == 0] = 2.0**-100
        return np.concatenate([np.ones_like(keeps[:1]), keeps]).cumprod(axis=0)

    def while_in_range(self) -> "Pace":
        """The first steps, for as long as the decay stays safe to divide by."""
        if not self.penalty.any():
            return self
        decay = abs(self.decay()[2:])
        unsafe = np.flatnonzero(((decay < 1e-100) | (decay > 1e100)).any(axis=(1, 2)))
        return self.head(unsafe[0] + 1) if len(unsafe) else self

    def head(self, steps: int) -> "Pace":
        return Pace(self.rates[:steps], self.bias_rates[:steps], self.penalty)


def times(z: Array, factor: Any, bias_factor: Any, out: Array | None = None) -> Array:
    """z·factor, but with another factor for the last entry, which belongs to the bias."""
    bias = z[..., -1] * bias_factor
    product: Array = np.multiply(z, factor, out=out)
    product[..., -1] = bias
    return product
