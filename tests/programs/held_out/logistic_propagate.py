"""ok: train_logistic(X, y01, 0.3, lam=0.05, reduction="mean", max_iter=100)"""

import numpy as np
from homework import X, y01


def propagate(params, inputs, labels, decay):
    m = inputs.shape[1]
    A = 1 / (1 + np.exp(-(params["W"] @ inputs + params["b"])))
    cost = -np.mean(labels * np.log(A) + (1 - labels) * np.log(1 - A))
    cost += decay / 2 * np.sum(params["W"] ** 2)
    dZ = A - labels
    grads = {"dW": dZ @ inputs.T / m + decay * params["W"], "db": np.sum(dZ) / m}
    return grads, cost


def update_parameters(params, grads, learning_rate):
    return {key: params[key] - learning_rate * grads["d" + key] for key in params}


train_x, train_y = X.T, y01.reshape(1, -1)
parameters = {"W": np.zeros((1, train_x.shape[0])), "b": 0.0}
for i in range(100):
    gradients, loss = propagate(parameters, train_x, train_y, 0.05)
    parameters = update_parameters(parameters, gradients, 0.3)
    if i % 25 == 0:
        print(f"Cost after iteration {i}: {loss:f}")
