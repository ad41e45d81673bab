"""A SIMD value under construction. NumPy expressions applied to it emit LLVM vector instructions.

So a formula such as a primitive's derivative is written once, as plain NumPy, and serves Python and kernels alike.
"""

import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir

_LONGEST_CHAIN = 6
_INT, _BYTES = ir.IntType(32), ir.IntType(8).as_pointer()


class Vector(np.lib.mixins.NDArrayOperatorsMixin):
    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self.builder, self.value = builder, value

    @property
    def is_double(self) -> bool:
        return isinstance(self.value.type.element, ir.DoubleType)

    def like(self, other: "Vector | float") -> "Vector":
        if isinstance(other, Vector):
            return other
        return Vector(self.builder, ir.Constant(self.value.type, float(other)))

    def emit(self, instruction: str, *others: "Vector") -> "Vector":
        return Vector(self.builder, getattr(self.builder, instruction)(self.value, *(other.value for other in others)))

    def call(self, intrinsic: str, *others: "Vector | float") -> "Vector":
        kind, operands = self.value.type, [self.like(vector).value for vector in (self, *others)]
        name = f"llvm.{intrinsic}.v{kind.count}{kind.element.intrinsic_name}"
        signature = ir.FunctionType(kind, [kind] * len(operands))
        function = self.builder.module.declare_intrinsic(name, fnty=signature)
        return Vector(self.builder, self.builder.call(function, operands))

    def call_cython(self, table: str, place: int, operands: Sequence["Vector | float"]) -> "Vector":
        """For a single lane. The address of the function, which takes doubles, stands at that place of a table."""
        builder, kind = self.builder, self.value.type
        addresses = builder.module.globals.get(table) or ir.GlobalVariable(builder.module, _BYTES, table)
        signature = ir.FunctionType(kind.element, [*[kind.element] * len(operands), _INT])  # Cython adds an idle flag
        function = builder.bitcast(builder.load(builder.gep(addresses, [_INT(place)])), signature.as_pointer())
        numbers = [builder.bitcast(self.like(operand).value, kind.element) for operand in operands]
        return Vector(builder, builder.bitcast(builder.call(function, [*numbers, _INT(0)]), kind))

    def with_bits(self, *steps: tuple[str, int]) -> "Vector":
        """Apply integer instructions to the bit pattern."""
        integers = ir.VectorType(ir.IntType(64 if self.is_double else 32), self.value.type.count)
        bits = self.builder.bitcast(self.value, integers)
        for instruction, operand in steps:
            bits = getattr(self.builder, instruction)(bits, ir.Constant(integers, operand))
        return Vector(self.builder, self.builder.bitcast(bits, self.value.type))

    def __array_ufunc__(self, ufunc: np.ufunc, _method: str, *operands: Any) -> "Vector":
        return _UFUNCS[ufunc](*map(self.like, operands))

    def __array_function__(self, function: Any, _types: Any, operands: Any, _keywords: Any) -> "Vector":
        if function is not np.where:
            return NotImplemented
        mask, chosen, other = operands
        model = next(value for value in (chosen, other) if isinstance(value, Vector))
        return mask.emit("select", model.like(chosen), model.like(other))


def multiply_add(a: Any, b: Any, c: Any) -> Any:
    """a * b + c, in one instruction where the processor has it."""
    return a.call("fmuladd", b, c)


def _polynomial(x: Vector, coefficients: Sequence[float]) -> Vector:
    """Horner's rule. A long one runs as two chains, the even and the odd powers, which do not wait for each other."""
    if len(coefficients) > _LONGEST_CHAIN:
        square = x * x
        return multiply_add(_polynomial(square, coefficients[1::2]), x, _polynomial(square, coefficients[::2]))
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = multiply_add(total, x, coefficient)
    return total


def _clamp(x: Any, low: float, high: float) -> Any:
    x = np.where(x < low, low, x)  # NaN passes through
    return np.where(x > high, high, x)


def _split_exponential(x: Vector, offset: int = 0) -> tuple[Vector, Vector]:
    """2^(k + offset) and r, where x = k ln 2 + r."""
    mantissa_bits, bias = (52, 1023) if x.is_double else (23, 127)
    shifter = 1.5 * 2.0**mantissa_bits + bias + offset  # adding it leaves the biased exponent in the low bits
    shifted = multiply_add(x, 1 / math.log(2), shifter)
    k = shifted - shifter
    r = multiply_add(k, -_LN2_HIGH if x.is_double else -math.log(2), x)
    if x.is_double:
        r = multiply_add(k, -_LN2_LOW, r)
    return shifted.with_bits(("shl", mantissa_bits)), r


