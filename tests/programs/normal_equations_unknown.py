"""unknown: solve_regression(X, price)"""

import numpy as np
from homework import X, price

Z = np.c_[np.ones(len(X)), X]
theta = 1 / (Z.T @ Z) @ Z.T @ price
