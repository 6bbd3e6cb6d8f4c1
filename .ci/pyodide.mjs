// Run the lessons in Pyodide, as JupyterLite would. The argument is a folder of installed packages.
import { loadPyodide } from "pyodide";

const pyodide = await loadPyodide();
pyodide.mountNodeFS("/site", process.argv[2]);
pyodide.runPython(`
import sys
sys.path.insert(0, "/site")
import numpy as np
import edulin
from edulin.cli import main

assert np.intp().itemsize == 4
assert main(["demo"]) == 0
X, y = edulin.datasets.separable(seed=0)
for order in ("random", "shuffle", "shuffle_once", "cyclic", "first"):
    runs = edulin.repeat(edulin.train_perceptron, X, y, 50, order=order, max_iter=10**12, seed=0)
    assert runs.pocket().score(X, y).min() == 1
    assert edulin.check(runs[3], runs[3].weights, runs[3].biases)
    assert runs[3].updates_per_epoch.sum() == runs[3].update_counts.sum() == runs.steps[3]
    assert runs[3].averaged().score(X, y) > 0.8 and str(runs[3]) and runs[3].explain(1)
for trainer in (edulin.train_svm, edulin.train_logistic_sgd):
    trace = trainer(X, y, batch_size=8, order="shuffle", seed=0)
    assert trace.score(X, y) > 0.95 and len(trace.losses) == len(trace.rows) + 1
assert edulin.solve_svm(X, y).score(X, y) == 1
assert edulin.metrics.f1(y, edulin.solve_logistic(X, y, 1e-6).predict(X)) == 1
`);
pyodide.runPython(`
with edulin.watch() as run:
    w, b = np.zeros(2), 0
    for i in np.random.default_rng(0).permutation(len(y)):
        error = y[i] - w @ X[i] - b
        w, b = w + 0.01 * error * X[i], b + 0.01 * error
assert edulin.check(edulin.train_regression_sgd(X, y, 0.01, order="shuffle", epochs=1), run)
assert not edulin.check(edulin.train_regression_sgd(X, y, 0.02, order="shuffle", epochs=1), run)
`);
