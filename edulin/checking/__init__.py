"""Hold your own program's weights against a trace, and find the bug.

readings   the ways in which an array can be a history of weights
stepping   one step's arithmetic, under the rule or a variation of it
walking    following a history step by step
slips      the variations that students write by mistake
report     the verdict in words
"""

from edulin.checking.report import Report, check

__all__ = ["Report", "check"]
