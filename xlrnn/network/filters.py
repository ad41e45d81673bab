"""A convolutional network whose filters are drawn at random, so that only its last layer is learned.

Each unit counts how often a pattern of nine steps, at its own spacing, passes a threshold: the method of MiniRocket
(Dempster, Schmidt and Webb 2021). With few long sequences, it beats networks that learn all their weights.
"""

from dataclasses import replace

import numpy as np

from xlrnn.network.architecture import Architecture
from xlrnn.network.linear import Linear, ridge, softmax
from xlrnn.network.model import Model
from xlrnn.network.recipe import Recipe
from xlrnn.network.scaling import centre_and_unit
from xlrnn.network.sequences import Sequences
from xlrnn.network.trials import Split, Trial, Trials

_UNITS, _FEWEST_UNITS = 1024, 256
_MOST_FILTER_WEIGHTS = 100_000
_FRAMES = 500  # a longer sequence is sampled
_TAPS = np.arange(-4, 5)
_STEEPNESS = 100.0  # makes tanh a step, at the scale of a filter's usual outputs
_SMALLEST_SPREAD = 0.03  # keeps a unit that hardly varies from being magnified


def filter_architecture(sequences: Sequences, like: Architecture, hidden: int | None = None) -> Architecture | None:
    """Filters as wide as the sequences are long. None if there are too many channels."""
    steps = int(np.median(sequences.lengths))
    spacings = min(max(steps // 8, 1).bit_length(), 9)
    window = 5 + 4 * spacings
    units = hidden or min(_UNITS, _MOST_FILTER_WEIGHTS // (window * sequences.inputs))
    if units < _FEWEST_UNITS and not hidden:
        return None
    stride = -(-steps // _FRAMES) | 1  # odd, or it might fall in with signals that alternate
    return replace(like, cell="conv", hidden=units, layers=1, readout="mean", window=window, stride=stride)


def filter_work(architecture: Architecture, sequences: Sequences) -> float:
    """Of computing the units and of solving for the last layer."""
    frames, units = sequences.lengths.sum() / architecture.stride, architecture.hidden
    return float(frames * architecture.size + 100 * len(sequences) * units * min(units, len(sequences)))


def train_filters(architecture: Architecture, trials: Trials, splits: list[Split]) -> Trial | None:
    """The errors are those on `splits`, and the model has seen every case."""
    sequences, targets = trials.sequences, trials.targets
    filters = _random_filters(architecture, sequences, np.random.default_rng(trials.seed))
    features = np.empty((len(sequences), architecture.hidden))
    for case in range(len(sequences)):
        if trials.poll():
            return None
        features[case] = np.tanh(filters(_frames(architecture, sequences, case))).mean(axis=0)
    spread = features.std(axis=0) + _SMALLEST_SPREAD
    features /= spread

    classes = architecture.target == "class"
    wanted = (targets[:, 0] == np.arange(architecture.outputs)).astype(float) if classes else targets[:, 0]
    answered = ~np.isnan(targets[:, 0]).any(axis=1)

    def last_layer(cases: np.ndarray) -> Linear:
        return ridge(features[cases[answered[cases]]], wanted[cases[answered[cases]]])

    scores = np.concatenate([last_layer(training)(features[validation]) for training, validation in splits])
    judged = np.concatenate([validation for _, validation in splits])
    gain = _confidence(scores, wanted[judged]) if classes else 1.0
    scores *= gain
    differences = (softmax(scores) if classes else scores) - wanted[judged]
    differences /= 1.0 if classes else centre_and_unit(wanted)[1]
    errors = np.where(answered[judged], np.square(differences).sum(axis=1), 0.0)
    scores, actual = scores[answered[judged]], wanted[judged[answered[judged]]]
    loss, accuracy = errors.sum() / actual.size, np.nan
    if classes:
        loss = -np.log((softmax(scores) * actual).sum(axis=1) + 1e-300).mean()
        accuracy = float(np.mean(scores.argmax(axis=1) == actual.argmax(axis=1)))

    final = last_layer(np.arange(len(sequences)))
    blocks = filters.weights, filters.bias, gain * final.weights / spread[:, None], gain * final.bias
    model = Model(architecture, np.concatenate([block.ravel() for block in blocks])[None])
    return Trial(Recipe(architecture, 0, 0), 1, np.array([[0, np.nan, loss]]), accuracy, errors, model)


def _frames(architecture: Architecture, sequences: Sequences, case: int) -> np.ndarray:
    frames = architecture.frames(sequences[case : case + 1])
    return frames.values[0, : frames.lengths[0]]


def _random_filters(architecture: Architecture, sequences: Sequences, random: np.random.Generator) -> Linear:
    """Each threshold is a random quantile of what its filter gives on one of the sequences."""
    offsets, channels = architecture.offsets, architecture.inputs
    spacings = 2 ** np.arange(int(offsets.max() // _TAPS.max()).bit_length())
    weights = np.zeros((architecture.hidden, len(offsets), channels))
    for unit in weights:
        places = np.searchsorted(offsets, random.choice(spacings) * _TAPS)
        count = min(channels, int(2 ** random.uniform(0, np.log2(min(channels, 9) + 1))))
        for channel in random.choice(channels, count, replace=False):
            pattern = random.permutation(np.where(_TAPS < -1, 2.0, -1.0))  # adds up to 0, and so ignores the level
            of_changes = random.random() < 0.5
            unit[places, channel] = np.diff(pattern[1:], prepend=0, append=0) if of_changes else pattern
    weights = (weights / centre_and_unit(sequences.values[sequences.present])[1]).reshape(architecture.hidden, -1)

    biases = np.empty(architecture.hidden)
    for index, case in enumerate(random.integers(len(sequences), size=len(biases))):
        outputs, share = _frames(architecture, sequences, case) @ weights[index], random.random()
        low, threshold, high = np.quantile(outputs, np.clip([share - 0.25, share, share + 0.25], 0, 1))
        gain = _STEEPNESS / (high - low + 1e-3)
        weights[index] *= gain
        biases[index] = -threshold * gain
    return Linear(weights.T, biases)


def _confidence(scores: np.ndarray, wanted: np.ndarray) -> float:
    """The factor that turns least-squares scores into the best probabilities."""
    return float(min(np.geomspace(0.5, 60, 20), key=lambda gain: np.square(softmax(gain * scores) - wanted).sum()))
