"""The one validation of options. Each function returns a plain Python value, so NumPy scalars are welcome."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import TypeVar

from xlrnn.errors import BadInput
from xlrnn.messages import LANGUAGES, Language, option_name, tr

Word = TypeVar("Word", bound=str)


def whole_number(name: str, given: object, least: int = 0, most: int | None = None) -> int:
    if isinstance(given, Integral) and not isinstance(given, bool):
        number = int(given)
        if least <= number and (most is None or number <= most):
            return number
    if most is None:
        raise _refusal(name, given, tr("Give a whole number from {least:,} up", least=least))
    raise _refusal(name, given, tr("Give a whole number from {least:,} to {most:,}", least=least, most=most))


def real_number(name: str, given: object) -> float:
    if isinstance(given, Real) and not isinstance(given, bool) and math.isfinite(given):
        return float(given)
    raise _refusal(name, given, tr("Give a number"))


def positive_number(name: str, given: object) -> float:
    number = real_number(name, given)
    if number <= 0:
        raise _refusal(name, given, tr("Give a number above 0"))
    return number


def one_of(name: str, given: object, choices: Collection[Word]) -> Word:
    for choice in choices:
        if isinstance(given, str) and given == choice:
            return choice
    raise _refusal(name, given, tr("Choose one of {choices}", choices=", ".join(choices)))


def known_language(given: object) -> Language | None:
    return None if given is None else one_of("lang", given, LANGUAGES)


def _refusal(name: str, given: object, next_step: str) -> BadInput:
    shown = repr(given) if type(given) is str else str(given)
    return BadInput(option_name(name), tr("{given} is not allowed", given=shown), next_step)
