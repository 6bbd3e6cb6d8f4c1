"""unknown: train_regression_sgd(X, price, 0.02, order="cyclic", epochs=8)"""

import numpy as np
from homework import X, price


def one_epoch(theta):
    for row, target in zip(np.c_[X, np.ones(len(X))], price, strict=True):
        theta = theta + 0.02 * np.sign(target - row @ theta) * row
    return theta


weights = np.zeros(4)
for _ in range(8):
    weights = one_epoch(weights)
