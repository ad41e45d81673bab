"""Series to forecast: columns of numbers, put in time order on an even clock."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from xlrnn.errors import BadInput
from xlrnn.formula.spelling import label_key, tidy
from xlrnn.messages import tr, tr_in, tr_later
from xlrnn.network.tables.clock import Clock
from xlrnn.network.tables.coding import bridged
from xlrnn.network.tables.dates import coarser_times
from xlrnn.network.tables.finding import without_totals
from xlrnn.network.tables.series_roles import FEW_VALUES, SeriesRoles, find_roles
from xlrnn.network.tables.stacking import row_names, stacked
from xlrnn.network.tables.table import Column, Table, choose_with, listed, spellings
from xlrnn.network.tables.times import lacks_years

MAX_SERIES = 5000
FEWEST_VALUES = 8
_MOST_GAPS, _MOST_ZEROS = 0.3, 0.95  # shares of the steps
_LATE = 2  # steps by which a series may lag the others without having ended
_OFF_THE_BEAT = 0.3  # of a step


@dataclass(frozen=True)
class Series:
    name: str
    values: np.ndarray  # NaN in gaps, but not at either end
    clock: Clock
    first: int  # the clock's step at values[0]
    time_name: str
    keys: dict[str, str] = field(default_factory=dict)  # its label under each heading that tells the series apart
    drivers: dict[str, np.ndarray] = field(default_factory=dict)  # at each value, and as far ahead as they are known

    @property
    def end(self) -> int:
        """The clock's step after the last value."""
        return self.first + len(self.values)

    @property
    def ahead(self) -> int:
        return max((len(own) - len(self.values) for own in self.drivers.values()), default=0)


def read_series(
    table: Table, columns: str | Sequence[str] | None = None, id: str | Sequence[str] | None = None
) -> list[Series]:
    """Adds notes to the table on what it put right or passed over."""
    if table.columns[0].kind == "dates":
        table = without_totals(table, coarser_times(table.columns[0].cells))
    names = [columns] if isinstance(columns, str) else list(columns or [])
    long = None if names and all(map(table.find, names)) else stacked(table)
    roles = find_roles(long, [long.columns[-1].name], id or row_names(long)) if long else find_roles(table, columns, id)
    if (roles.groups.max() + 1) * len(roles.series) > MAX_SERIES:
        raise BadInput(table.title, tr("there are more than {count:,} series", count=MAX_SERIES), choose_with("column"))
    reader = _SeriesReader(roles)
    order = np.argsort(roles.groups, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(roles.groups[order])) + 1)
    found = [reader.read(column, rows) for rows in groups for column in roles.series]
    if long and names and roles.keys:
        found = [one for one in found if set(map(label_key, one.keys.values())) & set(map(label_key, names))]
    if not any(len(one.values) for one in found):
        name = listed(names or [column.name for column in roles.series])
        raise BadInput(table.title, tr('"{name}" has no numbers', name=name), choose_with("column"))
    found = reader.worth_forecasting(found, all_wanted=bool(names) and not roles.keys)
    table.notes += reader.notes()
    return found


