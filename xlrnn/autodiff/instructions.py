"""What the kernel's sweeps read: instructions, the terms of their sums, and the frame that they work in."""

from typing import Any, NamedTuple

import numpy as np

from xlrnn.autodiff.machine.jit import helper
from xlrnn.autodiff.machine.lanes import lanewise, load
from xlrnn.autodiff.machine.pointers import Pointer
from xlrnn.autodiff.machine.vector import multiply_add
from xlrnn.autodiff.primitives import snap

WIDTH = 32  # lanes in a register
FOLDED = 4  # lanes in which a blocked sum collects the gradient of each weight

# In register numbers. The operation is a primitive's code, or one of the sums, for which a and b bound its terms.
INSTRUCTION = np.dtype([(field, np.int32) for field in ("operation", "target", "a", "b", "c", "marks")])
TERM = np.dtype([("left", np.int32), ("right", np.int32)])

# Beside SUM, whose terms are pairs of registers:
WEIGHTED_SUM = 3  # each term is a register, on the left, times a number in memory
BLOCKED_SUM = 4  # one of BLOCK weighted sums in a row, of the same registers, whose numbers are all inputs
BLOCK = 4
SNAPPED = 8  # a mark; the three bits below it say which operands take a gradient


class Frame(NamedTuple):
    """Constants come last in the registers and in memory, and have no adjoints."""

    terms: Pointer
    registers: Pointer
    adjoints: Pointer
    adjoint_count: int
    memory: Pointer
    memory_adjoints: Pointer
    slots: int  # how many of those
    folded: Pointer  # FOLDED lanes for each weight
    constants: Pointer  # where the registers would begin if those past `adjoint_count` lay with the others


@helper
def operand(frame: Frame, at: int, like: Any) -> Any:
    """A tile's constants are read where they lie: copying them would not overlap with any arithmetic."""
    return load(frame.registers if at < frame.adjoint_count else frame.constants, at, like)


snapped = lanewise(snap)
finite = lanewise(lambda x: multiply_add(x, 0.0, x))  # infinity becomes NaN
