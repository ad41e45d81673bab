"""The one kernel that runs every plan. It follows a list of steps, once for each row of inputs."""

import numpy as np

from xlrnn.autodiff.instructions import FOLDED, INSTRUCTION, RUN, TERM, WIDTH, Frame
from xlrnn.autodiff.machine.board import JOB, await_post, await_reports, claim, post, report
from xlrnn.autodiff.machine.jit import helper, kernel, subroutine
from xlrnn.autodiff.machine.lanes import load, store, total, zeros
from xlrnn.autodiff.machine.pointers import Pointer, pointer
from xlrnn.autodiff.sweeps import backward, forward

GUESS_TOLERANCE = 1e-13
# CHUNKS runs the TILES steps that follow it. HELP is all that a helping thread does.
LOAD, FORWARD, CHUNKS, TILES, STORE, SEED, BACKWARD, MERGE, STORE_GRADIENT, HELP = range(10)
STEP = np.dtype(
    [
        (field, np.int64)
        for field in (
            "action",
            *("first", "stop"),  # instructions; for TILES, the forward ones
            *("first_back", "stop_back"),
            "count",  # of inputs, outputs, steps, tiles, or the memory slots to merge; for HELP, the thread's seat
            "links",  # where its memory slots are listed
            *("constants", "columns"),  # where its tiles' constants stand, and how many registers they stand for
            *("gathers", "exports", "exported"),  # registers from memory; registers to memory, and their first slot
            "active",  # registers that have adjoints
            "folded",  # inputs whose gradients its blocked sums collect
            "cases",  # its first lane's place in `included`
            "chunk",  # which partial gradient it adds to; for CHUNKS and MERGE, how many there are
            "guessed",  # the gradient of its exports is taken from `guesses`, before it is known
            "skips",  # tiles outside the batch need not run
        )
    ]
)
# Where one run of a plan keeps everything: addresses, and then sizes.
LAYOUT = np.dtype(
    [
        (field, np.int64)
        for field in (
            *("code", "terms", "tile_constants", "links", "runs", "guesses", "memory"),
            "adjoints",  # a row for memory, then one for each chunk of tiles
            *("registers", "register_adjoints", "folded"),  # a row for each thread's seat. `folded` is left at zero
            *("included", "chunks_step"),  # the kernel fills these in, for its helpers
            "slots",
            "seat_size",
        )
    ]
)


@helper
def _run_tiles(step: np.record, layout: np.record, seat: int) -> None:
    """Each tile goes forward and straight back, while its registers are still in the cache."""
    code, terms, runs = pointer(layout.code, INSTRUCTION), pointer(layout.terms, TERM), pointer(layout.runs, RUN)
    memory = pointer(layout.memory, np.float64)
    registers = pointer(layout.registers, np.float64) + seat * layout.seat_size
    adjoints = pointer(layout.register_adjoints, np.float64) + seat * layout.seat_size
    folded = pointer(layout.folded, np.float64) + seat * layout.seat_size
    partial = pointer(layout.adjoints, np.float64) + (1 + step.chunk) * layout.slots
    seeds = pointer(layout.guesses if step.guessed else layout.adjoints, np.float64)
    gathered, active, columns, exports = step.gathers * WIDTH, step.active * WIDTH, step.columns * WIDTH, step.exports
    zero = zeros(registers, WIDTH)

    for register in range(step.active):
        store(adjoints, register * WIDTH, zero)
    for tile in range(step.count):
        shares = load(pointer(layout.included, np.float64), step.cases + tile * WIDTH, zero)
        exported = step.exported + tile * exports * WIDTH
        if step.skips and total(shares) == 0.0:
            for export in range(exports):
                store(memory, exported + export * WIDTH, zero)
            continue
        links = pointer(layout.links, np.int32) + (step.links + tile * (exports + gathered))
        for at in range(gathered):
            registers[at] = memory[links[exports + at]]
        constants = pointer(layout.tile_constants, np.float64) + (step.constants + tile * columns - active)
        frame = Frame(terms, runs, registers, adjoints, active, memory, partial, layout.slots, folded, constants)
        forward(code, step.first, step.stop, frame, zero)
        for export in range(exports):
            store(memory, exported + export * WIDTH, load(registers, links[export] * WIDTH, zero))
        if step.stop_back > step.first_back:
            for export in range(exports):
                store(adjoints, links[export] * WIDTH, load(seeds, exported + export * WIDTH, zero) * shares)
            backward(code, step.first_back, step.stop_back, frame, zero)
            for at in range(gathered):
                partial[links[exports + at]] += adjoints[at]
                adjoints[at] = 0.0
    for slot in range(step.folded):
        lanes = folded + slot * FOLDED
        partial[slot] += (lanes[0] + lanes[2]) + (lanes[1] + lanes[3])
    for at in range(step.folded * FOLDED):
        folded[at] = 0.0


