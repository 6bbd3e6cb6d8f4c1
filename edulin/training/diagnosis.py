"""Did the run fail, and if so why, and what would help?"""

from dataclasses import replace
from enum import Enum

import numpy as np

from edulin.data.advice import Message, Spelling, option
from edulin.data.arrays import is_sparse
from edulin.layout import counted, figure
from edulin.rules import Rule
from edulin.solvers.dual import primal_of
from edulin.solvers.linear import top_curvature
from edulin.solvers.optimum import is_quick
from edulin.solvers.svm import novikoff_bound
from edulin.training import budgets
from edulin.training.descent import take_steps
from edulin.training.picks import logistic_mistakes
from edulin.training.run import Outcome, Run
from edulin.training.schedules import Pegasos
from edulin.training.separability import separable_if_quick
from edulin.training.stopping import furthest, is_near, seeks_optimum

POCKET = Message("use ", Spelling("pocket()", "--pocket"), " for the best weights seen")


class ConvergenceWarning(UserWarning):
    """A run ended without a good model. The message names the cause and the remedy."""


class Trouble(Enum):
    DIVERGED = "diverged"
    UNSEPARATED = "ended unseparated"
    WORSE = "ended worse than they began"
    UNFINISHED = "did not get near the optimum"
    POOR_LOSS = "fit worse than logistic regression does"
    TEST_NOT_MET = "never met their test"


def trouble_of(run: Run, end: Outcome) -> Trouble | None:
    if end.reason == "diverged":
        return Trouble.DIVERGED
    if run.settings.steps_on_mistakes:
        return Trouble.UNSEPARATED if end.reason == "budget" else None
    first, last = run.problem.objective(*run.start), run.problem.objective(end.w, end.b)
    if end.reason == "budget" and end.steps and _is_blowing_up(run, end, first, last):
        return Trouble.DIVERGED
    if _has_risen(run, first, last):
        return Trouble.WORSE
    has_budget = budgets.given_steps(run.settings, run.order) is not None
    if run.settings.has_test and not has_budget and end.reason == "budget":
        return Trouble.TEST_NOT_MET
    if seeks_optimum(run):
        if end.reason != "tolerance" and not is_near(run, end.w, end.b, end.steps):
            return Trouble.UNFINISHED
        return Trouble.POOR_LOSS if _logistic_does_better(run, end) else None
    if _is_picked(run) and end.reason != "target_loss":
        enough = furthest(run) * run.optimum.scale
        return None if run.optimum.distance(end.w, end.b, enough) <= enough else Trouble.UNFINISHED
    return None


def only_a_rise_is_trouble(run: Run) -> bool:
    """Is the run sure to be healthy if J has not risen?"""
    tested = run.settings.has_test or seeks_optimum(run) or _is_picked(run)
    return not (tested or run.order.uses_all_rows)


def _has_risen(run: Run, first: float, last: float) -> bool:
    """Did J end above its start? A picked rate may start at the optimum, and wander about it."""
    if run.problem.rule.classifies and first == 0:  # as the perceptron's loss is at w = 0
        return False
    return not last <= first + (furthest(run) if _is_picked(run) else 1e-9) * abs(first) + 1e-24


def _logistic_does_better(run: Run, end: Outcome) -> bool:
    """Even the best hinge loss can classify worse than the logistic loss."""
    problem, n = run.problem, run.order.n
    is_picked_svm = (
        "lam" in run.settings.picked and not problem.is_dual and problem.row_weights is None
    )
    if not is_picked_svm or is_sparse(problem.X) or not is_quick(problem):
        return False
    ours, theirs = problem.margins(problem.scores(end.w, end.b)) <= 0, logistic_mistakes(problem)
    by_luck = np.sqrt(np.count_nonzero(ours != theirs))  # as the spread of that many coin tosses
    return bool(ours.sum() - theirs.sum() > max(0.01 * n + 5, by_luck) and ours.mean() > 0.02)


def _is_picked(run: Run) -> bool:
    return run.schedule.steps > 0 and not isinstance(run.schedule, Pegasos)


def _is_blowing_up(run: Run, end: Outcome, first: float, last: float) -> bool:
    """On a parabola, J is on its way to infinity if it is rising and the rate is not stable."""
    if not run.problem.rule.quadratic or _is_picked(run):
        return False
    if run.order.uses_all_rows:
        rate = run.schedule(end.steps) * run.rows_summed
        ahead = take_steps(run, end.steps, None, np.array([rate]), end.w, end.b)[:2]
        rising = not run.problem.objective(*ahead) <= last < np.inf
    else:  # one row's step is noisy
        rising = not last <= 10 * first
    return bool(rising and run.schedule(end.steps) > stable_lr(run))


def stable_lr(run: Run) -> float:
    """The lr under which the delta rule cannot blow up."""
    problem, size = run.problem, run.order.smallest_batch
    problem = problem if not problem.is_dual else primal_of(problem).problem
    if run.order.uses_all_rows:
        return 2 / (top_curvature(problem) * run.rows_summed or 1e-300)
    together = (1 - 1 / size) * top_curvature(replace(problem, lam=0.0)) if size > 1 else 0
    alone = run.lengths.max() / size
    return 2 / (float(alone + together + np.max(problem.lam, initial=0)) or 1e-300)


