"""How long a run may go on."""

from dataclasses import replace

from edulin.data.advice import Message, option
from edulin.training.orders import Order
from edulin.training.schedules import Schedule
from edulin.training.settings import Settings

MOST_STEPS, MOST_VISITS = 50_000_000, 200_000_000  # either makes a trace of about 1.5 GB
ENDLESS = 2**62


def given_steps(settings: Settings, order: Order) -> int | None:
    """The steps that max_iter, epochs or the caller's own order allow; None if there is none."""
    own = None if order.given_edges is None else len(order.given_edges) - 1
    if settings.epochs is not None and own != 0:
        return min(settings.epochs * order.steps_per_pass, ENDLESS)
    if settings.max_iter is not None:
        return min(settings.max_iter, ENDLESS if own is None else own)
    return own


def with_budget(settings: Settings, order: Order, schedule: Schedule) -> Settings:
    """With a default budget, unless there is one or the run can tell when it is done."""
    if given_steps(settings, order) is not None or settings.has_test or schedule.steps:
        return settings
    return replace(
        settings,
        max_iter=_default_steps(settings, order),
        picked=settings.picked | {"max_iter"},
    )


def _default_steps(settings: Settings, order: Order) -> int:
    passes = 10 if settings.steps_on_mistakes else 1
    return max(settings.method.default_steps, passes * order.steps_per_pass)


def steps_in_any_case(settings: Settings, order: Order, weights: int) -> int:
    """Even where no line separates the data, a perceptron needs some updates for each weight.
    With the default budget, it takes more than these only if there is hope."""
    most = most_steps(settings, order)
    if settings.steps_on_mistakes and "max_iter" in settings.picked:
        return min(most, max(settings.method.default_steps, 10 * weights))
    return most


def most_steps(settings: Settings, order: Order) -> int:
    """The budget. Without one, a run goes on until its test is met, up to this limit."""
    steps = given_steps(settings, order)
    if steps is not None:
        return steps
    per_pass = order.steps_per_pass
    limit = min(100_000 * per_pass, max(1_000_000, 100 * per_pass), MOST_VISITS // order.batch_size)
    return min(max(limit, 1000, per_pass), MOST_STEPS)


def most_visits(settings: Settings, order: Order) -> int:
    """For the perceptron, whose steps are only some of its visits."""
    if order.given is not None and (settings.epochs is None or not len(order.given)):
        return len(order.given)
    if settings.epochs is not None:
        return min(settings.epochs * order.n, ENDLESS)
    if "max_iter" in settings.picked:  # two rows that contradict can cost a pass for each update
        return max(10**7, 1000 * order.n)
    return ENDLESS


def most_recorded(order: Order) -> int:
    return min(MOST_STEPS, MOST_VISITS // (1 if order.uses_all_rows else order.batch_size))


def too_long(steps: int, why: str = "") -> ValueError:
    words = (
        f"{why}A budget of {steps:,} steps is too long to record: the limit is {MOST_STEPS:,} "
        f"steps and {MOST_VISITS:,} mini-batch rows. Lower "
    )
    return ValueError(Message(words, option("max_iter"), " or ", option("epochs"), "."))
