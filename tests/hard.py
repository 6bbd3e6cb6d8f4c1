"""Awkward raw data of many kinds, and what the best linear model scores on them."""

import numpy as np

COLUMNS = {  # from standard normal columns A: the raw X, and what the target depends on
    "units": lambda A, rng: (1e4 + A * 10 ** rng.uniform(-2, 4, A.shape[1]), A),
    "skewed": lambda A, rng: (np.exp(1.5 * A), np.exp(1.5 * A) / 3),
    "heavy tails": lambda A, rng: (T := rng.standard_t(2.2, A.shape), T),
    "twins": lambda A, rng: (A[:, :1] + 0.01 * A, A),
    "mostly zero": lambda A, rng: (Z := A * (rng.random(A.shape) < 0.2), 2 * Z),
    "code for missing": lambda A, rng: (
        np.where((rng.random(A.shape) < 0.01) | np.eye(*A.shape, dtype=bool), -999, A),
        A,
    ),
    "one wild row": lambda A, rng: (np.vstack([1000 * A[:1], A[1:]]), A),
    "powers of a year": lambda A, rng: (np.c_[(2005 + 8 * A[:, :1]) ** [1, 2, 3], A[:, 1:]], A),
}


def problem(seed, classes=True, shape=None):
    """X and y to train on, and 4,000 more rows to test on."""
    rng = np.random.default_rng(seed)
    n, d = shape or (rng.choice([300, 1500]), rng.choice([2, 6, 25]))
    X, causes = list(COLUMNS.values())[seed % len(COLUMNS)](rng.normal(size=(n + 4000, d)), rng)
    y = causes @ (rng.normal(size=d) / np.arange(1, d + 1)) + 0.4 * rng.normal(size=len(X))
    y = y > np.median(y) if classes else 100 + y
    return X[:n], y[:n], X[n:], y[n:]


def with_categories(seed, classes=True, kinds=400, n=12_000):
    """The same beside a one-hot column for each of many categories, too large to be made dense."""
    from scipy import sparse

    rng = np.random.default_rng(seed)
    X, causes = list(COLUMNS.values())[seed % len(COLUMNS)](rng.normal(size=(n + 4000, 3)), rng)
    category = rng.integers(kinds, size=len(X))
    y = causes @ rng.normal(size=3) + rng.normal(size=kinds)[category]
    y += 0.4 * rng.normal(size=len(X))
    y = y > np.median(y) if classes else 100 + y
    X = sparse.hstack([sparse.eye(kinds, format="csr")[category], sparse.csr_matrix(X)], "csr")
    return X[:n], y[:n], X[n:], y[n:]


def best_score(X, y, X_test, y_test):
    """Least squares, or logistic regression by plain reweighted least squares, in numpy alone."""
    X, X_test = (A.toarray() if hasattr(A, "toarray") else A for A in (X, X_test))
    mean, spread = X.mean(axis=0), X.std(axis=0) + 1e-300
    _, sizes, axes = np.linalg.svd((X - mean) / spread, full_matrices=False)
    basis = axes[sizes > 1e-10 * sizes[0]].T / sizes[sizes > 1e-10 * sizes[0]] * len(X) ** 0.5
    Z, Z_test = (np.c_[(A - mean) / spread @ basis, np.ones(len(A))] for A in (X, X_test))
    if y.dtype != bool:
        theta = np.linalg.lstsq(Z, y, rcond=None)[0]
        return 1 - np.mean((y_test - Z_test @ theta) ** 2) / y_test.var()

    def J(theta):
        return np.logaddexp(0, -(2 * y - 1) * (Z @ theta)).mean()

    theta = np.zeros(Z.shape[1])
    for _ in range(40):
        p = (1 + np.tanh(Z @ theta / 2)) / 2
        step = np.linalg.solve(Z.T * (p * (1 - p)) @ Z + 1e-10 * np.eye(len(theta)), (y - p) @ Z)
        while J(theta + step) > J(theta):
            step /= 2
        gain, theta = J(theta) - J(theta + step), theta + step
        if gain < 1e-7:
            break
    return np.mean((Z_test @ theta > 0) == y_test)
