"""signed-labels: train_logistic(X, y, 0.05, reduction="mean", max_iter=100)"""

import numpy as np
from homework import X, y


class LogisticRegression:
    def __init__(self, lr=0.05, n_iters=100):
        self.lr = lr
        self.n_iters = n_iters
        self.weights = None
        self.bias = None

    @staticmethod
    def _sigmoid(z):
        return 1 / (1 + np.exp(-z))

    def fit(self, features, labels):
        n_samples, n_features = features.shape
        self.weights = np.zeros(n_features)
        self.bias = 0
        for _ in range(self.n_iters):
            predicted = self._sigmoid(np.dot(features, self.weights) + self.bias)
            dw = (1 / n_samples) * np.dot(features.T, predicted - labels)
            db = (1 / n_samples) * np.sum(predicted - labels)
            self.weights -= self.lr * dw
            self.bias -= self.lr * db

    def predict(self, features):
        return [1 if p > 0.5 else -1 for p in self._sigmoid(features @ self.weights + self.bias)]


classifier = LogisticRegression()
classifier.fit(X, y)
print("Accuracy:", np.mean(classifier.predict(X) == y))
