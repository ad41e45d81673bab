"""Loss and gradient of a compiled sheet, against the same network in jitted JAX and in PyTorch. All in float64."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import torch

from tests.benchmarks.report import Row, best_in_turns, best_time
from tests.support import hand_built
from tests.support.formulas import problem_of

jax.config.update("jax_enable_x64", True)


def in_jax(network):
    blocks, data = jax.device_put((network.blocks, network.data))
    compiled = jax.jit(jax.value_and_grad(lambda blocks, data: network.port(jnp, blocks, data)))
    return lambda: jax.block_until_ready(compiled(blocks, data))


def in_pytorch(network):
    blocks = [torch.tensor(block, requires_grad=True) for block in network.blocks]
    data = [torch.tensor(part) for part in network.data]
    return lambda: torch.autograd.grad(network.port(torch, blocks, data), blocks)


def compare(build, size):
    network = build(size)
    problem = problem_of(network.sheets, weights=network.weights, loss="W!A1")
    objective, weights, peers = (
        problem.objective,
        problem.start[None],
        {"JAX": in_jax(network), "PyTorch": in_pytorch(network)},
    )
    theirs = np.concatenate([np.ravel(part) for part in peers["JAX"]()[1]])
    np.testing.assert_allclose(objective.evaluate(weights).gradient[0], theirs, rtol=1e-9, atol=1e-13)
    runs = partial(objective.evaluate, weights), *peers.values()
    ours, *others = best_in_turns(*(partial(best_time, run, 0.3) for run in runs), turns=5)
    seconds, peer = min(zip(others, peers, strict=True))
    return Row(
        f"{getattr(build, 'func', build).__name__}, {size:,} rows",
        peer,
        seconds,
        ours,
        3 if (build, size) == (hand_built.recurrent, 1000) else 2,
    )


def rows():
    for build in (hand_built.recurrent, hand_built.dense, hand_built.convolutional):
        for size in (18, 100, 1000, 10_000):
            yield compare(build, size)
    yield compare(partial(hand_built.dense, inputs=100, units=32), 3000)._replace(work="dense and wide, 3,000 rows")
