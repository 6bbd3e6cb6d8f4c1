"""integer-weights: train_regression_sgd(X, price, 0.2, order="cyclic", epochs=5)"""

import numpy as np
from homework import X, price

w = np.array([0, 0, 0])
w0 = 0
eta = 0.2
epoch = 0
while epoch < 5:
    sse = 0
    for n in range(len(X)):
        delta = price[n] - (w0 + np.inner(w, X[n]))
        for j in range(3):
            w[j] = w[j] + eta * delta * X[n][j]
        w0 = w0 + eta * delta
        sse += delta**2
    epoch += 1
    print("epoch", epoch, "SSE", round(sse, 3))
print(w0, w)
