"""Many runs.

many          `repeat` and `sweep`
one_vs_rest   a run for each class
validation    `cross_validate`, with its `folds` and its result, `validated`
grid          the settings to try
calls         many calls of one trainer, solver or other function, and what comes of each
runs          the results, as arrays
troubles      one warning for all that failed
stacks        data with an entry for each run
"""
