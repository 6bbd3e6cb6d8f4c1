"""zero-one-labels: train_perceptron(X, y01, 0.5, order="cyclic", epochs=6)"""

import numpy as np
from homework import X, y01


class Perceptron:
    def __init__(self, dim, rate):
        self._w = np.zeros(dim)
        self._b = 0.0
        self._rate = rate

    def score(self, point):
        return point @ self._w + self._b

    def update(self, point, label):
        if label * self.score(point) <= 0:
            self._w += self._rate * label * point
            self._b += self._rate * label


model = Perceptron(3, 0.5)
for epoch in range(6):
    for point, label in zip(X, y01, strict=False):
        model.update(point, label)
    print(f"epoch {epoch + 1}: accuracy {np.mean((model.score(X) > 0) == y01):.0%}")