@np.errstate(all="ignore")
def advice(run: Run, end: Outcome, trouble: Trouble) -> Message:
    """The cause and the remedy."""
    if run.settings.steps_on_mistakes:
        if trouble is Trouble.DIVERGED:
            words = "The perceptron diverged: its scores overflow. Lower "
            return Message(words, option("lr"), ", or rescale X.")
        updates = counted(end.steps, "update")
        return Message(f"The perceptron still makes mistakes after {updates}. ", _outlook(run))
    first, last = run.problem.objective(*run.start), run.problem.objective(end.w, end.b)
    steps, change = counted(end.steps, "step"), f"J went from {figure(first)} to {figure(last)}"
    if trouble is Trouble.POOR_LOSS:
        cause = Message(
            "The SVM is near its optimum, yet logistic regression gets more rows right, "
        )
        logistic = Spelling("train_logistic", "the rule logistic")
        return Message(
            cause, "as it can where classes overlap much or columns are skewed. Use ", logistic, "."
        )
    if trouble is Trouble.TEST_NOT_MET:
        test = option("tol" if run.settings.tol else "target_loss")
        cause = Message("The test of ", test, f" was not met in {steps} ({change}). ")
        return Message(cause, "Raise it, or set a budget with ", option("epochs"), ".")
    if trouble is Trouble.DIVERGED:
        change = change if first < last < 1e100 else "J grows without bound"
        cause = Message(f"The run diverged after {steps}: {change}. ")
    elif _is_picked(run):
        cause = Message(
            f"edulin picked the rate, but {steps} did not get near the optimum ({change}). "
        )
    elif trouble is Trouble.UNFINISHED:
        cause = Message(f"Pegasos did not get near the optimum in {steps} ({change}). ")
    else:
        cause = Message(f"The run ended worse than it began: in {steps}, {change}. ")
    return Message(cause, _remedy(run, end))


def _remedy(run: Run, end: Outcome) -> Message:
    settings, rule, lr = run.settings, run.problem.rule, option("lr")
    rescale = _or_rescale(run)
    if _is_picked(run):
        return Message("Use the exact solver, or ", _longer(run), ".")
    if isinstance(run.schedule, Pegasos):
        words = "Pegasos' early steps are huge: raise "
        return Message(words, option("lam"), ", or leave it out, or ", _longer(run), ".", rescale)
    if not _pull_is_minus_slope(rule):
        return Message(
            "Check that pull is minus the slope of the loss, and lower ", lr, ".", rescale
        )
    cause = "The steps overshoot"
    if rule.quadratic and run.schedule(max(end.steps, 1)) > (stable := stable_lr(run)):
        cause = f"On these data the delta rule is stable for lr < {stable:.4g}"
    leave_out = ", or leave it out" if settings.method.can_pick else ""
    remedy = Message(f"{cause}: lower ", lr, f"{leave_out}.", rescale)
    if run.rows_summed > 1:
        words = " Each step sums over the rows; if your book averages, pass "
        return Message(remedy, words, Spelling('reduction="mean"', "--reduction mean"), ".")
    return remedy


def _pull_is_minus_slope(rule: Rule) -> bool:
    if rule.many_classes:
        return True
    s, y = np.array([-2.3, -0.6, 0.4, 1.7]), np.array([1.0, -1.0, 1.0, -1.0])
    slope = (rule.loss(s + 1e-6, y) - rule.loss(s - 1e-6, y)) / 2e-6
    return bool(np.allclose(rule.pull(s, y), -slope, atol=1e-5))


def _longer(run: Run) -> Message:
    settings = run.settings
    if settings.epochs is not None:
        return Message("raise ", option("epochs"))
    if run.order.given is not None:
        return Message("give a longer ", option("order"))
    if settings.max_iter is not None:
        return Message("raise ", option("max_iter"))
    return Message("allow more steps with ", option("max_iter"))


def _outlook(run: Run) -> Message:
    separable = separable_if_quick(run.problem)
    if separable is None:
        return Message(
            "The data may not be linearly separable: ", POCKET, ", or ", _longer(run), "."
        )
    if not separable:
        through = "" if run.data.has_bias else " through 0"
        return Message(f"No line{through} separates these data; ", POCKET, ".")
    is_novikoffs = not (run.start[0].any() or np.any(run.start[1]) or callable(run.settings.lr))
    if not is_novikoffs or run.data.row_weights is not None or run.problem.rule.many_classes:
        return Message("The data are separable; ", _longer(run), ".")
    bound = novikoff_bound(
        run.problem if not run.problem.is_dual else primal_of(run.problem).problem
    )
    if bound is not None and bound <= 1e6:
        return Message(
            f"The data are separable; allow up to {int(bound):,} updates: ", _longer(run), "."
        )
    narrowly = "The data are separable, but by a margin that is tiny beside the size of the rows. "
    svm = Spelling("solve_svm", "the rule solve-svm")
    return Message(narrowly, "Use ", svm, ", which finds the line at once.", _or_rescale(run))


def _or_rescale(run: Run) -> Message:
    if run.settings.standardize or run.data.schema.kernel:
        return Message()
    return Message(" Or pass ", option("standardize", True), ".")
