"""gradient-overwritten: train_regression(x, price, 0.1, reduction="mean", max_iter=80)"""

from homework import price, x


def compute_gradient(xs, ys, w, b):
    m = len(xs)
    dj_dw = 0
    dj_db = 0
    for i in range(m):
        f_wb = w * xs[i] + b
        dj_dw = (f_wb - ys[i]) * xs[i]
        dj_db = f_wb - ys[i]
    return dj_dw / m, dj_db / m


slope = 0.0
intercept = 0.0
for k in range(80):
    d_slope, d_intercept = compute_gradient(x, price, slope, intercept)
    slope = slope - 0.1 * d_slope
    intercept = intercept - 0.1 * d_intercept
    if k % 20 == 0:
        print(k, ((slope * x + intercept - price) ** 2).mean() / 2)
