"""How long a run may go on."""

from typing import NamedTuple

from edulin.data.advice import Message, option
from edulin.options.orders import Order
from edulin.options.settings import Settings

MOST_STEPS, MOST_VISITS = 50_000_000, 200_000_000  # either makes a trace of about 1.5 GB
ENDLESS = 2**62


class Budget(NamedTuple):
    """`kind` is "given" by max_iter, epochs or the caller's own order; the "default" for a given
    lr; or only a limit for a run that goes on until its "test" is met, or until the "optimum"."""

    kind: str
    steps: int
    recordable: int  # the most steps that a trace can hold
    visits: int = ENDLESS  # for the perceptron, whose steps are only some of its visits
    patience: int = ENDLESS  # after this many updates, it asks whether a line separates the data


def budget_of(settings: Settings, order: Order, weight_count: int) -> Budget:
    per_pass, epochs = order.steps_per_pass, settings.epochs
    recordable = min(MOST_STEPS, MOST_VISITS // (1 if order.uses_all_rows else order.batch_size))
    limits = [] if settings.max_iter is None else [settings.max_iter]
    visits = ENDLESS
    if epochs is not None:
        limits.append(epochs * per_pass)
        visits = min(epochs * order.n, ENDLESS)
    if order.given_edges is not None and (epochs is None or len(order.given_edges) == 1):
        limits.append(len(order.given_edges) - 1)
        visits = int(order.given_edges[-1])

    if limits:
        steps = min(*limits, ENDLESS)
        if steps <= recordable:
            return Budget("given", steps, recordable, visits)
        if not (settings.has_test or settings.steps_on_mistakes):  # it cannot end early
            raise too_long(steps)
        return Budget("given", steps, recordable, visits, patience=10_000)

    usual = settings.method.default_steps
    if settings.steps_on_mistakes:
        return Budget(
            "default",
            max(usual, 10 * order.n),
            recordable,
            visits=max(10**7, 1000 * order.n),  # two rows that contradict cost a pass per update
            patience=max(usual, 10 * weight_count),
        )
    if not (settings.has_test or settings.lr is None or settings.schedule.first_round):
        return Budget("default", max(usual, per_pass), recordable)
    limit = max(1_000_000, 100 * per_pass)
    limit = min(limit, 100_000 * per_pass, MOST_VISITS // order.batch_size)
    limit = max(limit, 1000, per_pass)
    return Budget("test" if settings.has_test else "optimum", min(limit, recordable), recordable)


def too_long(steps: int, why: str = "") -> ValueError:
    words = (
        f"{why}A budget of {steps:,} steps is too long to record: the limit is {MOST_STEPS:,} "
        f"steps and {MOST_VISITS:,} mini-batch rows. Lower "
    )
    return ValueError(Message(words, option("max_iter"), " or ", option("epochs"), "."))
