"""Times both sides of every race with pytest-benchmark, and prints the table of ratios."""

import os

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[variable] = "1"  # before numpy loads, and for both sides


def pytest_configure(config):
    config.addinivalue_line("filterwarnings", "ignore::UserWarning")  # short budgets, on both sides


def duration(seconds):
    if seconds >= 10:
        return f"{seconds:.0f} s"
    return f"{seconds:.2g} s" if seconds >= 0.0995 else f"{seconds * 1e3:.2g} ms"


def multiple(ratio):
    return f"{ratio:.0f}×" if ratio >= 10 else f"{ratio:.2g}×"


def span(values, shown):
    return " to ".join(dict.fromkeys([shown(min(values)), shown(max(values))]))


def pytest_terminal_summary(terminalreporter, config):
    groups = {}
    for run in config._benchmarksession.benchmarks:
        if run.stats.data:
            groups.setdefault(run.group, {})[run.extra_info.get("side")] = run
    write = terminalreporter.write_line
    rows = {}  # a race named "work: rule" shares its row with the other rules
    for group, sides in groups.items():
        if sides.keys() == {"edulin", "peer"}:
            (work, peer), ours = group.split(" | "), sides["edulin"].stats.min
            ratio = sides["peer"].stats.min / ours
            rows.setdefault((work.split(": ")[0], peer), []).append((ours, ratio))
    write("\n| work | peer | edulin's time | ratio |\n|---|---|--:|--:|")
    for (work, peer), results in rows.items():
        times, ratios = zip(*results, strict=True)
        write(f"| {work} | {peer} | {span(times, duration)} | {span(ratios, multiple)} |")
    write("\n| work | time | peak memory |\n|---|--:|--:|")
    for sides in groups.values():
        if run := sides.get(None):
            peak = run.extra_info["peak"] / 1e6
            write(f"| {run.group} | {duration(run.stats.min)} | {peak:.3g} MB |")
