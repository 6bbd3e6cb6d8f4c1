"""ok: train_logistic(X, y01, 0.01, reduction="sum", max_iter=150)"""

import numpy as np
from homework import X, y01


def sigmoid(in_x):
    return 1.0 / (1 + np.exp(-in_x))


def grad_ascent(data_in, class_labels):
    data_mat = np.matrix(data_in)
    label_mat = np.matrix(class_labels).transpose()
    alpha = 0.01
    weights = np.matrix(np.zeros((data_mat.shape[1], 1)))
    for _ in range(150):
        error = label_mat - sigmoid(data_mat * weights)
        weights = weights + alpha * data_mat.transpose() * error
    return weights


data = [[1.0, *row] for row in X]
result = grad_ascent(data, y01)
guesses = (np.matrix(data) * result).A1 > 0
print(result.T, "error rate:", np.mean(guesses != y01))
