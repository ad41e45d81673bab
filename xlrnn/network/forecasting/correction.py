"""One recurrent network for all the series, which foretells the combination's errors where it can.

It reads a series' last WINDOW steps and then the steps ahead, and gives a correction at each of those.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from xlrnn.network.choose import Fit, fit_network
from xlrnn.network.forecasting.combination import Combination, Observed
from xlrnn.network.forecasting.smoothing import WINDOW
from xlrnn.network.model import Model
from xlrnn.network.scaling import centre_and_unit
from xlrnn.network.sequences import Sequences

fit_small_network = partial(fit_network, cell="gru", hidden=8, window=1, members=1, effort=0.1)
REACH = 24  # the steps ahead that it corrects
_FEWEST_WINDOWS, _MOST_WINDOWS = 48, 3000
_VALIDATION_SHARE = 0.25  # of each series' windows: the latest
_LUCK = 4.0  # independent errors' worth of variance that a network explains by chance
_LARGEST_ERROR = 6.0  # in usual errors: an outlier must not outweigh all else


def network_inputs(history: Observed, combination: Combination, origins: np.ndarray, paths: np.ndarray) -> np.ndarray:
    """(origins, steps, inputs): the standardised value or its forecast; 1 if it lies ahead; the drivers."""
    steps = origins[:, None] + np.arange(-WINDOW, paths.shape[1])
    past = history.values[steps[:, :WINDOW]]
    spread = past.std(axis=1, keepdims=True) + combination.scale
    standardised = (np.hstack([past, paths]) - past.mean(axis=1, keepdims=True)) / spread
    centres, sizes = centre_and_unit(history.drivers)
    return np.dstack([standardised, steps >= origins[:, None], (history.drivers[steps] - centres) / sizes])


def corrections(
    network: Model, history: Observed, combination: Combination, origins: np.ndarray, paths: np.ndarray
) -> np.ndarray:
    """What to add to `paths`. None is made from an origin with less than a window before it."""
    added, usable = np.zeros(paths.shape), origins >= WINDOW
    if usable.any():
        inputs = network_inputs(history, combination, origins[usable], paths[usable, :REACH])
        added[usable, :REACH] = combination.scale * network.predict(Sequences.of(inputs))[:, WINDOW:, 0]
    return added


def train_network(
    histories: Sequence[Observed], combinations: Sequence[Combination], horizon: int, train: Callable[..., Fit]
) -> Fit | None:
    """On the values that each combination was fitted to. None if there are too few, or if it earns no share."""
    ahead, room = min(horizon, REACH), max(_MOST_WINDOWS // len(histories), 4)
    parts = [_windows(history, own, ahead, room) for history, own in zip(histories, combinations, strict=True)]
    inputs, targets, latest = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
    # Short series have one window each, which leaves none to train on, however many series there are.
    if len(inputs) < _FEWEST_WINDOWS or (~latest).sum() < _FEWEST_WINDOWS / 2 or not np.nanstd(targets) > 1e-3:
        return None
    fit = train(Sequences.of(inputs), targets[:, :, None], validation=np.flatnonzero(latest))
    uncorrected = np.nanmean(np.square(targets[latest])) / np.nanvar(targets)  # in the validation loss's units
    # Windows overlap, so they hold about one independent error each, and fewer where they reach far.
    evidence = latest.sum() / np.sqrt(ahead) * (1 - fit.validation_loss / max(uncorrected, 1e-9))
    if not evidence > _LUCK:
        return None
    for blocks in fit.model.members:
        blocks["output"] *= 1 - _LUCK / evidence
        blocks["output_bias"] *= 1 - _LUCK / evidence
    return fit


def _windows(history: Observed, combination: Combination, ahead: int, room: int) -> tuple[np.ndarray, ...]:
    """Inputs, targets in usual errors, and whether each window is among the latest."""
    count = len(combination.members[0].errors)
    origins = np.arange(WINDOW, count - ahead + 1)
    origins = origins[:: -max(1, min(ahead, len(origins) // room))][:room]
    paths = combination.project(history, origins, ahead)
    steps = origins[:, None] + np.arange(ahead)
    errors = np.clip((history.values[steps] - paths) / combination.scale, -_LARGEST_ERROR, _LARGEST_ERROR)
    targets = np.hstack([np.full((len(origins), WINDOW), np.nan), np.where(history.known[steps], errors, np.nan)])
    latest = np.arange(len(origins)) < _VALIDATION_SHARE * len(origins)
    return network_inputs(history, combination, origins, paths), targets, latest
