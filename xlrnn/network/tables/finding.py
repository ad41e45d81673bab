"""Find the table among the titles, units, totals and footnotes that surround it."""

import re
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from xlrnn.errors import BadInput
from xlrnn.formula.address import column_letters
from xlrnn.formula.snapshot import Value
from xlrnn.formula.spelling import is_missing_number, is_number, label_key, tidy
from xlrnn.messages import tr
from xlrnn.network.tables.dates import in_calendar_years, is_date, read_month, read_year, read_years
from xlrnn.network.tables.table import Column, Source, Table, carried_on, listed
from xlrnn.network.tables.totals import total_rows

MAX_CELLS = 10_000_000
_HEADING_WITHIN = 50  # filled rows
_FULL_MARKS = re.compile(r"満点|配点|points possible|(full|max(imum)?) (marks?|points|score)|out of")

Figures = dict[int, bool]  # the columns of numbers or dates, and whether each holds dates


class Row(NamedTuple):
    number: int
    cells: list[Value]  # None where blank


def refuse_if_huge(title: str, cells: int) -> None:
    if cells > MAX_CELLS:
        cause = tr("the table has more than {count:,} cells", count=MAX_CELLS)
        raise BadInput(title, cause, tr("Use a sample of its rows"))


def find_table(source: Source, rows: list[Row], expected: Collection[str] = (), first_column: int = 1) -> Table:
    """`expected` are headings that the user named: a row that holds them is the heading row, unless it is data."""
    rows = [row for row in rows if row.cells.count(None) < len(row.cells)]
    if not rows:
        raise BadInput(source.title, tr("there is no table here"), tr("Give a row of headings with the data below it"))
    width = max(len(row.cells) for row in rows)
    refuse_if_huge(source.title, width * len(rows))
    fields = {row.number: len(row.cells) for row in rows}
    for row in rows:
        row.cells.extend([None] * (width - len(row.cells)))

    _join_years_to_months(rows)
    figures = _figure_columns(rows)
    at = _named_heading(rows, expected, figures)
    at = _likely_heading(rows, figures) if at is None else at
    if at is None:
        heading: list[Value] = [None] * width
        start = next(index for index, row in enumerate(rows) if _is_data(row, figures))
        notes = [tr("The table has no headings, so its columns go by their letters.")]
    else:
        heading, start = _whole_heading(rows, at, figures)
        notes = []
        if not source.sheet:
            _refuse_long_lines(source, rows[start:], max(fields[row.number] for row in rows[at:start]))
    body = _without_trimmings(rows[start:], heading, figures, notes)
    if not body:
        cause = tr("there are headings but no rows below them")
        raise BadInput(source.title, cause, tr("Add the data, or choose another table"))

    return Table(source, named_columns(source, heading, body, first_column), notes)


def named_columns(
    source: Source, heading: list[Value], body: list[Row], first_column: int = 1, keep_all: bool = False
) -> list[Column]:
    numbers, headed = [row.number for row in body], any(heading)
    columns, seen = [], Counter[str]()
    for offset, (title, *cells) in enumerate(zip(heading, *(row.cells for row in body), strict=True)):
        if title is None and not keep_all and cells.count(None) > (len(cells) / 2 if headed else len(cells) - 1):
            continue  # a gap, or remarks in the margin
        name = tidy(title) or column_letters(first_column + offset)
        seen[label_key(name)] += 1
        name += f" ({seen[label_key(name)]})" if seen[label_key(name)] > 1 else ""
        columns.append(Column(name, first_column + offset, cells, numbers, source))
    return columns


def without_totals(table: Table, totals: list[int] | None = None) -> Table:
    """Unless they are given, they are found by their arithmetic."""
    totals = total_rows(table) if totals is None else totals
    if not totals:
        return table
    numbers = table.columns[0].rows
    table.notes.append(tr("Totals were left out: row {rows}.", rows=listed([str(numbers[index]) for index in totals])))
    kept = sorted(set(range(len(table))) - set(totals))
    rows = [numbers[index] for index in kept]
    columns = [replace(column, cells=[column.cells[index] for index in kept], rows=rows) for column in table.columns]
    return Table(table.source, columns, table.notes)


