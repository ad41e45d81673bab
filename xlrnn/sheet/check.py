"""Check: look for mistakes in a workbook, and change nothing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from xlrnn.book.opening import BookSource, open_document
from xlrnn.errors import BadInput
from xlrnn.messages import Language, speaking, tr
from xlrnn.options import known_language
from xlrnn.phases import job, phase
from xlrnn.sheet.checks.causes import by_cause
from xlrnn.sheet.checks.examination import Examination
from xlrnn.sheet.checks.findings import CheckResult
from xlrnn.sheet.checks.saved_values import compare_with_saved
from xlrnn.sheet.setup.resolve import NoSetup, resolve_setup
from xlrnn.sheet.setup.roles import GivenCases, GivenRoles
from xlrnn.sheet.setup.solver import model_scopes
from xlrnn.sheet.suggest import about_guessing, known_or_guessed


def check(
    book: BookSource,
    *,
    weights: str | Sequence[str] | None = None,
    loss: str | None = None,
    accuracy: str | None = None,
    maximize: bool = False,
    goal: float | None = None,
    sheet: str | None = None,
    cases: GivenCases | None = None,
    into: str | None = None,
    pastes: Sequence[tuple[str, str]] = (),
    live: bool = False,
    lang: Language | None = None,
) -> CheckResult:
    """Look for mistakes in a workbook, and compare every formula with its saved value.

    Args:
        book: The path of an .xlsx or .xlsm file, or an open xlwings.Book.
        weights: The cells that training may change, such as "Net!B2:D4". Default: the stored setup, or Solver's,
            or else a guess.
        loss: The cell to make small.
        accuracy: The cell that counts right or wrong answers.
        maximize: The loss is to be made large instead.
        goal: What the accuracy cell shows on success. Default: every case right.
        sheet: Whose setup or Solver model to use, and where ranges that name no sheet lie.
        cases: For a sheet that computes one case at a time: the table of them, as for `train`.
        into: The cells that each case goes into.
        pastes: Loop's (copy, paste) ranges, whose round of updates is examined too. Default: the stored ones.
        live: Read the path as it is open in Excel or Calc.
        lang: "en" or "ja", for the findings. Default: the system's language.
    """
    with speaking(known_language(lang)), job(), phase(tr("Checking the formulas")):
        with open_document(book, live=live) as document:
            snapshot = document.read()
        roles = GivenRoles(weights, loss, accuracy, maximize=maximize, goal=goal, sheet=sheet, cases=cases, into=into)
        examination, loop = Examination(snapshot), None
        with suppress(NoSetup if pastes else BadInput):
            loop_roles = GivenRoles(sheet=sheet, cases=cases, into=into, pastes=list(pastes))
            loop = resolve_setup(snapshot, loop_roles, live=document.live)
        try:
            if weights or loss or accuracy or loop or model_scopes(snapshot):
                setup, guessed = resolve_setup(snapshot, roles, live=document.live), False
            else:
                setup, guessed = known_or_guessed(snapshot, roles, document.live)
            examination.add_training(setup)
            if guessed:
                examination.notes.insert(0, about_guessing())
            if guessed and not setup.loss:  # then a score that cannot be trained is more likely no score
                examination.findings = [finding for finding in examination.findings if finding.kind != "score"]
        except BadInput as obstacle:
            no_such_sheet = sheet is not None and not isinstance(obstacle, NoSetup)
            if weights or into or no_such_sheet or ((loss or accuracy) and not loop):
                raise
            if not (loop and isinstance(obstacle, NoSetup)):
                examination.notes.append(tr("The network itself was not examined. {reason}", reason=obstacle))
        if loop:
            examination.add_loop(loop)
        examination.finish()
        saved = compare_with_saved(snapshot)
        findings, notes = by_cause(examination.findings + saved.findings), examination.notes + saved.notes
        return replace(saved, findings=findings, notes=notes, examined=examination.examined)
