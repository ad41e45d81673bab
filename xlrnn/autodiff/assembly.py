"""Turns nodes into the kernel's instructions: gives them registers, and lays their constants out tile by tile."""

import numpy as np

from xlrnn.autodiff.graph import Tables
from xlrnn.autodiff.instructions import BLOCKED_SUM, RUN_FIELDS, SNAPPED, WEIGHTED_SUM, WIDTH
from xlrnn.autodiff.machine.lanes import aligned_zeros
from xlrnn.autodiff.pairing import pair_sums
from xlrnn.autodiff.primitives import ACTIVATIONS, INPUT, SNAPPED_SUM, SUM, SUMS
from xlrnn.autodiff.rows import IN_A_ROW, SLOPE, SLOPED

# Fields of the kernel's STEP.
Fields = dict[str, int]


class _Pile:
    """Arrays that will stand end to end."""

    def __init__(self, dtype: type, *row_shape: int) -> None:
        self._dtype, self._row_shape, self.length = dtype, row_shape, 0
        self._parts: list[np.ndarray] = [np.empty((0, *row_shape), dtype)]

    def add(self, part: np.ndarray) -> int:
        self._parts.append(part)
        self.length += len(part)
        return self.length - len(part)

    def joined(self) -> np.ndarray:
        aligned = aligned_zeros((self.length, *self._row_shape), self._dtype)
        return np.concatenate(self._parts, out=aligned, casting="unsafe")


