"""The data that the programs in `programs/` are given."""

import numpy as np

_rng = np.random.default_rng(7)
X = _rng.normal(size=(40, 3)).round(3)
_scores = X @ [1.5, -2, 0.5] + 0.4
separable = np.where(_scores > 0, 1, -1)  # labels -1 and +1 that a plane separates
y = np.where(_scores + 1.5 * _rng.normal(size=40) > 0, 1, -1)  # and ones that overlap
y01 = (y + 1) // 2
price = (_scores + 0.3 * _rng.normal(size=40)).round(3)  # a quantity
x = X[:, 0].copy()  # a single feature
kinds = (X @ _rng.normal(size=(3, 3))).argmax(axis=1)  # three classes: 0, 1 and 2
