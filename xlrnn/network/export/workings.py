"""One series' forecast, worked out in cells: its recent history, and the steps ahead fed from it."""

from collections.abc import Sequence

import numpy as np

from xlrnn.book.builder import SheetBuilder
from xlrnn.book.styles import BLUE
from xlrnn.formula.address import Area, Cell
from xlrnn.formula.serial_dates import DAYS_TO_1904
from xlrnn.messages import tr, tr_later
from xlrnn.network.export.results import number_format
from xlrnn.network.forecasting.forecast import SeriesOutlook
from xlrnn.network.forecasting.members import Member, transformed
from xlrnn.network.forecasting.smoothing import WINDOW
from xlrnn.network.tables.clock import Clock
from xlrnn.network.tables.series import Series

# The series' own columns. Its drivers follow, and then each member's columns.
_ROLES = (
    *("Time", tr_later("Actual"), tr_later("Back-test"), tr_later("Forecast"), tr_later("Lower"), tr_later("Upper")),
    *(tr_later("Margin"), tr_later("Combined"), tr_later("Network")),
)
_MEMBER_ROLES = (
    *(tr_later("Forecast"), tr_later("Remainder"), tr_later("Level"), tr_later("Trend"), tr_later("Season")),
    tr_later("Weights"),
)
TOP, _SETTINGS_ROW = 9, 6
_SHOWN = 120  # steps of history, at least
_FORWARD = {"none": "{}", "sqrt": "SQRT({})", "log": "LN({})"}
_BACK = {"none": "{}", "sqrt": "MAX({},0)^2", "log": "EXP({})"}


def time_in_cell(clock: Clock, step: int, date1904: bool) -> float | str:
    if clock.unit == "count":
        return clock.time(step)
    serial = clock.time(step) - (DAYS_TO_1904 if date1904 else 0)
    return serial if serial > 60 else clock.show(step)  # Excel's calendar is right only from March 1900


def time_format(clock: Clock) -> str:
    if clock.unit == "count":
        return "General"
    if clock.unit == "months" and clock.day == 1:
        return "yyyy-mm"
    return "yyyy-mm-dd hh:mm" if clock.timed else "yyyy-mm-dd"


