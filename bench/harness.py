"""What the benchmarks share: data, and how a race is entered and run."""

import os
import time
from functools import cache, lru_cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest

import edulin

scratch = TemporaryDirectory()


@lru_cache(maxsize=2)
def data(n, d, kind="noisy"):
    """Normal features. "noisy" classes overlap by about 15%, "clean" ones are separable."""
    if kind == "clean":
        return edulin.datasets.separable(n, d, margin=0.1, seed=1)
    rng = np.random.default_rng(1)
    X, w = rng.normal(size=(n, d)), rng.normal(size=d)
    y = X @ w / np.linalg.norm(w) + 0.2 + 0.5 * rng.normal(size=n)
    return X, y if kind == "real" else np.where(y > 0, 1.0, -1.0)


@cache
def corpus():
    """NLPCC 2017's headlines where they are at hand, or else generated text of the same size."""
    if folder := os.environ.get("EDULIN_COURSE_DATA"):
        return Path(folder, "news_nlpcc2017", "test.word")
    rng, path = np.random.default_rng(0), Path(scratch.name, "news.tsv")
    topics = rng.integers(18, size=36_000)
    words = rng.zipf(1.15, (36_000, 12)) % 3000 + 3000 * (topics[:, None] + 1) * (
        rng.random((36_000, 12)) < 0.15
    )
    lines = (
        f"topic{t}\t" + " ".join(chr(0x4E00 + w // 300) + chr(0x4E00 + w % 300) for w in row)
        for t, row in zip(topics, words, strict=True)
    )
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def measure(benchmark, call, seconds=0.6):
    """Warm up once, then repeat for about `seconds`, and at least three times unless slow."""
    start = time.perf_counter()
    result = call()
    once = time.perf_counter() - start
    benchmark.pedantic(call, rounds=max(int(seconds / once), 3 if once < 10 else 1))
    return result


class Races:
    """Each race is a function that gives (edulin's call, the peer's, a check that they agree)."""

    def __init__(self):
        self.entries = []

    def add(self, work, peer, setup, *arguments):
        self.entries.append(
            pytest.param(work, peer, partial(setup, *arguments), id=f"{work} vs {peer}")
        )

    def as_test(self):
        results = {}

        @pytest.mark.parametrize("side", ["edulin", "peer"])
        @pytest.mark.parametrize(("work", "peer", "setup"), self.entries)
        def test(benchmark, work, peer, setup, side):
            ours, theirs, agree = setup()
            benchmark.group = f"{work} | {peer}"
            benchmark.extra_info.update(side=side)
            if side == "edulin":
                results[benchmark.group] = measure(benchmark, ours)
            else:
                agree(
                    results.pop(benchmark.group) if benchmark.group in results else ours(),
                    measure(benchmark, theirs),
                )

        return test


def same(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-8)
