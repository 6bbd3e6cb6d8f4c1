"""penalty-only-on-violations: train_svm(X, y, lam=0.02, lr=0.01, order="cyclic", epochs=20)"""

import numpy as np
from homework import X, y

w, b = np.zeros(3), 0
for _ in range(20):
    for i, row in enumerate(X):
        if y[i] * (row @ w - b) >= 1:
            continue
        else:
            w -= 0.01 * (2 * 0.01 * w - y[i] * row)
            b -= 0.01 * y[i]
