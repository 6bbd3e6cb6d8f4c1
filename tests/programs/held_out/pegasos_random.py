"""ok: train_svm(X, y, lam=0.1, order="random", epochs=10, fit_intercept=False)"""

import numpy as np
from homework import X, y


def pegasos(data, labels, lam, steps, seed=1):
    rng = np.random.default_rng(seed)
    w = np.zeros(data.shape[1])
    t = 0
    while t < steps:
        t += 1
        i = rng.integers(len(data))
        eta = 1 / (lam * t)
        margin = labels[i] * (w @ data[i])
        w *= 1 - eta * lam
        if margin < 1:
            w += eta * labels[i] * data[i]
    return w


coef = pegasos(X, y, 0.1, 10 * len(X))
print("objective:", np.maximum(0, 1 - y * (X @ coef)).mean() + 0.05 * coef @ coef)
