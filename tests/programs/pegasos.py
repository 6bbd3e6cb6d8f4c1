"""ok: train_svm(X, y, lam=0.1, order="shuffle", epochs=10, fit_intercept=False)"""

import numpy as np
from homework import X, y

rng = np.random.default_rng(0)
w, t = np.zeros(3), 0
for _ in range(10):
    for i in rng.permutation(len(X)):
        t += 1
        eta, margin = 1 / (0.1 * t), y[i] * (w @ X[i])
        w *= 1 - eta * 0.1
        if margin < 1:
            w += eta * y[i] * X[i]
