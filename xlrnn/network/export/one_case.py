"""A large network in array formulas that Excel 2007 and Calc know, for the one case on the Try sheet."""

from dataclasses import dataclass

import numpy as np

from xlrnn.formula.address import Area
from xlrnn.messages import tr
from xlrnn.network.export.equations import step_equations
from xlrnn.network.export.network_sheet import NetworkCells
from xlrnn.network.export.neurons import TOP, Neurons
from xlrnn.network.export.results import columns_of, rows_of
from xlrnn.network.fused.cells import CELLS

_MOST_SHOWN = 20_000  # values of a layer with no memory. More are pooled without being written down


@dataclass
class ArrayNetwork:
    neurons: Neurons
    network: NetworkCells
    vocabulary: int  # if the inputs are one column of positions among so many words; else 0
    states: list[np.ndarray]  # each member's top layer, as the kernel found it: that saves evaluating its formulas

    def write(self, inputs: Area, length: str) -> list[Area]:
        """Returns each member's outputs. `length` is a formula for the number of steps."""
        architecture, neurons = self.network.architecture, self.neurons
        self._length = neurons.array(tr("Steps"), 1, 1, f"MAX(1,{length})", "cell center").absolute
        self._count = f"ROUNDUP({self._length}/{architecture.stride},0)"
        frames = self._frames(inputs)
        self._numbers = neurons.sheet.area(TOP, 2, frames.shape[0]).absolute
        return [self._member(frames, weights, number) for number, weights in enumerate(self.network.members, 1)]

    def _frames(self, inputs: Area) -> Area:
        architecture, sheet = self.network.architecture, self.neurons.sheet
        if architecture.window == architecture.stride == 1:
            return inputs
        steps, width = inputs.shape
        frames = self.neurons.reserve(tr("Frames"), -(-steps // architecture.stride), architecture.window * width)
        every, numbers = (sheet.area(TOP, 2, count).absolute for count in (steps, frames.shape[0]))
        for place, offset in enumerate(architecture.offsets.tolist()):
            step = f"{numbers}*{architecture.stride}{offset:+}"
            step = f"IF({step}<1,1,IF({step}>{self._length},{self._length},{step}))"
            for column in range(width):
                text = f"LOOKUP({step},{every},{columns_of(inputs, column).absolute})"
                sheet.array_formula(columns_of(frames, place * width + column), text, "cell decimal", spills=False)
        return frames

    def _member(self, frames: Area, weights: dict[str, Area], number: int) -> Area:
        architecture, neurons = self.network.architecture, self.neurons
        prefix = f"{number}: " if self.network.members[1:] else ""
        for layer in range(1, architecture.layers + 1):
            title = prefix + tr("Hidden layer {number}", number=layer)
            if CELLS[architecture.cell].recurrent or (self.vocabulary and layer == 1):
                known = self.states[number - 1] if self.states and layer == architecture.layers else np.empty((0, 0))
                frames = self._step_by_step(frames, weights, layer, title, known[np.isfinite(known).all(axis=1)])
                continue
            text = f"TANH({self._given(frames, weights, layer, 0)})"
            pooled_at_once = layer == architecture.layers and architecture.readout == "mean"
            if pooled_at_once and frames.shape[0] * architecture.hidden > _MOST_SHOWN:
                return self._outputs(neurons.array(title, 1, architecture.hidden, self._mean(text)), weights, prefix)
            frames = neurons.array(title, frames.shape[0], architecture.hidden, text)
        pooled = frames if frames.shape[0] == 1 and not architecture.pools[1:] else self._pooled(frames, prefix)
        return self._outputs(pooled, weights, prefix)

    def _given(self, signals: Area, weights: dict[str, Area], layer: int, gate: int) -> str:
        units = self.network.architecture.hidden
        matrix, bias = (columns_of(weights[f"{at}{layer}"], gate * units, units).absolute for at in ("input", "bias"))
        if not self.vocabulary or layer > 1:
            return f"MMULT({signals.absolute},{matrix})+{bias}"
        words = enumerate(cell.a1 for cell in signals.cells())  # each picks its row of the matrix; 0 is unknown
        rows = [f"({at}>0)*INDEX({matrix},MAX({at},1)+{place * self.vocabulary},0)" for place, at in words]
        return "+".join([*rows, bias])

    def _step_by_step(self, frames: Area, weights: dict[str, Area], layer: int, title: str, known: np.ndarray) -> Area:
        architecture, equations = self.network.architecture, step_equations(self.network.architecture.cell)
        steps, units = frames.shape[0], architecture.hidden
        titles = {"state": title, "memory": tr("{layer}, memory", layer=title)}
        blocks = {name: self.neurons.reserve(own, steps, units) for name, own in titles.items() if name in equations}
        for step in range(steps):
            names = {f"old_{name}": rows_of(block, step - 1).a1 if step else "0" for name, block in blocks.items()}
            for gate in range(len(CELLS[architecture.cell].gates)):
                names[f"given{gate}"] = self._given(rows_of(frames, step), weights, layer, gate)
                names[f"fed{gate}"] = "0"
                if step and f"recurrent{layer}" in weights:
                    recurrent = columns_of(weights[f"recurrent{layer}"], gate * units, units)
                    names[f"fed{gate}"] = f"MMULT({names['old_state']},{recurrent.absolute})"
            for name, equation in equations.items():
                text = equation.format(**names)
                names[name] = rows_of(blocks[name], step).a1 if name in blocks else f"({text})"
                if name in blocks:
                    values = known[step].tolist() if name == "state" and step < len(known) else None
                    line = rows_of(blocks[name], step)
                    self.neurons.sheet.array_formula(line, text, "cell decimal", spills=False, values=values)
        return blocks["state"]

    def _mean(self, states: str) -> str:
        return f"MMULT(TRANSPOSE(--({self._numbers}<={self._count})),{states})/{self._count}"

    def _pooled(self, states: Area, prefix: str) -> Area:
        pools, units, sheet = self.network.architecture.pools, states.shape[1], self.neurons.sheet
        pooled = self.neurons.reserve(prefix + tr("Read-out"), 1, len(pools) * units)
        for index, pool in enumerate(pools):
            own = columns_of(pooled, index * units, units)
            if pool == "max":
                for unit in range(units):
                    text = f"MAX(IF({self._numbers}<={self._count},{columns_of(states, unit).a1},-1))"
                    sheet.array_formula(columns_of(own, unit), text, "cell decimal", spills=False)
            else:
                text = self._mean(states.a1) if pool == "mean" else f"INDEX({states.a1},{self._count},0)"
                sheet.array_formula(own, text, "cell decimal", spills=False)
        return pooled

    def _outputs(self, pooled: Area, weights: dict[str, Area], prefix: str) -> Area:
        architecture = self.network.architecture
        text = f"MMULT({pooled.a1},{weights['output'].absolute})+{weights['output_bias'].absolute}"
        scores = self.neurons.array(prefix + tr("Score"), 1, architecture.outputs, text)
        if architecture.target == "number":
            return scores
        odds = f"EXP({scores.a1}-MAX({scores.a1}))"
        return self.neurons.array(prefix + tr("Probability"), 1, scores.size, f"{odds}/SUM({odds})", "cell percent")
