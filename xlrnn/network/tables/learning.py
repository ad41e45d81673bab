"""From a dataset to a scored network: train on some rows, and only then look at the others."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from xlrnn.formula.spelling import tidy
from xlrnn.messages import tr
from xlrnn.network.choose import Fit, fit_network
from xlrnn.network.sequences import Sequences
from xlrnn.network.tables import holdout
from xlrnn.network.tables.answers import Answers
from xlrnn.network.tables.baselines import linear_model, trivial_rule
from xlrnn.network.tables.dataset import Dataset
from xlrnn.network.tables.importance import input_importance
from xlrnn.network.tables.layout import FEWEST_TO_TEST
from xlrnn.network.tables.predictor import Predictions, Predictor
from xlrnn.network.tables.scoring import Score, measure, score
from xlrnn.network.trials import clearly_lower
from xlrnn.phases import begin

_PROBE_EFFORT = 0.05
_MEMORY_GAIN = 0.2  # of the error. Two trainings on independent rows differ by less
_LONG_ROW = 100  # so many numbered columns are seldom unrelated
_UNEVEN = 1.5  # the commonest class over the rarest


@dataclass(frozen=True)
class Study:
    predictions: Predictions
    fit: Fit
    training: Score
    test: Score | None  # None for a memorised table
    baseline_rule: str
    linear: float  # a linear model's accuracy or error, on the test answers or, if there are none, the training ones
    importance: dict[str, float]
    notes: list[str]

    @property
    def confusion(self) -> np.ndarray:
        """Counts of the scored answers: a row for each actual class, and a column for each predicted one."""
        answers, scored = self.predictions.answers, self.predictions.within(test=self.test is not None)
        counts = np.zeros((len(answers.labels),) * 2)
        if answers.labels:
            np.add.at(counts, (answers.values[scored].astype(int), self.predictions.predicted[scored].astype(int)), 1)
        return counts

    @property
    def recalls(self) -> dict[str, float]:
        """The share of each class that was found, for the classes among the scored answers."""
        labels = self.predictions.answers.labels
        return {tidy(labels[at]): float(row[at] / row.sum()) for at, row in enumerate(self.confusion) if row.any()}

    @property
    def lowest_recalls(self) -> list[tuple[str, float]]:
        return sorted(self.recalls.items(), key=lambda pair: pair[1])

    @property
    def balanced_accuracy(self) -> float | None:
        return float(np.mean(list(self.recalls.values()))) if self.predictions.answers.labels else None

    @property
    def has_uneven_classes(self) -> bool:
        answers = self.predictions.answers
        sizes = np.unique(answers.values[answers.known], return_counts=True)[1]
        return bool(answers.labels) and sizes.max() >= _UNEVEN * sizes.min()


def learn(dataset: Dataset, **settings: Any) -> Study:
    """`settings` are those of `fit_network`."""
    cases, answers = dataset.cases, dataset.answers
    sequences = dataset.coding.encode(cases)
    fit = _train(dataset, sequences, **settings)
    begin(tr("Checking the result"))
    predictor = Predictor(dataset.coding, replace(fit.model, labels=answers.labels[: fit.model.architecture.outputs]))
    predictions = Predictions(predictor, cases, answers, predictor.outputs(cases), dataset.tested)

    classes, training, test = bool(answers.labels), predictions.within(test=False), predictions.within(test=True)
    rule, trivial = trivial_rule(dataset, training)

    def score_on(rows: np.ndarray) -> Score:
        return score(predictions.predicted[rows], trivial[rows], answers.values[rows], classes)

    scored = test if test.any() else training
    linear = measure(linear_model(dataset, sequences, training)[scored], answers.values[scored], classes)
    own = np.unique(answers.owners(cases)[scored])
    importance = input_importance(fit.model, dataset.coding, sequences[own], _targets(answers, sequences)[own])
    tested = score_on(test) if test.any() else None
    return Study(predictions, fit, score_on(training), tested, rule, linear, importance, dataset.notes)


def better_reading(flat: Dataset, steps: Dataset, **settings: Any) -> Dataset:
    """Columns such as x1, x2, x3 may be steps or not, and so may the rows of one id. A brief training decides."""

    def errors(dataset: Dataset) -> np.ndarray:
        return _train(dataset, dataset.coding.encode(dataset.cases), effort=_PROBE_EFFORT, members=0, **settings).errors

    layout = steps.coding.layout
    if layout.id and len(steps.cases) < FEWEST_TO_TEST:  # too few to validate: can a row alone tell its answer?
        return steps if flat.memorise and holdout.duplicate_numbers(flat.cases).max() < len(flat.cases) / 2 else flat
    if layout.id:
        steps_errors, dealt_errors = (errors(replace(own, memorise=False)) for own in (steps, _dealt_anew(steps)))
        least = _MEMORY_GAIN * (dealt_errors.sum() + len(dealt_errors) / 4)  # and not merely from tiny to tinier
        return steps if clearly_lower(steps_errors, dealt_errors, least, errors=3) else flat
    if flat.memorise or steps.memorise:
        return steps if layout.channels[0].kind == "category" else flat
    if holdout.window_places(steps.cases.lines[0][0], layout) is not None:
        return steps
    as_flat, as_steps = errors(flat), errors(replace(steps, tested=flat.tested))
    if layout.width >= _LONG_ROW:
        return flat if clearly_lower(as_flat, as_steps, errors=2) else steps
    return steps if clearly_lower(as_steps, as_flat, errors=2) else flat


def _dealt_anew(steps: Dataset) -> Dataset:
    """With the training rows shuffled among their sequences, so that a memory is of no use."""
    order, training = np.arange(len(steps.cases.owners)), ~steps.tested[steps.cases.owners]
    order[training] = np.random.default_rng(0).permutation(order[training])
    cases = replace(steps.cases, inputs=[values[order] for values in steps.cases.inputs])
    return replace(steps, cases=cases, answers=replace(steps.answers, values=steps.answers.values[order]))


def _train(dataset: Dataset, sequences: Sequences, **settings: Any) -> Fit:
    answers = dataset.answers
    training = answers.answered(dataset.cases) & ~dataset.tested
    targets = _targets(answers, sequences)[training]
    classes = int(targets.max()) + 1 if answers.labels else 0
    if dataset.times is not None:  # then the network is chosen on later rows too
        late = np.flatnonzero(holdout.latest(dataset.times, training)[training])
        settings["validation"] = late if len(late) else None
    return fit_network(sequences[training], targets, classes=classes, memorise=dataset.memorise, **settings)


def _targets(answers: Answers, sequences: Sequences) -> np.ndarray:
    values = answers.values
    if answers.every_step:
        values = np.full(sequences.present.shape, np.nan)
        values[sequences.present] = answers.values
    return np.nan_to_num(values, nan=-1).astype(int) if answers.labels else values[..., None]
