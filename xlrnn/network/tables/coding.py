"""Scaling and codes: learned from the training rows, and applied alike to every row after."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from xlrnn.errors import BadInput
from xlrnn.formula.spelling import label_key
from xlrnn.messages import tr
from xlrnn.network.sequences import Sequences
from xlrnn.network.tables.cases import Cases, is_known
from xlrnn.network.tables.layout import Channel, Layout
from xlrnn.network.tables.table import spellings

MAX_CATEGORIES = 200
MAX_VOCABULARY = 2000
MAX_VALUES = 100_000_000  # sequences x longest length x coded inputs
_ENOUGH_TOKENS = 1000


class Code(NamedTuple):
    """Numbers are centred and scaled. Each label has an input of its own, which is 1 or 0."""

    centre: float = 0.0
    scale: float = 1.0
    labels: tuple[str, ...] = ()
    shares: tuple[float, ...] = ()  # how common each category was: what stands in for a missing or unseen one

    @property
    def size(self) -> int:
        return len(self.labels) or 1


@dataclass(frozen=True)
class Coding:
    layout: Layout
    codes: tuple[Code, ...]  # one for each channel
    units: dict[str, str] = field(default_factory=dict)  # by heading, where the training rows' cells had one

    @classmethod
    def learn(cls, layout: Layout, cases: Cases, training: np.ndarray) -> "Coding":
        """`training` is true for the sequences to learn from."""
        steps = training[cases.owners]
        pairs = zip(layout.channels, cases.inputs, strict=True)
        codes = tuple(_learn(channel, values[steps & is_known(values)], cases) for channel, values in pairs)
        return cls(layout, codes, cases.lines[0][0].units([*layout.columns, layout.target]))

    @property
    def size(self) -> int:
        return sum(code.size for code in self.codes)

    def encode(self, cases: Cases) -> Sequences:
        size = 1 if self.layout.text else self.size
        if len(cases) * cases.lengths.max() * size > MAX_VALUES:
            cause = tr("sequences x steps x inputs comes to more than {count:,} numbers", count=MAX_VALUES)
            raise BadInput(cases.lines[0][0].title, cause, tr("Use fewer rows, steps or columns"))
        if self.layout.text:
            return Sequences.of(np.split(self.positions(cases, 0), cases.starts[1:]), self.size)
        blocks = []
        for index, code in enumerate(self.codes):
            if code.labels:
                blocks.append(np.vstack([np.eye(code.size), code.shares])[self.positions(cases, index)])
            else:
                blocks.append((self.filled(cases, index)[:, None] - code.centre) / code.scale)
        return Sequences.of(np.split(np.hstack(blocks), cases.starts[1:]))

    def positions(self, cases: Cases, index: int) -> np.ndarray:
        """Which of a channel's labels each step has; -1 for none."""
        labels = self.codes[index].labels
        keys = labels if self.layout.text else map(label_key, labels)
        position = {key: number for number, key in enumerate(keys)}
        return np.array([position.get(key, -1) for key in cases.inputs[index]])

    def filled(self, cases: Cases, index: int) -> np.ndarray:
        """A channel's numbers. A gap lies on the line between its neighbours; with none, it is the training mean."""
        values, starts = cases.inputs[index].copy(), cases.starts
        for case in np.unique(cases.owners[np.isnan(values)]):
            own = values[starts[case] : starts[case] + cases.lengths[case]]
            own[:] = bridged(own) if is_known(own).any() else self.codes[index].centre
        return values

    def notes(self, cases: Cases) -> list[str]:
        """What had to be made up, and where it first was."""
        counts, firsts = Counter[str](), dict[str, str]()
        for index, channel in enumerate(self.layout.channels):
            cells = cases.starts if len(channel.columns) < self.layout.width else np.arange(len(cases.inputs[index]))
            for treatment, faulty in self._made_up(cases, index).items():
                steps = cells[faulty[cells]]
                if len(steps):
                    counts[treatment] += len(steps)
                    firsts.setdefault(treatment, cases.where(self.layout, channel, steps[0]))
        return [
            tr("{treatment}: {count:,}, the first at {cell}.", treatment=treatment, count=count, cell=firsts[treatment])
            for treatment, count in counts.items()
        ]

    def _made_up(self, cases: Cases, index: int) -> dict[str, np.ndarray]:
        """Each treatment of a channel's values, and the steps that needed it."""
        known = is_known(cases.inputs[index])
        if self.layout.channels[index].kind == "number":
            return {tr("Missing numbers were filled in from their neighbours, or with the training mean"): ~known}
        unseen = known & (self.positions(cases, index) < 0)
        if self.layout.text:
            return {tr("Unseen or rare words or characters were read as unknown"): unseen}
        missing = ~known & any(self.codes[index].shares)
        return {
            tr("Missing categories were read as the training rows' average mix"): missing,
            tr("Categories that training never saw were read as its average mix"): unseen,
        }


def bridged(values: np.ndarray) -> np.ndarray:
    """Gaps filled along a straight line, and level beyond the first and last value."""
    known = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(len(values)), known, values[known])


def _learn(channel: Channel, values: np.ndarray, cases: Cases) -> Code:
    if not len(values):
        cause = tr('the training rows have no value under "{name}"', name=channel.name)
        raise BadInput(cases.lines[0][0].title, cause, tr("Fill it in, or leave the column out"))
    if channel.kind == "number":
        return Code(float(values.mean()), float(values.std()) if np.ptp(values) else 1.0)
    counts = Counter(values.tolist())
    if channel.kind == "category":
        common = dict(counts.most_common(MAX_CATEGORIES))
        keys = [key for key in counts if key in common]
        spelled = spellings([cell for name in channel.columns for cell in cases.cells(name)])
        total = sum(common.values()) if len(keys) > 1 else math.inf  # a lone label is a tick, and a blank means no
        return Code(labels=tuple(spelled[key] for key in keys), shares=tuple(common[key] / total for key in keys))
    # Leaving out what occurs once lets training meet unknown words, as prediction will.
    least = 2 if len(values) >= _ENOUGH_TOKENS and max(counts.values()) > 1 else 1
    counts.pop("\ufffd", None)
    return Code(labels=tuple(token for token, count in counts.most_common(MAX_VOCABULARY) if count >= least) or ("?",))
