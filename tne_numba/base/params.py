"""Rules for hyper-parameters, so that a bad one fails by name before any work."""

from __future__ import annotations

import math
from collections.abc import Callable
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from tne_numba.errors import InputError


class Rule(NamedTuple):
    """A test of a value, and the words that finish "… must be"."""

    holds: Callable[[Any], bool]
    wording: str

    def check(self, name: str, value: Any) -> None:
        if not self.holds(value):
            raise InputError(f"{name} must be {self.wording}, not {value!r:.80}")


def _is(value: Any, kind: type) -> bool:
    return isinstance(value, kind) and not isinstance(value, bool)


def whole(low: int, high: int = 10**9) -> Rule:
    """A whole number from `low` to `high`."""
    wording = f"a whole number from {low} to {high:,}"
    return Rule(lambda value: _is(value, Integral) and low <= value <= high, wording)


def number(low: float, high: float = math.inf) -> Rule:
    """A finite number from `low` to `high`."""
    span = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
    return Rule(
        lambda value: _is(value, Real) and low <= value <= high and value < math.inf,
        f"a number {span}",
    )


def one_of(*choices: str | None) -> Rule:
    """One of some words, or None if that is among them."""
    return Rule(
        lambda value: isinstance(value, str | None) and value in choices,
        " or ".join(map(repr, choices)),
    )


def either(*rules: Rule) -> Rule:
    """Any value that one of `rules` allows."""
    return Rule(
        lambda value: any(rule.holds(value) for rule in rules),
        ", or ".join(rule.wording for rule in rules),
    )


POSITIVE = Rule(lambda value: _is(value, Real) and 0 < value < math.inf, "a number above 0")
FLAG = Rule(lambda value: isinstance(value, bool | np.bool_), "True or False")

SHARED_RULES = {
    "n_components": whole(1, 4096),
    "n_epochs": either(whole(1, 10**6), one_of("auto")),
    "n_negatives": whole(1, 1000),
    "learning_rate": POSITIVE,
    "batch_size": whole(1),
    "random_state": either(
        whole(0, 2**63 - 1),
        one_of(None),
        Rule(lambda value: isinstance(value, np.random.RandomState), "a RandomState"),
    ),
    "n_jobs": either(whole(1, 1024), whole(-1024, -1), one_of(None)),
    "verbose": either(FLAG, whole(0)),
}
