"""RNN_FORECAST."""

import numpy as np

from xlrnn.errors import BadInput
from xlrnn.messages import tr
from xlrnn.network.block import Rows
from xlrnn.network.worksheet.arguments import Cells, read_numbers, read_seed, read_switch, read_whole

_MOST_SERIES = 10  # with the limit on each history, this bounds the time that a recalculation takes


def rnn_forecast(
    series: Cells, horizon: Cells, season: Cells = None, intervals: Cells = False, seed: Cells = 0
) -> Rows:
    """The next values of a series, with its trend and season.

    series: A column of values in time order, or several columns, or one row. An empty cell is a gap.
    horizon: How many steps ahead.
    season: The length of the cycle, such as 12 for months, or 1 for none. By default it is found.
    intervals: TRUE to put a lower and an upper bound beside each forecast.
    seed: Another whole number trains from other weights (0).
    """
    from xlrnn.network.forecasting.forecast import MAX_HORIZON, forecast_series

    numbers = read_numbers(series, "series")
    across = len(numbers) == 1
    histories = list(numbers if across else numbers.T)
    if len(histories) > _MOST_SERIES:
        cause = tr(
            "{count} series are more than the {most} that one call takes", count=len(histories), most=_MOST_SERIES
        )
        next_step = tr("Give each series a column, with time running down, and use several formulas")
        raise BadInput("series", cause, next_step)
    parts = 3 if read_switch(intervals, "intervals") else 1
    outlook = forecast_series(
        histories,
        read_whole(horizon, "horizon", 1, MAX_HORIZON),
        season=None if season is None else read_whole(season, "season"),
        seed=read_seed(seed),
    )
    lines = np.array([line for one in outlook.series for line in (one.forecast, one.lower, one.upper)[:parts]])
    return (lines if across else lines.T).tolist()
