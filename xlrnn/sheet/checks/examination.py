"""Run every check that needs to know the weights."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from xlrnn.errors import BadInput
from xlrnn.formula import tree as trees
from xlrnn.formula.address import Cell
from xlrnn.formula.cells import Mark
from xlrnn.formula.evaluator import Evaluator
from xlrnn.formula.listing import listed
from xlrnn.formula.snapshot import Snapshot
from xlrnn.messages import tr
from xlrnn.sheet.anatomy.layers import Layers
from xlrnn.sheet.anatomy.trace import Trace
from xlrnn.sheet.anatomy.updates import targets_in
from xlrnn.sheet.cases.checking import case_findings, with_a_case_shown
from xlrnn.sheet.cases.finding import found_cases, named_cases
from xlrnn.sheet.cases.table import CaseRows
from xlrnn.sheet.checks import addresses, units
from xlrnn.sheet.checks.conflicts import conflict_finding, conflicting_cases
from xlrnn.sheet.checks.fills import Fills
from xlrnn.sheet.checks.findings import Finding
from xlrnn.sheet.checks.gradient_blocks import BlockCheck
from xlrnn.sheet.checks.gradients import UpdateCheck
from xlrnn.sheet.checks.loss_form import loss_findings
from xlrnn.sheet.checks.patterns import broken_patterns
from xlrnn.sheet.checks.text_numbers import text_number_findings
from xlrnn.sheet.formula_parts import parts_of
from xlrnn.sheet.problem.weights import read_weights
from xlrnn.sheet.setup.roles import Setup

_MOST_TYPED_CASES = 100  # more were measured, and measurements may well conflict
_FEW_CONFLICTS = 3
_MOST_LEVELS = 4  # that stand for classes, such as 0.1 and 0.9
_LEARNT = 0.02  # of an untrained network's loss
_TOUCHING = (0, 0), (0, 1), (0, -1), (1, 0), (-1, 0)


class Examination:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.findings: list[Finding] = []
        self.notes: list[str] = []
        self._gradients_compared = 0
        self._proven: set[Cell] = set()  # formulas that lead to right gradients, however odd they look
        self._weights: set[Cell] = set()
        self._traces: list[Trace] = []

    @property
    def examined(self) -> bool:
        return bool(self._traces)

    def add_training(self, setup: Setup) -> None:
        named, _ = named_cases(self.snapshot, setup)
        self._add_network(setup, named)

    def _add_network(self, setup: Setup, cases: CaseRows | None) -> None:
        if cases:
            self.snapshot = with_a_case_shown(self.snapshot, cases)
        weights = read_weights(self.snapshot, setup.weights)
        trace = self._trace(weights.cells, weights.start, setup.loss, setup.accuracy)
        scores = [cell for cell in (setup.loss, setup.accuracy) if cell]
        earlier = len(self.findings)
        self.findings += text_number_findings(self.snapshot, scores)
        loss = self._score(trace, setup.loss, tr("the loss"))
        accuracy = self._score(trace, setup.accuracy, tr("the accuracy"))
        roots = [node for node in (loss, accuracy) if node is not None]
        if not roots:
            return
        if not cases and (found := found_cases(trace.model, scores[:1], setup)):  # begin again, on a better case
            del self.findings[earlier:], self._traces[-1]
            self._add_network(setup, found)
            return
        layers = Layers(trace, roots[0])
        if cases:
            self.findings += case_findings(self.snapshot, weights.cells, cases, setup)
        if not setup.constraints:  # a variable may serve only them
            self.findings += units.unused_weights(trace, roots, setup.accuracy if loss is None else setup.loss)
            self.findings += [] if cases else units.silent_inputs(layers)
        if loss is not None:
            self.findings += loss_findings(layers, setup)
        self.findings += units.linear_layers(layers)
        if not _has_learned(trace, loss, accuracy, setup.goal):
            self.findings += units.identical_units(layers)
            self.findings += [] if cases else units.stuck_units(layers)
        updates = UpdateCheck(trace, setup.loss, setup.maximize)
        forward = trace.upstream(roots)
        same_weights = not forward[updates.nodes].any()  # for every case
        if same_weights and (setup.accuracy or _classifies(layers)):
            self._add_conflicts(layers, expects_all_right=setup.accuracy is not None)
        check: UpdateCheck | BlockCheck = updates
        if not updates.nodes and setup.loss and loss is not None:
            check = BlockCheck(trace, setup.weights, setup.loss, loss)
        self._add_gradients(check)
        self._proven = {cell for cell, _ in trace.holders(np.flatnonzero(trace.upstream(check.proven) & ~forward))}

    def add_loop(self, setup: Setup) -> None:
        """The cells that Loop pastes over are the weights of the round that follows them."""
        cells = list(dict.fromkeys(cell for _, paste in setup.pastes for cell in paste.cells()))
        if self._weights.issuperset(cells) and self._gradients_compared:
            return
        shown = Evaluator(self.snapshot).values(cells)
        trace = self._trace(cells, np.array([value if type(value) is float else 0.0 for value in shown]))
        self._add_gradients(UpdateCheck(trace, None, False, share=0))

    def finish(self) -> None:
        """Looks at the patterns of the sheets that the network computes on, or reads from."""
        traces = {name: trace for trace in self._traces for name in _sheets_in_use(trace)}
        for name in filter(traces.__contains__, self.snapshot.sheets):
            fills = Fills(self.snapshot, name, traces[name].evaluator.shapes)
            slips = [
                *addresses.missing_dollars(fills, self._weights),
                *addresses.pasted_as_text(fills),
                *broken_patterns(fills, self._weights),
                *addresses.short_ranges(fills),
            ]
            self.findings += _joined([slip for slip in slips if not self._proven.issuperset(slip.cells)])
        if count := self._gradients_compared:
            note = tr("{count:,} gradient or update formulas were compared with the true gradient.", count=count)
            self.notes.append(note)

    def _trace(self, cells: list[Cell], start: np.ndarray, *scores: Cell | None) -> Trace:
        self._weights.update(cells)
        self._traces.append(Trace(self.snapshot, cells, start, *scores))
        return self._traces[-1]

    def _score(self, trace: Trace, cell: Cell | None, role: str) -> int | None:
        if cell is None:
            return None
        try:
            return trace.score(cell, role)
        except BadInput as obstacle:
            message = tr("{role} cannot be trained. {reason}", role=role, reason=obstacle)
            self.findings.append(Finding("score", [cell], message))
            return None

    def _add_conflicts(self, layers: Layers, expects_all_right: bool) -> None:
        sets = conflicting_cases(layers.trace, layers.root) if layers.units[0] else []
        if not sets:
            return
        typed = len(layers.units[-1][0].sums[0].nodes) <= _MOST_TYPED_CASES
        if typed and (expects_all_right or len(sets) <= _FEW_CONFLICTS):
            self.findings.append(conflict_finding(sets))
            return
        note = tr(
            "{count:,} sets of cases, such as {cells}, have identical inputs but different answers. "
            "That is normal in measured data, but no network can get them all right.",
            count=len(sets),
            cells=listed(sets[0]),
        )
        self.notes.append(note)

    def _add_gradients(self, check: UpdateCheck | BlockCheck) -> None:
        self.findings += [finding for finding in check.findings if finding not in self.findings]
        self._gradients_compared += check.compared
        if isinstance(check, UpdateCheck) and check.nodes and not check.compared:
            self.notes.append(tr("The update formulas were not compared with a gradient: they follow no loss."))


def _classifies(layers: Layers) -> bool:
    """A network with a linear output, or with many different answers, fits measurements, which may well be repeated."""
    outputs = layers.units[-1][0].sums if layers.hidden else []
    if not any(activation.gate in outputs for activation in layers.activations):
        return False
    answers = targets_in(layers.trace, np.flatnonzero(layers.used))
    return len(set(answers.values())) <= _MOST_LEVELS


def _joined(slips: list[Finding]) -> list[Finding]:
    """Slips that touch are one: a formula that was filled both ways, or a row that was pasted over."""
    groups: list[list[Finding]] = []
    group_at: dict[Cell, list[Finding]] = {}
    for slip in slips:
        around = (Cell(s, r + down, c + across) for s, r, c in slip.cells for down, across in _TOUCHING)
        group = next((group_at[cell] for cell in around if cell in group_at), [])
        if not group:
            groups.append(group)
        group.append(slip)
        group_at |= dict.fromkeys(slip.cells, group)
    return [replace(group[0], cells=list(dict.fromkeys(c for slip in group for c in slip.cells))) for group in groups]


def _has_learned(trace: Trace, loss: int | None, accuracy: int | None, goal: float | None) -> bool:
    """Then saturated units are the mark of success, and an idle one does no harm."""
    if accuracy is not None and trace.values[accuracy, 0] in ((1, 100) if goal is None else (goal,)):
        return True
    return loss is not None and bool(abs(trace.values[loss, 0]) <= _LEARNT * abs(trace.values[loss, -1]))


def _sheets_in_use(trace: Trace) -> Iterator[str]:
    cells = trace.evaluator.cells
    changed = np.flatnonzero(trace.evaluator.computed & (cells.marks & Mark.CHANGED > 0))
    own = {cells.sheet_names[number] for number in np.unique(cells.sheet_numbers(changed))}
    yield from own
    names = {name.upper(): name for name in cells.sheet_names}
    for shape in trace.evaluator.shapes.all:
        if shape.sheet in own:
            written = (part.sheet for part in parts_of(shape) if isinstance(part, trees.Reference))
            yield from (names[sheet.upper()] for sheet in written if sheet and sheet.upper() in names)
