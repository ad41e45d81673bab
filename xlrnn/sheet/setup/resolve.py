"""Decide the setup: arguments come before stored names, and those before Solver's saved model."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path

from xlrnn.errors import BadInput
from xlrnn.formula.address import Area, Cell
from xlrnn.formula.references import resolve_areas
from xlrnn.formula.snapshot import Snapshot
from xlrnn.messages import by_door, option, option_name, tr
from xlrnn.options import real_number
from xlrnn.sheet.setup.names import NameFamily
from xlrnn.sheet.setup.ranges import case_numbers, one_area, one_cell, paste_pair, weight_areas
from xlrnn.sheet.setup.roles import CaseSource, GivenCases, GivenRoles, OutsideCases, Setup
from xlrnn.sheet.setup.solver import model_scopes, over_solver, restricts, solver_names, solver_variables
from xlrnn.sheet.setup.stored import ALL_RIGHT, stored_areas, stored_cases, stored_names, stored_pastes, with_displays


class NoSetup(BadInput):
    """Nothing says what to train, or several models do. A setup that exists but is broken is plain BadInput."""


def resolve_setup(snapshot: Snapshot, roles: GivenRoles | None = None, *, live: bool = False) -> Setup:
    """Loop gives `pastes`, empty for the stored ones, and gets no weights. If `live`, the active sheet counts."""
    roles = roles or GivenRoles()
    sheet = None if roles.sheet is None else find_sheet(snapshot, roles.sheet)
    given = _given_setup(snapshot, roles, sheet)
    preferred = sheet or (snapshot.active_sheet if live else None)
    names = stored_names(snapshot, preferred)
    if roles.pastes is not None:
        return _for_loop(given, names)
    if given.weights:
        setup = _with_given_weights(given, names)
    elif model := _solver_model(snapshot, names, preferred, insisted=sheet is not None):
        setup = over_solver(given, model)
    else:
        setup = _over_stored(given, names)
    return _checked(replace(setup, weights=weight_areas(setup.weights, snapshot)))


def _given_setup(snapshot: Snapshot, roles: GivenRoles, sheet: str | None) -> Setup:
    def areas(text: str, role: str) -> list[Area]:
        if not str(text).strip():
            raise BadInput(
                option_name(role), tr("the range is empty"), tr("Give cells such as Sheet1!B2:D4, or a name")
            )
        return resolve_areas(str(text), snapshot, sheet)

    def area(text: str, role: str) -> Area:
        return one_area(areas(text, role), option(role))

    def cell(text: str | None, role: str) -> Cell | None:
        return None if text is None else one_cell(areas(text, role), option(role), snapshot)

    def table(given: GivenCases | None, role: str) -> CaseSource | None:
        if isinstance(given, os.PathLike) or (isinstance(given, str) and given.lower().endswith(".csv")):
            return OutsideCases(Path(given).expanduser())
        if isinstance(given, str):
            return case_numbers(given) or area(given, role)
        return None if given is None else OutsideCases(given)

    texts = [roles.weights] if isinstance(roles.weights, str) else roles.weights or []
    return Setup(
        weights=[area for text in texts for area in areas(text, "weights")],
        loss=cell(roles.loss, "loss"),
        accuracy=cell(roles.accuracy, "accuracy"),
        test_loss=cell(roles.test_loss, "test_loss"),
        test_accuracy=cell(roles.test_accuracy, "test_accuracy"),
        cases=table(roles.cases, "cases"),
        into=[] if roles.into is None else areas(roles.into, "into"),
        test_cases=table(roles.test_cases, "test_cases"),
        goal_is_given=roles.goal is not None,
        maximize=bool(roles.maximize),
        goal=None if roles.goal in (None, "100%") else real_number("goal", roles.goal),
        pastes=[paste_pair(area(copy, "copy"), area(paste, "paste")) for copy, paste in roles.pastes or []],
    )


def find_sheet(snapshot: Snapshot, typed: str) -> str:
    if typed in snapshot.sheets:
        return typed
    for name in snapshot.sheets:
        if name.strip().casefold() == typed.strip("' ").casefold():
            return name
    next_step = tr("Choose from: {choices}", choices=", ".join(snapshot.sheets))
    raise BadInput(snapshot.title, tr("it has no sheet {sheet!r}", sheet=typed), next_step)


def _shares_cells(given: list[Area], read_stored: Callable[[], list[Area]]) -> bool:
    """Whether the arguments speak of the stored network. The loss of another one would only be in the way."""
    with suppress(BadInput):
        return any(one.overlap(other) for other in read_stored() for one in given)
    return False


def _with_given_weights(given: Setup, names: NameFamily) -> Setup:
    if _shares_cells(given.weights, partial(stored_areas, names, "weights")):
        return _over_stored(given, names)
    for scope in model_scopes(names.snapshot).values():
        model = solver_names(names.snapshot, scope)
        if not _shares_cells(given.weights, partial(solver_variables, model)):
            continue
        if not (given.loss or given.accuracy):
            return over_solver(given, model)
        with suppress(BadInput):
            if restricts(model):
                note = tr(
                    "Solver's bounds and constraints were set aside. To keep them, leave out {weights}.",
                    weights=option("weights"),
                )
                return replace(given, notes=[note])
    return given


def _solver_model(snapshot: Snapshot, names: NameFamily, preferred: str | None, insisted: bool) -> NameFamily | None:
    """The names of the Solver model to use, or None for the stored setup."""
    models = model_scopes(snapshot)
    if "weights" in names and preferred in names.sheets():
        return None
    if preferred in models or (insisted and solver_names(snapshot, preferred).texts):
        return solver_names(snapshot, models.get(preferred or "", preferred))
    if "weights" in names:
        return None
    if len(models) == 1 and not insisted:
        return solver_names(snapshot, *models.values())
    if not models:
        typed = tr(
            "Press Set up, or give {weights} and {loss}. xlrnn setup shows a guess at them",
            weights=option("weights"),
            loss=option("loss"),
        )
        next_step = by_door(typed=typed, clicked=tr("Press Set up"))
        raise NoSetup(snapshot.title, tr("nothing says which cells are the weights"), next_step)
    if preferred:
        cause = tr("sheet {sheet} has no Solver model", sheet=preferred)
    else:
        cause = tr("several sheets have a Solver model")
    next_step = by_door(
        typed=tr("Choose with {sheet}: {choices}", sheet=option("sheet"), choices=", ".join(models)),
        clicked=tr("Press Set up, or go to one of these sheets: {choices}", choices=", ".join(models)),
    )
    raise NoSetup(snapshot.title, cause, next_step)


def _over_stored(given: Setup, names: NameFamily) -> Setup:
    loss, stored_loss = _cell(given.loss, names, "loss")
    accuracy, stored_accuracy = _cell(given.accuracy, names, "accuracy")
    setup = replace(
        _with_cases(given, names),
        weights=given.weights or stored_areas(names, "weights"),
        loss=loss,
        accuracy=accuracy,
        test_loss=_cell(given.test_loss, names, "test_loss")[0],
        test_accuracy=_cell(given.test_accuracy, names, "test_accuracy")[0],
        maximize=given.maximize or (stored_loss and names.number("maximize", 0) != 0),
        goal=_goal(given, names) if stored_accuracy else given.goal,
    )
    tested = "test_loss" in names or "test_accuracy" in names or "test_cases" in names
    if tested and stored_accuracy and "goal" in names:
        setup = replace(setup, goal_is_given=True)  # someone typed it in Set up, knowing of the test cells
    with suppress(BadInput):  # kept so that Set up can store them again; only Loop needs them sound
        setup = replace(setup, pastes=stored_pastes(names))
        setup = replace(setup, loop_accuracy=names.cell("loop_accuracy"))
    return with_displays(setup, names)


def _for_loop(given: Setup, names: NameFamily) -> Setup:
    targets = [paste for _, paste in given.pastes]
    if given.pastes and not _shares_cells(targets, lambda: [paste for _, paste in stored_pastes(names)]):
        return replace(given, loop_accuracy=given.accuracy)
    pastes = given.pastes or stored_pastes(names)
    if not pastes:
        typed = tr("Give the ranges to copy and to paste")
        next_step = by_door(typed=typed, clicked=tr("Press Set up"))
        raise NoSetup(names.snapshot.title, tr("nothing says what Loop should copy"), next_step)
    accuracy, stored = _cell(given.accuracy, names, "loop_accuracy" if "loop_accuracy" in names else "accuracy")
    goal = _goal(given, names) if stored else given.goal
    setup = replace(_with_cases(given, names), accuracy=accuracy, loop_accuracy=accuracy, goal=goal, pastes=pastes)
    return with_displays(setup, names, for_loop=True)


def _with_cases(given: Setup, names: NameFamily) -> Setup:
    return replace(
        given,
        cases=given.cases or stored_cases(names, "cases"),
        into=given.into or stored_areas(names, "into"),
        test_cases=given.test_cases or stored_cases(names, "test_cases"),
    )


def _cell(given: Cell | None, names: NameFamily, key: str) -> tuple[Cell | None, bool]:
    """The cell to use, and whether it is the stored one, to which the stored goal or direction belongs."""
    if given:
        return given, _shares_cells([given.area], lambda: names.areas(key))
    return (names.cell(key), True) if key in names else (None, False)


def _goal(given: Setup, names: NameFamily) -> float | None:
    if given.goal_is_given or "goal" not in names:
        return given.goal
    return None if names.texts["goal"] == ALL_RIGHT else names.number("goal", 1.0)


def _checked(setup: Setup) -> Setup:
    if not (setup.loss or setup.accuracy or setup.constraints):
        typed = tr("Press Set up, or give {loss} or {accuracy}", loss=option("loss"), accuracy=option("accuracy"))
        next_step = by_door(typed=typed, clicked=tr("Press Set up"))
        raise NoSetup(setup.weights[0], tr("nothing says which cell measures these weights"), next_step)
    for cell, area in product(setup.score_cells, setup.weights):
        is_objective = cell == setup.loss and setup.constraints  # as the largest error is, in a minimax fit
        if cell and area.holds(cell) and not is_objective:
            cause = tr("this score lies inside the weights, {area}", area=area)
            raise BadInput(cell, cause, tr("Select only the cells of the weights"))
    for cell in setup.test_loss, setup.test_accuracy:
        if cell and cell in (setup.loss, setup.accuracy):
            cause = tr("training follows this cell, so it cannot be a test cell too")
            raise BadInput(cell, cause, tr("Choose as a test cell one that scores other cases"))
    return setup
