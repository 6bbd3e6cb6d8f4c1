"""Take a prepared run to its end, and judge how it went."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from edulin.training.descent import descend
from edulin.training.diagnosis import Trouble, trouble_of
from edulin.training.perceptron import correct_mistakes
from edulin.training.record import Record
from edulin.training.run import Run


@np.errstate(all="ignore")  # overflow is found, and reported as divergence
def fit(
    run: Run, advance: Callable[[int], object] = int, kernels: bool = True
) -> tuple[Record, Trouble | None]:
    if run.settings.steps_on_mistakes:
        record = correct_mistakes(run, advance)
    else:
        record = descend(run, advance, kernels)
    trouble = trouble_of(run, record.outcome)
    return replace(
        record, stop_reason="diverged"
    ) if trouble is Trouble.DIVERGED else record, trouble