def _join_years_to_months(rows: list[Row]) -> None:
    """A row of years over a row of months or quarters becomes one heading row."""
    for index, (upper, lower) in enumerate(pairwise(rows[:_HEADING_WITHIN])):
        places = [place for place, cell in enumerate(lower.cells) if read_month(cell)]
        labels = [upper.cells[place] for place in places]
        if len(places) < 3 or not labels[0] or not all(map(read_year, filter(None, labels))):
            continue
        lower.cells[:] = [own or above for above, own in zip(upper.cells, lower.cells, strict=True)]
        mark = "年度" if "年度" in str(labels[0]) else ""
        texts = [f"{year}{mark} {lower.cells[at]}" for at, year in zip(places, read_years(labels), strict=True)]
        for place, text in zip(places, in_calendar_years(texts), strict=True):
            lower.cells[place] = text
        del rows[index]
        return


def _whole_heading(rows: list[Row], at: int, figures: Figures) -> tuple[list[Value], int]:
    """The headings, and where the data starts. Merged cells spread them over two rows, each with the other's gaps."""
    for top in (at, at - 1):
        if not figures or top < 0 or top + 2 >= len(rows) or len(_filled(rows[top])) < 2:
            continue
        upper, lower = rows[top : top + 2]
        gaps = {(above is None, below is None) for above, below in zip(upper.cells, lower.cells, strict=True)}
        named = lower is rows[at] or not _is_data(lower, figures) or _numbers_the_steps(lower, rows)
        if {(True, False), (False, True)} <= gaps and lower.number == upper.number + 1 and named:
            repeated = len(set(_filled(lower))) < len(_filled(lower))  # x and y under each group
            pairs = zip(carried_on(map(tidy, upper.cells)), upper.cells, lower.cells, strict=True)
            joined = [f"{group} {tidy(own)}" if own and repeated else own or above for group, above, own in pairs]
            return joined, top + 2
    return rows[at].cells, at + 1


def _is_figure(cell: Value, dated: bool) -> bool:
    return is_number(cell) or (dated and is_date(cell))


def _filled(row: Row) -> list[Value]:
    return [cell for cell in row.cells if cell is not None]


