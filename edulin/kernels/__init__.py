"""The loops of `loop.py`, vectorised. Each calls the rule's pull, and gives what the loop gives.

block      stochastic descent: solve for a block of steps at once
scan       the perceptron: jump from one mistake to the next
path       past weights: a running sum of the steps
compiled   long runs: the loop itself, compiled by numba
lockstep   many runs: the loop itself, with an array in place of each number
"""
