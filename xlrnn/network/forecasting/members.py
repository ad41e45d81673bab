"""The simple models that a forecast combines. Each is the same smoothing, with its own scale and its own trend."""

from functools import cache
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from xlrnn.messages import tr_later
from xlrnn.network.forecasting.autoregression import fit_lags
from xlrnn.network.forecasting.seasons import season_of
from xlrnn.network.forecasting.smoothing import Smoother, fit_smoother

Transform = Literal["none", "sqrt", "log"]

_LEVEL_RATES = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8, 1.0)
_REFITS = 2  # of the drivers' effects, each with the smoothing that the last one left


class MemberKind(NamedTuple):
    name: str
    transform: Transform
    slope_share: float  # of the straight line through the history, with which the trend starts
    season_rates: tuple[float, ...]
    level_rates: tuple[float, ...] = _LEVEL_RATES
    trend_shares: tuple[float, ...] = (0.0,)  # of the level's rate
    dampings: tuple[float, ...] = (1.0,)


# Half the slope is the Theta method (Assimakopoulos and Nikolopoulos 2000). A season fitted to the whole history looks
# steadier than it will prove, so some members are made to follow it.
KINDS = (
    MemberKind(tr_later("Theta"), "log", 0.5, (0.2, 0.35)),
    MemberKind(tr_later("Damped trend"), "sqrt", 1.0, (0.0,), _LEVEL_RATES[1:], (0.03, 0.1, 0.3), (0.85, 0.95)),
    MemberKind(tr_later("Straight trend"), "none", 1.0, (0.0, 0.35)),
    MemberKind(tr_later("Curved trend"), "sqrt", 1.0, (0.15, 0.35)),
    MemberKind(tr_later("Compound growth"), "log", 1.0, (0.2, 0.35)),
    MemberKind(tr_later("Fixed mean"), "sqrt", 0.0, (0.0,), (0.0,)),
)


class Member(NamedTuple):
    name: str
    transform: Transform
    smoother: Smoother
    lags: np.ndarray  # the autoregression's weights, oldest first
    effects: np.ndarray  # of each driver, on the transformed scale
    errors: np.ndarray  # one step ahead, in the series' own units

    def project(self, values: np.ndarray, drivers: np.ndarray, origins: np.ndarray, horizon: int) -> np.ndarray:
        """(origins, horizon). From origin t, only the first t values are known, but all the drivers."""
        driven = drivers @ self.effects
        undriven = transformed(values, self.transform) - driven[: len(values)]
        paths = self.smoother.project(undriven, self.lags, origins, horizon)
        return restored(paths + driven[origins[:, None] + np.arange(horizon)], self.transform)


def transformed(values: np.ndarray, transform: Transform) -> np.ndarray:
    if transform == "none":
        return values
    return np.log(values) if transform == "log" else np.sqrt(values)


def restored(values: np.ndarray, transform: Transform) -> np.ndarray:
    if transform == "none":
        return values
    return np.exp(np.minimum(values, 300)) if transform == "log" else np.square(np.maximum(values, 0))


def allowed(transform: Transform, values: np.ndarray) -> Transform:
    """A root would forecast too little for a series that is often 0."""
    if values.min() > 0:
        return transform
    rootable = values.min() == 0 and np.mean(values == 0) < 0.1
    return "sqrt" if rootable and transform != "none" else "none"


def fit_member(kind: MemberKind, transform: Transform, values: np.ndarray, drivers: np.ndarray, period: int) -> Member:
    """Regression on the drivers, with smoothing and autoregression for what they leave."""
    scaled, grid = transformed(values, transform), _grid(kind, period > 1)
    effects = _least_squares(np.diff(drivers, axis=0), np.diff(scaled))
    for refits_left in reversed(range(1 + _REFITS if len(effects) else 1)):
        undriven = scaled - drivers @ effects
        season = season_of(undriven, period)
        smoother, remainder = _smoothed(kind, undriven, season.shrinkage * season.cycle, grid)
        if refits_left:  # the remainders are linear in the series, so the drivers pass through the same smoothing
            rates = np.array([smoother.rates])
            passed = [
                _smoothed(kind, driver, season.shrinkage * season_of(driver, period).cycle, rates)[1]
                for driver in drivers.T.copy()
            ]
            effects = effects + _least_squares(np.transpose(passed), remainder)
    lags, errors = fit_lags(remainder)
    return Member(kind.name, transform, smoother, lags, effects, values - restored(scaled - errors, transform))


def _smoothed(kind: MemberKind, values: np.ndarray, cycle: np.ndarray, grid: np.ndarray) -> tuple[Smoother, np.ndarray]:
    steps = np.arange(len(values))
    centred = steps - steps.mean()
    slope = centred @ (values - cycle[steps % len(cycle)]) / (centred @ centred)
    return fit_smoother(values, cycle, kind.slope_share * slope, grid)


def _least_squares(inputs: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """A driver that never changes, or only as the others do, gets no effect of its own."""
    if not inputs.shape[1]:
        return np.zeros(0)
    sizes = np.abs(inputs).max(axis=0)
    sizes[sizes < 1e-9] = np.inf
    return np.linalg.lstsq(inputs / sizes, targets, rcond=1e-6)[0] / sizes


@cache
def _grid(kind: MemberKind, seasonal: bool) -> np.ndarray:
    choices = product(kind.level_rates, kind.trend_shares, kind.season_rates if seasonal else [0.0], kind.dampings)
    return np.array([(level, level * share, season, damping) for level, share, season, damping in choices])
