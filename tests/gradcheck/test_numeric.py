import numpy as np
import pytest

from tne_numba import InputError, check_gradient
from tne_numba.gradcheck.numeric import relative_error

POINT = np.random.default_rng(0).normal(size=(3, 4))


def cubes(x):
    return np.sum(x**3)


def slope(x):
    return 3 * x**2


@pytest.mark.parametrize("point", [POINT, POINT.astype(np.float32), [1, 2], 2, 1.5])
def test_a_right_gradient_passes_at_any_kind_of_point(point):
    check = check_gradient(cubes, slope, point)
    assert check and check.error < 1e-8 and not check.hint
    assert str(check).startswith("ok")


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
@pytest.mark.parametrize(
    ("wrong", "hint"),
    [
        (lambda x: -slope(x), "sign flipped"),
        (lambda x: slope(x) / 2, "0.5 times"),
        (lambda x: slope(x) * [1, 1, 0, 1], "3 of 12 coordinates, left at zero"),
        (lambda x: slope(x) + x, "no common factor"),
        (lambda x: slope(x) * np.nan, "not finite"),
    ],
)
def test_each_fault_is_named_at_any_scale(wrong, hint, scale):
    check = check_gradient(lambda x: scale * cubes(x), lambda x: scale * wrong(x), POINT)
    assert not check and hint in check.hint


def test_the_worst_coordinate_is_named():
    gradient = slope(POINT)
    gradient[1, 2] += 0.01
    check = check_gradient(cubes, gradient, POINT)
    assert check.worst == (1, 2) and "worst at [1, 2]" in str(check)
    assert check_gradient(cubes, gradient, POINT, tolerance=0.1)


@pytest.mark.parametrize(
    ("function", "gradient", "point", "hint"),
    [
        (lambda x: np.maximum(x, 0).sum(), lambda x: x > 0, [0.0, 1.0], "kink"),
        (lambda x: cubes(x.astype(np.float32)), slope, POINT, "float32"),
        (lambda x: 1e12 + cubes(x), slope, POINT, "rounding"),
    ],
)
def test_a_right_gradient_is_not_blamed_for_poor_differences(function, gradient, point, hint):
    assert hint in check_gradient(function, gradient, point).hint


def test_the_step_size_counts():
    assert check_gradient(cubes, slope, [1.0], step_size=0.1).numeric == pytest.approx([3.01])


def test_functions_that_write_to_their_argument_spoil_nothing():
    point = POINT.copy()
    assert check_gradient(lambda x: np.square(x, out=x).sum(), lambda x: x.__imul__(2), point)
    assert np.array_equal(point, POINT)


def test_nan_is_never_a_match():
    assert np.isnan(relative_error(np.zeros(2), np.array([0, np.nan])))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((lambda x: x**3, slope, POINT), "one number"),
        ((cubes, lambda x: slope(x).T, POINT), r"shape \(4, 3\)"),
        ((cubes, lambda x: None, POINT), "the gradient must be real numbers, not None"),
        ((cubes, slope, []), "at least one"),
        ((cubes, slope, [np.inf]), "finite"),
        ((cubes, slope, [1j]), "real numbers"),
    ],
)
def test_misuse_is_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        check_gradient(*arguments)
