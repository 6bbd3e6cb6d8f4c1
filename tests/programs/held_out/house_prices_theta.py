"""one-after-another: train_regression(X, price, 0.1, reduction="mean", max_iter=60)"""

import numpy as np
from homework import X, price


def compute_cost(design, target, theta):
    return np.sum(np.power(design @ theta - target, 2)) / (2 * len(design))


def gradient_descent(design, target, theta, alpha, iters):
    cost = np.zeros(iters)
    for i in range(iters):
        for j in range(len(theta)):
            term = (design @ theta - target)[:, 0] * design[:, j]
            theta[j, 0] -= alpha / len(design) * np.sum(term)
        cost[i] = compute_cost(design, target, theta)
    return theta, cost


design = np.insert(X, 0, 1, axis=1)
g, cost = gradient_descent(design, price[:, np.newaxis], np.zeros((4, 1)), 0.1, 60)
print(g.T, cost[-1])
