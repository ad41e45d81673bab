"""A network together with the coding that it was trained on."""

from dataclasses import dataclass

import numpy as np

from xlrnn.formula.snapshot import Value
from xlrnn.network.model import Model
from xlrnn.network.tables.answers import Answers
from xlrnn.network.tables.cases import Cases
from xlrnn.network.tables.coding import Coding


@dataclass(frozen=True)
class Predictor:
    coding: Coding
    model: Model

    def outputs(self, cases: Cases) -> np.ndarray:
        """A row for each answer: class probabilities, or one number."""
        sequences = self.coding.encode(cases)
        outputs = self.model.predict(sequences)
        return outputs[sequences.present] if self.model.architecture.every_step else outputs


@dataclass(frozen=True)
class Predictions:
    predictor: Predictor
    cases: Cases
    answers: Answers
    outputs: np.ndarray
    tested: np.ndarray  # true for the sequences that training never saw

    def within(self, test: bool) -> np.ndarray:
        """True for the known answers of the test sequences, or of the training ones."""
        return self.answers.known & (self.tested[self.answers.owners(self.cases)] == test)

    def places(self, rows: int) -> list[int | None]:
        """Which answer belongs to each row of the table; None for a row with no input."""
        by_sequence = self.predictor.coding.layout.id and not self.answers.every_step
        answers = self.cases.owners.tolist() if by_sequence else range(len(self.outputs))
        places = {index: answer for (_, index), answer in zip(self.cases.lines, answers, strict=True)}
        return list(map(places.get, range(rows)))

    @property
    def predicted(self) -> np.ndarray:
        """Like `answers.values`."""
        return self.outputs.argmax(axis=1).astype(float) if self.answers.labels else self.outputs[:, 0]

    @property
    def labelled(self) -> list[Value]:
        """As a cell shows them."""
        labels, predicted = self.answers.labels, self.predicted.tolist()
        return [labels[int(position)] for position in predicted] if labels else predicted
