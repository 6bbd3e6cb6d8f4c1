"""t-restarts: train_svm(X, y, lam=0.1, order="shuffle", epochs=8, fit_intercept=False)"""

import random

import numpy as np
from homework import X, y

LAMBDA = 0.1
EPOCHS = 8
random.seed(10)


def run_epoch(theta, order):
    for t, i in enumerate(order, start=1):
        eta = 1.0 / (LAMBDA * t)
        if y[i] * np.dot(theta, X[i]) < 1:
            theta = (1 - eta * LAMBDA) * theta + eta * y[i] * X[i]
        else:
            theta = (1 - eta * LAMBDA) * theta
    return theta


theta = np.zeros(X.shape[1])
indices = list(range(len(X)))
for epoch in range(EPOCHS):
    random.shuffle(indices)
    theta = run_epoch(theta, indices)
    print(epoch, "hinge loss", np.maximum(0, 1 - y * X.dot(theta)).mean())
