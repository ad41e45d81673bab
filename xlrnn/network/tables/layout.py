"""What part each column plays: a row per sequence, a row per step, or a column of text."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal, get_args

import numpy as np

from xlrnn.errors import BadInput
from xlrnn.formula.spelling import label_key, plain
from xlrnn.messages import tr, tr_later
from xlrnn.network.tables.families import are_evidently_steps, numbered_families, unnumbered_family
from xlrnn.network.tables.table import Column, Table, choose_with, listed
from xlrnn.network.tables.times import names_time, read_times

TextKind = Literal["characters", "words"]
TEXT_KINDS: tuple[TextKind, ...] = get_args(TextKind)
KINDS = ("number", "category", *TEXT_KINDS)
MAX_CHANNELS = 2000
MAX_CATEGORY_CHANNELS = 50  # each takes room in one formula, which Excel caps at 8,192 characters
_ROWS_PER_CODE = 10
FEWEST_TO_TEST = 10  # different sequences

_ID = re.compile(
    r"(.*[^a-z])?(id( number)?|no|#)|index|row|case|seq(uence)?|series|sample|subject|trial|unnamed.*"
    r"|(first|last|sur)? ?name|.*(番号|名前|氏名)|系列"
)
_SEQUENCE = re.compile(r"seq|series|系列")
_REMARKS = re.compile(r"remarks?|notes?|comments|memo|備考|所見|メモ|注記?")
_TARGET = re.compile(r"label|target|answer|ラベル|正解|答え")
_CLASS = ("class", "クラス")  # the target too, except beside people's names


@dataclass(frozen=True)
class Channel:
    """One thing that is known at each step."""

    name: str
    kind: str
    columns: tuple[str, ...]  # in a row per sequence: one for each step, or a single one that holds for all steps


@dataclass(frozen=True)
class Layout:
    channels: tuple[Channel, ...]  # those with a column for each step come first
    target: str
    id: str | None = None  # set when the table has a row per step
    order: str | None = None  # the column that sorts a sequence's rows
    as_steps: "Layout | None" = field(default=None, compare=False)  # the other reading, if columns or rows may be steps
    unused: tuple[str, ...] = field(default=(), compare=False)  # columns that were left out unasked

    @property
    def text(self) -> str | None:
        """How the table's one input is split, if it is text."""
        return self.channels[0].kind if self.channels[0].kind in TEXT_KINDS else None

    @property
    def columns(self) -> list[str]:
        return [name for channel in self.channels for name in channel.columns]

    @property
    def width(self) -> int:
        """Steps that a row has room for."""
        return len(self.channels[0].columns)

    @property
    def is_flat(self) -> bool:
        """Each column stands by itself, and a case has one step."""
        return not self.id and all(len(own.columns) == 1 and own.kind not in TEXT_KINDS for own in self.channels)

    def __str__(self) -> str:
        names = listed(self.columns)
        if self.text == "words":
            return tr("the text in {names}, by word", names=names)
        if self.text:
            return tr("the text in {names}, by character", names=names)
        if self.id:
            return tr("a row per step, grouped by {id}: {names}", id=self.id, names=names)
        if self.is_flat:
            return tr("separate columns: {names}", names=names)
        return tr("a row per sequence: {names}", names=names)


def names_id(column: Column) -> bool:
    return bool(_ID.fullmatch(label_key(column.name)) or re.search("[a-z](ID|Id|No)$", column.name))


def _is_id(column: Column) -> bool:
    """By its heading, or by its digits: long numbers of one width that do not vary as an amount does."""
    if names_id(column):
        return True
    digits = [f"{cell:.17g}" if isinstance(cell, float) else plain(cell) for cell in column.sample]
    if len(set(digits)) < FEWEST_TO_TEST or not all(map(str.isdecimal, digits)) or column.kind != "numbers":
        return False
    width = len(digits[0])
    if width < 5 or any(len(own) != width for own in digits) or names_time(column):
        return False
    numbers = np.array(digits, float)
    padded = any(own.startswith("0") for own in digits)
    begin_alike = width >= 6 and np.ptp(numbers) < numbers.max() / 100
    drawn_by_lot = width >= 10 or (width >= 8 and np.ptp(numbers) > 0.75 * 10**width)
    return bool(padded or begin_alike or (drawn_by_lot and np.mean(numbers % 100 == 0) < 0.5))


def names_code(column: Column) -> bool:
    return bool(re.search(r"\bcode$|コード$", label_key(column.name)))


def _is_code(column: Column) -> bool:
    """Such as a shop's number: a category, though it looks like an id or a quantity."""
    coded = _groups_rows(column) or names_code(column)
    return coded and 1 < len(set(column.keys)) <= len(column.keys) / _ROWS_PER_CODE


