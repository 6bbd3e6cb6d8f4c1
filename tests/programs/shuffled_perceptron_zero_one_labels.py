"""zero-one-labels: train_perceptron(X, y, 0.5, order="shuffle", epochs=5)"""

import random

import numpy as np
from homework import X, y

random.seed(1)
labels, order = (y + 1) // 2, list(range(len(X)))
w, b = np.zeros(3), 0
for _ in range(5):
    random.shuffle(order)
    for i in order:
        if labels[i] * (np.dot(w, X[i]) + b) <= 0:
            w += 0.5 * labels[i] * X[i]
            b += 0.5 * labels[i]
