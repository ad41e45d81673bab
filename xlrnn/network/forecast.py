"""From a table of past values to a back-tested forecast in a result workbook."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from xlrnn.book.ctrl_c import ctrl_c_as_stop
from xlrnn.errors import BadInput
from xlrnn.formula.snapshot import Value
from xlrnn.messages import Language, speaking, tr, tr_later
from xlrnn.network.choose import Fit
from xlrnn.network.export.forecast_book import describe_forecaster, verdict, write_forecast_book
from xlrnn.network.export.results import FORMULAS, Formulas
from xlrnn.network.forecasting.forecast import MAX_HISTORY, MAX_HORIZON, SeriesOutlook, forecast_series
from xlrnn.network.forecasting.intervals import COVERAGE
from xlrnn.network.table_io import DecimalMark, Destination, TableProgress, TableSource, read_table, reporter
from xlrnn.network.tables.scoring import shown
from xlrnn.network.tables.series import Series, read_series
from xlrnn.options import known_language, one_of, whole_number
from xlrnn.phases import begin, end, job

_USUAL_HORIZON = 10
_LINES_SHOWN = 12  # of steps ahead, shared among the series
_SERIES_SHOWN = 6


@dataclass(frozen=True)
class SeriesForecast:
    name: str
    times: list[str]
    forecast: list[float]
    lower: list[float]  # of the 95% interval
    upper: list[float]
    season: int  # 1 for none
    backtest_size: int
    backtest_rmse: float
    baselines: dict[str, float]  # the same measure for each trivial rule
    percentage_error: float | None  # the back-test's errors as a share of its values
    beats_baselines: bool
    model: str
    sentence: str = field(repr=False)

    def lines(self, steps: int) -> Iterator[str]:
        errors = {tr("model"): self.backtest_rmse} | {tr(rule): error for rule, error in self.baselines.items()}
        compared = ", ".join(f"{name} {shown(error)}" for name, error in errors.items())
        yield f"{self.name}: {self.sentence}"
        yield "  " + tr("Error (RMSE) on the last {size} values: {errors}.", size=self.backtest_size, errors=compared)
        yield "  " + tr("Model: {parts}.", parts=self.model)
        for time, *figures in list(zip(self.times, self.forecast, self.lower, self.upper, strict=True))[:steps]:
            middle, lower, upper = map(shown, figures)
            interval = tr("{coverage:.0%} interval {lower} to {upper}", coverage=COVERAGE, lower=lower, upper=upper)
            yield f"  {time}  {middle:>9}   {interval}"
        if len(self.times) > steps:
            yield "  " + tr("... and on to {time}", time=self.times[-1])


@dataclass(frozen=True)
class ForecastResult:
    forecast: list[float] | list[list[float]]  # a number for each step ahead; for several series, such a list for each
    series: list[SeriesForecast]
    notes: list[str]
    output: Path | None
    sheets: list[str]
    message: str = field(repr=False)

    def __str__(self) -> str:
        return self.message


def forecast(
    table: TableSource,
    *,
    column: str | Sequence[str] | None = None,
    horizon: int | None = None,
    id: str | Sequence[str] | None = None,
    season: int | None = None,
    backtest: int | None = None,
    seed: int = 0,
    formulas: Formulas | None = None,
    sheet: str | None = None,
    range: str | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
    lang: Language | None = None,
    output: str | Path | None = None,
    progress: Callable[[TableProgress], object] | None = None,
    stop: Callable[[], object] | None = None,
) -> ForecastResult:
    """Continue one or several series by `horizon` steps, with intervals from a back-test.

    Args:
        table: A path, an xlwings Book or Range, a DataFrame, or an array.
        column: The heading of the values to forecast, or several. By default it is found.
        horizon: How many steps ahead. By default as far as the drivers are known, or one season.
        id: The column or columns that name the series, where one table holds several.
        season: The length of the cycle, or 1 for none. By default it is found.
        backtest: How many of the latest values the back-test holds back.
        seed: The same seed gives the same forecast.
        formulas: How the result workbook computes the network. By default "unrolled", which every spreadsheet knows.
        sheet, range, encoding, decimal, lang: As for `fit`.
        output: An .xlsx or .csv file. By default NAME.forecast.xlsx, or new sheets in an open workbook.
        progress: Called with the share of the work that is done.
        stop: When this returns true, the forecast goes on without the network. While a large table is being read
            or its simple models fitted, there is no forecast yet, and it is interrupted as by Ctrl-C.
    """
    with speaking(known_language(lang)), job(), ctrl_c_as_stop(stop) as stop:
        formulas = one_of("formulas", formulas or "unrolled", FORMULAS)
        horizon = None if horizon is None else whole_number("horizon", horizon, 1, MAX_HORIZON)
        season = None if season is None else whole_number("season", season, 1)
        backtest = None if backtest is None else whole_number("backtest", backtest, 1)
        seed = whole_number("seed", seed)
        destination = Destination.choose(output, table, "forecast", [".xlsx", ".csv"])
        headings = [name for given in (column, id) for name in ([given] if isinstance(given, str) else given or [])]
        begin(tr("Reading the table"), stop)
        data = read_table(table, headings, sheet=sheet, range=range, encoding=encoding, decimal=decimal)
        series = read_series(data, column, id)
        calendar = series[0].clock.seasons
        cycle = season if season and season > 1 else next(iter(calendar), _USUAL_HORIZON)
        horizon = horizon or min(max(one.ahead for one in series) or cycle, MAX_HORIZON)
        if not all(one.clock.in_calendar(one.end + horizon) for one in series):
            cause = tr("the forecast would run past the year 9999")
            raise BadInput(data.title, cause, tr("Check the dates, or look less far ahead"))

        end()  # fitting reports its own progress
        outlook = forecast_series(
            [one.values for one in series],
            horizon,
            drivers=[_drivers(one, horizon) for one in series],
            season=season,
            calendar=calendar,
            held_back=backtest,
            names=[one.name for one in series],
            progress=reporter(progress),
            seed=seed,
            stop=stop,
        )
        notes = data.notes + _cautions(series, outlook.series, horizon)
        found = [_summarised(one, own, outlook.fit) for one, own in zip(series, outlook.series, strict=True)]
        begin(tr("Writing the workbook"), None if stop() else stop)
        if destination.wants_text:
            destination.deliver_text(_as_rows(found))
        elif destination.wants_book:
            results = destination.results(data.title)
            write_forecast_book(results, data.title, series, outlook, notes, formulas)
            destination.deliver(results)
        ahead = [one.forecast for one in found] if found[1:] else found[0].forecast
        message = "\n".join([*_lines(found, outlook.series), *notes, destination.receipt]).strip()
        return ForecastResult(ahead, found, notes, destination.path, destination.sheets, message)


def _drivers(series: Series, horizon: int) -> np.ndarray:
    """Beyond the rows in which they are known, the drivers take their usual values."""
    steps = len(series.values) + horizon
    padded = [np.pad(own, (0, horizon), "median")[:steps] for own in series.drivers.values()]
    return np.reshape(padded, (len(padded), steps)).T.copy()


def _lines(found: list[SeriesForecast], outlooks: list[SeriesOutlook]) -> Iterator[str]:
    if len(found) <= _SERIES_SHOWN:
        for one in found:
            yield from one.lines(_LINES_SHOWN // len(found))
        return
    errors = filter(None, (outlook.backtest.percentage_errors for outlook in outlooks))
    yield tr(
        "Forecast {count:,} series. In the back-test, {better:,} beat repeating the last value, season or average.",
        count=len(found),
        better=sum(model < rule for model, rule in errors),
    )
    worst = sorted(found, key=lambda one: -(one.percentage_error or 0))[:_SERIES_SHOWN]
    shares = ", ".join(f"{one.name} {one.percentage_error or 0:.0%}" for one in worst)
    yield tr("The largest errors: {errors}.", errors=shares)


def _cautions(series: list[Series], outlooks: list[SeriesOutlook], horizon: int) -> list[str]:
    notes = []
    if any(len(one.values) > MAX_HISTORY for one in series):
        notes.append(tr("Only the latest {count:,} values were used.", count=MAX_HISTORY))
    if any(one.drivers and one.ahead < horizon for one in series):
        notes.append(tr("Where the table gives no drivers, their usual values were assumed."))
    reach = min(outlook.backtest.size for outlook in outlooks)
    if reach < horizon:
        note = tr_later("The back-test could look only {reach} steps ahead. Beyond that, the interval is extrapolated.")
        notes.append(tr(note, reach=reach))
    return notes


def _summarised(series: Series, outlook: SeriesOutlook, fit: Fit | None) -> SeriesForecast:
    test = outlook.backtest
    return SeriesForecast(
        name=series.name,
        times=[series.clock.show(series.end + step) for step, _ in enumerate(outlook.forecast)],
        forecast=outlook.forecast.tolist(),
        lower=outlook.lower.tolist(),
        upper=outlook.upper.tolist(),
        season=outlook.combination.period,
        backtest_size=test.size,
        backtest_rmse=test.score.model,
        baselines={rule: test.rmse(predicted) for rule, predicted in test.baselines.items()},
        percentage_error=test.percentage_errors[0] if test.percentage_errors else None,
        beats_baselines=test.score.verdict != "no better",
        model=describe_forecaster(series, outlook, fit),
        sentence=verdict(outlook),
    )


def _as_rows(found: list[SeriesForecast]) -> Iterator[Sequence[Value]]:
    yield "series", "time", "forecast", "lower", "upper"
    for one in found:
        yield from ((one.name, *step) for step in zip(one.times, one.forecast, one.lower, one.upper, strict=True))
