"""ok: train_regression(X, y, 0.005, reduction="sum", max_iter=40)"""

import numpy as np
from homework import X, y


class Adaline:
    def __init__(self, eta=0.01, n_iter=50):
        self.__eta = eta
        self.__n_iter = n_iter
        self.__weights = None
        self.costs = []

    def _net_input(self, data):
        return data.dot(self.__weights[1:]) + self.__weights[0]

    def fit(self, data, target):
        self.__weights = np.zeros(1 + data.shape[1])
        for _ in range(self.__n_iter):
            errors = target - self._net_input(data)
            self.__weights[1:] += self.__eta * data.T.dot(errors)
            self.__weights[0] += self.__eta * errors.sum()
            self.costs.append((errors**2).sum() / 2)
        return self

    def predict(self, data):
        return np.where(self._net_input(data) >= 0, 1, -1)


ada = Adaline(eta=0.005, n_iter=40).fit(X, y)
print("cost:", ada.costs[-1], "accuracy:", np.mean(ada.predict(X) == y))
