"""A model as a labelled block of cells that describes itself. docs/formats.md gives the format."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, fields
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from xlrnn.errors import BadInput
from xlrnn.formula.snapshot import Value
from xlrnn.messages import tr
from xlrnn.network.architecture import MOST_WEIGHTS, Architecture
from xlrnn.network.fused.cells import CELLS
from xlrnn.network.model import Label, Model

# Format 2 adds the cells that have no recurrent weights. Other models are still written as format 1.
TITLE, VERSION = "xlrnn model", 2
_SETTINGS = [field.name for field in fields(Architecture)]
HEAD = len(_SETTINGS) + 3  # rows above the weights: the title, the settings, members and labels
_FIRST_CAPTION = r"input1 of member \d+ from 1"  # not a message

Rows = Sequence[Sequence[Any]]


class BlockPlace(NamedTuple):
    """Where one block of weights stands, counting from 0 at the title cell. It starts in column 1."""

    member: int
    name: str
    row: int
    rows: int
    columns: int


def places(architecture: Architecture, members: int) -> Iterator[BlockPlace]:
    row = HEAD
    for member in range(members):
        for name, (rows, columns) in architecture.shapes.items():
            yield BlockPlace(member, name, row, rows, columns)
            row += rows


def _captions(place: BlockPlace, members: int) -> list[str]:
    name = place.name if members == 1 else f"{place.name} of member {place.member + 1}"  # not a message
    return [name] if "bias" in place.name else [f"{name} from {row + 1}" for row in range(place.rows)]


def to_cells(model: Model, note: str = "") -> list[list[Value]]:
    """A rectangle, with None in its empty cells. A note stands beside the title."""
    members, version = model.members, 1 if CELLS[model.architecture.cell].recurrent else VERSION
    settings = {TITLE: version, **asdict(model.architecture), "members": len(members)}
    rows: list[list[Value]] = [
        [key, value if isinstance(value, str) else float(value)] for key, value in settings.items()
    ]
    rows[0] += [note] if note else []
    rows.append(["labels", *model.labels])
    for place in places(model.architecture, len(members)):
        numbers = members[place.member][place.name].tolist()
        rows += [[caption, *row] for caption, row in zip(_captions(place, len(members)), numbers, strict=True)]
    width = max(map(len, rows))
    return [row + [None] * (width - len(row)) for row in rows]


def from_cells(rows: Rows, where: str = "model") -> Model:
    """Empty cells to the right and below do no harm. `where` names the block in messages."""
    architecture, members, labels = _read_head(rows, where)
    # Train may be given one rectangle of weights, and so fill the cells beside the shorter rows.
    widest = max(columns for _, columns in architecture.shapes.values())
    weights: list[float] = []
    for place in places(architecture, members):
        for row, caption in enumerate(_captions(place, members), place.row):
            cells = _filled(rows, row, caption, where)
            if not place.columns <= len(cells) <= widest:
                cause = tr(
                    "'{caption}' needs {count} weights but has {has}",
                    caption=caption,
                    count=place.columns,
                    has=len(cells),
                )
                raise _damaged(where, row, cause)
            for column, value in enumerate(cells[: place.columns]):
                if not _is_number(value):
                    cause = tr("a weight must be a number of ordinary size, not {value}", value=shown(value))
                    raise BadInput(spot(where, row, column + 1), cause, tr("Put the number back"))
            weights += cells[: place.columns]
    if row + 1 < len(rows) and re.fullmatch(_FIRST_CAPTION, str(rows[row + 1][0])):
        raise _damaged(where, row + 1, tr("more weights follow than {count} members have", count=members))
    return Model(architecture, np.array(weights, np.float64).reshape(members, -1), labels)


def _read_head(rows: Rows, where: str) -> tuple[Architecture, int, tuple[Label, ...]]:
    """The architecture, the number of members and the labels."""
    version = _whole(rows, 0, TITLE, where)
    if version > VERSION:
        cause = tr("this model has format {version}, from a newer xlrnn", version=version)
        raise BadInput(where, cause, tr("Upgrade xlrnn"))
    settings: dict[str, Any] = {
        field.name: (_whole if field.type is int else _word)(rows, row, field.name, where)
        for row, field in enumerate(fields(Architecture), 1)
    }
    try:
        architecture = Architecture(**settings)
    except BadInput as error:
        raise BadInput(f"{where}, {error.where}", error.cause, error.next_step) from None
    members = _whole(rows, HEAD - 2, "members", where)
    if members * architecture.size > 8 * MOST_WEIGHTS:
        raise _damaged(where, HEAD - 2, tr("{count:,} members are too many", count=members))
    labels = tuple(_filled(rows, HEAD - 1, "labels", where))
    named = all(isinstance(label, str | bool) or _is_number(label) for label in labels)
    if labels and not (named and len(set(labels)) == len(labels) == architecture.outputs):
        cause = tr("there must be {count} different labels, or none", count=architecture.outputs)
        raise BadInput(spot(where, HEAD - 1), cause, tr("Give each output one label"))
    return architecture, members, labels


def _filled(rows: Rows, row: int, caption: str, where: str) -> list[Any]:
    """The cells after a caption, up to the last that holds something."""
    if row >= len(rows):
        raise _damaged(where, None, tr("the range ends before '{caption}'", caption=caption))
    first, *cells = rows[row] or [None]
    if not isinstance(first, str) or first.strip().lower() != caption:
        raise _damaged(where, row, tr("expected '{caption}' but found {value}", caption=caption, value=shown(first)))
    while cells and is_empty(cells[-1]):
        cells.pop()
    return cells


def _whole(rows: Rows, row: int, caption: str, where: str) -> int:
    value = (_filled(rows, row, caption, where) or [None])[0]
    if not _is_number(value) or value < 1 or value % 1:
        cause = tr("'{caption}' must be a whole number, not {value}", caption=caption, value=shown(value))
        raise _damaged(where, row, cause)
    return int(value)


def _damaged(where: str, row: int | None, cause: str) -> BadInput:
    next_step = tr("Select the whole model, from its 'xlrnn model' cell to its last weight, or make it again")
    return BadInput(where if row is None else spot(where, row), cause, next_step)


def _word(rows: Rows, row: int, caption: str, where: str) -> str:
    return str((_filled(rows, row, caption, where) or [""])[0]).strip().lower()


def spot(name: str, row: int, column: int | None = None) -> str:
    """A row or a cell of a function's argument, for a message. They are given from 0, and shown from 1."""
    if column is None:
        return tr("{name}, row {row}", name=name, row=row + 1)
    return tr("{name}, row {row}, column {column}", name=name, row=row + 1, column=column + 1)


def is_empty(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip()) or (type(value) is float and value != value)


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, float | int) and not isinstance(value, bool) and abs(value) < 1e100


def shown(value: object) -> str:
    text = f"{value:.15g}" if isinstance(value, float) else str(value)
    return tr("an empty cell") if is_empty(value) else f"'{text[:40]}'"
