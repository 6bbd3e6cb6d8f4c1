"""bias-sign: train_perceptron(X, separable, 0.1, order="cyclic", ties="positive")"""

import numpy as np
from homework import X, separable


class Perceptron:
    def __init__(self, eta):
        self.__eta = eta

    def fit(self, rows, labels):
        self.__w, self._b, self.errors = np.zeros(rows.shape[1]), 0.0, []
        while not self.errors or self.errors[-1]:
            wrong = 0
            for row, label in zip(rows, labels, strict=True):
                update = self.__eta * (label - self.predict(row)) / 2
                self.__w += update * row
                self._b -= update
                wrong += int(update != 0)
            self.errors.append(wrong)
            if len(self.errors) > 150:
                break

    def predict(self, row):
        return np.where(row @ self.__w + self._b >= 0, 1, -1)


Perceptron(0.1).fit(X, separable)
