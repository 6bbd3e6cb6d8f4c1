"""ok: solve_logistic(X, y01)"""

import numpy as np
from homework import X, y01

Z, theta = np.c_[np.ones(len(X)), X], np.zeros(4)
for _ in range(12):
    p = 1 / (1 + np.exp(-Z @ theta))
    theta += np.linalg.solve(Z.T * (p * (1 - p)) @ Z, Z.T @ (y01 - p))
