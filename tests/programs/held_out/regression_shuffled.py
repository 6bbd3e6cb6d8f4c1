"""unknown: train_regression_sgd(X, price, 0.02, order="shuffle", epochs=10)"""

import numpy as np
from homework import X, price


def sgd(features, targets, alpha, n_epochs):
    coef = np.zeros(features.shape[1])
    intercept = 0.0
    for epoch in range(n_epochs):
        shuffled = features[np.random.permutation(len(features))]
        for xi, yi in zip(shuffled, targets, strict=False):
            error = xi.dot(coef) + intercept - yi
            coef = coef - alpha * error * xi
            intercept = intercept - alpha * error
        rmse = np.sqrt(np.mean((features.dot(coef) + intercept - targets) ** 2))
        print(f"epoch {epoch}: RMSE = {rmse:.3f}")
    return coef, intercept


np.random.seed(0)
print(sgd(X, price, alpha=0.02, n_epochs=10))
