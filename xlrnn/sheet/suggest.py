"""Set up: show which cells play which role, guessing if the workbook does not say, and store that on request."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from xlrnn.book.opening import BookSource, FilePath, open_document
from xlrnn.errors import BadInput
from xlrnn.formula.address import Area, Cell
from xlrnn.formula.evaluator import Evaluator
from xlrnn.formula.snapshot import Snapshot
from xlrnn.messages import Language, by_door, option, option_name, speaking, tr, tr_count
from xlrnn.options import known_language
from xlrnn.sheet.setup.guess import guess_setup
from xlrnn.sheet.setup.labels import label_of
from xlrnn.sheet.setup.resolve import NoSetup, find_sheet, resolve_setup
from xlrnn.sheet.setup.roles import GivenRoles, Setup
from xlrnn.sheet.setup.stored import replacing_names


@dataclass(frozen=True)
class SetupResult:
    weights: list[Area]
    loss: Cell | None
    accuracy: Cell | None
    test_loss: Cell | None
    test_accuracy: Cell | None
    maximize: bool
    learning_rate: Cell | None
    guessed: bool  # False where the workbook has a stored setup, or a Solver model
    saved: bool
    output: Path | None  # the file written; None for a live workbook
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


def setup(
    book: BookSource,
    *,
    sheet: str | None = None,
    guess: bool = False,
    save: bool = False,
    output: FilePath | None = None,
    live: bool = False,
    lang: Language | None = None,
) -> SetupResult:
    """Show which cells are the weights, the loss and the accuracy: as stored, as in Solver's model, or else a guess.

    Args:
        book: The path of an .xlsx or .xlsm file, or an open xlwings.Book.
        sheet: The sheet to look at. Default: the active one first, then the others.
        guess: Guess from the formulas and labels, even if the workbook has a setup.
        save: Store the guess in the workbook's names, so that Train needs no options.
        output: Where `save` writes a closed file. Default: NAME.trained.xlsx, beside it.
        live: Work in the path as it is open in Excel or Calc.
        lang: "en" or "ja", for the text. Default: the system's language.
    """
    with speaking(known_language(lang)), open_document(book, output=output, live=live) as document:
        if output is not None and not save:
            raise BadInput(
                option_name("output"), tr("nothing is being written"), tr("Give {save} too", save=option("save"))
            )
        snapshot = document.read()
        if guess:
            found, guessed = _guessed(snapshot, sheet), True
        else:
            found, guessed = known_or_guessed(snapshot, GivenRoles(sheet=sheet), document.live)
        lines, written = list(_described(snapshot, found)), None
        saved = save and (guessed or output is not None)
        if saved:  # Solver's model stays as it is, since our names would leave its constraints behind
            document.set_names(replacing_names(snapshot, found) if guessed else [])
            written = None if document.live else document.commit({}, "")
            if written:
                lines.append(tr("Stored in {book}. Train that file.", book=written))
            else:
                lines.append(tr("Stored in {book}.", book=snapshot.title))
        elif guessed:
            lines.append(tr("This is a guess. If it is right, store it with {save}.", save=option("save")))
        else:
            lines.append(tr("The workbook already has this setup."))
        roles = found.loss, found.accuracy, found.test_loss, found.test_accuracy
        text = "\n".join(lines + document.notes)
        return SetupResult(found.weights, *roles, found.maximize, found.learning_rate, guessed, saved, written, text)


def known_or_guessed(snapshot: Snapshot, roles: GivenRoles | None, live: bool) -> tuple[Setup, bool]:
    """And whether any of it is a guess. The cells that are given stand."""
    roles = roles or GivenRoles()
    with suppress(NoSetup):
        return resolve_setup(snapshot, roles, live=live), False
    guess = _guessed(snapshot, roles.sheet)
    if not (roles.loss or roles.accuracy):
        loss, accuracy = (cell and str(cell) for cell in (guess.loss, guess.accuracy))
        roles = roles._replace(loss=loss, accuracy=accuracy, maximize=roles.maximize or guess.maximize)
    roles = roles._replace(weights=roles.weights or [str(area) for area in guess.weights])
    setup = resolve_setup(snapshot, roles, live=live)
    if setup.loss == guess.loss:
        setup = replace(setup, test_loss=guess.test_loss, test_accuracy=guess.test_accuracy)
    return replace(setup, learning_rate=guess.learning_rate), True


def about_guessing() -> str:
    return tr("The weights and the loss were guessed. Set up shows them.")


def _guessed(snapshot: Snapshot, sheet: str | None) -> Setup:
    guess = guess_setup(snapshot, None if sheet is None else find_sheet(snapshot, sheet))
    if not guess.weights:
        cause = tr("no formula here looks like the loss or accuracy of a network")
        typed = tr(
            "Name the cells with {weights} and {loss} when you train", weights=option("weights"), loss=option("loss")
        )
        raise NoSetup(
            sheet or snapshot.title, cause, by_door(typed=typed, clicked=tr("Press Set up and pick the cells"))
        )
    return guess


def _described(snapshot: Snapshot, found: Setup) -> Iterator[str]:
    evaluator = Evaluator(snapshot)
    count = sum(area.size for area in found.weights)
    ranges = ", ".join(map(str, found.weights))
    yield tr_count("Weights: {ranges} ({count:,} cell)", "Weights: {ranges} ({count:,} cells)", count, ranges=ranges)
    roles = {
        tr("Loss, to maximise") if found.maximize else tr("Loss"): found.loss,
        tr("Accuracy"): found.accuracy,
        tr("Test loss"): found.test_loss,
        tr("Test accuracy"): found.test_accuracy,
        tr("Learning rate"): found.learning_rate,
    }
    for role, cell in roles.items():
        if cell:
            value = evaluator.value(cell)
            parts = str(cell), label_of(snapshot, cell), f"{value:.6g}" if type(value) is float else ""
            yield f"{role}: " + "  ".join(filter(None, parts))
