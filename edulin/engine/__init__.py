"""Runs a job to its end, one leg of steps at a time.

job          the arrays that describe one run, or many runs side by side
descent      the loop for the gradient rules
perceptron   the loop for the perceptron, whose steps are only its updates
updates      finding those updates within a leg
legs         what is kept of each leg, enough to rebuild its weights
history      one run's legs, end to end
plan         grouping many runs into jobs
"""
