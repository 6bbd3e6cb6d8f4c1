"""bias-without-lr: train_softmax(X, kinds, 0.5, reduction="mean", max_iter=80)"""

import numpy as np
from homework import X, kinds

W, b = np.zeros((3, 3)), np.zeros(3)
for _ in range(80):
    P = np.exp(X @ W + b)
    P /= P.sum(axis=1, keepdims=True)
    P[range(len(X)), kinds] -= 1
    W -= 0.5 * X.T @ P / len(X)
    b -= P.mean(axis=0)