def _exp(x: Vector) -> Vector:
    # Half the power, doubled afterwards, overflows exactly where e^x does. Results below `low` become 0.
    low, high, terms = (-708.3, 710.0, 13) if x.is_double else (-87.3, 89.0, 6)
    half, r = _split_exponential(_clamp(x, low, high), offset=-1)
    tail = _polynomial(r, [1 / math.factorial(n) for n in range(2, terms + 1)])
    return multiply_add(half, multiply_add(r * r, tail, r), half) * 2.0


def _pade_parts(r: Vector) -> tuple[Vector, Vector]:
    """e^r = (even + odd) / (even - odd). That takes half the terms of the series, and suits what divides anyway."""
    order = 6 if r.is_double else 3
    coefficients = [math.comb(order, n) / math.perm(2 * order, n) for n in range(order + 1)]
    return _polynomial(r * r, coefficients[::2]), r * _polynomial(r * r, coefficients[1::2])


def _tanh(x: Vector) -> Vector:
    limit = 40.0 if x.is_double else 20.0
    power, r = _split_exponential(_clamp(x + x, -limit, limit))
    (even, odd), less, more = _pade_parts(r), power - 1.0, power + 1.0
    return multiply_add(less, even, more * odd) / multiply_add(more, even, less * odd)


def logistic(x: Any) -> Vector:
    """For doubles: 1 / (1 + e^-x), and NaN where e^-x overflows."""
    exponent = np.where(x < -math.log(sys.float_info.max), math.nan, -np.where(x > 100.0, 100.0, x))
    half, r = _split_exponential(exponent, offset=-1)  # type: ignore[arg-type]
    even, odd = _pade_parts(r)
    return (even - odd) / multiply_add(half, (even + odd) * 2.0, even - odd)


def _log(x: Any) -> Any:
    """NaN unless x is positive."""
    mantissa_bits, bias, terms = (52, 1023, 11) if x.is_double else (23, 127, 5)
    exponent_field = x.with_bits(("lshr", mantissa_bits), ("or_", bias + mantissa_bits << mantissa_bits))
    exponent = exponent_field - (2.0**mantissa_bits + bias)
    mantissa = x.with_bits(("and_", (1 << mantissa_bits) - 1), ("or_", bias << mantissa_bits))
    large = mantissa > math.sqrt(2)
    mantissa, exponent = np.where(large, mantissa * 0.5, mantissa), np.where(large, exponent + 1.0, exponent)
    s = (mantissa - 1.0) / (mantissa + 1.0)
    series = s * _polynomial(s * s, [2 / (2 * n + 1) for n in range(terms)])
    return np.where(x > 0.0, multiply_add(exponent, math.log(2), series), math.nan)


def _instruction(name: str) -> Callable[..., Vector]:
    return lambda first, *others: first.emit(name, *others)


def _comparison(symbol: str) -> Callable[..., Vector]:
    return lambda a, b: Vector(a.builder, a.builder.fcmp_ordered(symbol, a.value, b.value))


def _intrinsic(name: str) -> Callable[..., Vector]:
    return lambda first, *others: first.call(name, *others)


_LN2_HIGH = math.floor(math.log(2) * 2**32) / 2**32  # few enough bits that k times it is exact
_LN2_LOW = 1.9082149292705877e-10

_UFUNCS: dict[np.ufunc, Callable[..., Any]] = {
    np.add: _instruction("fadd"),
    np.subtract: _instruction("fsub"),
    np.multiply: _instruction("fmul"),
    np.divide: _instruction("fdiv"),
    np.negative: _instruction("fneg"),
    np.less: _comparison("<"),
    np.less_equal: _comparison("<="),
    np.greater: _comparison(">"),
    np.greater_equal: _comparison(">="),
    np.equal: _comparison("=="),
    np.not_equal: lambda a, b: (a == b).emit("not_"),
    np.bitwise_and: _instruction("and_"),
    np.bitwise_or: _instruction("or_"),
    np.absolute: _intrinsic("fabs"),
    np.sqrt: _intrinsic("sqrt"),
    np.floor: _intrinsic("floor"),
    np.copysign: _intrinsic("copysign"),
    np.power: _intrinsic("pow"),
    np.sin: _intrinsic("sin"),
    np.cos: _intrinsic("cos"),
    np.arctan: _intrinsic("atan"),
    np.isnan: lambda x: x != x,
    np.maximum: lambda a, b: np.where((a > b) | (a != a), a, b),
    np.minimum: lambda a, b: np.where((a < b) | (a != a), a, b),
    np.exp: _exp,
    np.tanh: _tanh,
    np.log: _log,
}
