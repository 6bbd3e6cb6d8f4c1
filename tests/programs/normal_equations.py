"""ok: solve_regression(X, price)"""

import numpy as np
from homework import X, price

Z = np.c_[np.ones(len(X)), X]
theta = np.linalg.inv(Z.T @ Z) @ Z.T @ price
