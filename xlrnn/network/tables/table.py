"""Named columns of cells, each readable as numbers or as labels, and able to say where a cell came from."""

import difflib
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import Literal

import numpy as np

from xlrnn.errors import BadInput
from xlrnn.formula import spelling
from xlrnn.formula.address import column_letters
from xlrnn.formula.snapshot import Value
from xlrnn.messages import by_door, option, tr
from xlrnn.network.tables.dates import is_date, read_month
from xlrnn.network.tables.units import Units, base_unit, converted, likely_units, read_amount
from xlrnn.phases import ticking

Kind = Literal["empty", "numbers", "dates", "labels"]
_SAMPLE = 200
_FEW_LABELS = 20
_LARGEST = 1e75  # scoring takes the spread of squared errors, which must still fit a float


@dataclass
class Source:
    """Where cells came from, and what that tells about their spelling."""

    title: str  # a file or a sheet
    sheet: bool = False
    decimal: str | None = "."  # the mark that settles 1,234 and 1.234; None if nothing does
    date1904: bool = False

    def where(self, row: int, column: int) -> str:
        if self.sheet:
            return f"{self.title}!{column_letters(column)}{row}"
        return tr("{file}, line {line}, column {column}", file=self.title, line=row, column=column_letters(column))


@dataclass(eq=False)
class Column:
    name: str
    number: int  # counted from 1, in its source
    cells: list[Value]
    rows: Sequence[int]  # in its source
    source: Source
    across: Sequence[int] = ()  # each cell's own column, if the cells came from several
    wanted_unit: str = ""  # that of a model's training rows, which its numbers must be read in too

    def where(self, index: int) -> str:
        column = self.across[index] if self.across else self.number
        return f"{self.source.where(self.rows[index], column)} ({self.name})"

    @cached_property
    def sample(self) -> list[Value]:
        """Filled cells from all over the column."""
        filled = [cell for cell in self.cells if cell is not None]
        return [cell for cell in filled[:: len(filled) // _SAMPLE + 1] if not spelling.is_missing_number(cell)]

    @cached_property
    def kind(self) -> Kind:
        if not self.sample:
            return "labels" if any(self.keys) else "empty"
        texts = [cell for cell in self.sample if not isinstance(cell, float)]
        dates = [cell for cell in texts if is_date(cell)]
        if 2 * len(dates) > len(self.sample):
            return "labels" if all(map(read_month, dates)) else "dates"  # Jan, Feb, Mar are labels
        words, distinct = [cell for cell in texts if not spelling.is_number(self._bare(cell))], len(set(self.sample))
        if 2 * len(words) > len(self.sample) or len(set(words)) > max(3, distinct / 8):
            return "labels"
        if distinct > 8 and all(re.fullmatch("[01]+", spelling.plain(cell)) for cell in self.sample):
            return "labels"  # strings of bits
        # 001 and 010 are codes, and 1, 2, X are answers. One word among many numbers is a slip, for `numbers` to name.
        coded = any(re.fullmatch(r"0\d+", spelling.plain(cell)) for cell in texts)
        mixed = len(words) >= max(3, len(self.sample) / 20)
        return "labels" if (coded or mixed) and distinct <= _FEW_LABELS else "numbers"

    @property
    def unit(self) -> str:
        """The one that its numbers are in, if its cells say so."""
        return (self._unit or base_unit(self._units)) if self.kind == "numbers" else ""

    @cached_property
    def _unit(self) -> str:
        """Such as kg or 千円, if most cells have the same, and only a 0 has none."""
        figures = [cell for cell in self.sample if cell != 0]
        if not figures or any(map(spelling.is_number, figures)):
            return ""
        unit, count = Counter(spelling.split_unit(cell)[1] for cell in figures).most_common(1)[0]
        return unit if count == len(figures) or (count > 0.75 * len(figures) and not self._units) else ""

    @cached_property
    def _units(self) -> Units:
        return likely_units({cell for cell in set(self.sample) if not spelling.is_number(cell)})

    @cached_property
    def keys(self) -> list[str]:
        """Labels in a form that compares equal across spellings; "" where missing."""
        return ["" if spelling.is_missing(cell) else spelling.label_key(cell) for cell in ticking(self.cells)]

    @cached_property
    def groups(self) -> list[str]:
        return carried_on(self.keys)

    @cached_property
    def numbers(self) -> np.ndarray:
        """NaN where missing. Anything else that is no number is refused."""
        return np.array([self._number(index) for index in ticking(range(len(self.cells)))])

    @property
    def readable_numbers(self) -> np.ndarray:
        """NaN for all else."""
        bare = map(self._bare, ticking(self.cells))
        numbers = [x if isinstance(x, float) else spelling.read_number(x, self._decimal or ".") for x in bare]
        return np.array(numbers, float).clip(-_LARGEST, _LARGEST)

    def _bare(self, cell: Value) -> float | str:
        """Without its units."""
        if isinstance(cell, float):
            return cell
        number, unit = spelling.split_unit(cell) if self.wanted_unit or self._unit else ("", None)
        if unit == (self.wanted_unit or self._unit):
            return number
        if self.wanted_unit:
            amount = None if spelling.is_number(cell) and not unit else converted(cell, self.wanted_unit)
        else:
            amount = read_amount(cell, self._units) if self._units and not self._unit else None
        return spelling.tidy(cell) if amount is None else amount

    @cached_property
    def _decimal(self) -> str | None:
        if self.proven_decimal or self.source.decimal:
            return self.proven_decimal or self.source.decimal
        # Beside 950, the mark in 1,044 sets off thousands.
        hundreds = any(isinstance(cell, float) and 100 <= cell < 1000 for cell in self.sample)
        marks = {mark for mark in ".," for cell in self.sample if isinstance(cell, str) and mark in cell}
        return ({".", ","} - marks).pop() if hundreds and len(marks) == 1 else None

    @cached_property
    def proven_decimal(self) -> str | None:
        marks = Counter(spelling.proven_decimal(text) for text in map(self._bare, self.sample) if isinstance(text, str))
        return max(".,", key=marks.__getitem__) if marks["."] or marks[","] else None

    def _number(self, index: int) -> float:
        cell, decimal = self.cells[index], self._decimal
        if self._units and "" not in self._units and not self._unit and cell and spelling.is_number(cell):
            cause = tr('"{text}" has no unit, though other cells of its column have', text=spelling.tidy(cell))
            raise BadInput(self.where(index), cause, tr("Give every cell a unit, or none"))
        bare = self._bare(cell)
        if isinstance(bare, float) and abs(bare) < _LARGEST:
            return bare
        if spelling.is_missing_number(cell):
            return math.nan
        text = spelling.tidy(bare)
        readings = {spelling.read_number(text, mark) for mark in decimal or ".,"} - {None}
        if len(readings) > 1:
            cause = tr('the mark in "{text}" may set off decimals or thousands', text=text)
            typed = tr(
                'Write the numbers without thousands marks, or give {option} "," or "."', option=option("decimal")
            )
            raise BadInput(self.where(index), cause, by_door(typed=typed, clicked=tr("Enter it as a number")))
        if not readings and spelling.is_number(text):
            cause = tr(
                '"{text}" is not a number if "{mark}" is the decimal mark, as in the rest of the table',
                text=text,
                mark=decimal,
            )
            raise BadInput(self.where(index), cause, tr("Use one decimal mark throughout"))
        number = readings.pop() if readings else None
        if number is None or abs(number) >= _LARGEST:
            cause = (
                tr('"{text}" is not a number', text=text[:40])
                if number is None
                else tr("{text} is too large to compute with", text=text)
            )
            raise BadInput(self.where(index), cause, tr("Correct it, or clear it to mark the value as missing"))
        return number


@dataclass(eq=False)
class Table:
    source: Source
    columns: list[Column]
    notes: list[str] = field(default_factory=list)  # what was passed over in reading

    def __len__(self) -> int:
        return len(self.columns[0].cells)

    @property
    def title(self) -> str:
        return self.source.title

    @property
    def proven_decimal(self) -> str | None:
        marks = {column.proven_decimal for column in self.columns if column.kind == "numbers"} - {None}
        return marks.pop() if len(marks) == 1 else None

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {spelling.label_key(column.name): column for column in self.columns}

    def units(self, headings: Iterable[str]) -> dict[str, str]:
        return {name: column.unit for name in headings if (column := self.find(name)) and column.unit}

    def in_units(self, units: Mapping[str, str]) -> "Table":
        """With the columns of these headings read in those units. A bare number is taken to be in them already."""
        wanted = {self.find(name): unit for name, unit in units.items()}
        columns = [replace(one, wanted_unit=wanted[one]) if one in wanted else one for one in self.columns]
        return replace(self, columns=columns) if wanted else self

    def find(self, name: str) -> Column | None:
        return self._by_name.get(spelling.label_key(name))

    def column(self, name: str) -> Column:
        """By heading, with or without its (unit), or else by letter. $C is the letter even if a heading reads C."""
        key = spelling.label_key(name)
        lettered = [column for column in self.columns if column_letters(column.number) == name.strip(" $")]
        unitless = [column for own, column in self._by_name.items() if re.sub(r" ?[(\[].*", "", own) == key]
        return self.require(name) if self.find(name) or len(lettered or unitless) != 1 else (lettered or unitless)[0]

    def require(self, heading: str) -> Column:
        """By heading only: to another table, a letter would mean another column."""
        key = spelling.label_key(heading)
        if key in self._by_name:
            return self._by_name[key]
        next_step = tr("Its columns are {names}", names=listed([column.name for column in self.columns]))
        close = difflib.get_close_matches(key, self._by_name, n=1) or [own for own in self._by_name if key in own]
        close = close or [own for own, column in self._by_name.items() if key in map(spelling.label_key, column.sample)]
        if close:
            next_step = tr('Did you mean "{name}"? {columns}', name=self._by_name[close[0]].name, columns=next_step)
        raise BadInput(self.title, tr('there is no column "{name}"', name=heading), next_step)

    def select(self, names: str | Sequence[str]) -> list[Column]:
        """Headings or letters, in a list or with commas between; `first:last` is a run of columns."""
        chosen: list[Column] = []
        for name in [names] if isinstance(names, str) else names:
            if not self.find(name) and "," in name:
                chosen += self.select(name.split(","))
            elif not self.find(name) and ":" in name:
                first, last = sorted(self.columns.index(self.column(end)) for end in name.split(":", 1))
                chosen += self.columns[first : last + 1]
            else:
                chosen.append(self.column(name))
        return list(dict.fromkeys(chosen))


def choose_with(name: str) -> str:
    """The next step when the wrong columns were taken."""
    typed = tr("Choose the right columns with {option}", option=option(name))
    return by_door(typed=typed, clicked=tr("Select the right columns, and try again"))


def carried_on(texts: Iterable[str]) -> list[str]:
    """A blank continues the text before it, as under merged cells."""
    return list(accumulate(texts, lambda before, own: own or before, initial=""))[1:]


def listed(names: Sequence[str]) -> str:
    return ", ".join(names if len(names) <= 8 else [*names[:4], "...", *names[-2:]])


def spellings(cells: Sequence[Value]) -> dict[str, str]:
    """Each label's key, and its commonest spelling."""
    best: dict[str, str] = {}
    for text, _ in Counter(spelling.tidy(cell) for cell in cells if not spelling.is_missing(cell)).most_common():
        key = spelling.label_key(text)
        best.setdefault(key, key if re.fullmatch(r"-?\d+", key) else text)
    return best
