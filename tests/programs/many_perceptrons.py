"""ok: train_multiclass_perceptron(X, kinds, order="cyclic", epochs=4)"""

import numpy as np
from homework import X, kinds

W = np.zeros((3, 4))
for _ in range(4):
    for row, kind in zip(np.c_[np.ones(len(X)), X], kinds, strict=True):
        scores = W @ row
        rival = max((k for k in range(3) if k != kind), key=scores.__getitem__)
        if scores[kind] <= scores[rival]:
            W[kind] += row
            W[rival] -= row