class _SeriesReader:
    def __init__(self, roles: SeriesRoles) -> None:
        self._roles = roles
        valued = np.any([~np.isnan(column.numbers) for column in roles.series], axis=0)
        untimed = valued & np.isnan(roles.times)
        if roles.time and untimed.any():
            cause = tr("this row has a value but no time")
            raise BadInput(roles.time.where(int(untimed.argmax())), cause, tr("Fill it in"))
        times = roles.times[valued] if valued.any() else np.ones(1)
        self._clock, self._end = Clock.of(times, roles.dated), times.max()
        self._steps = self._steps_on(self._clock, np.arange(len(valued)))
        self._drivers = {name: values for column in roles.drivers for name, values in _as_numbers(column).items()}
        self._remarks: dict[str, list[dict[str, str]]] = defaultdict(list)  # each note's text, and its values
        self._later = len(np.unique(roles.times[roles.times > self._end])) if roles.time else 0
        self._time_name = tr("Date") if roles.time and roles.dated else tr_in("time step", "Step")
        if roles.time and not roles.series[0].across:  # times that were headings have none of their own
            self._time_name = roles.time.name
        self._repeats = int(valued.sum()) - len(np.unique(np.column_stack([roles.groups, roles.times])[valued], axis=0))

    def _steps_on(self, clock: Clock, rows: np.ndarray) -> np.ndarray:
        times, places = np.unique(np.nan_to_num(self._roles.times[rows], nan=self._end), return_inverse=True)
        return clock.steps(times).clip(-1e15, 1e15)[places]

    def read(self, column: Column, members: np.ndarray) -> Series:
        roles = self._roles
        keys = {key.name: _label(key, members[0]) for key in roles.keys}
        name = " ".join([*keys.values(), *([column.name] if roles.series[1:] or not keys else [])])
        series = Series(name, np.zeros(0), self._clock, 0, self._time_name, keys)
        rows = members[~np.isnan(column.numbers[members])]
        if not len(rows):
            return series
        times, firsts, places = np.unique(roles.times[rows], return_index=True, return_inverse=True)
        values = np.bincount(places, column.numbers[rows])
        if len(times) < len(rows):
            self._allow_repeats(name, np.delete(rows, firsts))
        own_times = roles.times[members]
        has_blanks = ((own_times >= times[0]) & (own_times <= times[-1])).sum() > len(rows)

        clock, steps = self._clock, self._steps[rows[firsts]]
        if not _keeps_the_beat(steps) or (len(steps) >= FEWEST_VALUES and np.gcd.reduce(_whole(np.diff(steps))) > 1):
            clock = Clock.of(times, roles.dated)
            steps = clock.steps(times).clip(-1e15, 1e15)
        missing = 1 - len(values) / (round(steps[-1] - steps[0]) + 1)
        # A blank cell is mostly a gap, but a pivot table leaves its zeros blank.
        zeros = _omits_zeros(values, missing) and (not has_blanks or bool(column.across) or missing > _MOST_GAPS)
        even = _keeps_the_beat(steps) and missing <= (_MOST_ZEROS if zeros else _MOST_GAPS)
        if even:
            series = self._spaced(replace(series, values=values, clock=clock), _whole(steps), zeros)
        else:
            text = tr_later('The times of "{name}" are uneven, so its rows were taken as steps of the usual length.')
            self._remark(text, name)
            series = replace(series, values=values, clock=clock.ending_at(times[-1]), first=1 - len(values))
            members = np.concatenate([rows, members[own_times > times[-1]]])
        return self._with_drivers(series, members, even) if self._drivers else series

    def _spaced(self, series: Series, steps: np.ndarray, zeros: bool) -> Series:
        """With a value for every step. Those that are missing are 0 or NaN."""
        first, last = int(steps[0]), int(steps[-1])
        if zeros:
            self._remark(tr_later('"{name}" has no value at some times, which were counted as 0.'), series.name)
            present = self._present(series.clock)
            last = present if present - last <= 2 * np.diff(steps).max() else last  # a longer silence is its end
        values = np.full(last - first + 1, 0.0 if zeros else np.nan)
        values[steps - first] = series.values
        if gaps := (first + np.flatnonzero(np.isnan(values))).tolist():
            text = tr_later('"{name}" has no value at {times}: filled in from the neighbours, and not scored.')
            self._remark(text, series.name, times=listed([series.clock.show(gap) for gap in gaps]))
        return replace(series, values=values, first=first)

    def _present(self, clock: Clock) -> int:
        """The step of the table's latest value."""
        return round(clock.steps(np.array([self._end]))[0])

    def _allow_repeats(self, name: str, repeats: np.ndarray) -> None:
        """In a list of sales, a date comes again and again. In a single series, once or twice is a slip."""
        time = self._roles.time
        assert time is not None
        if not self._roles.keys and (self._repeats < 3 or not self._roles.dated):
            next_step = tr("Keep one row for each time, or add a column that names the series of each row")
            raise BadInput(time.where(repeats[0]), tr("this time occurs twice"), next_step)
        text = tr_later('Rows of "{name}" with the same time were added up, the first at {cell}.')
        self._remark(text, name, cell=time.where(repeats[0]))

    def _with_drivers(self, series: Series, rows: np.ndarray, even: bool) -> Series:
        rows = rows[~np.isnan(self._roles.times[rows])]
        ranks = np.unique(self._roles.times[rows], return_inverse=True)[1]
        steps = _whole(self._steps_on(series.clock, rows)) - series.first if even else ranks
        within = (steps >= 0) & (steps < 2 * len(series.values) + 1000)
        length = max(len(series.values), steps[within].max() + 1)
        drivers = {}
        for name, values in self._drivers.items():
            known = within & ~np.isnan(values[rows])
            counts, totals = (np.bincount(steps[known], weights, length) for weights in (None, values[rows][known]))
            drivers[name] = bridged(totals / np.where(counts, counts, np.nan)) if known.any() else np.zeros(length)
        return replace(series, drivers=drivers)

    def worth_forecasting(self, found: list[Series], all_wanted: bool) -> list[Series]:
        """Without those that are too short, or that ended while most others went on."""
        long_enough = [one for one in found if np.isfinite(one.values).sum() >= FEWEST_VALUES]
        if not long_enough:
            return [one for one in found if len(one.values)]
        silences = {id(one): self._present(one.clock) + 1 - one.end for one in long_enough}
        current = sum(silence <= 0 for silence in silences.values())
        has_a_present = self._roles.dated and not all_wanted and 2 * current >= len(long_enough)
        kept = []
        for one in found:
            if id(one) not in silences:
                self._remark(tr_later('"{name}" was passed over: it has fewer than 8 values.'), one.name)
            elif has_a_present and silences[id(one)] > _LATE:
                last = one.clock.show(one.end - 1)
                self._remark(tr_later('"{name}" was passed over: it ended at {time}.'), one.name, time=last)
            else:
                kept.append(one)
        return kept

    def _remark(self, text: str, name: str, **values: str) -> None:
        self._remarks[text].append({"name": name, **values})

    def notes(self) -> list[str]:
        notes = []
        if not self._roles.time:
            notes.append(tr("No column tells the time, so the rows were taken as steps, from the top down."))
        elif lacks_years(self._roles.time):
            notes.append(tr("The dates show no year, so the latest was taken to be in this one."))
        if self._drivers:
            names = listed([driver.name for driver in self._roles.drivers])
            notes.append(tr("Known ahead, and used as drivers: {names}.", names=names))
        elif self._later:
            text = tr_later("The latest rows have no value ({count:,} of them), so the forecast starts with those.")
            notes.append(tr(text, count=self._later))
        for text, (first, *others) in self._remarks.items():
            notes.append(tr(text, **first))
            if others:
                names = listed([other["name"] for other in others])
                notes[-1] += " " + tr("The same goes for {count:,} more: {names}.", count=len(others), names=names)
        return notes


