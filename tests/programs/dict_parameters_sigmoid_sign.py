"""sigmoid-sign: train_logistic(X, y01, 0.3, lam=0.1, reduction="mean", max_iter=150)"""

import numpy as np
from homework import X, y01


def gradients(params, A, Y):
    p = 1 / (1 + np.exp(params["w"].T @ A + params["b"]))
    return {"w": A @ (p - Y).T / Y.size + 0.1 * params["w"], "b": np.mean(p - Y)}


params = {"w": np.zeros((3, 1)), "b": 0.0}
for _ in range(150):
    grads = gradients(params, X.T, y01[None])
    for key in params:
        params[key] -= 0.3 * grads[key]
