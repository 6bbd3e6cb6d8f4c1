"""ok: train_perceptron(X, separable)"""

import numpy as np
from homework import X, separable

rng = np.random.default_rng(0)
Z, labels = np.c_[X, np.ones(len(X))], separable
w = rng.normal(size=4)
while True:
    wrong = np.flatnonzero(labels * (Z @ w) <= 0)
    if not len(wrong):
        break
    i = rng.choice(wrong)
    w = w + labels[i] * Z[i]
