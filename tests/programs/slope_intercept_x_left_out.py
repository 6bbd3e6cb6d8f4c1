"""x-left-out: train_regression(x, price, 0.1, reduction="mean", max_iter=100)"""

from homework import price, x

m = c = 0
n = len(x)
for _ in range(100):
    dm = dc = 0
    for i in range(n):
        error = m * x[i] + c - price[i]
        dm += error / n
        dc += error / n
    m, c = m - 0.1 * dm, c - 0.1 * dc
