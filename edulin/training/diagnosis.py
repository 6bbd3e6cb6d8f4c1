"""Did the run fail, and if so why, and what would help?"""

from typing import NamedTuple

import numpy as np

from edulin import rules, theory
from edulin.data.arrays import Array, is_sparse, squared_lengths
from edulin.engine.job import Job
from edulin.model import RULES
from edulin.preconditioning import top_curvature
from edulin.show.layout import counted, figure

POCKET = "use pocket() for the best weights seen"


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
    picked = "lr" in job.settings.picked
    if picked and (unsure := spent | ("tol" in job.settings.picked)).any():
        far = _nearby_gain(job, theta, losses[1]) > 0.05 * losses[0]
        if job.rule.classifies and far.any():  # on separable data J can always fall further
            far &= (job.scores(theta[None])[0] * job.y <= 0).mean(axis=1) > 0.02
        troubles[unsure & far & (troubles == "")] = "unfinished"
    if job.rule != rules.perceptron:  # whose loss is least at w = 0
        noise = (0.05 if picked else 1e-9) * abs(losses[0]) + 1e-24  # the start may be the optimum
        troubles[~(losses[1] <= losses[0] + noise) & (troubles != "diverged")] = "worse"
    if job.rule == rules.squared and job.steps and not picked:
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
    """How much lower J gets downhill: proof that the optimum is at least that far."""
    slope, Z = _slope(job, theta), job.data_sets()
    sizes = (
        np.ravel(Z.multiply(Z).sum(axis=0))
        if is_sparse(Z)
        else np.einsum("...ij,...ij->...j", Z, Z)
    )
    sizes = sizes + job.order.n * job.penalty
    way = slope / np.where(sizes, sizes, 1)  # so that small columns are not overlooked
    to_zero = loss / np.maximum((slope * way).sum(axis=1), 1e-300)  # if J kept its slope
    tries = [job.objective((theta - (share * to_zero)[:, None] * way)[None]) for share in (0.15, 1)]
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
    size = job.order.smallest_batch
    together = (1 - 1 / size) * top_curvature(Z) if size > 1 else 0
    return 2 / (float(squared_lengths(Z).max() / size + together + job.penalty.max()) or 1e-300)


def advice(job: Job, trouble: str, steps: int, losses: Array) -> str:
    """The cause and the remedy, for a single run."""
    if job.settings.method.step == "update":
        if trouble == "diverged":
            return "The perceptron diverged: its scores overflow. Lower lr, or rescale X."
        updates = counted(steps, "update")
        return f"The perceptron still makes mistakes after {updates}. {_outlook(job)}"
    taken, change = (
        counted(steps, "step"),
        f"J went from {figure(losses[0])} to {figure(losses[1])}",
    )
    if trouble == "diverged":
        change = change if losses[0] < losses[1] < 1e100 else "J grows without bound"
        return f"The run diverged after {taken}: {change}. {_remedy(job)}"
    if "lr" in job.settings.picked:
        cause = f"edulin picked the rate, but {taken} did not get near the optimum"
        return f"{cause} ({change}). {_remedy(job)}"
    return f"The run ended worse than it began: in {taken}, {change}. {_remedy(job)}"


def _remedy(job: Job) -> str:
    settings = job.settings
    rescale = "" if settings.standardize else " Or pass standardize=True."
    if "lr" in settings.picked:
        return f"Use the exact solver, or {_longer(job)}.{rescale}"
    if settings.lr is None:
        return f"Pegasos' early steps are huge: raise lam, or {_longer(job)}.{rescale}"
    if job.rule not in RULES.values():
        return f"Check that pull is minus the slope of the loss, and lower lr.{rescale}"
    cause = "The steps overshoot"
    if job.rule == rules.squared and _last_lr(job) > (stable := stable_lr(job)):
        cause = f"On these data the delta rule is stable for lr < {stable:.4g}"
    remedy = f"{cause}: lower lr, or leave it out.{rescale}"
    if settings.method.step == "pass" and settings.reduction == "sum":
        remedy += ' Each step sums over the rows; if your book averages, pass reduction="mean".'
    return remedy


def _longer(job: Job) -> str:
    if job.order.given is not None and "max_iter" in job.settings.picked:
        return "give a longer order"
    return "raise max_iter" if job.settings.epochs is None else "raise epochs"


def separable_if_cheap(job: Job) -> bool | None:
    """Whether a line separates a single run's data, or None where finding out would be slow."""
    Z = job.data_sets()
    if Z.shape[0] * Z.shape[1] * (Z.shape[1] + 20) > (2e6 if is_sparse(Z) else 5e6):
        return None
    return theory.is_separable(Z, job.y[0], fit_intercept=False)


def _outlook(job: Job) -> str:
    separable = separable_if_cheap(job)
    if separable is None:
        return f"The data may not be linearly separable: {POCKET}, or {_longer(job)}."
    if not separable:
        biased = job.settings.fit_intercept or "fit_intercept" in job.settings.picked
        return f"No line{'' if biased else ' through 0'} separates these data; {POCKET}."
    if job.theta.any() or job.lrs.dtype == object:  # Novikoff's bound is not for these
        return f"The data are separable; {_longer(job)}."
    bound = theory.mistake_bound(job.data_sets(), job.y[0], fit_intercept=False)
    hint = (
        " standardize=True usually needs far fewer."
        if bound > 1e5 and not job.settings.standardize
        else ""
    )
    return f"The data are separable; allow up to {int(bound):,} updates: {_longer(job)}.{hint}"
