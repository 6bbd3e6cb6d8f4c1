"""Work with no peer: reading a trace, and how time and memory grow."""

import tracemalloc

import pytest
from harness import data, measure

import edulin


def sgd(n, steps):
    return edulin.train_logistic_sgd(*data(n, 20), lr=0.01, max_iter=steps, seed=0)


def fresh(trace):
    """The same run with nothing read yet."""
    return edulin.Trace(
        *(trace.options, trace.data, trace.scaling, trace.own_problem),
        *(trace.order, trace.budget, trace.log, trace.stop_reason),
    )


def record(benchmark, work, call):
    benchmark.group = work
    measure(benchmark, call)
    tracemalloc.start()
    call()
    benchmark.extra_info["peak"] = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()


@pytest.mark.parametrize(("n", "steps"), [(1000, 50_000), (1000, 500_000)])
def test_ten_times_the_steps(benchmark, n, steps):
    record(benchmark, f"`train_logistic_sgd`, {n:,} × 20, {steps:,} steps", lambda: sgd(n, steps))


@pytest.mark.parametrize("n", [50_000, 500_000])
def test_ten_times_the_rows(benchmark, n):
    work = f"`train_logistic`, {n:,} × 20, 20 steps"
    record(benchmark, work, lambda: edulin.train_logistic(*data(n, 20), lr=1 / n, max_iter=20))


@pytest.mark.parametrize("runs", [1000, 10_000])
def test_ten_times_the_runs(benchmark, runs):
    X, y = data(100, 2)
    work = f"`repeat`, {runs:,} runs of 10,000 steps, 100 × 2"
    record(
        benchmark,
        work,
        lambda: edulin.repeat(edulin.train_logistic_sgd, X, y, runs, lr=0.1, max_iter=10_000),
    )


READS = {
    "`weights`": lambda trace: trace.weights,
    "`losses`": lambda trace: trace.losses,
    "`pocket()`": lambda trace: trace.pocket(),
    "`averaged()`": lambda trace: trace.averaged(),
}


@pytest.mark.parametrize("read", READS)
def test_reading_a_trace(benchmark, read):
    trace = sgd(1000, 10_000)
    record(benchmark, f"{read} of 10,000 steps, 1,000 × 20", lambda: READS[read](fresh(trace)))


def test_a_hopeless_perceptron(benchmark):
    work = "the default perceptron and its `pocket()`, 100,000 × 20, noisy"
    record(benchmark, work, lambda: edulin.train_perceptron(*data(100_000, 20), seed=0).pocket())


def test_printing(benchmark):
    trace = sgd(1000, 1_000_000)
    record(benchmark, "`print` of 1,000,000 steps", lambda: str(fresh(trace)))


def test_checking(benchmark):
    trace = sgd(1000, 1000)
    record(
        benchmark,
        "`check` of 1,000 steps, 1,000 × 20",
        lambda: edulin.check(trace, trace.weights, trace.biases),
    )
