import numpy as np
import pytest

from xlrnn.autodiff import primitives
from xlrnn.autodiff.machine import vector
from xlrnn.autodiff.machine.jit import kernel
from xlrnn.autodiff.machine.lanes import lanewise, load, multiply_add, store, total, zeros

exp = lanewise(lambda x: np.exp(x))
tanh = lanewise(lambda x: np.tanh(x))
log = lanewise(lambda x: np.log(x))
logistic = lanewise(vector.logistic)


@kernel
def squash(numbers):
    for at in range(len(numbers)):
        store(numbers, at, logistic(load(numbers, at, zeros(numbers, 1))))


@kernel
def apply_functions(numbers, results):
    like = zeros(numbers, 32)
    for start in range(0, len(numbers), 32):
        x = load(numbers, start, like)
        store(results[0], start, exp(x))
        store(results[1], start, tanh(x))
        store(results[2], start, log(x))


@kernel
def arithmetic(numbers):
    running = zeros(numbers, 8)
    x = load(numbers, 0, running)
    running += multiply_add(x, 2.0, 1.0) / 2 - (1.0 - x) * x
    return total(running)


@pytest.mark.parametrize(("dtype", "reach", "tolerance"), [(np.float64, 700, 1e-15), (np.float32, 80, 1e-5)])
def test_functions_agree_with_numpy(dtype, reach, tolerance):
    random = np.random.default_rng(0)
    numbers = (random.uniform(-1, 1, 32_000) * reach ** random.uniform(-2, 1, 32_000)).astype(dtype)
    results = np.empty((3, len(numbers)), dtype)
    apply_functions(numbers, results)
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(results, [np.exp(numbers), np.tanh(numbers), np.log(numbers)], rtol=tolerance)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_tanh_never_passes_1_and_is_exact_to_its_last_digits(dtype):
    numbers = np.linspace(-22, 22, 32 * 4001, dtype=dtype)
    results = np.empty((3, len(numbers)), dtype)
    apply_functions(numbers, results)
    assert np.abs(results[1]).max() == 1
    np.testing.assert_array_max_ulp(results[1], np.tanh(numbers), 5)


def test_the_kernel_s_logistic_is_the_formula_s_up_to_where_that_overflows():
    numbers = np.append(np.linspace(-700, 800, 150_001), [0.0, -709.78, -709.79, np.nan])
    with np.errstate(all="ignore"):
        expected = primitives.logistic(numbers)
    squash(numbers)
    np.testing.assert_allclose(numbers, expected, rtol=1e-15, atol=1e-307)
    assert np.nanmax(numbers) == 1 and numbers[-4] == 0.5 and np.isnan(numbers[-2:]).all()


def test_overflow_and_errors_stay_visible():
    results = np.empty((3, 32))
    apply_functions(np.resize([709.78, 709.79, -800.0, np.nan, 0.0], 32), results)
    np.testing.assert_allclose(results[0, :5], [np.exp(709.78), np.inf, 0, np.nan, 1])
    np.testing.assert_array_equal(results[1, :5], [1, 1, -1, np.nan, 0])
    assert np.isnan(results[2, 2:5]).all()


def test_lanes_mix_with_numbers():
    x = np.arange(8.0)
    assert arithmetic(x) == ((2 * x + 1) / 2 - (1 - x) * x).sum()
