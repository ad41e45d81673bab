"""All that is settled before training: the cases, their answers and coding, and which of them are tested."""

import math
from dataclasses import dataclass

import numpy as np

from xlrnn.errors import BadInput
from xlrnn.formula.spelling import tidy
from xlrnn.messages import tr
from xlrnn.network.tables import holdout
from xlrnn.network.tables.answers import Answers, Task, guess_task, read_answers, refuse_unlearnable
from xlrnn.network.tables.cases import Cases, gather
from xlrnn.network.tables.coding import Coding
from xlrnn.network.tables.finding import refuse_if_huge
from xlrnn.network.tables.layout import FEWEST_TO_TEST, Layout
from xlrnn.network.tables.table import Table, listed

_SMALL_RULE_TABLE, _COMPLETE_RULE_TABLE = 40, 128


@dataclass(frozen=True)
class Dataset:
    coding: Coding
    cases: Cases
    answers: Answers
    tested: np.ndarray  # for each sequence
    memorise: bool
    notes: list[str]
    times: np.ndarray | None = None  # of each sequence, where the latest are tested


def pose(table: Table, layout: Layout, test: Table | None = None, task: Task | None = None, seed: int = 0) -> Dataset:
    cases = gather(table, layout)
    notes = list(table.notes)
    if layout.unused:
        notes.append(tr("Not used as input: {names}.", names=listed(layout.unused)))
    if cases.blank:
        notes.append(tr("Rows with no input were left out: {count:,}.", count=len(cases.blank)))
    task = task or guess_task(table.column(layout.target))
    answers = read_answers(cases, layout, task)
    refuse_unlearnable(answers, table.column(layout.target))
    memorise = _is_rule_table(layout, cases, answers, given_test=test is not None)

    tested, times = np.zeros(len(cases), bool), None
    if test:
        test.require(layout.target)
        cases += gather(test.in_units(table.units([*layout.columns, layout.target])), layout)
        notes += [f"{test.title}: {note}" for note in test.notes]
        answers = read_answers(cases, layout, task, answers.labels, answers.every_step)
        tested = np.arange(len(cases)) >= len(tested)
        if not answers.answered(cases)[tested].any():
            cause = tr('there are no answers under "{name}"', name=layout.target)
            raise BadInput(test.title, cause, tr("Use predict for new rows"))
    elif not memorise:
        tested, times = _held_back(table, layout, cases, answers, seed, notes)
    where = tr("{table}, with a probability for each class", table=table.title)
    refuse_if_huge(where, len(answers.values) * len(answers.labels))
    coding = Coding.learn(layout, cases, ~tested)
    notes += _warnings(cases, answers, tested if test and not memorise else None) + coding.notes(cases)
    return Dataset(coding, cases, answers, tested, memorise, notes, times)


def _held_back(
    table: Table, layout: Layout, cases: Cases, answers: Answers, seed: int, notes: list[str]
) -> tuple[np.ndarray, np.ndarray | None]:
    times, note = holdout.times_of(table, layout, cases)
    if times is not None:
        late = holdout.latest(times, answers.answered(cases))
        early = answers.values[answers.known & ~late[answers.owners(cases)]]
        if late.sum() > 1 and len(np.unique(early)) > 1:
            notes.append(note)
            return late, times
        notes.append(tr("The rows could not be split by time, so a fifth was held back at random."))
    return holdout.at_random(cases, answers, seed), None


def _warnings(cases: Cases, answers: Answers, given_test: np.ndarray | None) -> list[str]:
    notes = []
    if given_test is not None:
        duplicates = holdout.duplicate_numbers(cases)
        if seen := np.isin(duplicates[given_test], duplicates[~given_test]).sum():
            note = tr(
                "{count:,} of the test sequences are among the training ones too, which flatters the score.", count=seen
            )
            notes.append(note)
    counts = np.bincount(answers.values[answers.known].astype(int)) if answers.labels else np.zeros(1)
    lonely = [tidy(answers.labels[at]) for at in np.flatnonzero(counts == 1)]
    if lonely and np.median(counts) >= 5:
        notes.append(tr("Check the spelling of these answers, which occur only once: {labels}.", labels=listed(lonely)))
    if count := (~answers.known).sum():
        notes.append(tr("Rows with no answer were predicted, but not trained on or scored: {count:,}.", count=count))
    return notes


def _is_rule_table(layout: Layout, cases: Cases, answers: Answers, given_test: bool) -> bool:
    """A list of cases that each have one answer, like a truth table; or too few rows to spare any for a test."""
    answered = holdout.duplicate_numbers(cases)[answers.owners(cases)][answers.known]
    distinct = len(np.unique(answered))
    if distinct < (4 if given_test else FEWEST_TO_TEST):
        return True
    if layout.text or not answers.labels or distinct > _COMPLETE_RULE_TABLE:
        return False
    if not answers.every_step and len(set(zip(answered, answers.values[answers.known], strict=True))) > distinct + 1:
        return False
    steps = np.arange(len(cases.owners)) - cases.starts[cases.owners]
    choices = [len(set(values[steps == step].tolist())) for values in cases.inputs for step in np.unique(steps)]
    numbers = [values for values in cases.inputs if values.dtype != object]
    small = distinct <= _SMALL_RULE_TABLE and len(choices) <= 12 and max(choices) <= distinct / 2 and not given_test
    categorical = all(len(np.unique(values)) <= 2 for values in numbers) or 2 * distinct > math.prod(choices)
    whole = not any(np.nansum(values % 1) for values in numbers)
    return whole and (small and categorical or distinct >= math.prod(choices))
