"""update-sign: train_regression(X, price, 0.05, reduction="mean", max_iter=300)"""

import numpy as np
from homework import X, price


def descend(Z, target, theta, alpha, rounds):
    m, costs = len(target), np.zeros(rounds)
    for k in range(rounds):
        gradient = Z.T @ (Z @ theta - target) / m
        theta = theta + alpha * gradient
        costs[k] = ((Z @ theta - target) ** 2).mean() / 2
    return theta.ravel(), costs


descend(np.c_[np.ones(len(X)), X], price[:, None], np.zeros((4, 1)), 0.05, 300)
