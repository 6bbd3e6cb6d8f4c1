"""Fast ways to apply a rule many times. Arrays in, arrays out: no checks, labels or printing.

    batch      many rows per step: one matrix product each way
    block      one row per step: solve for a block of steps at once
    scan       the perceptron: jump from one mistake to the next
    lockstep   one row per step in many runs: the runs are an array axis
    replay     the weights along past steps, from their pulls
    pace       the rates and shrinking that all of them apply

Shapes are named T for steps, R for runs and D for the weights with the bias last. An axis
of runs has length 1 where all the runs share the value.
"""
