"""From sequences and their answers to a trained network, with nothing to tune. docs/networks.md gives the method."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from xlrnn.errors import BadInput
from xlrnn.messages import tr
from xlrnn.network.architecture import Architecture
from xlrnn.network.candidates import TOPICS, Fields, first_recipe, variations, with_updates
from xlrnn.network.filters import filter_architecture, filter_work, train_filters
from xlrnn.network.model import Model
from xlrnn.network.objective import answer_table
from xlrnn.network.recipe import CHECKS, Recipe
from xlrnn.network.sequences import Sequences
from xlrnn.network.trials import Split, Trial, Trials, clearly_lower

_BUDGET = 1.2e12  # multiply-adds. Effort is planned by work and never by the clock, so that a seed repeats
_VARY_UNTIL, _LENGTHEN_UNTIL, _FOR_MEMBERS = 0.55, 0.85, 0.3  # shares of the budget
_FOLDS = 4
_CURVE, _LONG_CURVE = 16, 60  # steps from which filters are tried, and from which they are preferred
_ENOUGH_TO_VALIDATE = 1000
_MEMBERS = 6
_WEIGHTS_IN_ALL = 100_000  # fewer members are averaged where more would swell the workbook

Tried = list[tuple[Architecture, float]]  # each with its validation loss


class Fit(NamedTuple):
    model: Model
    curve: np.ndarray  # columns: iteration, training loss, validation loss
    validation_loss: float  # mean cross-entropy, or mean squared error of standardised targets
    validation_accuracy: float  # NaN for numbers
    memorised: bool
    tried: Tried
    reason: str  # "validated", "memorised", "unlearned" (not all could be memorised) or "stopped"
    iterations: int = 0  # where on the curve training was stopped
    errors: np.ndarray = np.zeros(0)  # of each validation case: the squared distance of its outputs from its answer


def fit_network(
    sequences: Sequences,
    targets: np.ndarray,
    *,
    classes: int = 0,
    cell: str | None = None,
    hidden: int | None = None,
    layers: int = 1,
    window: int | None = None,
    members: int | None = None,
    validation: np.ndarray | None = None,
    memorise: bool = False,
    seed: int = 0,
    effort: float = 1.0,
    progress: Callable[[float, str], object] | None = None,
    stop: Callable[[], object] | None = None,
) -> Fit:
    """Whatever is left as None is chosen by validation, on the cases in `validation` or else on folds of all.

    With `classes`, targets are class numbers, (cases,) or (cases, steps), and -1 is no answer. Without, they are
    (cases, outputs) or (cases, steps, outputs), and NaN is no answer. The final members train on every case;
    with `members=0` there are none, and the model is the one that was validated.
    """
    targets = np.asarray(targets)
    if not classes and targets.ndim == 1:
        targets = targets[:, None]
    readout = "every" if targets.ndim == (2 if classes else 3) else None
    given = {"cell": cell, "hidden": hidden, "readout": readout, "window": window}
    fixed: Fields = {name: value for name, value in given.items() if value is not None}
    fixed |= {"inputs": sequences.inputs, "outputs": int(classes) or targets.shape[-1], "layers": layers}
    fixed["target"] = "class" if classes else "number"
    recipe = first_recipe(sequences, fixed)
    table = answer_table(recipe.architecture, sequences, targets)
    if np.isnan(table).all():
        raise BadInput("answers", tr("there are none"), tr("Give at least one sequence an answer"))

    def poll(share: float) -> object:
        if progress:
            progress(min(share, 0.99), tr("Trying networks"))
        return stop and stop()

    trials = Trials(sequences, table, seed, bool(classes), _BUDGET * effort, poll)
    if memorise or (validation is None and len(sequences) < _FOLDS):
        return _memorise(trials, fixed)
    splits = _splits(table, validation, np.random.default_rng(seed))
    filtered = _try_filters(trials, recipe.architecture, splits, fixed)
    if filtered and cell == "conv":
        return _validated(filtered, filtered.model, [], trials)
    best, tried = _select(trials, recipe, splits, fixed)
    if filtered:
        tried.append((filtered.model.architecture, filtered.loss))
        beaten = clearly_lower(best.errors, filtered.errors, trials.least_gain)
        preferred = np.median(sequences.lengths) >= _LONG_CURVE and classes
        if (preferred and not beaten) or clearly_lower(filtered.errors, best.errors, trials.least_gain):
            return _validated(filtered, filtered.model, tried, trials)
    return _validated(best, _final_model(trials, best, members), tried, trials)


def _validated(trial: Trial, model: Model, tried: Tried, trials: Trials) -> Fit:
    reason, iterations = "stopped" if trials.stopped else "validated", int(trial.curve[trial.checks - 1, 0])
    return Fit(model, trial.curve, trial.loss, trial.accuracy, False, tried, reason, iterations, trial.errors)


def _try_filters(trials: Trials, like: Architecture, splits: list[Split], fixed: Fields) -> Trial | None:
    sequences, asked = trials.sequences, fixed.get("cell") == "conv"
    free = not fixed.keys() & {"cell", "hidden"} and np.median(sequences.lengths) >= _CURVE
    if sequences.vocabulary or fixed.keys() & {"readout", "window"} or like.layers > 1 or not (asked or free):
        return None
    architecture = filter_architecture(sequences, like, fixed.get("hidden"))
    if architecture is None or filter_work(architecture, sequences) > max(trials.budget, _BUDGET):
        return None
    return train_filters(architecture, trials, splits)


def _final_model(trials: Trials, best: Trial, members: int | None) -> Model:
    """Trained on every case. After a stop, the networks that were validated serve."""
    if members is None:
        affordable = _FOR_MEMBERS * trials.budget / (best.recipe.work(trials.sequences) * best.checks / CHECKS)
        members = max(1, int(min(_MEMBERS, affordable, _WEIGHTS_IN_ALL / best.recipe.architecture.size)))
    if members and not trials.stopped:
        everything = np.arange(len(trials.sequences))
        final = trials.run(best.recipe, [(everything, everything[:0])] * members, best.checks)
        if not trials.stopped:
            return final.model
    return replace(best.model, weights=best.model.weights[: members or 1])


def _splits(table: np.ndarray, validation: np.ndarray | None, random: np.random.Generator) -> list[Split]:
    """Each class, or each range of numbers, is dealt evenly among the folds."""
    everything = np.arange(len(table))
    if validation is not None:
        return [(np.setdiff1d(everything, validation), np.asarray(validation))] * 2
    shuffled = random.permutation(everything)
    dealt = shuffled[np.argsort(table[shuffled, 0, 0], kind="stable")]
    folds = max(_FOLDS, len(table) // _ENOUGH_TO_VALIDATE)
    used = _FOLDS if len(table) <= _ENOUGH_TO_VALIDATE else 2
    return [(np.setdiff1d(everything, dealt[fold::folds]), dealt[fold::folds]) for fold in range(used)]


def _select(trials: Trials, recipe: Recipe, splits: list[Split], fixed: Fields) -> tuple[Trial, Tried]:
    """Change one thing at a time, and keep a change only if it clearly helps."""

    def cost(candidate: Recipe) -> float:
        return candidate.work(trials.sequences) * len(splits)

    def within(candidate: Recipe, work: float) -> Recipe:
        return with_updates(candidate, candidate.updates * min(1.0, work / cost(candidate)))

    def better(candidate: Recipe, than: Trial) -> Trial:
        unbeatable = than.errors.sum() <= trials.least_gain
        if unbeatable or candidate in seen or trials.stopped:
            return than
        trial = trials.run(candidate, splits)
        seen[candidate] = trial.loss
        return trial if not trials.stopped and clearly_lower(trial.errors, than.errors, trials.least_gain) else than

    best = trials.run(within(recipe, trials.budget / 16), splits)
    seen = {best.recipe: best.loss}
    text = bool(trials.sequences.vocabulary)
    rounds = 2 if text or recipe.architecture.cell == "mlp" else 1  # there, one topic's best depends more on the others
    for topic in TOPICS * rounds:
        for candidate in variations(best.recipe, topic, fixed, text):
            if trials.work + cost(candidate) < _VARY_UNTIL * trials.budget:
                best = better(candidate, best)
    while best.checks > CHECKS // 2:  # it was still improving, so try training for longer
        longer = with_updates(best.recipe, max(3 * best.recipe.updates, recipe.updates))
        longer = within(longer, _LENGTHEN_UNTIL * trials.budget - trials.work)
        trial = better(longer, best) if longer.updates >= 1.5 * best.recipe.updates else best
        if trial is best:
            break
        best = trial
    return best, [(candidate.architecture, loss) for candidate, loss in seen.items()]


def _memorise(trials: Trials, fixed: Fields) -> Fit:
    """The smallest network that gets every case right."""
    everything = np.arange(len(trials.sequences))
    sizes = [fixed["hidden"]] * 4 if "hidden" in fixed else [2, 3, 4, 8, 16, 32, 64]
    cells = ("mlp", "mlp") if trials.sequences.steps == 1 else ("rnn", "gru")
    best, learned = None, False
    for attempt, hidden in enumerate(size for size in sizes for _ in range(4)):
        chosen: Fields = {"cell": cells[0] if hidden <= 16 else cells[1], "hidden": hidden}
        architecture = Architecture(**chosen | fixed)
        rate = min(0.1, 0.2 / hidden**0.75)
        recipe = Recipe(architecture, 1000, min(len(everything), 128), rate, input_gain=1.0, long_memory=True)
        recipe = with_updates(recipe, 1000 * min(1.0, trials.budget / 8 / recipe.work(trials.sequences)))
        trial = trials.run(recipe, [(everything, everything)], CHECKS, first_seed=attempt)
        learned = trial.accuracy == 1.0 if architecture.target == "class" else trial.loss < 1e-4
        if best is None or learned or trial.errors.sum() < 0.95 * best.errors.sum():
            best = trial
        if learned or trials.stopped or trials.work > trials.budget / 2:
            break
    assert best is not None
    curve = np.column_stack([best.curve[:, [0, 2]], np.full(len(best.curve), np.nan)])
    reason = "memorised" if learned else "stopped" if trials.stopped else "unlearned"
    return Fit(best.model, curve, np.nan, np.nan, True, [], reason, int(curve[-1, 0]))
