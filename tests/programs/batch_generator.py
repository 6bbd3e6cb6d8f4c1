"""ok: train_logistic_sgd(X, y01, 0.2, order="random", batch_size=8, max_iter=100)"""

import numpy as np
from homework import X, y01


def batches(rng):
    for _ in range(100):
        yield np.c_[X, y01][rng.choice(len(X), 8)]


theta = np.zeros(4)
for batch in batches(np.random.default_rng(0)):
    Z = np.c_[np.ones(8), batch[:, :-1]]
    theta += 0.2 * Z.T @ (batch[:, -1] - 1 / (1 + np.exp(-Z @ theta))) / 8
