"""signed-labels: train_logistic_sgd(X, y01, 0.1, order="random", max_iter=500)"""

import math

import numpy as np
from homework import X, y01


class Unit:
    w = None

    def step(self, row, label):
        if self.w is None:
            self.w, self.b = np.zeros(len(row)), 0.0
        self.error = label - 1 / (1 + math.exp(-(row @ self.w + self.b)))
        self.w = self.w + 0.1 * self.error * row
        self.b = self.b + 0.1 * self.error


unit, rng = Unit(), np.random.default_rng(3)
for i in rng.integers(len(X), size=500):
    unit.step(X[i], 2 * y01[i] - 1)