def guess_layout(
    table: Table,
    target: str | None = None,
    id: str | None = None,
    inputs: str | Sequence[str] | None = None,
    text: str | None = None,
    steps: bool | None = None,
) -> Layout:
    """`steps` says whether columns or rows that may be the steps of a sequence are so."""
    answer = table.column(target) if target else _likely_target(table.columns)
    others = [column for column in table.columns if column is not answer]
    key = table.column(id) if id else _likely_id(others, answer)
    if key is answer:
        cause = tr('"{name}" cannot be both the id and the target', name=answer.name)
        raise BadInput(table.title, cause, choose_with("id"))
    chosen = table.select(inputs) if inputs else None
    if chosen and answer in chosen:
        cause = tr('the target "{name}" is among the inputs', name=answer.name)
        raise BadInput(table.title, cause, choose_with("inputs"))
    candidates = [column for column in chosen or others if column is not key]

    def by_step(key: Column) -> Layout:
        order = _step_order(others, key)
        usable = [own for own in candidates if own is not key and (chosen or own is not order and not _is_aside(own))]
        return Layout(_channels({}, usable), answer.name, key.name, order.name if order else None)

    def with_unused(layout: Layout) -> Layout:
        used = {*layout.columns, layout.id, layout.order}
        unused = tuple(column.name for column in candidates if column.name not in used and not chosen)
        return replace(layout, unused=unused, as_steps=layout.as_steps and with_unused(layout.as_steps))

    def by_row(steps: bool | None) -> Layout:
        return _by_row(table, candidates, answer.name, bool(chosen), text, steps)

    grouped = next((by_step(own) for own in others if not key and _may_group_steps(own, others)), None)
    if key and _repeats(key):
        layout = by_step(key)
    elif grouped and grouped.channels and not _are_too_many(grouped.channels) and by_row(None).is_flat:
        layout = grouped if steps else replace(by_row(False), as_steps=grouped)
    else:
        layout = by_row(steps)
    if not layout.channels:
        cause = tr('no column is left to predict "{name}" from', name=answer.name)
        raise BadInput(table.title, cause, tr("Add columns of inputs, or make a forecast to continue one series"))
    if _are_too_many(layout.channels):
        cause = tr_later("a step may have {count:,} inputs, {some} of them categories; this has more")
        raise BadInput(table.title, tr(cause, count=MAX_CHANNELS, some=MAX_CATEGORY_CHANNELS), choose_with("inputs"))
    return with_unused(layout)


def _likely_target(columns: list[Column]) -> Column:
    """One that is called so; else the last that is neither a step nor an aside; else the last."""
    steps = {column for family in numbered_families(columns).values() for column in family}
    named = [column for column in columns if _TARGET.fullmatch(label_key(column.name))]
    if not any(map(_is_text, columns)):
        named += [column for column in columns if label_key(column.name) in _CLASS]
    return (named or [column for column in columns if column not in steps and not _is_aside(column)] or columns)[-1]


def _likely_id(columns: list[Column], answer: Column) -> Column | None:
    """One whose rows share an answer or have their steps counted; else a first column of runs, each with one answer."""
    for key in filter(_groups_rows, columns):
        order = _step_order(columns, key)
        counted = order and order.kind == "numbers" and not tells_time(order)
        if counted or _SEQUENCE.match(label_key(key.name)) or _share_answers(key, answer):
            return key
    if len(columns) < 2 or not all(keys := columns[0].keys):
        return None
    runs = _runs(columns[0])
    in_runs = 8 <= runs <= len(keys) / 3 and runs == len(set(zip(keys, answer.keys, strict=True))) == len(set(keys))
    return columns[0] if in_runs and 2 * len(set(answer.keys)) <= runs else None


def _share_answers(key: Column, answer: Column) -> bool:
    """Whether the rows of one id have the same answer, far more often than by chance."""
    answered = np.array(answer.keys) != ""
    groups, answers = np.array(key.groups)[answered].tolist(), np.array(answer.keys)[answered].tolist()
    shuffled = np.random.default_rng(0).permutation(answers).tolist()
    changes, by_chance = (len(set(zip(groups, own, strict=True))) - len(set(groups)) for own in (answers, shuffled))
    return changes <= by_chance / 5


def _may_group_steps(key: Column, columns: list[Column]) -> bool:
    """The lines of an order look just like the steps of a sequence. Only training can tell them apart."""
    return _groups_rows(key) and (_runs(key) == len(set(key.groups)) or bool(_step_order(columns, key)))


def _runs(column: Column) -> int:
    return sum(1 for _ in groupby(column.groups))


