"""The model that Excel's Solver saves in a sheet's hidden names, read as a setup."""

from dataclasses import replace

from xlrnn.errors import BadInput
from xlrnn.formula.address import Area, Cell
from xlrnn.formula.blocks import array_areas
from xlrnn.formula.snapshot import Snapshot
from xlrnn.messages import by_door, option, tr
from xlrnn.sheet.setup.names import NameFamily
from xlrnn.sheet.setup.ranges import MAX_WEIGHTS
from xlrnn.sheet.setup.roles import Constraint, Relation, RightFormula, Setup

_MAXIMIZE, _MINIMIZE, _REACH_VALUE = 1, 2, 3
_RELATIONS: dict[float, Relation] = {1: "<=", 2: "=", 3: ">="}
_WHOLE_NUMBERS: dict[float, str] = {4: "int", 5: "bin", 6: "dif"}  # as Solver's dialog spells them


def solver_names(snapshot: Snapshot, sheet: str | None) -> NameFamily:
    typed = tr(
        "Mend the model in Solver's dialog, or give {weights} and {loss}",
        weights=option("weights"),
        loss=option("loss"),
    )
    clicked = tr("Mend the model in Solver's dialog, or press Set up")
    return NameFamily(snapshot, "solver_", sheet, by_door(typed=typed, clicked=clicked))


def model_scopes(snapshot: Snapshot) -> dict[str, str | None]:
    """For each sheet with a model, the scope of its names. That is another sheet, if Solver was opened from there.

    Models that lost their variables count only if there is no other.
    """
    sound: dict[str, str | None] = {}
    broken: dict[str, str | None] = {}
    for scope in [name.sheet for name in snapshot.names if name.name.lower() == "solver_adj"]:
        try:
            home = solver_names(snapshot, scope).areas("adj")[0].sheet
        except BadInput:
            broken |= {scope: scope} if scope else {}
            continue
        if home == scope or home not in sound:
            sound[home] = scope
    scopes = sound or broken
    return {sheet: scopes[sheet] for sheet in snapshot.sheets if sheet in scopes}


def solver_variables(names: NameFamily) -> list[Area]:
    if "adj" not in names:
        raise names.complaint("adj", tr("it is missing, so this Solver model is stale: it has no variable cells"))
    return [area for key in ["adj", *names.numbered("adj")] for area in names.areas(key)]


def restricts(names: NameFamily) -> bool:
    return names.number("num", 0) > 0 or names.number("neg", 2) == 1


def over_solver(given: Setup, names: NameFamily) -> Setup:
    """A loss that is given takes the place of the model's objective."""
    weights = solver_variables(names)
    sense = _MINIMIZE if given.loss else names.number("typ", _MAXIMIZE)  # Solver's dialog opens on Max
    if sense not in (_MAXIMIZE, _MINIMIZE, _REACH_VALUE):
        raise names.complaint("typ", tr("{sense:g} is not Max, Min or Value Of", sense=sense))
    constraints, notes = _constraints(names, weights)
    return replace(
        given,
        weights=given.weights or weights,
        loss=given.loss or _objective(names, weights),
        maximize=given.maximize or sense == _MAXIMIZE,
        loss_target=names.number("val", 0.0) if sense == _REACH_VALUE else None,
        constraints=constraints,
        non_negative=names.number("neg", 2) == 1,
        notes=notes,
    )


def _objective(names: NameFamily, weights: list[Area]) -> Cell | None:
    if "opt" not in names:
        return None
    cell = names.cell("opt")
    computed = array_areas(names.snapshot, [cell.sheet])
    if not (names.snapshot.formula(cell) or any(area.holds(cell) for area in (*weights, *computed))):
        raise names.complaint("opt", tr("it is stale: its objective, {cell}, holds no formula", cell=cell))
    return cell


def _constraints(names: NameFamily, weights: list[Area]) -> tuple[list[Constraint], list[str]]:
    """And notes on those that are left over from an earlier model. Solver also leaves deleted ones, past its count."""
    count = names.number("num", 0)
    if not 0 <= count <= len(names.texts):
        cause = tr("it is stale: the model does not have {count:g} constraints", count=count)
        raise names.complaint("num", cause)
    constraints, notes = [], []
    for number in range(1, int(count) + 1):
        if _is_left_over(names, number, weights):
            notes.append(
                tr("Solver's constraint {number} was ignored: its cells are no longer in the model.", number=number)
            )
        else:
            constraints.append(_constraint(names, number))
    return constraints, notes


def _is_left_over(names: NameFamily, number: int, weights: list[Area]) -> bool:
    left = f"lhs{number}"
    if "#REF!" in names.text(left):
        return True
    only_for_variables = names.number(f"rel{number}", 0) in _WHOLE_NUMBERS
    return only_for_variables and not any(area.overlap(names.area(left)) for area in weights)


def _constraint(names: NameFamily, number: int) -> Constraint:
    left, code = names.area(f"lhs{number}"), names.number(f"rel{number}", 0)
    if code in _WHOLE_NUMBERS:
        cause = tr(
            "Solver's constraint {number} ({kind}) allows only integers here, which descent cannot keep",
            number=number,
            kind=_WHOLE_NUMBERS[code],
        )
        raise BadInput(left, cause, names.remedy)
    if code not in _RELATIONS:
        raise names.complaint(f"rel{number}", tr("it is not <=, = or >="))
    if left.size > MAX_WEIGHTS:
        raise names.complaint(f"lhs{number}", tr("it constrains more than {most:,} cells", most=MAX_WEIGHTS))
    return Constraint(left, _RELATIONS[code], _right_side(names, f"rhs{number}", left))


def _right_side(names: NameFamily, key: str, left: Area) -> float | Area | RightFormula:
    if (constant := names.constant(key)) is not None:
        return constant
    try:
        right = names.area(key)
    except BadInput:
        if "#REF!" in names.text(key):
            raise
        return RightFormula(names.prefix + key, names.text(key))
    if right.size not in (1, left.size):
        cause = tr("it has {own:,} cells, and {left} has {other:,}", own=right.size, left=left, other=left.size)
        raise names.complaint(key, cause)
    return right
