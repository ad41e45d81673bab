"""Schedules a graph for the kernel, in one of two ways: with its own rows in the lanes, or with all of it in each."""

from collections.abc import Sequence

import numpy as np

from xlrnn.autodiff import costs, kernel
from xlrnn.autodiff.assembly import Assembly, Fields
from xlrnn.autodiff.graph import Tables
from xlrnn.autodiff.instructions import FOLDED, WIDTH
from xlrnn.autodiff.kernel import STEP
from xlrnn.autodiff.rows import IN_A_ROW, SHARED, find_stages, resting_on, wanted_nodes, working_nodes
from xlrnn.autodiff.special import FIRST_SPECIAL
from xlrnn.phases import tick

_MOST_CHUNKS = 8
_NODES_IN_CACHE = 2000  # a register is 256 bytes, and each has an adjoint


class Plan:
    def __init__(self, assembly: Assembly, inputs: int, outputs: np.ndarray, differentiated: int) -> None:
        """`outputs` are memory slots. The gradient is of the sum of the first `differentiated`."""
        self._assembly, self.inputs, self.outputs = assembly, inputs, len(outputs)
        listed = assembly.links.add(outputs)
        self._store = {"action": kernel.STORE, "links": listed, "count": len(outputs)}
        self._seed = {"action": kernel.SEED, "links": listed, "count": differentiated}
        self._stages: list[tuple[Fields, list[Fields], range]] = []
        self.work, self.lanes = 0.0, 0
        self._nodes, self._work_in_one_lane = 0, 0.0
        self.cases: list[np.ndarray] = []  # the lanes that hold a row

    def add_stage(self, singles: np.ndarray, groups: Sequence[tuple[Fields, np.ndarray]], exported: range) -> None:
        """Each group comes with its members. Chunks depend on the graph alone, so threads change no sum."""
        singles_cost = _cost(self._assembly.tables, singles)
        self.work += costs.OUTSIDE_LANES * singles_cost
        self._nodes += len(singles) + sum(members.size for _, members in groups)
        self._work_in_one_lane += singles_cost
        tile_costs = [WIDTH * _cost(self._assembly.tables, members[0]) for _, members in groups]
        work = sum(fields["count"] * cost for (fields, _), cost in zip(groups, tile_costs, strict=True))
        count = _MOST_CHUNKS if work > costs.GRAPH_HELPER else 1
        while count > 2 and work < 100 * count * exported.start:  # merging the chunks' gradients must stay cheap
            count //= 2
        steps: list[Fields] = []
        done = 0.0
        for (fields, members), cost in zip(groups, tile_costs, strict=True):
            owners = ((done + cost * (np.arange(fields["count"]) + 0.5)) * count / work).astype(int)
            for chunk, first, tiles in zip(*np.unique(owners, return_index=True, return_counts=True), strict=True):
                steps.append(_some_tiles(fields | {"cases": self.lanes, "chunk": chunk}, first, tiles))
            self.cases.append(self.lanes + np.arange(len(members)))
            self.lanes += fields["count"] * WIDTH
            self._work_in_one_lane += len(members) * cost / WIDTH
            done += fields["count"] * cost
        self.work += work
        self._stages.append((self._assembly.singles(singles), steps, exported))

    def finish(self) -> "Plan":
        assembly = self._assembly
        piles = assembly.code, assembly.terms, assembly.data, assembly.links, assembly.runs
        self.arrays = tuple(pile.joined() for pile in piles)
        self.slots, self.constants = assembly.slots, assembly.constants.joined()
        # The rows' own numbers, which may be changed in place, and the input node that each line multiplies, or -1.
        self.data, self.multiplied = self.arrays[2].reshape(-1, WIDTH), assembly.multiplied.joined()
        tiles = [step for _, steps, _ in self._stages for step in steps]
        sizes = [max(step["active"] * WIDTH, step["folded"] * FOLDED) for step in tiles]
        self.seat_size = -(-max(sizes, default=0) // WIDTH) * WIDTH  # room for one thread's registers
        self.chunks = max((step["chunk"] + 1 for step in tiles), default=0)
        self.exports = [exported for _, steps, exported in self._stages if steps]
        del self._assembly  # its views would keep the graph from growing
        return self

    @property
    def restart_work(self) -> float:
        """For one restart, if restarts filled the lanes in place of rows."""
        return self._work_in_one_lane * (1.0 if self._nodes < _NODES_IN_CACHE else costs.OUT_OF_CACHE)

    def values_only(self) -> np.ndarray:
        return schedule(self._forward(None))

    def with_gradient(self, guess: Fields | None = None) -> np.ndarray:
        """Rows run forward, and later once more, with their way back. With a `guess`, they run only once."""
        steps = [*self._forward(guess), self._seed]
        for singles, tiles, exported in reversed(self._stages):
            merge = {"action": kernel.MERGE, "count": exported.start, "exports": len(exported), "chunk": self.chunks}
            if tiles:
                steps += [merge | guess] if guess else [*self._in_chunks(tiles), merge]
            steps.append(singles | {"action": kernel.BACKWARD})
        return schedule([*steps, {"action": kernel.STORE_GRADIENT, "count": self.inputs}])

    def _forward(self, guess: Fields | None) -> list[Fields]:
        change = {"guessed": 1, "skips": guess["skips"]} if guess else {"stop_back": 0, "folded": 0}
        steps = [{"action": kernel.LOAD, "count": self.inputs}]
        for singles, tiles, _ in self._stages:
            steps.append(singles | {"action": kernel.FORWARD})
            if tiles:
                steps += self._in_chunks([step | change for step in tiles])
        return [*steps, self._store]

    def _in_chunks(self, tiles: list[Fields]) -> list[Fields]:
        return [{"action": kernel.CHUNKS, "count": len(tiles), "chunk": self.chunks}, *tiles]


def _cost(tables: Tables, nodes: np.ndarray) -> float:
    terms = float((tables.starts[nodes + 1] - tables.starts[nodes]).sum()) / 2
    special = np.count_nonzero(tables.operations[nodes] >= FIRST_SPECIAL)
    return costs.TERM * terms + costs.INSTRUCTION * len(nodes) + costs.SPECIAL_FUNCTION * special


def _some_tiles(fields: Fields, first: int, count: int) -> Fields:
    return fields | {
        "action": kernel.TILES,
        "count": count,
        "links": fields["links"] + first * (fields["exports"] + fields["gathers"] * WIDTH),
        "constants": fields["constants"] + first * fields["columns"] * WIDTH,
        "exported": fields["exported"] + first * fields["exports"] * WIDTH,
        "cases": fields["cases"] + first * WIDTH,
    }


def schedule(steps: list[Fields]) -> np.ndarray:
    return np.array([tuple(step.get(field, 0) for field in STEP.names or ()) for step in steps], STEP)


def plan_rows(tables: Tables, inputs: np.ndarray, outputs: np.ndarray, differentiated: int) -> Plan:
    wanted = wanted_nodes(tables, outputs, outputs[:differentiated])
    stages = find_stages(tables, wanted)
    tick(len(wanted))
    assembly = Assembly(tables, wanted, 0)
    assembly.slot_of[inputs], slot = np.arange(len(inputs)), len(inputs)
    layouts = []
    for singles, groups in stages:
        assembly.slot_of[singles] = slot + np.arange(len(singles))
        slot = first_export = -(-(slot + len(singles)) // WIDTH) * WIDTH
        layout = []
        for members in groups:
            exported = np.flatnonzero(wanted[members[0]] & SHARED)
            tile, lane = np.divmod(np.arange(len(members))[:, None], WIDTH)
            registers = tile * len(exported) + np.arange(len(exported))
            assembly.slot_of[members[:, exported]] = slot + registers * WIDTH + lane
            layout.append((members, exported, slot))
            slot += (tile.item(-1) + 1) * len(exported) * WIDTH
        layouts.append((singles, layout, range(first_export, slot)))
    assembly.slots = slot

    plan = Plan(assembly, len(inputs), assembly.slot_of[outputs], differentiated)
    for singles, layout, exports in layouts:
        tiled = [(assembly.lanes(members, columns) | {"exported": at}, members) for members, columns, at in layout]
        plan.add_stage(singles, tiled, exports)
    return plan.finish()


def plan_lanes(tables: Tables, shared: np.ndarray, own: np.ndarray, outputs: np.ndarray) -> Plan:
    """One run takes the shared inputs, then WIDTH sets of the others end to end, and gives each output for all.

    The first output has a gradient.
    """
    wanted = wanted_nodes(tables, outputs, outputs[:1])
    wanted[own] |= IN_A_ROW
    nodes = working_nodes(tables, wanted)
    in_lanes = resting_on(tables, np.append(own, outputs))[nodes]
    singles, nodes = nodes[~in_lanes], nodes[in_lanes]
    inputs = len(shared) + len(own) * WIDTH
    first_export = -(-(inputs + len(singles)) // WIDTH) * WIDTH
    exports = range(first_export, first_export + len(outputs) * WIDTH)
    assembly = Assembly(tables, wanted, exports.stop)
    assembly.slot_of[np.append(shared, own)] = np.arange(len(shared) + len(own))
    assembly.slot_of[singles] = inputs + np.arange(len(singles))
    members = np.broadcast_to(nodes, (WIDTH, len(nodes)))
    fields = assembly.lanes(members, np.searchsorted(nodes, outputs), spacing=len(own))
    plan = Plan(assembly, inputs, np.array(exports), WIDTH)
    plan.add_stage(singles, [(fields | {"exported": first_export}, members)], exports)
    return plan.finish()


def plan_restarts(tables: Tables, inputs: np.ndarray, outputs: np.ndarray) -> Plan:
    """Each lane has a set of weights of its own."""
    return plan_lanes(tables, inputs[:0], inputs, outputs)
