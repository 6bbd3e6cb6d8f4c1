"""weight-for-gradient: train_regression_sgd(X, price, 0.05, order="shuffle", batch_size=16)"""

import numpy as np
from homework import X, price

rng = np.random.default_rng(0)
w, b = rng.normal(size=3), 0.0
for _ in range(20):
    order = rng.permutation(len(X))
    for start in range(0, len(X), 16):
        rows = order[start : start + 16]
        error = X[rows] @ w + b - price[rows]
        w -= 0.05 * w
        b -= 0.05 * error.mean()