class Assembly:
    """Memory holds the inputs, then nodes in the order in which they run, up to `slots`, then constants."""

    def __init__(self, tables: Tables, wanted: np.ndarray, slots: int) -> None:
        self.tables, self.wanted, self.slots = tables, wanted, slots
        self.code, self.terms, self.links = _Pile(np.int32, 6), _Pile(np.int32, 2), _Pile(np.int32)
        self.data, self.constants, self.runs = _Pile(np.float64), _Pile(np.float64), _Pile(np.int32, len(RUN_FIELDS))
        self.multiplied = _Pile(np.int32)  # for each WIDTH numbers of `data`, an input that they multiply, or -1
        self.slot_of = np.zeros(len(wanted), np.int64)
        self._register_of = np.full(len(wanted), -1, np.int32)

    def singles(self, nodes: np.ndarray) -> Fields:
        places, counts = self.tables.operand_places(nodes)
        sources = self.tables.sources[places]
        operands = self.slot_of[sources]
        operands[sources < 0] = self._constant_slots(self.tables.constants[places[sources < 0]])
        return self._listed(self._instructions(nodes, self.slot_of[nodes], operands, counts, sources >= 0), nodes)

    def lanes(self, members: np.ndarray, exported: np.ndarray, spacing: int = 0) -> Fields:
        """`members` has a line of nodes for every lane, and `exported` says which of its columns go to memory.

        With `spacing`, the lines are all the same nodes, and the lanes' own inputs (IN_A_ROW) lie that far apart.
        """
        tables, model = self.tables, members[0]
        tiles = -(-len(members) // WIDTH)
        places, counts = tables.operand_places(model)
        owners = np.repeat(np.arange(len(model)), counts)
        sources, offsets = tables.sources[places], places - tables.starts[model][owners]
        first_places = tables.starts[members[:1] if spacing else members].T

        def across(array: np.ndarray, operands: np.ndarray) -> np.ndarray:
            """Those operands in every lane."""
            return array[first_places[owners[operands]] + offsets[operands, None]]

        self._register_of[model] = np.arange(len(model))
        own = np.where(sources >= 0, self._register_of[sources], -1)
        self._register_of[model] = -1

        constants = np.flatnonzero(sources < 0)
        outside = np.flatnonzero((sources >= 0) & (own < 0))
        values = across(tables.constants, constants)
        uniform = np.zeros(len(places), bool)
        uniform[constants] = (values == values[:, :1]).all(axis=1)
        uniform[outside] = self.wanted[sources[outside]] & IN_A_ROW == 0
        in_sum = np.isin(tables.operations[model], SUMS)
        weighted, from_memory = _weighted_sums(in_sum, owners, offsets, uniform, sources)

        gathers, columns = outside[~from_memory[outside]], ~from_memory[constants]
        slots = self.slot_of[across(tables.sources, gathers)]
        if spacing:
            slots = slots + np.where(uniform[gathers, None], 0, spacing * np.arange(WIDTH))
        gathered, gather_numbers = _distinct(slots)
        data, column_numbers = _distinct(values[columns])
        partners = np.where(in_sum[owners], np.arange(len(places)) - offsets + (offsets ^ 1), np.arange(len(places)))
        self.multiplied.add(np.tile(_multiplied(tables, sources[partners[constants[columns]]], column_numbers), tiles))
        active = len(gathered) + len(model)
        targets = len(gathered) + _registers(tables.operations[model], own, counts, exported)
        operands = targets[own]
        operands[outside] = self.slot_of[sources[outside]]
        operands[gathers] = gather_numbers
        operands[constants[columns]] = active + column_numbers
        operands[constants[~columns]] = self._constant_slots(values[~columns, 0])
        turned = np.flatnonzero(from_memory & (offsets % 2 == 0))  # the number in memory comes second
        operands[turned], operands[turned + 1] = operands[turned + 1], operands[turned]

        code = self._instructions(model, targets, operands, counts, sources >= 0)
        code[weighted, 0] = WEIGHTED_SUM
        # Folding the weights' gradients afterwards costs about as much as two tiles gain.
        plain = weighted & (len(members) > 2 * WIDTH or counts.sum() > 8 * self.slots)
        plain[owners[from_memory & ((sources < 0) | (tables.operations[sources] != INPUT))]] = False
        order = pair_sums(code, operands, counts, plain, self.wanted[model] & SLOPE, active, self.runs.add)
        links = np.hstack([np.tile(targets[exported], (tiles, 1)), _in_tiles(gathered, tiles)])
        return self._listed(code[order], model[order]) | {
            "folded": int(operands[(code[owners, 0] == BLOCKED_SUM) & (offsets % 2 == 1)].max(initial=-1)) + 1,
            "count": tiles,
            "links": self.links.add(links.ravel()),
            "constants": self.data.add(_in_tiles(data, tiles).ravel()),
            "columns": len(data),
            "gathers": len(gathered),
            "exports": len(targets[exported]),
            "active": active,
        }

    def _constant_slots(self, values: np.ndarray) -> np.ndarray:
        distinct, numbers = np.unique(values, return_inverse=True)
        return self.slots + self.constants.add(distinct) + numbers

    def _instructions(
        self, nodes: np.ndarray, targets: np.ndarray, operands: np.ndarray, counts: np.ndarray, varies: np.ndarray
    ) -> np.ndarray:
        operations = self.tables.operations[nodes]
        sums = np.isin(operations, SUMS)
        code = np.zeros((len(nodes), 6), np.int64)
        code[:, 0], code[:, 1] = np.where(sums, SUM, operations), targets
        code[operations == SNAPPED_SUM, 5] = SNAPPED
        code[sums, 3] = self.terms.add(operands[np.repeat(sums, counts)].reshape(-1, 2)) + np.cumsum(counts[sums] // 2)
        code[sums, 2] = code[sums, 3] - counts[sums] // 2
        others = np.flatnonzero(~sums)
        for operand in range(3):
            place = (np.cumsum(counts) - counts)[others] + np.minimum(operand, counts[others] - 1)
            code[others, 2 + operand] = operands[place]
            code[others, 5] |= (SLOPED[operations[others], operand] & varies[place]) << operand
        return code

    def _listed(self, code: np.ndarray, nodes: np.ndarray) -> Fields:
        back = code[self.wanted[nodes] & SLOPE > 0][::-1]
        first, first_back = self.code.add(code), self.code.add(back)
        return {"first": first, "stop": first_back, "first_back": first_back, "stop_back": first_back + len(back)}


def _weighted_sums(
    in_sum: np.ndarray, owners: np.ndarray, offsets: np.ndarray, uniform: np.ndarray, sources: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The sums in which each term has a factor that all lanes share, and those factors: they need no register."""
    left = np.flatnonzero(in_sum[owners] & (offsets % 2 == 0))
    weighted = in_sum.copy()
    weighted[owners[left[~(uniform[left] | uniform[left + 1])]]] = False
    left = left[weighted[owners[left]]]
    takes_left = uniform[left] & (~uniform[left + 1] | (sources[left] >= 0))
    from_memory = np.zeros(len(owners), bool)
    from_memory[np.where(takes_left, left, left + 1)] = True
    return weighted, from_memory


def _multiplied(tables: Tables, factors: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """For each column of data, an input among the factors that multiply it, or -1."""
    inputs = np.full(columns.max(initial=-1) + 1, -1)
    is_input = (factors >= 0) & (tables.operations[factors] == INPUT)
    inputs[columns[is_input]] = factors[is_input]
    return inputs


def _registers(operations: np.ndarray, own: np.ndarray, counts: np.ndarray, exported: np.ndarray) -> np.ndarray:
    """An activation overwrites a sum that nothing else reads, so that fewer registers need stay in the cache."""
    registers = np.arange(len(operations))
    readers = np.bincount(np.append(own[own >= 0], exported), minlength=len(operations))
    activations = np.flatnonzero(np.isin(operations, ACTIVATIONS))
    feeders = own[(np.cumsum(counts) - counts)[activations]]
    in_place = (feeders >= 0) & np.isin(operations[feeders], SUMS) & (readers[feeders] == 1)
    registers[activations[in_place]] = feeders[in_place]
    return registers


def _distinct(lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    numbers: dict[bytes, int] = {}
    which = np.array([numbers.setdefault(line.tobytes(), len(numbers)) for line in lines], np.int64)
    return lines[np.unique(which, return_index=True)[1]], which


def _in_tiles(lines: np.ndarray, tiles: int) -> np.ndarray:
    """A row for each tile. Spare lanes repeat the last one, so that they raise no error of their own."""
    lanes = np.minimum(np.arange(tiles * WIDTH), lines.shape[1] - 1)
    return lines[:, lanes].reshape(len(lines), tiles, WIDTH).transpose(1, 0, 2).reshape(tiles, len(lines) * WIDTH)
