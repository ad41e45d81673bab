"""Compiled sheets against JAX, in each of the ways that the kernel can run them."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest

from tests.support import hand_built
from tests.support.formulas import problem_of
from tests.support.required import peer
from xlrnn.autodiff import costs
from xlrnn.autodiff.instructions import BLOCKED_SUM
from xlrnn.autodiff.machine import threads
from xlrnn.autodiff.runner import Runner
from xlrnn.optimize.settings import Settings

jax, jnp = peer("jax"), peer("jax.numpy")


def by_jax(loss, weights):
    with jax.enable_x64():
        values, gradients = jax.jit(jax.vmap(jax.value_and_grad(loss)))(jnp.asarray(weights))
    return np.asarray(values), np.asarray(gradients)


def assert_agree(objective, loss, restarts):
    weights = objective.random_weights(np.random.default_rng(1), restarts) / 2
    ours, (values, gradients) = objective.evaluate(weights), by_jax(loss, weights)
    np.testing.assert_allclose(ours.loss, values, rtol=1e-12)
    np.testing.assert_allclose(ours.gradient, gradients, rtol=1e-9, atol=1e-13)


def objective_of(network):
    return problem_of(network.sheets, weights=network.weights, loss="W!A1").objective


@cache
def built(build, rows):
    network = build(rows)
    return network, objective_of(network)


@pytest.mark.parametrize("build", [hand_built.recurrent, hand_built.dense, hand_built.convolutional])
@pytest.mark.parametrize(("rows", "restarts"), [(1, 1), (2, 40), (18, 1), (700, 1), (700, 3)])
def test_hand_built_networks(build, rows, restarts):
    network, objective = built(build, rows)
    edges = np.cumsum([block.size for block in network.blocks])[:-1]

    def loss(flat):
        blocks = [part.reshape(block.shape) for part, block in zip(jnp.split(flat, edges), network.blocks, strict=True)]
        return network.port(jnp, blocks, network.data)

    assert objective.cases == rows or rows < 4
    assert_agree(objective, loss, restarts)


X, Y = np.random.default_rng(0).normal(size=(2, 70))
LABELS = np.arange(70) % 3


def column_sheet(formula, total):
    cells = {"F1": 0.1, "F2": 0.2, "F3": 0.3, "G1": total}
    for row, numbers in enumerate(zip(X.tolist(), Y.tolist(), LABELS.tolist(), strict=True), 1):
        cells |= dict(zip((f"A{row}", f"B{row}", f"C{row}"), numbers, strict=True))
        cells |= {f"D{row}": f"=TANH(A{row}*$F$1+$F$2)", f"E{row}": formula.replace("#", str(row))}
    return problem_of({"S": cells}, weights="F1:F3", loss="G1").objective


@pytest.mark.parametrize(
    ("formula", "total", "loss"),
    [
        ("=D#*$F$3", "=SQRT(SUMXMY2(E1:E70,B1:B70)/70)", lambda d, w: jnp.sqrt(jnp.mean((d * w[2] - Y) ** 2))),
        ("=D#*$F$3-B#", "=MAX(E1:E70)+SUMSQ(F1:F3)", lambda d, w: jnp.max(d * w[2] - Y) + w @ w),
        ("=(D#-AVERAGE(D:D))/STDEV(D:D)*B#", "=SUM(E:E)*F3", lambda d, w: (d - d.mean()) / d.std(ddof=1) @ Y * w[2]),
        (
            "=CHOOSE(C#+1,D#^2,EXP(D#),$F$3)",
            "=SUM(E:E)",
            lambda d, w: jnp.choose(LABELS, [d**2, jnp.exp(d), w[2] + 0 * d], mode="clip").sum(),
        ),
        ("=IF(D#>0,LN(D#),D#*$F$3)", "=SUM(E:E)", lambda d, w: jnp.where(d > 0, jnp.log(jnp.abs(d)), d * w[2]).sum()),
        ("=D#*INDEX(D:D,71-ROW())", "=SUM(E:E)*F3", lambda d, w: d @ d[::-1] * w[2]),
    ],
    ids=[
        "root mean square",
        "worst row",
        "rows coupled",
        "rows of several kinds",
        "error in the other branch",
        "pairs",
    ],
)
@pytest.mark.parametrize("restarts", [1, 64])
def test_losses_that_are_not_a_plain_sum_of_rows(formula, total, loss, restarts):
    assert_agree(column_sheet(formula, total), lambda w: loss(jnp.tanh(X * w[0] + w[1]), w), restarts)


def test_a_plan_tells_which_input_multiplies_each_line_of_its_data():
    plan = column_sheet("=D#*$F$3-B#", "=SUMSQ(E:E)")._rows.plan
    assert set(plan.multiplied.tolist()) == {-1, 0, 1}
    assert (plan.data[plan.multiplied == 1] == 1.0).all()  # the bias
    np.testing.assert_array_equal(plan.data[plan.multiplied == 0].ravel()[: len(X)], X)


def test_a_guess_about_the_loss_that_fails_later_is_noticed():
    objective = column_sheet("=D#*B#", "=IF(F3<50,SUM(E:E),SUMSQ(E1:E20))")
    weights = np.array([[0.3, 0.1, 99.0]])
    gradients = by_jax(lambda w: jnp.sum((jnp.tanh(X * w[0] + w[1]) * Y)[:20] ** 2), weights)[1]
    np.testing.assert_allclose(objective.evaluate(weights).gradient, gradients, rtol=1e-9)


@pytest.mark.parametrize("size", [1, 10, 100])
def test_batches_average_to_the_whole_gradient(size):
    objective, random = objective_of(hand_built.dense(200)), np.random.default_rng(0)
    weights = objective.random_weights(random, 2)
    parts = [objective.evaluate(weights, batch).gradient for batch in objective.batches(size, random)]
    assert not np.allclose(parts[0], parts[1])
    np.testing.assert_allclose(np.mean(parts, axis=0), objective.evaluate(weights).gradient, atol=1e-12)


def test_no_helper_is_called_before_the_kernel_is_loaded(monkeypatch):
    """On a first run it would do the compiling, and report that from a thread which may not talk to Excel."""
    monkeypatch.setattr(costs, "GRAPH_HELPER", 1.0)
    plan, called = objective_of(hand_built.dense(300))._rows.plan, []
    monkeypatch.setattr(threads, "COUNT", 2)
    monkeypatch.setattr(threads, "call_helpers", called.append)
    runner = Runner(plan)
    assert not called
    runner.values(np.zeros((1, plan.inputs)))
    assert called


def test_tiles_shared_with_helpers_give_the_same_gradient_to_callers_side_by_side(monkeypatch):
    monkeypatch.setattr(costs, "GRAPH_HELPER", 1.0)
    objective = objective_of(hand_built.dense(300))
    weights = objective.random_weights(np.random.default_rng(0), 400)

    def gradient(row):
        return objective.evaluate(row[None]).gradient

    monkeypatch.setattr(threads, "COUNT", 1)
    alone = list(map(gradient, weights))
    monkeypatch.setattr(threads, "COUNT", 2)
    np.testing.assert_array_equal(list(map(gradient, weights)), alone)
    with ThreadPoolExecutor(3) as callers:
        np.testing.assert_array_equal(list(callers.map(gradient, weights)), alone)


def test_an_error_value_in_one_row_of_a_layer_spoils_no_gradient():
    """Neurons of the same cells are computed together, and a row whose LN fails is left out by IFERROR."""
    random = np.random.default_rng(0)
    data, cells = random.uniform(0.5, 2, (70, 5)), {"A1": "=SUM(K11:K80)"}
    data[40, 2] = -1.0
    cells |= {f"{column}{line}": 0.1 for column in "ABCDE" for line in range(2, 6)}
    for row, numbers in enumerate(data.tolist(), 11):
        cells |= {f"{column}{row}": f"=LN({number}*$A$6^2)" for column, number in zip("ABCDE", numbers, strict=True)}
        for line, column in enumerate("FGHI", 2):
            cells[f"{column}{row}"] = f"=TANH(SUMPRODUCT(A{row}:E{row},$A${line}:$E${line}))"
        cells[f"K{row}"] = f"=IFERROR(SUMSQ(F{row}:I{row}),0)"

    def loss(w):
        return jnp.sum(jnp.tanh(jnp.log(np.delete(data, 40, axis=0) * w[20] ** 2) @ w[:20].reshape(4, 5).T) ** 2)

    objective = problem_of({"S": cells | {"A6": 1.0}}, weights="A2:E5,A6", loss="A1").objective
    assert BLOCKED_SUM in objective._rows.plan.arrays[0][:, 0]
    assert_agree(objective, loss, 1)


WEIGHT_PLACES = {
    "along rows": np.arange(35).reshape(5, 7),
    "down columns": np.arange(35).reshape(7, 5).T,
    "backwards": np.arange(35).reshape(5, 7)[:, ::-1],
    "scattered": np.random.default_rng(0).permutation(35).reshape(5, 7),
    "shared": np.arange(35).reshape(5, 7) // 2 % 9,
}


@pytest.mark.parametrize("layout", WEIGHT_PLACES)
def test_a_layer_s_weights_may_lie_anywhere_and_it_may_read_data_and_neurons(layout):
    places, data = WEIGHT_PLACES[layout], np.random.default_rng(0).normal(size=(70, 3))
    count = places.max() + 1
    cells = {f"P{place + 1}": 0.1 for place in range(count)} | {"Q1": "=SUMSQ(G1:K70)"}
    for row, numbers in enumerate(data.tolist(), 1):
        cells |= {f"{column}{row}": number for column, number in zip("ABC", numbers, strict=True)}
        cells |= {f"{own}{row}": f"=TANH({read}{row}*$P$1)" for own, read in ("DA", "EB", "FC")}
        for column, own in zip("GHIJK", places.tolist(), strict=True):
            terms = (f"{read}{row}*$P${place + 1}" for read, place in zip("DEFABCC", own, strict=True))
            cells[f"{column}{row}"] = f"=1/(1+EXP(-({'+'.join(terms)})))"

    def loss(w):
        factors = jnp.hstack([jnp.tanh(data * w[0]), data, data[:, 2:]])
        return jnp.sum(jax.nn.sigmoid(factors @ w[places].T) ** 2)

    objective = problem_of({"S": cells}, weights=f"P1:P{count}", loss="Q1").objective
    assert np.count_nonzero(objective._rows.plan.arrays[0][:, 0] == BLOCKED_SUM) == 8  # two pairs, there and back
    assert_agree(objective, loss, 1)


def test_any_number_of_threads_gives_the_same_weights(monkeypatch):
    network, results = hand_built.recurrent(1500), []
    problem = problem_of(network.sheets, weights=network.weights, loss="W!A1")
    for count in (1, 2, 5):
        monkeypatch.setattr(threads, "COUNT", count)
        results.append(
            problem.solve(problem.start, Settings(max_iterations=20, restarts=3), None, None).weights.tolist()
        )
    assert results[0] == results[1] == results[2] != problem.start.tolist()


def test_rows_are_found_alike_when_their_hashes_outgrow_the_first_table(monkeypatch):
    network = hand_built.recurrent(40)
    weights = objective_of(network).random_weights(np.random.default_rng(0), 1)
    roomy = objective_of(network)
    monkeypatch.setattr("xlrnn.autodiff.rows._FIRST_TABLE_SIZE", 2)
    cramped = objective_of(network)
    assert cramped.cases == roomy.cases == 40
    np.testing.assert_array_equal(cramped.evaluate(weights).gradient, roomy.evaluate(weights).gradient)
