"""ok: train_perceptron(X, separable, order="cyclic", epochs=5, features=Kernel("linear"))"""

import numpy as np
from homework import X, separable

G, alpha, b = X @ X.T, np.zeros(len(X)), 0
for _ in range(5):
    for i in range(len(X)):
        if separable[i] * ((alpha * separable) @ G[i] + b) <= 0:
            alpha[i] += 1
            b += separable[i]