def _whole(steps: np.ndarray) -> np.ndarray:
    return np.rint(steps).astype(int)


def _keeps_the_beat(steps: np.ndarray) -> bool:
    return bool(np.abs(steps - _whole(steps)).max() <= _OFF_THE_BEAT and np.diff(_whole(steps)).all())


def _omits_zeros(values: np.ndarray, missing: float) -> bool:
    """Sales come in lumps, and a day without any has no row. A level, such as a price, changes little between rows."""
    if not missing or len(values) < 3 or values.min() <= 0:
        return False
    jump = np.abs(np.diff(values)).mean()
    if missing > _MOST_GAPS and not (values % 1).any():  # counts
        return bool(jump > 0.1 * np.median(values) or values.min() == 1)
    return bool(jump > np.median(values) / 3 and jump > 0.75 * values.std())  # unlike a season's smooth swing


def _label(key: Column, row: int) -> str:
    """A blank continues the label above."""
    while not key.keys[row]:
        row -= 1
    return tidy(key.cells[row])


def _as_numbers(driver: Column) -> dict[str, np.ndarray]:
    """A 1 or 0 for each label but the commonest. Where only the days of an event are marked, the others are 0."""
    if driver.kind == "numbers":
        return {driver.name: np.nan_to_num(driver.numbers) if len(set(driver.sample)) == 1 else driver.numbers}
    keys, labels = np.array(driver.keys), list(spellings(driver.cells).items())
    if len(labels) > FEW_VALUES:  # such as the names of holidays, each too rare to learn from
        return {driver.name: np.where(keys == "", 0.0, 1.0)}
    return {f"{driver.name}: {label}": np.where(keys == key, 1.0, 0.0) for key, label in labels[all(driver.keys) :]}
