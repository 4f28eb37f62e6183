"""Marks an answer: prints a line for each check, and exits with 1 unless all of them pass."""

import sys

import numpy as np

from tne_numba import check_gradient


def mark(results):
    """`results` holds, by name, things that are true if right and print as a verdict."""
    for name, result in results.items():
        verdict = ("ok" if result else "NO") if isinstance(result, bool) else str(result)
        print(f"{name}: {verdict}".replace("\n", "\n    "))
    if not all(results.values()):
        sys.exit("Not yet.")


def mark_gradients(loss, gradients, **point):
    """`gradients(**point)` gives a gradient of `loss(**point)` for each argument, in order."""
    answers = gradients(**{name: np.array(value) for name, value in point.items()})
    answers = answers if len(point) > 1 else [answers]

    def check(name, answer):
        return check_gradient(lambda moved: loss(**{**point, name: moved}), answer, point[name])

    mark({f"dL/d{name}": check(name, answer) for name, answer in zip(point, answers, strict=True)})
