"""Ten years of a made-up ice-cream shop's monthly sales, whose summers grow with it, and the year to come."""

from pathlib import Path

import numpy as np

from xlrnn.examples.own_table import add_data_sheet, as_table
from xlrnn.formula.snapshot import Value
from xlrnn.messages import tr, tr_in
from xlrnn.network.export.forecast_book import write_forecast_book
from xlrnn.network.export.results import Results
from xlrnn.network.forecasting.forecast import forecast_series
from xlrnn.network.tables.series import read_series

_SEASON = (0.62, 0.64, 0.8, 0.95, 1.15, 1.2, 1.5, 1.62, 1.15, 0.9, 0.7, 0.77)
_FIRST_YEAR, _YEARS = 2017, 10


def _sales() -> list[float]:
    months = np.arange(12 * _YEARS)
    luck = np.random.default_rng(4).normal(0, 0.03, len(months))
    return np.round(1200 * np.exp(0.008 * months + luck) * np.resize(_SEASON, len(months))).tolist()


def build(path: Path) -> None:
    title = tr("a made-up ice-cream shop's sales")
    rows: list[list[Value]] = [[tr_in("year and month", "Month"), tr("Cones sold")]]
    rows += [[f"{_FIRST_YEAR + month // 12}-{month % 12 + 1:02}", sold] for month, sold in enumerate(_sales())]
    series = read_series(as_table(title, rows))
    outlook = forecast_series([series[0].values], 12, calendar=series[0].clock.seasons)
    results = Results(title)
    write_forecast_book(results, title, series, outlook, [], "unrolled")
    add_data_sheet(results, rows)
    results.book.save(path)
