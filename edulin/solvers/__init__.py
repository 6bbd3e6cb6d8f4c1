"""Ways to the exact minimum of J, where the trainers are heading. Each takes a `Problem`.

linear     the linear algebra that they share, and least squares
newton     Newton's method, which also tells whether the data are separable
lbfgs      L-BFGS, for problems too large for Newton's method
svm        an interior-point method for the hinge loss
optimum    how far a trainer's weights are from the minimum
"""
