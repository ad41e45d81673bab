"""Which cases a job should run over: those that the user named, or else those that the sheet itself can show."""

from itertools import product

from xlrnn.errors import BadInput
from xlrnn.formula.address import Area, Cell
from xlrnn.formula.snapshot import Snapshot
from xlrnn.messages import by_door, option, option_name, tr
from xlrnn.sheet.cases.drawn import drawn_cases
from xlrnn.sheet.cases.looked_up import looked_up_cases
from xlrnn.sheet.cases.reading import read_cases
from xlrnn.sheet.cases.table import CaseRows
from xlrnn.sheet.problem.compiled import Compiled
from xlrnn.sheet.setup.roles import Setup


def named_cases(snapshot: Snapshot, setup: Setup) -> tuple[CaseRows | None, CaseRows | None]:
    """To train on, and to test on."""
    if setup.cases is None and setup.test_cases is None and not setup.into:
        return None, None
    if setup.cases is None or not setup.into:
        typed = tr("Give both {cases} and {into}", cases=option("cases"), into=option("into"))
        cause = tr("the cases and the cells that they go into belong together")
        raise BadInput(
            option_name("into" if setup.cases is not None else "cases"),
            cause,
            by_door(typed=typed, clicked=tr("Press Set up")),
        )
    _require_apart(setup)
    testing = None if setup.test_cases is None else read_cases(snapshot, setup.test_cases, setup.into, "test_cases")
    return read_cases(snapshot, setup.cases, setup.into), testing


def found_cases(model: Compiled, roots: list[Cell], setup: Setup) -> CaseRows | None:
    """`model` has computed `roots`. A plan in Solver is for the scenario on show, so it is not searched for a table."""
    cases = drawn_cases(model, roots)
    if cases is None and not (setup.constraints or setup.loss_target is not None):
        cases, notes = looked_up_cases(model, roots)
        setup.notes.extend(notes)
    return cases


def _require_apart(setup: Setup) -> None:
    tables = [table for table in (setup.cases, setup.test_cases) if isinstance(table, Area)]
    scores = [cell.area for cell in setup.score_cells if cell]
    next_step = tr("Choose only the cells of one case's inputs and answer")
    for into, other in product(setup.into, [*setup.weights, *(paste for _, paste in setup.pastes), *tables, *scores]):
        if into.overlap(other):
            cause = tr("the cases would go into {area}, which has another role", area=into.overlap(other))
            raise BadInput(into, cause, next_step)
    cells = [cell for area in setup.into for cell in area.cells()]
    if len(set(cells)) < len(cells):
        raise BadInput(option_name("into"), tr("a cell is named twice"), next_step)
    training, testing, where = setup.cases, setup.test_cases, option_name("test_cases")
    ranges_meet = (
        isinstance(training, range)
        and isinstance(testing, range)
        and (training[0] in testing or testing[0] in training)
    )
    if ranges_meet or (len(tables) == 2 and tables[0].overlap(tables[1])):
        raise BadInput(where, tr("some test cases are training cases too"), tr("Keep the two apart"))
    if testing is not None and (setup.test_loss or setup.test_accuracy):
        raise BadInput(where, tr("there are test cells as well"), tr("Name either test cases or test cells"))
