"""ok: train_softmax(X, kinds, 0.5, reduction="mean", max_iter=80)"""

import numpy as np
from homework import X, kinds


def softmax(z):
    e = np.exp(z - z.max(axis=1, keepdims=True))
    return e / e.sum(axis=1, keepdims=True)


n, d = X.shape
W = np.zeros((d, 3))
b = np.zeros((1, 3))
losses = []
while len(losses) < 80:
    probs = softmax(X @ W + b)
    losses.append(-np.log(probs[range(n), kinds]).mean())
    probs[range(n), kinds] -= 1
    probs /= n
    W -= 0.5 * X.T @ probs
    b -= 0.5 * probs.sum(axis=0, keepdims=True)
print("loss", losses[-1], "accuracy", np.mean((X @ W + b).argmax(axis=1) == kinds))
