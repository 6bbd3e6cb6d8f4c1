"""ok: train_regression_sgd(X, price, 0.05, order="shuffle", batch_size=16, epochs=20)"""

import numpy as np
from homework import X, price

np.random.seed(42)


def create_mini_batches(features, target, size):
    data = np.hstack((features, target))
    np.random.shuffle(data)
    for start in range(0, len(data), size):
        chunk = data[start : start + size]
        yield chunk[:, :-1], chunk[:, -1:]


X_b = np.c_[np.ones(len(X)), X]
target = price.reshape(-1, 1)
theta = np.random.randn(4, 1)
history = []
for _ in range(20):
    for X_mini, y_mini in create_mini_batches(X_b, target, 16):
        theta = theta - 0.05 * X_mini.T @ (X_mini @ theta - y_mini) / len(X_mini)
    history.append(np.mean((X_b @ theta - target) ** 2) / 2)
print("theta:", theta.ravel(), "loss:", history[-1])
