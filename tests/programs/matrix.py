"""ok: train_logistic(X, y01, 0.01, reduction="sum", max_iter=200)"""

import numpy as np
from homework import X, y01

data = np.matrix(np.c_[np.ones(len(X)), X])
labels = np.matrix(y01).transpose()
weights = np.ones((4, 1))
for _ in range(200):
    h = 1 / (1 + np.exp(-(data * weights)))
    weights = weights + 0.01 * data.transpose() * (labels - h)
