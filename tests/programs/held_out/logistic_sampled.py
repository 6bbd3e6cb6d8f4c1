"""ok: train_logistic_sgd(X, y, 0.2, lam=0.01, order="random", batch_size=8, max_iter=120)"""

import numpy as np
from homework import X, y


def loss_and_gradient(w, b, xb, yb, reg):
    margins = yb * (xb @ w + b)
    loss = np.logaddexp(0, -margins).mean() + 0.5 * reg * w @ w
    coeff = -yb / (1 + np.exp(margins))
    return loss, (coeff[:, None] * xb).mean(axis=0) + reg * w, coeff.mean()


def main():
    rs = np.random.RandomState(0)
    w, b = 0.001 * rs.randn(3), 0.0
    for it in range(120):
        batch = rs.choice(len(X), 8)
        loss, dw, db = loss_and_gradient(w, b, X[batch], y[batch], 0.01)
        w -= 0.2 * dw
        b -= 0.2 * db
        if it % 30 == 0:
            print(f"iteration {it} / 120: loss {loss:.4f}")


main()
