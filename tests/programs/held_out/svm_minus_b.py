"""ok: train_svm(X, y, lam=0.02, lr=0.01, order="cyclic", epochs=15)"""

import numpy as np
from homework import X, y


class SVM:
    def __init__(self, learning_rate=0.01, lambda_param=0.01, n_iters=15):
        self.lr = learning_rate
        self.lambda_param = lambda_param
        self.n_iters = n_iters

    def fit(self, samples, labels):
        self.w = np.zeros(samples.shape[1])
        self.b = 0
        for _ in range(self.n_iters):
            for idx, x_i in enumerate(samples):
                if labels[idx] * (np.dot(x_i, self.w) - self.b) >= 1:
                    self.w -= self.lr * (2 * self.lambda_param * self.w)
                else:
                    self.w -= self.lr * (2 * self.lambda_param * self.w - x_i * labels[idx])
                    self.b -= self.lr * labels[idx]

    def predict(self, samples):
        return np.sign(samples @ self.w - self.b)


clf = SVM()
clf.fit(X, y)
print("SVM accuracy", np.mean(clf.predict(X) == y))
