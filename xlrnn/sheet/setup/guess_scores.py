"""Which of a sheet's totals look like the loss and the accuracy, and which score the test cases."""

import math
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from xlrnn.formula.address import Cell
from xlrnn.formula.moving import split_at_references
from xlrnn.sheet.setup import labels as words
from xlrnn.sheet.setup.labels import headings, labels, mentions
from xlrnn.sheet.setup.verdict_words import counted
from xlrnn.sheet.setup.wiring import MEASURES_DISTANCE, Wiring

_COMPARES = re.compile(r'[<>=](?![>=]?"")|COUNTIF|EXACT', re.IGNORECASE)  # but not with an empty text
_AGREES = re.compile(r"(?<![<>])=|ABS\(.*\)\s*<|^1\s*-\s*ABS\(", re.IGNORECASE)
_DISAGREES = re.compile(r"<>|NOT\(|,\s*0,\s*1\)$", re.IGNORECASE)
_SQUARES = re.compile(r"\^\s*2|SUMXMY2|SUMSQ", re.IGNORECASE)
_SQUARES_A_DIFFERENCE = re.compile(r"\([\w$]+-[\w$]+\)\^2$|\([\w$]+-[\w$]+\)\^2\)?[/*][\d.]+$")
_COUNTS = re.compile(r"COUNTIF", re.IGNORECASE)
_NEGATES = re.compile(r"^\s*-")
_AVERAGES = re.compile(r"/|AVERAGE", re.IGNORECASE)
_ONLY_ADDS = re.compile(r"[^-/]*(\+|^SUM\()[^-]*", re.IGNORECASE)
_MOST_CANDIDATES = 60


