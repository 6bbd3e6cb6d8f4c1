"""divided-twice: train_softmax(X, kinds, 0.5, reduction="mean", max_iter=100)"""

import numpy as np
from homework import X, kinds


def forward(W, b, data):
    E = np.exp(W @ data + b)
    return E / E.sum(axis=0)


def backward(P, Y, data):
    m = data.shape[1]
    dZ = (P - Y) / m
    return dZ @ data.T / m, dZ.mean(axis=1, keepdims=True)


np.random.seed(1)
data = X.T
Y = np.eye(3)[kinds].T
W = np.random.randn(3, 3) * 0.01
b = np.zeros((3, 1))
for i in range(100):
    P = forward(W, b, data)
    dW, db = backward(P, Y, data)
    W = W - 0.5 * dW
    b = b - 0.5 * db
    if i % 20 == 0:
        print("Iteration:", i, "accuracy:", np.mean(P.argmax(axis=0) == kinds))
