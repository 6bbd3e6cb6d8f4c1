"""The kernel trick: a row's features are its similarities k(xᵢ, x) to the training rows."""

from collections.abc import Callable
from typing import Any

import numpy as np

from edulin.data.arrays import Array, Matrix, dense, is_sparse, squared_lengths
from edulin.data.values import number, one_of, whole
from edulin.features.maps import NumericMap, require_room

_PARAMETERS = {"rbf": ("gamma",), "polynomial": ("degree", "gamma", "coef0")}


class Kernel(NumericMap):
    """The dual form of a rule: s = Σ alpha·y·k(xᵢ, x) + b, summed over the training rows.

        "rbf"          exp(−gamma·‖x − z‖²); by default gamma = 1/(columns × the variance of X)
        "polynomial"   (gamma·x·z + coef0)^degree; by default degree 2, gamma 1 and coef0 1
        "linear"       x·z
        a function     of two tables, which gives k for each row of the first and of the second

    >>> Kernel("polynomial", degree=2).fit_transform([[0, 1], [1, 1]])
    array([[4., 4.],
           [4., 9.]])
    """

    def __init__(
        self,
        kind: str | Callable[[Any, Any], Any] = "rbf",
        *,
        degree: int | None = None,
        gamma: float | None = None,
        coef0: float | None = None,
    ) -> None:
        super().__init__(kind=kind, degree=degree, gamma=gamma, coef0=coef0)
        self.kind = (
            kind if callable(kind) else one_of("kernel", kind, "rbf", "polynomial", "linear")
        )
        for name in ("degree", "gamma", "coef0"):
            if self._options[name] is not None and name not in _PARAMETERS.get(str(kind), ()):
                raise ValueError(f"This kernel has no {name}. Leave it out.")
        self.degree = whole("degree", 2 if degree is None else degree)
        self.gamma = number("gamma", 1 if gamma is None else gamma)
        self.coef0 = number("coef0", 1 if coef0 is None else coef0)

    @property
    def kernel(self) -> "Kernel":
        return self

    @property
    def parameters(self) -> dict[str, float]:
        """As they are used, with the defaults filled in."""
        return {name: getattr(self, name) for name in _PARAMETERS.get(str(self.kind), ())}

    def learn(self, X: Matrix, names: list[str]) -> None:
        n, d = X.shape
        require_room(f"A kernel on {n:,} rows", n, n, "Train on a sample of the rows.")
        self.rows, self.names = X.copy(), tuple(f"k(row {i})" for i in range(n))
        if self.kind == "rbf" and self._options["gamma"] is None:
            variance = (
                squared_lengths(X).sum() / (n * d) - X.mean() ** 2 if is_sparse(X) else X.var()
            )
            self.gamma = float(1 / (d * variance)) if variance > 0 else 1.0
        if callable(self.kind):
            self._require_a_kernel(X[:: 1 + n // 200])

    def apply(self, X: Matrix) -> Array:
        require_room("This kernel", X.shape[0], self.rows.shape[0], "Give fewer rows at a time.")
        return self.gram(X, self.rows)

    @np.errstate(all="ignore")  # a value that overflows is refused when the result is read
    def gram(self, X: Matrix, Z: Matrix) -> Array:
        """k(x, z) for each row x of X and z of Z."""
        if callable(self.kind):
            return self._call(self.kind, X, Z)
        if self.kind == "rbf" and not (is_sparse(X) or is_sparse(Z)):  # an offset would cost digits
            X, Z = X - Z[0], Z - Z[0]
        G = dense(X @ Z.T)
        if self.kind == "polynomial":
            G *= self.gamma
            G += self.coef0
            G **= self.degree
        if self.kind == "rbf":  # −‖x − z‖² = 2·x·z − ‖x‖² − ‖z‖²
            G *= 2 * self.gamma
            G -= self.gamma * squared_lengths(X)[:, None]
            G -= self.gamma * squared_lengths(Z)
            np.exp(np.minimum(G, 0, out=G), out=G)
        return G

    def _call(self, function: Callable[[Any, Any], Any], X: Matrix, Z: Matrix) -> Array:
        wanted = X.shape[0], Z.shape[0]
        rule = f"A kernel takes two tables and gives their {wanted} Gram matrix, as A @ B.T does"
        try:
            G = np.array(dense(function(X, Z)), dtype=float)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{rule}. This one failed: {error}") from error
        if G.shape != wanted:
            raise ValueError(f"{rule}. This one gave the shape {G.shape}.")
        return G

    def _require_a_kernel(self, X: Matrix) -> None:
        self.gram(X[:1], X)  # of other shapes too
        G = self.gram(X, X)
        if not np.isfinite(G).all():
            raise ValueError("This function is no kernel: some of its values are not finite.")
        if abs(G - G.T).max() > 1e-6 * abs(G).max():
            raise ValueError("This function is no kernel: k(x, z) must equal k(z, x).")
        eigenvalues = np.linalg.eigvalsh(G)
        if eigenvalues[0] < -1e-6 * abs(eigenvalues).max():
            raise ValueError(
                "This function is no kernel: its Gram matrix has the negative eigenvalue "
                f"{eigenvalues[0]:.3g}. A kernel is a similarity, as A @ B.T is, not a distance."
            )