@subroutine
def _run_chunks(board: Pointer, seat: int) -> None:
    """Takes chunks from the board until none is left."""
    chunk = claim(board)
    while chunk >= 0:
        layout = pointer(board[JOB], LAYOUT)[0]
        steps = pointer(layout.chunks_step, STEP)
        for at in range(1, 1 + steps[0].count):
            if steps[at].chunk == chunk:
                _run_tiles(steps[at], layout, seat)
        report(board)
        chunk = claim(board)


@helper
def _seed(frame: Frame, outputs: Pointer, count: int) -> None:
    for slot in range(frame.slots):
        frame.adjoints[slot] = 0.0
    for at in range(count):
        frame.adjoints[outputs[at]] += 1.0


@helper
def _merge(step: np.record, layout: np.record) -> bool:
    """Adds the chunks' gradients to the main one. Returns whether the guesses held."""
    main, guesses = pointer(layout.adjoints, np.float64), pointer(layout.guesses, np.float64)
    count, factor, held = step.count, 1.0, True
    if step.guessed and not step.skips:  # the guess may be off by one factor, as under a SQRT
        factor = main[step.exported] / guesses[step.exported]
        for at in range(count, count + step.exports):
            held &= not abs(main[at] - factor * guesses[at]) > GUESS_TOLERANCE * abs(main[at])
    for chunk in range(step.chunk):
        partial = main + (1 + chunk) * layout.slots
        for at in range(count):
            main[at] += factor * partial[at]
            partial[at] = 0.0
    return held


@kernel
def run_program(
    layout_address: int,
    board_address: int,
    steps: np.ndarray,
    included: np.ndarray,
    inputs: np.ndarray,
    outputs: np.ndarray,
    gradients: np.ndarray,
) -> bool:
    """Returns whether the guesses held."""
    layout, board = pointer(layout_address, LAYOUT)[0], pointer(board_address, np.int64)
    code, slots = pointer(layout.code, INSTRUCTION), layout.slots
    memory, adjoints = pointer(layout.memory, np.float64), pointer(layout.adjoints, np.float64)
    terms, runs = pointer(layout.terms, TERM), pointer(layout.runs, RUN)
    frame = Frame(terms, runs, memory, adjoints, slots, memory, adjoints, slots, adjoints, memory)
    held, one = True, zeros(memory, 1)
    for row in range(len(inputs)):
        for place in range(len(steps)):
            step = steps[place]
            action, count, listed = step.action, step.count, pointer(layout.links, np.int32) + step.links
            if action == LOAD:
                for at in range(count):
                    memory[at] = inputs[row, at]
            elif action == FORWARD:
                forward(code, step.first, step.stop, frame, one)
            elif action == CHUNKS:
                layout.included = included.ctypes.data
                layout.chunks_step = np.int64(steps.ctypes.data) + place * steps.itemsize
                post(board, layout_address, step.chunk)
                _run_chunks(board, 0)
                await_reports(board)
            elif action == STORE:
                for at in range(count):
                    outputs[row, at] = memory[listed[at]]
            elif action == SEED:
                _seed(frame, listed, count)
            elif action == BACKWARD:
                backward(code, step.first_back, step.stop_back, frame, one)
            elif action == MERGE:
                held &= _merge(step, layout)
            elif action == STORE_GRADIENT:
                for at in range(count):
                    gradients[row, at] = adjoints[at]
            elif action == HELP:
                while await_post(board):
                    _run_chunks(board, count)
    return held
