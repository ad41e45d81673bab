"""A first suggestion for Set up: which cells look like the weights, the loss and the accuracy."""

from typing import NamedTuple

from xlrnn.formula.address import Cell
from xlrnn.formula.blocks import blocks
from xlrnn.formula.snapshot import Snapshot
from xlrnn.sheet.setup.guess_scores import Totals
from xlrnn.sheet.setup.guess_weights import FEW_CASES, guess_weights
from xlrnn.sheet.setup.labels import labelled_rate
from xlrnn.sheet.setup.roles import Setup
from xlrnn.sheet.setup.wiring import Wiring


class _Guess(NamedTuple):
    totals: Totals
    weights: list[Cell]
    score: Cell
    is_loss: bool


def guess_setup(snapshot: Snapshot, sheet: str | None = None) -> Setup:
    """Of the network that is scored on `sheet` or has its weights there. Without one, the active sheet comes first.

    What cannot be guessed is left empty.
    """
    wiring, best = Wiring(snapshot), None
    for name in sorted(snapshot.sheets, key=lambda name: name != (sheet or snapshot.active_sheet)):
        guess = _guess_on(wiring, name)
        if guess and (_trains(wiring, guess, best) if best else sheet in (None, name, guess.weights[0].sheet)):
            best = guess
            if best.is_loss and len(wiring.cases(best.score)) > FEW_CASES and not best.totals.is_test(best.score):
                break
    return _as_setup(snapshot, best) if best else Setup()


def _guess_on(wiring: Wiring, sheet: str) -> _Guess | None:
    """A total that stands alone is likelier than one that comes back with every epoch, or every row."""
    for cells in wiring.summaries(sheet):
        totals = Totals(wiring, cells)
        loss = totals.loss()
        score = loss or totals.accuracy([], None)
        if score and (weights := guess_weights(wiring, score, loss is not None or totals.is_named(score))):
            return _Guess(totals, weights, score, is_loss=loss is not None)
    return None


def _trains(wiring: Wiring, guess: _Guess, other: _Guess) -> bool:
    """Whether `other` only tries out the network that `guess` trains: on test cases, or on one that is typed in."""
    if guess.totals.is_test(guess.score) or wiring.cone(other.score).keys().isdisjoint(guess.weights):
        return False
    return other.totals.is_test(other.score) or len(wiring.cone(guess.score)) > len(wiring.cone(other.score))


def _as_setup(snapshot: Snapshot, guess: _Guess) -> Setup:
    totals, weights, loss = guess.totals, guess.weights, guess.score if guess.is_loss else None
    accuracy = totals.accuracy(weights, loss)
    return Setup(
        weights=blocks(weights),
        loss=loss,
        accuracy=accuracy,
        maximize=loss is not None and totals.is_maximised(loss),
        test_loss=totals.test_loss(weights, loss),
        test_accuracy=totals.test_accuracy(weights, accuracy),
        learning_rate=labelled_rate(snapshot, guess.score.sheet) or labelled_rate(snapshot, weights[0].sheet),
    )
