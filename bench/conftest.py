"""Times both sides of every race with pytest-benchmark, and prints the table of ratios."""

import os

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"  # before numpy loads, and for both sides


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "ignore::UserWarning")  # short budgets, on both sides


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def pytest_terminal_summary(terminalreporter, config):
    groups = {}
    for run in config._benchmarksession.benchmarks:
        if run.stats.data:
            groups.setdefault(run.group, {})[run.extra_info.get("side")] = run
    write = terminalreporter.write_line
    write("\n| work | peer | edulin's time | peer's time | ratio | target |")
    write("|---|---|--:|--:|--:|--:|")
    for work, sides in groups.items():
        if sides.keys() == {"edulin", "peer"}:
            ours, theirs, info = (
                sides["edulin"].stats.min,
                sides["peer"].stats.min,
                sides["peer"].extra_info,
            )
            ratio = theirs / ours
            shown = f"{ratio:.0f}×" if ratio >= 10 else f"{ratio:.2g}×"
            target = f"{info['target']}×" + (", **missed**" if ratio < info["target"] else "")
            write(f"| {work} | {duration(ours)} | {duration(theirs)} | {shown} | {target} |")
    write("\n| work | time | peak memory |\n|---|--:|--:|")
    for sides in groups.values():
        if run := sides.get(None):
            peak = run.extra_info["peak"] / 1e6
            write(f"| {run.group} | {duration(run.stats.min)} | {peak:.3g} MB |")
