"""A setup as the panel edits it: the cells of each role, which may still be incomplete or wrong."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal, NamedTuple

from xlrnn.book.live.hosts import Host
from xlrnn.book.opening import open_document
from xlrnn.errors import BadInput
from xlrnn.formula.address import Area, Cell, quote_sheet
from xlrnn.formula.snapshot import Name, Snapshot
from xlrnn.messages import tr, tr_count, tr_later
from xlrnn.sheet.setup.guess import guess_setup
from xlrnn.sheet.setup.labels import label_of
from xlrnn.sheet.setup.ranges import one_area, one_cell, paste_pair, weight_areas
from xlrnn.sheet.setup.resolve import resolve_setup
from xlrnn.sheet.setup.roles import GivenRoles, Setup
from xlrnn.sheet.setup.stored import replacing_names, setup_names


class Role(NamedTuple):
    title: str
    takes: Literal["cell", "block", "blocks"] = "cell"


# But for Loop's pairs, each has the name of its field in Setup.
ROLES = {
    "weights": Role(tr_later("Weights"), "blocks"),
    "loss": Role(tr_later("Loss")),
    "accuracy": Role(tr_later("Accuracy")),
    "learning_rate": Role(tr_later("Learning rate")),
    "test_loss": Role(tr_later("Test loss")),
    "test_accuracy": Role(tr_later("Test accuracy")),
    "cases": Role(tr_later("Cases"), "block"),
    "test_cases": Role(tr_later("Test cases"), "block"),
    "into": Role(tr_later("Input cells"), "blocks"),
    "copy": Role(tr_later("Copy from"), "blocks"),
    "paste": Role(tr_later("Paste into"), "blocks"),
    "loop_accuracy": Role(tr_later("Accuracy")),
}
_CELL_ROLES = [name for name, role in ROLES.items() if role.takes == "cell"]
CASE_ROLES = ("cases", "test_cases")


@dataclass(frozen=True)
class Draft:
    snapshot: Snapshot
    saved: Setup  # what the workbook holds, perhaps as Solver's model; empty if nothing
    areas: dict[str, list[Area]] = field(default_factory=dict)
    numbers: dict[str, range] = field(default_factory=dict)  # of the cases, where one cell picks the case
    goal: float | None = None
    maximize: bool = False
    is_guess: bool = False
    goal_is_given: bool = False  # with no goal, it is 100%

    @classmethod
    def read(cls, host: Host) -> "Draft":
        """The workbook's setup. Where it has none, or a broken one, a guess."""
        snapshot = read_snapshot(host)
        saved = Setup()
        with suppress(BadInput):
            saved = resolve_setup(snapshot, GivenRoles(pastes=[]), live=True)  # a workbook may have only Loop's
            saved = replace(saved, accuracy=None)
        with suppress(BadInput):
            saved = resolve_setup(snapshot, live=True)
        shown = saved
        if not saved.weights:
            with suppress(BadInput):
                shown = replace(guess_setup(snapshot), pastes=saved.pastes, loop_accuracy=saved.loop_accuracy)
        areas = {name: [cell.area] for name in _CELL_ROLES if (cell := getattr(shown, name))}
        areas["weights"], areas["into"] = shown.weights, shown.into
        cases = {name: getattr(shown, name) for name in CASE_ROLES}
        areas |= {name: [table] for name, table in cases.items() if isinstance(table, Area)}
        numbers = {name: picks for name, picks in cases.items() if isinstance(picks, range)}
        areas["copy"], areas["paste"] = [copy for copy, _ in shown.pastes], [paste for _, paste in shown.pastes]
        return cls(snapshot, saved, areas, numbers, shown.goal, shown.maximize, shown != saved, shown.goal_is_given)

    def with_cells(self, name: str, areas: list[Area]) -> "Draft":
        if name == "weights":
            areas = weight_areas(areas, self.snapshot)
        elif areas and ROLES[name].takes == "block":
            areas = [one_area(areas, tr(ROLES[name].title))]
        elif areas and ROLES[name].takes == "cell":
            areas = [one_cell(areas, tr(ROLES[name].title), self.snapshot).area]
        return replace(self, areas=self.areas | {name: areas})

    def describe(self, area: Area) -> str:
        """Its address, label and value, such as "B4 test error 0.31"."""
        address = area.a1 if area.sheet == self.snapshot.active_sheet else f"{quote_sheet(area.sheet)}!{area.a1}"
        if area.sheet not in self.snapshot.sheets:
            return address
        if area.size > 1:
            content = tr_count("({count:,} cell)", "({count:,} cells)", area.size)
        else:
            value = self.snapshot.value(area.first)
            content = f"{value:.4g}" if isinstance(value, float) else "" if value is None else str(value)
        return "  ".join(filter(None, [address, _shortened(self._label(area)), _shortened(content)]))

    def _label(self, area: Area) -> str:
        """A row's title is to its left, a column's above it, and a table's in the corner between its headings."""
        rows, columns = area.shape
        row, column = area.top - 1 if rows > 1 else area.top, area.left - 1 if columns > 1 else area.left
        title = self.snapshot.value(Cell(area.sheet, row, column)) if area.size > 1 and min(row, column) > 0 else None
        return title if isinstance(title, str) else label_of(self.snapshot, area.first)

    def save(self, host: Host) -> None:
        """Nothing is stored unless all of it is sound."""
        setup = self._setup()
        if setup.pastes:
            resolve_setup(self._as_saved(), GivenRoles(pastes=[]), live=True)
        if setup.weights or not setup.pastes:
            resolve_setup(self._as_saved(), live=True)
        with open_document(host.book) as document:
            document.set_names(self._names())

    def _setup(self) -> Setup:
        copies, pastes = self.areas["copy"], self.areas["paste"]
        if len(copies) != len(pastes):
            cause = tr(
                "it has {copies} blocks to copy, and {pastes} places to paste", copies=len(copies), pastes=len(pastes)
            )
            raise BadInput(tr("Loop"), cause, tr("Choose a place for each block, in the same order"))
        if not self.areas["weights"] and not copies:
            raise BadInput(
                tr("Weights"), tr("no cells are chosen"), tr("Select them in the sheet, then press Use selection")
            )
        cells: dict[str, Any] = dict.fromkeys(_CELL_ROLES)
        cells |= {name: self.areas[name][0].first for name in _CELL_ROLES if self.areas.get(name)}
        if self.areas["weights"] and not (cells["loss"] or cells["accuracy"]):
            cause = tr("training needs a loss or an accuracy cell")
            raise BadInput(tr("Loss"), cause, tr("Select it in the sheet, then press Use selection"))
        cells |= {name: self.numbers.get(name) or next(iter(self.areas.get(name, [])), None) for name in CASE_ROLES}
        cells |= {name: self.areas[name] for name in ("weights", "into")}
        pairs = [paste_pair(copy, paste) for copy, paste in zip(copies, pastes, strict=True)]
        return replace(
            self.saved, pastes=pairs, goal=self.goal, goal_is_given=self.goal_is_given, maximize=self.maximize, **cells
        )

    def _names(self) -> list[Name]:
        """None for an unchanged setup: it may be Solver's model, whose constraints our names would leave behind."""
        setup = self._setup()
        if setup == self.saved:
            return []
        names = replacing_names(self.snapshot, setup)
        cleared = {name.name for name in setup_names(self.saved)} - {name.name for name in names}
        return names + [Name(name, names[0].sheet, "") for name in sorted(cleared)]

    def _as_saved(self) -> Snapshot:
        new = {(name.name.lower(), name.sheet): name for name in [*self.snapshot.names, *self._names()]}
        return replace(self.snapshot, names=[name for name in new.values() if name.text])


def read_snapshot(host: Host) -> Snapshot:
    with open_document(host.book) as document:
        return document.read()


def _shortened(text: str, most: int = 24) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 1] + "…"
