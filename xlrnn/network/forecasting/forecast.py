"""Fit without the end of the history, to learn how far a forecast can be trusted; then fit to all, and look ahead."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from xlrnn.errors import BadInput
from xlrnn.messages import tr
from xlrnn.network.choose import Fit
from xlrnn.network.forecasting.backtest import Backtest, backtest
from xlrnn.network.forecasting.combination import Combination, Observed, find_period, fit_combination
from xlrnn.network.forecasting.correction import corrections, fit_small_network, train_network
from xlrnn.network.forecasting.intervals import margins
from xlrnn.network.tables.coding import bridged
from xlrnn.network.tables.series import FEWEST_VALUES
from xlrnn.network.trials import clearly_lower
from xlrnn.phases import StopRequested

MAX_HISTORY = 5000  # older values are not used
MAX_HORIZON = 1000
_FEW_SERIES = 20  # are fitted in a second or two, so a Stop still gets their forecast


class SeriesOutlook(NamedTuple):
    history: Observed
    combination: Combination
    backtest: Backtest
    combined: np.ndarray  # the members' weighted mean
    correction: np.ndarray  # the network's
    margins: np.ndarray  # half the interval

    @property
    def forecast(self) -> np.ndarray:
        return np.maximum(self.combined + self.correction, self.combination.floor)

    @property
    def lower(self) -> np.ndarray:
        return np.maximum(self.forecast - self.margins, self.combination.floor)

    @property
    def upper(self) -> np.ndarray:
        return self.forecast + self.margins


class TableOutlook(NamedTuple):
    series: list[SeriesOutlook]
    fit: Fit | None  # None where the network earned no share


class _Fitted(NamedTuple):
    history: Observed
    whole: Combination
    earlier: Combination  # without the back-test's values
    test: Backtest


def forecast_series(
    series: Sequence[np.ndarray],
    horizon: int,
    *,
    drivers: Sequence[np.ndarray] = (),
    season: int | None = None,
    calendar: Sequence[int] = (),
    held_back: int | None = None,
    names: Sequence[str] = (),
    with_network: bool = True,
    seed: int = 0,
    progress: Callable[[float, str], object] | None = None,
    stop: Callable[[], object] | None = None,
) -> TableOutlook:
    """Continue each series from its last number; NaN is a gap. Its `drivers` have a row for each value and step ahead.

    `season` fixes the length of the cycle (1 for none); otherwise the lengths in `calendar` are tried, or else those
    that the values suggest. After `stop`, the forecast goes without the network, unless many series remain.
    """
    report = progress or (lambda share, stage: None)
    fitted = []
    for index, values in enumerate(series):
        report(index / len(series) / 2, tr("Fitting the simple models"))
        if len(series) - index > _FEW_SERIES and stop and stop():
            raise StopRequested
        name = names[index] if names else tr("series {number}", number=index + 1)
        own_drivers = drivers[index] if drivers else np.zeros((len(values) + horizon, 0))
        used = _used_part(values, name, season)
        own = values[used]
        history = Observed(bridged(own), ~np.isnan(own), own_drivers[used.start : used.stop + horizon])
        size = _backtest_size(own, name, horizon, held_back)
        fitted.append(_fit(history, size, horizon, season, calendar))

    stage = tr("Training the network")
    train = partial(fit_small_network, seed=seed, progress=lambda *_: report(0.75, stage), stop=stop)
    fit, tests = _earned_network(fitted, horizon, train) if with_network else (None, [])
    outlooks = []
    for index, (history, combination, _, test) in enumerate(fitted):
        end = np.array([len(history.values)])
        paths = combination.project(history, end, horizon)
        added = corrections(fit.model, history, combination, end, paths) if fit else np.zeros(paths.shape)
        test = tests[index] if fit else test
        margin = margins(test, combination, history, paths[0])
        outlooks.append(SeriesOutlook(history, combination, test, paths[0], added[0], margin))
    return TableOutlook(outlooks, fit)


def _fit(history: Observed, size: int, horizon: int, season: int | None, calendar: Sequence[int]) -> _Fitted:
    count = len(history.values)
    period = season or find_period(history, count, calendar)
    # The back-test finds its own season; only with too few cycles for that is it told the season's length.
    if count - size <= period + 1:
        earlier_period = 1
    elif season or 1 < period > (count - size) / 3:
        earlier_period = period
    else:
        earlier_period = find_period(history, count - size, calendar)
    earlier = fit_combination(history, count - size, earlier_period)
    test = backtest(earlier, history, size, horizon, period if period > 1 else next(iter(calendar), 1))
    return _Fitted(history, fit_combination(history, count, period), earlier, test)


def _earned_network(
    fitted: list[_Fitted], horizon: int, train: Callable[..., Fit]
) -> tuple[Fit | None, list[Backtest]]:
    """A network is used only if one that never saw the back-test's values made the back-test better."""
    histories = [one.history for one in fitted]
    trial = train_network(histories, [one.earlier for one in fitted], horizon, train)
    if trial is None or trial.reason == "stopped":
        return None, []
    tests = [one.test.corrected(trial.model, one.history, one.earlier) for one in fitted]
    scales = np.array([one.earlier.scale for one in fitted])
    before, after = (np.array([test.score.model for test in own]) for own in ([one.test for one in fitted], tests))
    if not clearly_lower(after / scales, before / scales, errors=2):
        return None, []
    fit = train_network(histories, [one.whole for one in fitted], horizon, train)
    return (fit, tests) if fit and fit.reason != "stopped" else (None, [])


def _used_part(values: np.ndarray, name: str, season: int | None) -> slice:
    known = np.flatnonzero(~np.isnan(values))
    known = known[known > known.max(initial=0) - MAX_HISTORY]
    count = len(known)
    if count < FEWEST_VALUES:
        cause = tr("a forecast needs at least {least} values, and this has {count}", least=FEWEST_VALUES, count=count)
        raise BadInput(name, cause, tr("Give it a longer history"))
    if not (np.abs(values[known]) < 1e75).all():
        raise BadInput(name, tr("a value is too large to compute with"), tr("Correct it, or use a larger unit"))
    steps = known[-1] - known[0] + 1
    if season is not None and not 1 <= season <= steps / 2:
        cause = tr("a season of {season} does not fit twice into its {count} values", season=season, count=steps)
        raise BadInput(name, cause, tr("Give a shorter season, or 1 for none"))
    return slice(known[0], known[-1] + 1)


def _backtest_size(values: np.ndarray, name: str, horizon: int, wanted: int | None) -> int:
    """A fifth of the history, or two horizons; but two thirds are left to fit."""
    count = len(values)
    if wanted is not None and not 1 <= wanted <= count - FEWEST_VALUES + 2:
        cause = tr("a back-test on {wanted} of its {count} values is not possible", wanted=wanted, count=count)
        raise BadInput(name, cause, tr("Hold back 1 to {most}", most=count - FEWEST_VALUES + 2))
    size = wanted or min(max(count // 5, 2 * horizon, 12), count // 3)
    while np.isnan(values[-size - 1]):  # end the fitted part on a real value
        size += 1
    if count - size < 4:
        cause = tr("too much of it is missing for a back-test")
        raise BadInput(name, cause, tr("Fill in the gaps, or start after them"))
    return size
