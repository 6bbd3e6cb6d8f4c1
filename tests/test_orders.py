import numpy as np
import pytest
from numpy.testing import assert_array_equal
from oracle import may_fail, noisy

import edulin

pytestmark = may_fail
X, y = noisy(10)


def rows(**options):
    return edulin.train_logistic_sgd(X, y, 0.1, **options).rows


def test_cyclic():
    assert rows(order="cyclic", max_iter=23).tolist() == [*range(10), *range(10), 0, 1, 2]


@pytest.mark.parametrize(("order", "distinct"), [("shuffle", 100), ("shuffle_once", 1)])
def test_shuffles_are_permutations(order, distinct):
    passes = rows(order=order, epochs=100, seed=0).reshape(-1, 10)
    assert (np.sort(passes) == np.arange(10)).all()
    assert len(np.unique(passes, axis=0)) == distinct


@pytest.mark.parametrize(("order", "stride"), [("random", 2), ("shuffle", 10)])
def test_pairs_of_draws_are_uniform(order, stride):
    drawn = rows(order=order, max_iter=9000 * stride, seed=1)
    counts = np.bincount(10 * drawn[::stride] + drawn[1::stride], minlength=100)
    counts = counts if order == "random" else np.delete(counts, np.s_[::11])
    assert (
        50 < ((counts - counts.mean()) ** 2 / counts.mean()).sum() < 150
    )  # χ² with about 95 degrees


def test_the_perceptron_draws_uniformly_among_its_mistakes():
    runs = edulin.repeat(
        edulin.train_perceptron,
        [1, 2, 3, 4, 5],
        [-1, 1, -1, 1, -1],
        3000,
        w_init=[1],
        max_iter=1,
        seed=0,
    )
    values, counts = np.unique(runs.w, return_counts=True)
    assert values.tolist() == [-4, -2, 0] and abs(counts - 1000).max() < 90


def test_a_pass_ends_on_a_short_batch():
    batches = rows(order="cyclic", batch_size=4, epochs=2)
    assert [batch.tolist() for batch in batches] == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]] * 2
    assert [len(batch) for batch in rows(order=batches)] == [4, 4, 2] * 2
    assert rows(batch_size=4, epochs=2).shape == (6, 4)


def test_a_sequence_is_visited_once():
    assert rows(order=[3, 3, 1], max_iter=99).tolist() == [3, 3, 1]
    assert rows(order=range(5), max_iter=2).tolist() == [0, 1]
    assert len(rows(order=[])) == edulin.train_perceptron(X, y, order=[]).steps == 0


def test_seeds():
    np.random.seed(3)
    first, second = rows(), rows()
    np.random.seed(3)
    assert_array_equal(rows(), first)
    assert (first != second).any()
    assert_array_equal(rows(seed=np.random.default_rng(1)), rows(seed=np.random.default_rng(1)))
    assert_array_equal(rows(seed=7, max_iter=20_000)[:50], rows(seed=7, max_iter=50))


def test_first_counts_its_visits_against_epochs():
    trace = edulin.train_perceptron([0, 3, 1], [1, -1, 1], order="first", epochs=2)
    assert trace.rows.tolist() == [0, 1, 0]  # after 1, 3 and 4 visits; the next needs 7