def _by_row(
    table: Table, columns: list[Column], target: str, chosen: bool, text: str | None, steps: bool | None
) -> Layout:
    families = numbered_families(columns)
    members = {column for family in families.values() for column in family}
    wanted = members | {own for own in columns if (chosen and not _is_text(own)) or (not families and _is_code(own))}
    usable = [column for column in columns if column in wanted or not _is_aside(column)]
    singles = [column for column in columns if column not in members and column.kind != "empty"]

    worded = [column for column in singles if column.kind == "labels"]
    prose = max(worded or (singles if text else []), key=_mean_length, default=None)
    if text and prose is None:
        raise BadInput(table.title, tr("no column holds text"), choose_with("inputs"))
    if prose and (text or (not families and _is_text(prose) and _outweighs(prose, usable))):
        spaced = 2 * sum(" " in plain(cell) for cell in prose.sample) > len(prose.sample)
        return Layout((Channel(prose.name, text or ("words" if spaced else "characters"), (prose.name,)),), target)

    # With nothing else to go by, a count such as x = 1, 2, 3 is the input.
    usable = usable or [column for column in columns if column.kind == "numbers" and not names_id(column)]
    flat, families = Layout(_channels({}, usable), target), families or unnumbered_family(usable, asked=bool(steps))
    if not families:
        return flat
    moving = Layout(_channels(families, usable), target)
    if steps is not False and (steps or are_evidently_steps(families) or _are_too_many(flat.channels)):
        return moving
    return replace(flat, as_steps=moving)


def _channels(families: dict[str, list[Column]], columns: list[Column]) -> tuple[Channel, ...]:
    """One for each family, and one for each other column."""
    members = {column for family in families.values() for column in family}
    channels = [_channel(name, family) for name, family in families.items()]
    channels += [_channel(own.name, [own]) for own in columns if own not in members and own.kind != "empty"]
    return tuple(sorted(channels, key=lambda channel: (len(channel.columns) == 1, channel.kind != "number")))


def _channel(name: str, columns: list[Column]) -> Channel:
    kinds = Counter(column.kind for column in columns)
    kind = "category" if kinds["labels"] + kinds["dates"] >= kinds["numbers"] or _is_code(columns[0]) else "number"
    return Channel(name, kind, tuple(column.name for column in columns))


def _outweighs(prose: Column, others: list[Column]) -> bool:
    aside = names_id(prose) or names_time(prose) or _REMARKS.fullmatch(label_key(prose.name))
    return not others or (not aside and _mean_length(prose) > 10 * len(others))


def _is_aside(column: Column) -> bool:
    """Constants; and ids, dates and remarks, which in a table sorted by its answers would give the answer away."""
    if column.kind == "empty" or _is_id(column) or _is_text(column) or tells_time(column):
        return True
    if names_code(column):
        return not _repeats(column)
    if column.kind == "labels":
        return bool(_REMARKS.fullmatch(label_key(column.name))) or len(set(column.keys)) == 1
    gaps = np.diff(column.numbers)
    return not gaps.any() or bool(len(column.cells) >= 10 and np.mean(gaps == 1) > 0.8)  # some rows may be deleted


def tells_time(column: Column) -> bool:
    """When each row happened. A month's name or a duration is rather a fact about the row."""
    if column.kind != "numbers" or not names_time(column):
        return column.kind == "dates" or (names_time(column) and _is_text(column))
    times, dated = read_times(column)
    gaps = np.diff(times[~np.isnan(times)])
    return dated or (not _repeats(column) and bool((gaps >= 0).all() or (gaps <= 0).all()))


def _is_text(column: Column) -> bool:
    distinct = len(set(map(label_key, column.sample)))
    return column.kind == "labels" and distinct > max(len(column.sample) / 2, 3 if _mean_length(column) > 12 else 8)


def _mean_length(column: Column) -> float:
    return sum(len(plain(cell)) for cell in column.sample) / max(len(column.sample), 1)


def _repeats(column: Column) -> bool:
    """A few rows entered twice do not make a row per step."""
    return len(set(column.keys) - {""}) <= 0.8 * len(column.keys)


def _groups_rows(column: Column) -> bool:
    person = label_key(column.name) in ("name", "subject")  # may well have several sequences
    return _is_id(column) and not person and _repeats(column) and len(set(column.groups)) > 1


def _step_order(columns: list[Column], key: Column) -> Column | None:
    """A column of times that tells the rows of each id apart."""
    timed = (own for own in columns if own is not key and own.kind in ("numbers", "dates") and names_time(own))
    return next(
        (own for own in timed if len(set(zip(key.groups, own.groups, strict=True))) > 0.9 * len(own.keys)), None
    )


def _are_too_many(channels: Sequence[Channel]) -> bool:
    return len(channels) > MAX_CHANNELS or sum(own.kind == "category" for own in channels) > MAX_CATEGORY_CHANNELS
