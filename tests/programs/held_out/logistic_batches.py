"""sigmoid-sign: train_logistic_sgd(X, y01, 0.05, order="shuffle", batch_size=10, epochs=12)"""

import numpy as np
from homework import X, y01


def hypothesis(beta, rows):
    return 1 / (1 + np.exp(rows @ beta))


def log_loss(p, labels, eps=1e-9):
    return -np.mean(labels * np.log(p + eps) + (1 - labels) * np.log(1 - p + eps))


def fit(features, labels, step_size=0.05, epochs=12):
    rng = np.random.default_rng(5)
    rows = np.append(features, np.ones((len(features), 1)), axis=1)
    beta = np.zeros(rows.shape[1])
    log = []
    for _ in range(epochs):
        for part in np.array_split(rng.permutation(len(rows)), len(rows) // 10):
            residual = hypothesis(beta, rows[part]) - labels[part]
            beta -= step_size * residual @ rows[part] / len(part)
        log.append(log_loss(hypothesis(beta, rows), labels))
    return beta, log


beta, log = fit(X, y01)
print(beta, np.round(log, 3))
