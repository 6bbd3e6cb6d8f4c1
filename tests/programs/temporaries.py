"""ok: train_regression(X[:, :2], price, 0.002, reduction="sum", max_iter=60)"""

from homework import X, price

t0 = t1 = t2 = 0.0
for _ in range(60):
    error = t0 + t1 * X[:, 0] + t2 * X[:, 1] - price
    new0 = t0 - 0.002 * error.sum()
    new1 = t1 - 0.002 * error @ X[:, 0]
    new2 = t2 - 0.002 * error @ X[:, 1]
    t0, t1, t2 = new0, new1, new2