class Totals:
    def __init__(self, wiring: Wiring, cells: list[Cell]) -> None:
        self.wiring = wiring
        self._cells = self._totals_among(cells)

    def loss(self) -> Cell | None:
        """Of the training cases."""
        losses = [cell for cell in self._cells if self._could_be_loss(cell)]
        losses = [cell for cell in losses if not self.is_test(cell)] or losses
        best = max(losses, key=self._likeness_to_loss, default=None)
        return best and self._whole(self._first_of_twins(best, losses), losses)

    def accuracy(self, weights: list[Cell], loss: Cell | None) -> Cell | None:
        """Beside a loss, it takes more evidence."""
        cells = self._everywhere if loss else self._cells
        scores = [cell for cell in cells if cell != loss and self._likeness_to_accuracy(cell) >= (2 if loss else 1)]
        scores = [cell for cell in scores if self._rests_on(cell, weights)]
        training = [cell for cell in scores if not self.is_test(cell)]
        # Where nothing else is called a score, the "test" is what the network learns from.
        scores = training if loss or any(map(self.is_named, training)) else scores
        if loss and self.wiring.repeated(loss):  # then the accuracy is over the data table too
            scores = list(filter(self.wiring.repeated, scores))
        elif loss and not scores:
            return self._count_of_verdicts(weights, loss) or self._verdict(weights, loss)
        best = max(scores, key=lambda cell: (self._likeness_to_accuracy(cell), self._size(cell)), default=None)
        return best and self._first_of_twins(best, scores)

    def _count_of_verdicts(self, weights: list[Cell], loss: Cell) -> Cell | None:
        """It needs no label, if it has a verdict for each case of the loss."""
        for cell in self._cells:
            cases = self.wiring.cases(cell)
            covers_the_cases = len(cases) == len(self.wiring.cases(loss)) > 2
            if covers_the_cases and cell not in self.wiring.cone(loss) and self._judges(cases[0], weights, loss):
                return cell
        return None

    def _verdict(self, weights: list[Cell], loss: Cell) -> Cell | None:
        """For one case: a lone 1 or 0 for whether the output meets the answer."""
        wiring = self.wiring
        if len(wiring.cases(loss)) >= 2 and not wiring.is_one_case(loss):
            return None
        lone = (cell for cell in next(wiring.summaries(loss.sheet)) if counted(wiring.evaluator.value(cell)) in (0, 1))
        return next((cell for cell in lone if self._judges(cell, weights, loss)), None)

    def _judges(self, cell: Cell, weights: list[Cell], loss: Cell) -> bool:
        """Whether it tests that an output agrees with its answer. A prediction reads no answer."""
        text, behind_loss = self.wiring.text(cell), self.wiring.cone(loss)
        if not _AGREES.search(text) or _DISAGREES.search(text) or cell in behind_loss:
            return False
        data = [read for read in self.wiring.reads(cell) if not self._rests_on(read, weights)]
        reads_an_answer = any(read in behind_loss for read in data) or mentions(self._names(cell), words.ACCURACY_WORDS)
        return reads_an_answer and self._rests_on(cell, weights)

    def test_loss(self, weights: list[Cell], loss: Cell | None) -> Cell | None:
        cells = [cell for cell in self._everywhere if self._could_be_loss(cell) and self._may_test(cell, loss)]
        return self._test_of(loss, weights, sorted(cells, key=self._likeness_to_loss, reverse=True))

    def test_accuracy(self, weights: list[Cell], accuracy: Cell | None) -> Cell | None:
        cells = [cell for cell in self._everywhere if self._likeness_to_accuracy(cell) >= 2]
        cells = [cell for cell in cells if self._may_test(cell, accuracy)]
        return self._test_of(accuracy, weights, sorted(cells, key=self._likeness_to_accuracy, reverse=True))

    def is_maximised(self, loss: Cell) -> bool:
        """As a profit or a likelihood is. A negative cell that is called a loss has more likely lost its minus sign."""
        value, names = self.wiring.evaluator.value(loss), self._names(loss)
        if type(value) is not float:
            return False
        if mentions(names, words.GAIN_WORDS) and not mentions(names, words.ERROR_WORDS):
            return True
        if not mentions(names, words.LIKELIHOOD_WORDS):
            return value < 0 and not mentions(names, words.ERROR_WORDS)
        is_negated = value >= 0 and self.wiring.near_top(loss, _NEGATES, depth=3)
        return value < 1 and not is_negated and not mentions(names, words.NEGATIVE_WORDS)

    @cached_property
    def _everywhere(self) -> list[Cell]:
        """Scores other than the loss may lie on another sheet, if a label says what they are."""
        others = (cell for sheet in self.wiring.snapshot.sheets for cell in self.wiring.named_summaries(sheet))
        return list(dict.fromkeys(self._cells + self._totals_among(list(others))))

    def _totals_among(self, cells: list[Cell]) -> list[Cell]:
        def is_total(cell: Cell) -> bool:
            return len(self.wiring.cases(cell)) >= 2 or self._works_alone(cell)

        named_first = sorted(cells, key=lambda cell: not self.is_named(cell))
        return list(islice(filter(is_total, named_first), _MOST_CANDIDATES))

    def _works_alone(self, cell: Cell) -> bool:
        """A loss may do all its work in one formula, or cover a single case."""
        text = self.wiring.text(cell)
        if _SQUARES_A_DIFFERENCE.search(text) and any(map(self.wiring.text, self.wiring.reads(cell))):
            return True
        reads_data = len(self.wiring.reads(cell)) >= 8 and "SUM" in text.upper()
        return (reads_data or self.is_named(cell)) and self.wiring.near_top(cell, MEASURES_DISTANCE, depth=2)

    def _names(self, cell: Cell) -> list[str]:
        """Its own labels, if they say what it scores; or else those of its row and column too."""
        own = labels(self.wiring.snapshot, cell)
        return own if mentions(own, words.SCORE_WORDS) else own + headings(self.wiring.snapshot, cell)

    def is_named(self, cell: Cell) -> bool:
        return mentions(self._names(cell), words.SCORE_WORDS)

    def is_test(self, cell: Cell) -> bool:
        """By its labels, by its sheet, or by the sheet that its cases are on."""
        sheets = [cell.sheet, *(case.sheet for case in self.wiring.cases(cell)[:1])]
        for texts in labels(self.wiring.snapshot, cell), headings(self.wiring.snapshot, cell), sheets:
            if mentions(texts, words.TEST_WORDS) != mentions(texts, words.TRAINING_WORDS):
                return mentions(texts, words.TEST_WORDS)
        return False

    def _could_be_loss(self, cell: Cell) -> bool:
        """A cell labelled "errors" may only count them."""
        if mentions(self._names(cell), words.ACCURACY_WORDS) or _COUNTS.match(self.wiring.text(cell)):
            return False
        if self.wiring.near_top(cell, MEASURES_DISTANCE):
            return True
        return mentions(self._names(cell), words.LOSS_WORDS) and not self.wiring.near_top(cell, _COMPARES)

    def _likeness_to_loss(self, cell: Cell) -> float:
        """Best is the total that covers most; of those, the one nearest to the cases, as R squared is not."""
        names, way = self._names(cell), self.wiring.way_down(cell)
        points = [
            (2.0, mentions(names, words.LOSS_WORDS)),
            (2.0, self.wiring.near_top(cell, MEASURES_DISTANCE)),
            (0.05, self.wiring.near_top(cell, _SQUARES)),  # beside a mean absolute error
        ]
        return math.log(self._size(way[-1])) - 0.1 * len(way) + sum(worth for worth, earned in points if earned)

    def _likeness_to_accuracy(self, cell: Cell) -> int:
        wiring = self.wiring
        if not wiring.near_top(cell, _COMPARES):
            return 0
        value = wiring.evaluator.value(cell)
        is_share = type(value) is float and 0 <= value <= 1 and bool(_AVERAGES.search(wiring.text(cell)))
        counts = wiring.near_top(cell, _COMPARES, depth=2) and not wiring.near_top(cell, MEASURES_DISTANCE, depth=2)
        labelled = mentions(self._names(cell), words.ACCURACY_WORDS)
        points = (2, labelled), (1, counts), (1, counts and is_share)
        return sum(worth for worth, earned in points if earned)

    def _size(self, cell: Cell) -> int:
        return len(self.wiring.cone(cell))

    def _rests_on(self, cell: Cell, weights: list[Cell]) -> bool:
        return not weights or not self.wiring.cone(cell).keys().isdisjoint(weights)

    def _whole(self, loss: Cell, losses: list[Cell]) -> Cell:
        """Another total may add a penalty to this one, or the loss of other outputs."""
        for other in losses:
            reads = self.wiring.reads(other)
            if loss in reads and len(reads) > 1 and _ONLY_ADDS.fullmatch(self.wiring.text(other)):
                return self._whole(other, [cell for cell in losses if cell != loss])
        return loss

    def _twins(self, total: Cell, others: list[Cell]) -> Iterator[Cell]:
        """Totals that do the same to other cases, by the same weights."""
        wiring = self.wiring

        def form(cell: Cell) -> list[str]:
            texts = [wiring.text(part) for part in [cell, *wiring.cases(cell)[-1:]]]
            return [re.sub(r"[\d.]+", "", piece) for text in texts for piece in split_at_references(text)[::2]]

        cases, own = wiring.cases(total), wiring.numbers(total).keys()
        for other in others:
            if other == total or not set(wiring.cases(other)).isdisjoint(cases) or form(other) != form(total):
                continue
            theirs = wiring.numbers(other).keys()
            shared = {cell for cell in own if wiring.spread(total)[cell] == len(cases) > 1}
            if (shared and shared <= theirs) or own <= theirs or theirs <= own:  # a later step rests on the earlier
                yield other

    def _first_of_twins(self, total: Cell, others: list[Cell]) -> Cell:
        """People put the training cases before the test cases, and the first epoch before the second."""
        sheets = list(self.wiring.snapshot.sheets)

        def place(cell: Cell) -> tuple[int, Cell]:
            first = min(self.wiring.cases(cell), default=cell)
            return sheets.index(first.sheet), first

        return min([total, *self._twins(total, others)], key=place)

    def _may_test(self, cell: Cell, training: Cell | None) -> bool:
        """On another sheet with no word of a test, a total that rests on the training cases is a later epoch."""
        if self.is_test(cell) or cell in self._cells:
            return cell != training
        return training is not None and self.wiring.cone(cell).keys().isdisjoint(self.wiring.cases(training))

    def _test_of(self, training: Cell | None, weights: list[Cell], cells: list[Cell]) -> Cell | None:
        twins = list(self._twins(training, cells)) if training else []
        labelled = [cell for cell in cells if self.is_test(cell) and self._rests_on(cell, weights)]
        if labelled:
            return max(labelled, key=twins.__contains__)
        # With no label, it must be the only twin, and have data of its own.
        if training and len(twins) == 1 and self.wiring.numbers(twins[0]).keys() - self.wiring.numbers(training).keys():
            return twins[0]
        return None
