"""Everything that a graph can do, each value beside its slopes.

The formulas are plain NumPy: Python folds constants with them, and the kernel is generated from them.
A result that is not finite is Excel's error value, and the kernel stores it as NaN. `special` adds more.
"""

from collections.abc import Callable
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np

# Sums of products take any number of operands, in pairs, so the kernel spells them out.
INPUT, SUM, SNAPPED_SUM = range(3)
SUMS = SUM, SNAPPED_SUM
FIRST_PRIMITIVE = 5  # the codes before it are left for the kernel

# Excel compares at about 15 digits, and shows 0 when the last + or - of a formula cancels that far.
RESOLUTION = 2.0**-48


class Primitive(NamedTuple):
    code: int
    value: Callable[..., Any]
    slopes: Callable[..., tuple[Any, ...]] | None  # of (result, *operands), one for each operand; None for a flat one
    arity: int
    flat: int  # how many operands, from the first, take no gradient


PRIMITIVES: dict[int, Primitive] = {}


def define(value: Callable[..., Any], slopes: Callable[..., tuple[Any, ...]] | None, flat: int = 0) -> Primitive:
    code = FIRST_PRIMITIVE + len(PRIMITIVES)
    arity = getattr(value, "arity", None) or value.__code__.co_argcount
    PRIMITIVES[code] = Primitive(code, value, slopes, arity, flat if slopes else arity)
    return PRIMITIVES[code]


def snap(total: Any, last_term: Any) -> Any:
    return np.where(abs(total) < RESOLUTION * abs(last_term), 0.0, total)


def _truth(holds: Any, of: Any) -> Any:
    """1 or 0, or an error if `of` is one."""
    zero = of - of
    return np.where(holds, zero + 1.0, zero)


def _tolerance(a: Any, b: Any) -> Any:
    return RESOLUTION * np.minimum(abs(a), abs(b))


def _share(a: Any, b: Any) -> Any:
    """How much of MAX(a, b) is a's doing."""
    return np.where(a == b, 0.5, _truth(a > b, a))


@singledispatch
def logistic(x: Any) -> Any:
    """The kernel has a quicker way to the same."""
    grown = np.exp(-x)
    return 1.0 / (1.0 + grown) + (grown - grown)  # Excel fails where EXP overflows, though the limit is 0


def _power(a: Any, b: Any) -> Any:
    return np.where((a == 0.0) & (b == 0.0), np.nan, np.power(a, b) + (a - a) + (b - b))


def _power_slopes(y: Any, a: Any, b: Any) -> tuple[Any, Any]:
    return np.where(a == 0.0, _truth(b == 1.0, b), b * y / a), np.where(a > 0.0, y * np.log(a), 0.0)


def _floor(x: Any) -> Any:
    """What is a whole number to 15 digits counts as one."""
    nearest = np.floor(x + 0.5)
    return np.where(abs(nearest - x) <= 2.0**-51 * abs(x), nearest, np.floor(x))


DIVIDE = define(lambda a, b: a / b, lambda y, a, b: (1.0 / b, -y / b))
EXP = define(lambda x: np.exp(x), lambda y, x: (y,))
LN = define(lambda x: np.log(x), lambda y, x: (1.0 / x,))
SQRT = define(lambda x: np.sqrt(x), lambda y, x: (np.where(y == 0.0, 0.0, 0.5 / y),))
POWER = define(_power, _power_slopes)
TANH = define(lambda x: np.tanh(x), lambda y, x: (1.0 - y * y,))
LOGISTIC = define(lambda x: logistic(x), lambda y, x: (y * (1.0 - y),))
SIN = define(lambda x: np.sin(x), lambda y, x: (np.cos(x),))
COS = define(lambda x: np.cos(x), lambda y, x: (-np.sin(x),))
ATAN = define(lambda x: np.arctan(x), lambda y, x: (1.0 / (1.0 + x * x),))
ASINH = define(
    lambda x: np.copysign(np.log(abs(x) + np.sqrt(x * x + 1.0)), x), lambda y, x: (1.0 / np.sqrt(x * x + 1.0),)
)
ABS = define(lambda x: abs(x), lambda y, x: (np.where(x == 0.0, 0.0, x / y),))
MAX = define(lambda a, b: np.maximum(a, b), lambda y, a, b: (_share(a, b), _share(b, a)))
MIN = define(lambda a, b: np.minimum(a, b), lambda y, a, b: (_share(b, a), _share(a, b)))
SELECT = define(
    lambda test, a, b: np.where(test != 0.0, a, b) + (test - test),
    lambda y, test, a, b: (None, _truth(test != 0.0, test), _truth(test == 0.0, test)),
    flat=1,
)
IFERROR = define(
    lambda x, other: np.where(np.isnan(x), other, x),
    lambda y, x, other: (_truth(x == x, y), _truth(x != x, y)),
)

# Steps have no slope. `relax` finds a smooth surrogate for them.
FLOOR = define(_floor, None)
GREATER = define(lambda a, b: _truth(a - b > _tolerance(a, b), a - b), None)
AT_LEAST = define(lambda a, b: _truth(b - a <= _tolerance(a, b), a - b), None)
EQUAL = define(lambda a, b: _truth(abs(a - b) <= _tolerance(a, b), a - b), None)
ISERROR = define(lambda x: np.where(np.isnan(x), 1.0, x - x), None)

# A step's own value, with the slope of its surrogate (the straight-through estimator, Bengio et al. 2013).
STRAIGHT_THROUGH = define(lambda hard, soft: hard, lambda y, hard, soft: (None, soft - soft + 1.0), flat=1)


# These have slopes that need only the result, so the result may overwrite the argument.
ACTIVATIONS = (EXP.code, SQRT.code, TANH.code, LOGISTIC.code)


def sloped_operands() -> np.ndarray:
    """[operation, min(operand, 2)]: whether a gradient flows to that operand."""
    table = np.zeros((FIRST_PRIMITIVE + len(PRIMITIVES), 3), np.bool_)
    table[[SUM, SNAPPED_SUM]] = True
    for code, primitive in PRIMITIVES.items():
        table[code, primitive.flat : primitive.arity] = True
    return table
