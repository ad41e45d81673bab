"""Draw: a picture of the network that a sheet's formulas compute."""

import io
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from xlrnn.book.files.output import check_output, write_atomically
from xlrnn.book.opening import BookSource, FilePath, open_document
from xlrnn.errors import BadInput
from xlrnn.messages import Language, speaking, tr
from xlrnn.options import known_language
from xlrnn.phases import job
from xlrnn.sheet.setup.roles import GivenCases, GivenRoles
from xlrnn.sheet.suggest import about_guessing, known_or_guessed

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMATS = ".png", ".svg"
_DOTS_PER_INCH = 150


@dataclass(frozen=True)
class DrawResult:
    layers: list[int]  # the units in each, from input to output
    recurrent: bool
    output: Path
    figure: "Figure" = field(repr=False, compare=False)
    text: str = field(repr=False)

    def __str__(self) -> str:
        return self.text


def draw(
    book: BookSource,
    *,
    output: FilePath | None = None,
    weights: str | Sequence[str] | None = None,
    loss: str | None = None,
    accuracy: str | None = None,
    sheet: str | None = None,
    cases: GivenCases | None = None,
    into: str | None = None,
    live: bool = False,
    lang: Language | None = None,
) -> DrawResult:
    """Find the layers of a workbook's network from its formulas, and draw them. The workbook is not changed.

    Args:
        book: The path of an .xlsx or .xlsm file, or an open xlwings.Book.
        output: A .png or .svg file. Default: NAME.network.png beside the workbook, or the next name that is free.
        weights: The cells of the weights. Default: the stored setup, or Solver's, or else a guess.
        loss: The cell that scores them. Only the formulas that lead to it are drawn.
        accuracy: The same, for a sheet with no loss.
        sheet: Whose network to draw, and where ranges that name no sheet lie.
        cases: For a sheet that computes one case at a time: the table of them, as for `train`.
        into: The cells that each case goes into.
        live: Read the path as it is open in Excel or Calc.
        lang: "en" or "ja", for the captions. Default: the system's language.
    """
    from xlrnn.sheet.drawing.figure import figure_of, find_layers  # Matplotlib is slow to import

    with speaking(known_language(lang)), job():
        with open_document(book, live=live) as document:
            snapshot = document.read()
        source = Path(book if isinstance(book, str | os.PathLike) else snapshot.title).expanduser()
        path = source.with_suffix(".network.png") if output is None else Path(output).expanduser()
        if path.suffix.lower() not in _FORMATS:
            raise BadInput(path, tr("a picture is a .png or .svg file"), tr("End the name in one of those"))
        check_output(path)
        roles = GivenRoles(weights, loss, accuracy, sheet=sheet, cases=cases, into=into)
        setup, guessed = known_or_guessed(snapshot, roles, document.live)
        layers = find_layers(snapshot, setup)
        figure, picture = figure_of(layers, setup), io.BytesIO()
        figure.savefig(picture, format=path.suffix[1:].lower(), dpi=_DOTS_PER_INCH)
        path = write_atomically(path, picture.getvalue(), replace=output is not None)
        recurrent = any(link.recurrent for link in layers.connections)
        shape = "-".join(map(str, layers.sizes))
        if recurrent:
            text = tr("Drew the recurrent {shape} network in {path}.", shape=shape, path=path)
        else:
            text = tr("Drew the {shape} network in {path}.", shape=shape, path=path)
        if guessed:
            text += "\n" + about_guessing()
        return DrawResult(layers.sizes, recurrent, path, figure, text)
