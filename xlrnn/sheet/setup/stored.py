"""A setup kept in the workbook as defined names, which follow their cells when rows move. See docs/formats.md."""

from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

from xlrnn.errors import BadInput
from xlrnn.formula.address import Area
from xlrnn.formula.snapshot import Name, Snapshot
from xlrnn.messages import option_name, tr
from xlrnn.sheet.setup.names import NameFamily
from xlrnn.sheet.setup.ranges import case_numbers, paste_pair
from xlrnn.sheet.setup.roles import OutsideCases, Setup

FORMAT = 2
PREFIX = "xlrnn_"
ALL_RIGHT = '"100%"'  # as a goal: every case right, even where the cell counts errors
_TRAIN_KEYS = ("weights", "loss", "accuracy", "goal", "maximize", "test_", "cases", "into")
_LOOP_KEYS = ("copy", "paste", "loop_accuracy")
_CURVE_WIDTHS, _LONGEST_CURVE = (3, 4, 5), 10_000


def setup_names(setup: Setup) -> list[Name]:
    """Solver's constraints are left in Solver's own names.

    No name holds a union or a decimal point, since a running Excel expects the region's own marks for those.
    """
    texts = {"format": str(FORMAT)}
    for key, areas in ("weights", setup.weights), ("into", setup.into):
        for number, area in enumerate(areas, 1):
            texts[key if number == 1 else f"{key}_{number}"] = area.absolute
    for key, cases in ("cases", setup.cases), ("test_cases", setup.test_cases):
        if isinstance(cases, OutsideCases):
            cause = tr("a setup can keep only cases that are in the workbook")
            raise BadInput(option_name(key), cause, tr("Put the table in a sheet of the workbook, and name that range"))
        if cases:
            texts[key] = f'"{cases[0]}..{cases[-1]}"' if isinstance(cases, range) else cases.absolute
    cells = {
        "loss": setup.loss,
        "accuracy": setup.accuracy,
        "test_loss": setup.test_loss,
        "test_accuracy": setup.test_accuracy,
        "loop_accuracy": setup.loop_accuracy,
        "rate": setup.learning_rate,
        "status": setup.status,
    }
    texts |= {key: cell.area.absolute for key, cell in cells.items() if cell}
    if setup.goal is not None:
        texts["goal"] = _without_a_point(float(setup.goal))
    elif setup.goal_is_given:
        texts["goal"] = ALL_RIGHT
    if setup.maximize:
        texts["maximize"] = "1"
    if setup.curve:
        texts["curve"] = setup.curve.absolute
    for number, (copy, paste) in enumerate(setup.pastes, 1):
        texts[f"copy_{number}"], texts[f"paste_{number}"] = copy.absolute, paste.absolute
    return [Name(PREFIX + key, None, text) for key, text in texts.items()]


def replacing_names(snapshot: Snapshot, setup: Setup) -> list[Name]:
    """What stores `setup`, in the scope that counts on the active sheet. A name with no text is to be deleted.

    Weights replace the stored roles of Train, and pastes those of Loop. The rest stays.
    """
    family = stored_names(snapshot, snapshot.active_sheet)
    outdated = (_TRAIN_KEYS if setup.weights else ()) + (_LOOP_KEYS if setup.pastes else ())
    texts = {PREFIX + key: "" for key in family.texts if key.startswith(outdated)}
    texts |= {name.name: name.text for name in setup_names(setup)}
    return [Name(name, family.scope, text) for name, text in texts.items()]


def _without_a_point(number: float) -> str:
    """0.95 as 95E-2."""
    exact = Decimal(repr(number)).normalize()
    places = max(-int(exact.as_tuple().exponent), 0)
    return f"{exact.scaleb(places):f}E-{places}" if places else f"{exact:f}"


def stored_names(snapshot: Snapshot, sheet: str | None) -> NameFamily:
    """Copying a sheet gives the copy its own names; there, they come before the workbook's."""
    remedy = tr("Press Set up to choose the cells again, or mend it in the Name Manager")
    names, own = NameFamily(snapshot, PREFIX, None, remedy), NameFamily(snapshot, PREFIX, sheet, remedy)
    if sheet and ("weights" in own or "paste_1" in own):
        constants = {key: text for key, text in names.texts.items() if names.constant(key) is not None}
        own.texts = constants | own.texts
        names = own
    version = names.number("format", FORMAT)
    if version > FORMAT:
        cause = tr("its setup has format {found:g}, and this xlrnn reads format {known}", found=version, known=FORMAT)
        raise BadInput(snapshot.title, cause, tr("Upgrade xlrnn"))
    return names


def stored_areas(names: NameFamily, stem: str) -> list[Area]:
    keys = [stem, *names.numbered(f"{stem}_")] if stem in names else []
    return [area for key in keys for area in names.areas(key)]


def stored_cases(names: NameFamily, key: str) -> Area | range | None:
    return case_numbers(names.text(key)) or names.area(key) if key in names else None


def stored_pastes(names: NameFamily) -> list[tuple[Area, Area]]:
    numbers = {key.rpartition("_")[2] for key in names.numbered("copy_") + names.numbered("paste_")}
    return [paste_pair(names.area(f"copy_{n}"), names.area(f"paste_{n}")) for n in sorted(numbers, key=int)]


def with_displays(setup: Setup, names: NameFamily, *, for_loop: bool = False) -> Setup:
    """Add the cells that nothing needs: whoever deleted the curve or the status line can train without them."""

    def key(shared: str) -> str:
        return f"loop_{shared}" if for_loop and f"loop_{shared}" in names else shared

    with suppress(BadInput):
        setup = replace(setup, status=names.cell(key("status")))
    with suppress(BadInput):
        setup = replace(setup, learning_rate=names.cell("rate"))
    with suppress(BadInput):
        curve = names.area(key("curve"))
        if curve.shape[1] in _CURVE_WIDTHS and curve.shape[0] <= _LONGEST_CURVE:
            setup = replace(setup, curve=curve)
    return setup