class Workings:
    def __init__(self, sheet: SheetBuilder, left: int, series: Series, outlook: SeriesOutlook, date1904: bool) -> None:
        self.sheet, self.left, self.series, self.outlook, self.date1904 = sheet, left, series, outlook, date1904
        history, combination = outlook.history, outlook.combination
        self.count, self.horizon = len(history.values), len(self.outlook.combined)
        shown = min(self.count, max(_SHOWN, 3 * combination.period, 2 * self.horizon))
        self.first = self.count - max(shown, WINDOW)  # the step in the top row; before 0 if the history is very short
        self._first_live = max(self.first, 0) + combination.period  # the first cycle has nothing above it to refer to
        self._members_left = self.left + len(_ROLES) + history.drivers.shape[1]
        self.right = self._members_left + len(_MEMBER_ROLES) * len(combination.members) - 1
        self.look = number_format(float(np.abs(history.values).mean()))

    def area(self, role: str, start: int, stop: int) -> Area:
        return self.sheet.area(self._row(start), self.left + _ROLES.index(role), stop - start)

    def cell(self, role: str, step: int) -> Cell:
        return self.area(role, step, step + 1).first

    def drivers_at(self, step: int) -> list[Cell]:
        columns = range(self.left + len(_ROLES), self._members_left)
        return [Cell(self.sheet.name, self._row(step), column) for column in columns]

    def time(self, step: int) -> float | str:
        return time_in_cell(self.series.clock, self.series.end - self.count + step, self.date1904)

    def write(self, network_outputs: Sequence[Cell]) -> None:
        """The network's column holds values beyond the steps that `network_outputs` cover."""
        self._write_history()
        combination, terms = self.outlook.combination, []
        for index, (member, share) in enumerate(zip(combination.members, combination.shares, strict=True)):
            terms.append(self._write_member(self._members_left + index * len(_MEMBER_ROLES), member, share))

        def floored(text: str) -> str:
            return f"MAX({text},0)" if combination.floor == 0 else text

        outlook = self.outlook
        for ahead, step in enumerate(range(self.count, self.count + self.horizon)):
            at = {role: self.cell(role, step).a1 for role in _ROLES}
            shared = "+".join(f"{share}*{own._replace(row=self._row(step)).a1}" for share, own in terms)
            network = f"{combination.scale:.17G}*{network_outputs[ahead]}" if ahead < len(network_outputs) else None
            for role, values, text in (
                ("Combined", outlook.combined, floored(shared)),
                ("Network", outlook.correction, network),
                ("Forecast", outlook.forecast, floored(f"{at['Combined']}+{at['Network']}")),
                ("Margin", outlook.margins, None),
                ("Lower", outlook.lower, floored(f"{at['Forecast']}-{at['Margin']}")),
                ("Upper", outlook.upper, f"{at['Forecast']}+{at['Margin']}"),
            ):
                self._write(self.cell(role, step), values[ahead], text, self.look)

    def _row(self, step: int) -> int:
        return TOP + step - self.first

    def _write(self, cell: Cell, value: float, text: str | None, look: str) -> None:
        if text:
            self.sheet.formula(cell.row, cell.column, text, "cell", value=float(value), num_format=look)
        else:
            self.sheet.put(cell.row, cell.column, float(value), "cell", num_format=look)

    def _write_history(self) -> None:
        sheet, history, test = self.sheet, self.outlook.history, self.outlook.backtest
        sheet.put(_SETTINGS_ROW - 2, self.left, self.series.name, "heading")
        headings = [self.series.time_name, *map(tr, _ROLES[1:]), *self.series.drivers]
        sheet.put_rows(TOP - 1, self.left, [headings], "band")
        sheet.widths(self.left, 16 if self.series.clock.timed else 12, *[11] * (self.right - self.left), 3)
        tested = dict(zip(test.origins.tolist(), test.predicted[:, 0].tolist(), strict=True))
        for step in range(max(self.first, 0), self.count + self.horizon):
            row, style = self._row(step), "input" if step >= self._first_live else "cell"
            sheet.put(row, self.left, self.time(step), "label center", num_format=time_format(self.series.clock))
            sheet.put_rows(row, self.left + len(_ROLES), [history.drivers[step].tolist()], style)
            if step < self.count:
                style = style if history.known[step] else "cell bad"
                sheet.put(row, self.left + 1, float(history.values[step]), style, num_format=self.look)
            if step in tested:
                sheet.put(row, self.left + 2, tested[step], "cell", num_format=self.look)

    def _write_member(self, left: int, member: Member, share: float) -> tuple[str, Cell]:
        """Returns the address of its share, and a cell in the column of its forecasts."""
        sheet, period, history = self.sheet, self.outlook.combination.period, self.outlook.history
        sheet.put(_SETTINGS_ROW - 2, left, tr(member.name), "band", span=len(_MEMBER_ROLES), bg_color=BLUE)
        captions = [tr("Share"), tr("Level rate"), tr("Trend rate"), tr("Season rate"), tr("Damping")]
        sheet.put_rows(_SETTINGS_ROW - 1, left, [captions], "header")
        settings = sheet.put_rows(_SETTINGS_ROW, left, [[float(share), *member.smoother.rates]], "weight")
        own_share, level_rate, trend_rate, season_rate, damping = (_fixed(cell.area) for cell in settings.cells())
        sheet.put_rows(TOP - 1, left, [list(map(tr, _MEMBER_ROLES))], "band")
        lags = sheet.put_rows(TOP, left + 5, member.lags[:, None].tolist(), "weight")
        effects = sheet.put_rows(TOP + WINDOW + 1, left + 5, member.effects[:, None].tolist(), "weight")
        sheet.put_rows(TOP, left + 1, [[0.0]] * max(-self.first, 0), "cell")

        end, driven = np.array([self.count]), history.drivers @ member.effects
        past = transformed(history.values, member.transform) - driven[: self.count]
        track = member.smoother.track(np.append(past, member.smoother.project(past, member.lags, end, self.horizon)))
        forecast = member.project(history.values, history.drivers, end, self.horizon)[0]
        look = self.look if member.transform == "none" else "0.000"

        def at(offset: int, step: int) -> Cell:
            return Cell(sheet.name, self._row(step), left + offset)

        for step in range(max(self.first, 0), self.count + self.horizon):
            texts: list[str | None] = [None] * 4
            if step >= self._first_live:
                left_over, level, cycle = at(1, step).a1, at(2, step - 1).a1, at(4, step - period).a1
                slope = f"{damping}*{at(3, step - 1).a1}"
                pairs = zip(effects.cells(), self.drivers_at(step), strict=False)
                expected = "+".join([level, slope, cycle, *(f"{_fixed(own.area)}*{cell.a1}" for own, cell in pairs)])
                if step < self.count:
                    remainder = _FORWARD[member.transform].format(self.cell("Actual", step).a1) + f"-({expected})"
                else:
                    remainder = f"SUMPRODUCT({_fixed(lags)},{at(1, step - WINDOW).a1}:{at(1, step - 1).a1})"
                    restored = _BACK[member.transform].format(f"{expected}+{left_over}")
                    self._write(at(0, step), forecast[step - self.count], restored, self.look)
                texts = [
                    remainder,
                    f"{level}+{slope}+{level_rate}*{left_over}",
                    f"{slope}+{trend_rate}*{left_over}",
                    f"{cycle}+{season_rate}*{left_over}",
                ]
            values = track.remainder[step], track.level[step + 1], track.trend[step + 1], track.season[step + period]
            for offset, (value, text) in enumerate(zip(values, texts, strict=True), 1):
                self._write(at(offset, step), value, text, look)
        return own_share, at(0, self.count)


def _fixed(area: Area) -> str:
    return area.absolute.rpartition("!")[2]