def _figure_columns(rows: list[Row]) -> Figures:
    """Judged well below any titles."""
    lower = rows[len(rows) // 2 :]
    sample = [row.cells for row in lower[:: len(lower) // 15 + 1]]
    filled = ([cell for cell in cells if not is_missing_number(cell)] for cells in zip(*sample, strict=True))
    return {
        index: any(map(is_date, cells))
        for index, cells in enumerate(filled)
        if cells and 2 * sum(_is_figure(cell, True) for cell in cells) >= len(cells)
    }


def _fits(row: Row, figures: Figures) -> list[bool]:
    """For each filled cell in a column of figures: is it one too?"""
    return [_is_figure(row.cells[at], dated) for at, dated in figures.items() if not is_missing_number(row.cells[at])]


def _is_data(row: Row, figures: Figures) -> bool:
    fits = _fits(row, figures)
    return 2 * sum(fits) >= len(fits) > 0


def _has_figures(row: Row, figures: Figures) -> bool:
    """Even those that are no plain numbers, such as <0.1 or 7秒3."""
    return any(re.match(r"\W*\d|.* \d", tidy(row.cells[at])) for at in figures)


def _named_heading(rows: list[Row], expected: Collection[str], figures: Figures) -> int | None:
    """The user may have named a label, such as one product or one answer, by mistake or to choose its rows."""
    wanted = {label_key(name) for name in expected}
    widest = max(len(_filled(row)) for row in rows[:_HEADING_WITHIN])
    scores = []
    for index, row in enumerate(rows[:_HEADING_WITHIN]):
        places = [place for place, cell in enumerate(row.cells) if label_key(cell) in wanted]
        is_data = (index > 0 and _is_data(row, figures)) or _recurs(row, places, rows)
        if places and not is_data and 2 * len(_filled(row)) >= widest:
            scores.append((len(places), len(set(_filled(row))), -index))
    return -max(scores)[2] if scores else None


def _recurs(row: Row, places: Iterable[int], rows: list[Row]) -> bool:
    """Whether one of these cells stands in its column in other rows too, as a label does and a heading does not."""
    others = [other.cells for other in rows[:1000] if other.cells != row.cells]
    return any(cells[place] == row.cells[place] for place in places if row.cells[place] for cells in others)


def _likely_heading(rows: list[Row], figures: Figures) -> int | None:
    top = rows[:_HEADING_WITHIN]
    sizes = [len(_filled(row)) for row in top]
    usual = sorted(sizes)[len(sizes) // 2]
    data = [_is_data(row, figures) and 2 * size >= min(usual, 4) for row, size in zip(top, sizes, strict=True)]
    if not any(data):  # words only
        wide = [index for index, size in enumerate(sizes) if size >= usual]
        after_gap = [index for index in wide[1:6] if wide[0] and top[index].number > top[index - 1].number + 1]
        return next((index for index in after_gap if not _recurs(top[index], range(len(top[0].cells)), rows)), wide[0])
    # A lone figure above the headings, such as the day of an export, does not begin the data.
    over_words = [at for at in range(len(top) - 1) if not data[at + 1] and sizes[at + 1] > sizes[at]]
    start = next((at for at in range(len(top)) if data[at] and at not in over_words), data.index(True))
    headed = start > 0 and len(set(_filled(top[start - 1]))) >= sizes[start]
    if (not headed and _numbers_the_steps(top[start], rows)) or (start == 0 and not all(_fits(top[0], figures))):
        return start

    def merit(index: int) -> tuple[int, int, bool, int]:
        """Group names above the headings and units below them repeat themselves or leave gaps."""
        row = top[index]
        measured = _has_figures(row, figures) and not any(map(is_date, row.cells))
        return len(set(_filled(row))), sizes[index], not (measured or _is_units(row)), index

    return max((index for index in range(start) if 2 * sizes[index] >= usual), key=merit, default=None)


def _numbers_the_steps(row: Row, rows: list[Row]) -> bool:
    """Headings such as 1, 2, 3, class; or months, which a sheet holds as numbers."""
    gaps = [after - before for before, after in pairwise(cell for cell in row.cells if isinstance(cell, float))]
    even = len(gaps) >= 2 and 0 < max(gaps) < 1.12 * min(gaps)
    words = [place for place, cell in enumerate(row.cells) if isinstance(cell, str)]
    return even and (bool(words) or row.cells[0] is None) and not _recurs(row, words, rows)


def _is_units(row: Row) -> bool:
    """Or the full marks, in a teacher's table."""
    keys = [label_key(cell) for cell in _filled(row)]
    return all(re.fullmatch(r"[(\[].*[)\]]|単位.*|-", key) for key in keys) or bool(_FULL_MARKS.fullmatch(keys[0]))


def _refuse_long_lines(source: Source, rows: list[Row], fields: int) -> None:
    for row in rows:
        if any(cell is not None for cell in row.cells[fields:]):
            cause = tr("the line has more values than the {count} headings", count=fields)
            step = tr("Put quotes around any value that contains the separator, or add the missing headings")
            raise BadInput(tr("{file}, line {line}", file=source.title, line=row.number), cause, step)


def _without_trimmings(rows: list[Row], heading: list[Value], figures: Figures, notes: list[str]) -> list[Row]:
    rows = [row for row in rows if row.cells != heading]  # files joined end to end repeat their headings
    if len(rows) > 1:
        is_unlike = _fits(rows[0], figures) or (figures and not _recurs(rows[0], range(len(heading)), rows))
        if _is_units(rows[0]) or (is_unlike and not _has_figures(rows[0], figures)):
            notes.append(tr("Row {row} was taken for units and left out.", row=rows.pop(0).number))
    while len(rows) > 1 and _is_footnote(rows[-1], rows[-2], figures):
        notes.append(tr("Row {row} was taken for a footnote and left out.", row=rows.pop().number))
    return rows


def _is_footnote(row: Row, above: Row, figures: Figures) -> bool:
    cells = _filled(row)
    if len(cells) > 1 or _is_figure(cells[0], True) or is_missing_number(cells[0]):
        return False
    if cells[0] == "```":  # pasted from a chat
        return True
    apart = row.number > above.number + 1 and len(_filled(above)) > 1
    return apart or row.cells.index(cells[0]) in figures and len(row.cells) > 1
