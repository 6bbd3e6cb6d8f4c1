"""Did the run fail, and if so why, and what would help?"""

from typing import NamedTuple

import numpy as np

from edulin import rules, theory
from edulin.arrays import Array, is_sparse, squared_lengths
from edulin.engine.job import Job
from edulin.layout import counted, figure
from edulin.picks import top_curvature


class ConvergenceWarning(UserWarning):
    """A run ended without a good model. The message names the cause and the remedy."""


class Verdict(NamedTuple):
    """For each run of a job."""

    reasons: Array  # why it stopped, now with "diverged" where the loss is blowing up
    troubles: Array  # "diverged", "unseparated", "worse", "unfinished" or ""
    losses: Array  # (2, R): J at the start and at the end


def review(job: Job, theta: Array, reasons: Array) -> Verdict:
    troubles = np.where(reasons == "diverged", "diverged", "").astype(object)
    spent = reasons == "budget"
    if job.settings.method.step == "update":
        troubles[spent] = "unseparated"
        return Verdict(reasons, troubles, np.zeros((2, job.runs)))
    same_start = len(job.y) == len(job.offsets) == 1 and not job.theta.any()
    start = job.select(slice(1)) if same_start and job.runs > 1 else job
    losses = np.empty((2, job.runs))
    losses[0], losses[1] = start.objective(start.theta[None])[0], job.objective(theta[None])[0]
    if "lr" in job.settings.picked and spent.any():
        far = _nearby_gain(job, theta, losses[1]) > 0.05 * losses[0]
        if job.rule.classifies and far.any():  # on separable data J can always fall further
            far &= (job.scores(theta[None])[0] * job.y <= 0).mean(axis=1) > 0.02
        troubles[spent & far] = "unfinished"
    if job.rule != rules.perceptron:  # whose loss is least at w = 0
        worse = ~(losses[1] <= losses[0] * (1 + 1e-9 * np.sign(losses[0])) + 1e-24)
        troubles[worse & (troubles != "diverged")] = "worse"
    if job.rule == rules.squared and job.steps and "lr" not in job.settings.picked:
        for r in np.flatnonzero(spent & _is_growing(job, theta, losses)):
            run = job.select([r])
            if _last_lr(run) > stable_lr(run):
                troubles[r] = "diverged"
    return Verdict(np.where(troubles == "diverged", "diverged", reasons), troubles, losses)


def _slope(job: Job, theta: Array) -> Array:
    """The gradient of J (R, D)."""
    Z, pulls = job.data_sets(), job.rule.pull(job.scores(theta[None])[0], job.y) / job.order.n
    slope = -(pulls @ Z if Z.ndim == 2 else (pulls[:, None] @ Z)[:, 0])
    slope[:, :-1] += (job.penalty * theta)[:, :-1]
    return np.asarray(slope)


def _nearby_gain(job: Job, theta: Array, loss: Array) -> Array:
    """How much lower J gets straight downhill: proof that the optimum is at least that far."""
    slope = _slope(job, theta)
    to_zero = loss / np.maximum((slope**2).sum(axis=1), 1e-300)  # if J kept its slope
    tries = [
        job.objective((theta - (share * to_zero)[:, None] * slope)[None]) for share in (0.15, 1)
    ]
    return np.asarray(loss - np.fmin(*tries)[0])


def _is_growing(job: Job, theta: Array, losses: Array) -> Array:
    """Would one more pass raise J? One-row steps are noisy, so there J must have grown tenfold."""
    if job.order.name != "all":
        return np.asarray(~(losses[1] <= 10 * losses[0]))
    ahead = theta - job.pace(job.steps - 1, 1).rates.T * _slope(job, theta)
    return np.asarray(~(job.objective(ahead[None])[0] <= losses[1]) | np.isinf(losses[1]))


def _last_lr(job: Job) -> float:
    lr = job.lrs.item(0)
    return float(lr(job.steps) if callable(lr) else lr)


def stable_lr(job: Job) -> float:
    """The lr under which a single run of the delta rule cannot blow up."""
    Z = job.data_sets()
    if job.order.name == "all":
        rate = 2 / (top_curvature(Z, job.penalty[0]) or 1e-300)
        return rate / job.order.n if job.settings.reduction == "sum" else rate
    return 2 / (float(squared_lengths(Z).max() + job.penalty.max()) or 1e-300)


def advice(job: Job, trouble: str, steps: int, losses: Array) -> str:
    """The cause and the remedy, for a single run."""
    settings, taken = job.settings, counted(steps, "step")
    if trouble == "unseparated":
        return (
            f"The perceptron still makes mistakes after {counted(steps, 'update')}. {_outlook(job)}"
        )
    rise = f"J went from {figure(losses[0])} to {figure(losses[1])}"
    if trouble == "unfinished" or "lr" in settings.picked:
        return (
            f"edulin picked the rate, but {taken} did not get near the optimum ({rise}). "
            "Raise max_iter, pass standardize=True, or use the exact solver."
        )
    if settings.lr is None:
        remedy = "Pegasos' early steps are huge: raise max_iter or lam, or pass standardize=True."
    elif settings.method.step == "update":
        return "The perceptron diverged: its scores overflow. Lower lr, or rescale X."
    elif job.rule == rules.squared and _last_lr(job) > (stable := stable_lr(job)):
        remedy = (
            f"On these data the delta rule is stable for lr < {stable:.4g}. "
            "Lower lr, pass standardize=True, or leave lr out."
        )
    else:
        remedy = "The steps overshoot: lower lr, pass standardize=True, or leave lr out."
    if settings.method.step == "pass" and settings.reduction == "sum":
        remedy += ' Each step sums over the rows; if your book averages, pass reduction="mean".'
    if trouble == "diverged":
        return (
            f"The run diverged after {taken}"
            + (f": {rise}. " if losses[1] < 1e100 else ". ")
            + remedy
        )
    return f"The run ended worse than it began: in {taken}, {rise}. {remedy}"


def separable_if_cheap(job: Job) -> bool | None:
    """Whether a line separates a single run's data, or None where finding out would be slow."""
    Z = job.data_sets()
    if Z.shape[0] * Z.shape[1] * (Z.shape[1] + 20) > (2e6 if is_sparse(Z) else 5e6):
        return None
    return theory.is_separable(Z, job.y[0], fit_intercept=False)


def _outlook(job: Job) -> str:
    separable = separable_if_cheap(job)
    if separable is None:
        return (
            "The data may not be linearly separable: use pocket() for the best weights seen, "
            "or raise max_iter."
        )
    if not separable:
        bias = (
            ""
            if job.settings.fit_intercept or "fit_intercept" in job.settings.picked
            else " through 0"
        )
        return f"No line{bias} separates these data; use pocket() for the best weights seen."
    if job.theta.any() or job.lrs.dtype == object:  # Novikoff's bound is not for these
        return "The data are separable; raise max_iter."
    bound = theory.mistake_bound(job.data_sets(), job.y[0], fit_intercept=False)
    hint = " standardize=True usually needs far fewer." if bound > 1e5 else ""
    return f"The data are separable; allow up to {int(bound):,} updates with max_iter.{hint}"
