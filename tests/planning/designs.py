"""Tasks and designs that the tests of simulate, schedule and power share."""

from cuelens.io.task_file import make_task


def task_with(*phases, **settings):
    return make_task({"based_on": "weather", "name": "phased", "phases": list(phases), **settings})


TESTED = task_with({"name": "learning", "trials": 40}, {"name": "test", "trials": 20, "mode": "test"})
REVERSED = task_with({"name": "learning", "trials": 40}, {"name": "reversal", "trials": 30, "reverse": True}, block=20)
TWO_DAYS = task_with(
    {"name": "first", "trials": 40, "session": 1},
    {"name": "swapped", "trials": 30, "session": 2, "reverse": True},
    {"name": "novel", "session": 2, "patterns": {"1111": [2, 8], "0001": [9, 1], "1000": [5, 5]}},
    carry_over=True,
)
SLOW = {"rate": (0.1, 0.05)}
FAST = {"rate": (0.3, 0.1)}
CROSSOVER = {"within": "med", "conditions": {"off": SLOW, "on": FAST}}
WITH_CONTROLS = {"within": "med", "groups": {"patient": {"conditions": {"off": SLOW, "on": FAST}}, "control": FAST}}
UNEQUAL = {"off then on": 3, "on then off": 1}
FACTORIAL = {
    "between": ["stress", "load"],
    "groups": {"calm, low": FAST, "calm, high": SLOW, "cold, low": SLOW, "cold, high": FAST},
}
PAIRED = {"task": TESTED, "groups": {"feedback": FAST, "paired": {"mode": "observe", **SLOW}}}
AGEING = {
    "groups": {"patient": {"age": (70, 6)}, "control": {"age": (54, 6)}},
    "covariates": {"age": {"rate": -0.8}},
    "rate": (0.2, 0.1),
}
