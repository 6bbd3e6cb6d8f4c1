"""Many runs.

many          `repeat` and `sweep`
one_vs_rest   a run for each class
plan          what differs from run to run, and which runs can go side by side
together      taking those runs to their end on the lockstep kernel
runs          the results, as arrays
stacks        data with an entry for each run
"""
