"""Feature maps, for the option `features=`. Any function of X works there too.

The map is fitted on the training rows and kept in the model, which then takes raw X.

>>> import edulin
>>> X, y = edulin.datasets.logic_gate("xor")
>>> model = edulin.train_perceptron(X, y, features=Polynomial(2), order="cyclic")
>>> model.names, model.predict([[0, 1], [1, 1]])
(('x1', 'x2', 'x1^2', 'x1 x2', 'x2^2'), array([ 1, -1]))
"""

from edulin.data.feature_map import FeatureMap
from edulin.features.columns import Columns
from edulin.features.kernel import Kernel
from edulin.features.maps import Polynomial, Standardize, chain

__all__ = ["Columns", "FeatureMap", "Kernel", "Polynomial", "Standardize", "chain"]
