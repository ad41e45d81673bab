"""What the kernel's sweeps read: instructions, the terms of their sums, and the frame that they work in."""

from typing import Any, NamedTuple

import numpy as np

from xlrnn.autodiff.machine.jit import helper
from xlrnn.autodiff.machine.lanes import REGISTER_LANES, lanewise, load
from xlrnn.autodiff.machine.pointers import Pointer
from xlrnn.autodiff.machine.vector import multiply_add
from xlrnn.autodiff.primitives import snap

WIDTH = 32  # lanes in a register
PASS = 4 * REGISTER_LANES  # of those, so many are computed at a time: more would not fit the processor's registers
FOLDED = 4  # lanes in which a blocked sum collects the gradient of each weight

# In register numbers. The operation is a primitive's code, or one of the sums, for which a and b bound its terms.
INSTRUCTION = np.dtype([(field, np.int32) for field in ("operation", "target", "a", "b", "c", "marks")])
TERM = np.dtype([("left", np.int32), ("right", np.int32)])
# Terms of a blocked sum whose factors' registers, and whose weights' slots, advance by even steps.
RUN_FIELDS = "length", "factor", "first_weight", "second_weight", "factor_step", "weight_step"
RUN = np.dtype([(field, np.int32) for field in RUN_FIELDS])

# Beside SUM, whose terms are pairs of registers:
WEIGHTED_SUM = 3  # each term is a register, on the left, times a number in memory
# One of two weighted sums in a row, of the same registers, whose numbers are all inputs. Their runs begin at c, and end
# with an empty one.
BLOCKED_SUM = 4
BLOCK = 2
SNAPPED = 8  # a mark; the three bits below it say which operands take a gradient


class Frame(NamedTuple):
    """Constants come last in the registers and in memory, and have no adjoints."""

    terms: Pointer
    runs: Pointer
    registers: Pointer
    adjoints: Pointer
    adjoint_count: int
    memory: Pointer
    memory_adjoints: Pointer
    slots: int  # how many of those
    folded: Pointer  # FOLDED lanes for each weight
    constants: Pointer  # where the registers would begin if those past `adjoint_count` lay with the others


@helper
def address(frame: Frame, at: int) -> Pointer:
    """A tile's constants are read where they lie: copying them would not overlap with any arithmetic."""
    return (frame.registers if at < frame.adjoint_count else frame.constants) + at


@helper
def operand(frame: Frame, at: int, like: Any) -> Any:
    return load(address(frame, at), 0, like)


snapped = lanewise(snap)
finite = lanewise(lambda x: multiply_add(x, 0.0, x))  # infinity becomes NaN
