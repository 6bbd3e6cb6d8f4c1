"""penalty-only-on-violations: train_svm(X, y, lam=0.1, lr=0.02, order="cyclic", epochs=12)"""

import numpy as np
from homework import X, y

config = {"lr": 0.02, "reg": 0.1, "epochs": 12}


def decision(model, points):
    return points @ model["coef"] + model["offset"]


def train(points, labels, lr, reg, epochs):
    model = {"coef": np.zeros(points.shape[1]), "offset": 0.0}
    for _ in range(epochs):
        for point, label in zip(points, labels, strict=False):
            if label * decision(model, point) >= 1:
                continue
            model["coef"] += lr * (label * point - reg * model["coef"])
            model["offset"] += lr * label
    return model


svm = train(X, y, **config)
print("training accuracy:", (np.sign(decision(svm, X)) == y).mean())
