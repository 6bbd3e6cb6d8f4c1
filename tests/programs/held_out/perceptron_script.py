"""ok: train_perceptron(X, separable, 1, order="cyclic", ties="mistake", epochs=50)"""

import numpy as np
from homework import X, separable

Z = np.column_stack([X, np.ones(len(X))]) * separable[:, None]
a = np.zeros(4)
converged = False
passes = 0
while not converged and passes < 50:
    converged = True
    for z in Z:
        if a @ z <= 0:
            a = a + z
            converged = False
    passes += 1
print("weights", a, "after", passes, "passes")
