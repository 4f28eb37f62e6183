"""One term of one model, set up so that its training step can be compared with its loss."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from tne_numba.gradcheck.numeric import STEP_SIZE, GradientCheck, central_differences

Params = dict[str, np.ndarray]


@dataclass(frozen=True)
class Case:
    """A small fixed problem in float64.

    Attributes:
        term: The part of the loss that is checked.
        params: The point at which it is checked.
        loss: The loss in plain NumPy. It shares no code with the kernels.
        step: Runs the code that trains, once, at a learning rate, and returns the new parameters.
        multipliers: Of the learning rate, for the parameters that have one.
    """

    term: str
    params: Params
    loss: Callable[[Params], float]
    step: Callable[[Params, float], Params]
    multipliers: dict[str, float] = field(default_factory=dict)

    def analytic(self, r: float = 1e-6) -> Params:
        """The gradient that the step follows.

        A step at the learning rate r moves by −r · gradient, plus a part in r² because later
        samples see what earlier ones did. That part cancels between a step forward and one back.
        See docs/gradients/kernels.md.
        """
        back, forth = (
            self.step({name: value.copy() for name, value in self.params.items()}, signed)
            for signed in (-r, r)
        )
        return {
            name: (back[name] - forth[name]) / (2 * r * self.multipliers.get(name, 1.0))
            for name in self.params
        }

    def numeric(self, step_size: float = STEP_SIZE) -> Params:
        """The gradient of the plain loss, by central differences."""

        def loss_with(name: str, moved: np.ndarray) -> float:
            return self.loss({**self.params, name: moved})

        return {
            name: central_differences(partial(loss_with, name), value, step_size)
            for name, value in self.params.items()
        }

    def checks(self) -> dict[str, GradientCheck]:
        """Both gradients of each parameter."""
        analytic, numeric = self.analytic(), self.numeric()
        return {name: GradientCheck(analytic[name], numeric[name]) for name in self.params}

    def errors(self) -> dict[str, float]:
        """Each parameter's relative error."""
        return {name: check.error for name, check in self.checks().items()}
