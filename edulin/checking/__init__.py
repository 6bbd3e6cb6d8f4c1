"""Hold your own program's weights against a trace, and find the bug.

watching     records the variables of a running program
candidates   which of those variables may be the weights
readings     the ways in which arrays can be a history of weights
rounding     how far printing may have moved them
stepping     one step's arithmetic, under the rule or a variation of it
walking      following a history step by step
replaying    judging one that shows only each epoch, or only the end
results      judging weights that no steps lead to, such as an exact solver's
slips        the variations that students write by mistake
conventions  those that other books mean
diagnosis    which of them explains a wrong history
report       the verdict in words
verdict      `check`
"""

from edulin.checking.report import Report
from edulin.checking.verdict import check
from edulin.checking.watching import Watch, watch

__all__ = ["Report", "Watch", "check", "watch"]
