"""Explicit SIMD for kernels: a value that holds one number for each lane.

Start from `zeros(array, WIDTH)`, with WIDTH a constant; it is the `like` of `load`. Lanes add, subtract,
multiply and divide, with each other and with numbers. `lanewise` makes any NumPy expression of them callable.
Indexes count elements of a contiguous array, or from a pointer, and are not checked.
"""

import inspect
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from xlrnn.autodiff.machine import vector
from xlrnn.autodiff.machine.jit import HAS_AVX512
from xlrnn.autodiff.machine.pointers import element_address
from xlrnn.autodiff.machine.vector import Vector

REGISTER_LANES = 8 if HAS_AVX512 else 4  # doubles in one of the processor's registers


def aligned_zeros(shape: int | Sequence[int], dtype: Any = np.float64) -> np.ndarray:
    """Starts on a cache line: a load that straddles two costs double."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    start = -raw.ctypes.data % 64
    return raw[start : start + size].view(dtype).reshape(shape)


class Lanes(types.Type):
    def __init__(self, dtype: types.Float, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), lanes.width))


def _spread(context: Any, builder: Any, value: Any, kind: Any, lanes: Lanes) -> Any:
    if isinstance(kind, Lanes):
        return value
    empty = ir.Constant(context.get_value_type(lanes), ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, kind, lanes.dtype), ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.Constant(ir.VectorType(ir.IntType(32), lanes.width), None))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, lanes: Lanes) -> Any:
    address = element_address(context, builder, signature, arguments)
    return builder.bitcast(address, context.get_value_type(lanes).as_pointer())


@intrinsic(prefer_literal=True)
def zeros(_typing: Any, array: Any, width: Any) -> Any:
    lanes = Lanes(array.dtype, width.literal_value)
    return lanes(array, width), lambda context, *_: ir.Constant(context.get_value_type(lanes), None)


@intrinsic(prefer_literal=True)
def at_most(_typing: Any, like: Any, width: Any) -> Any:
    """Zeros in as many lanes as `like` has, or as `width` says if that is fewer."""
    lanes = Lanes(like.dtype, min(like.width, width.literal_value))
    return lanes(like, width), lambda context, *_: ir.Constant(context.get_value_type(lanes), None)


@intrinsic
def lane_count(_typing: Any, like: Any) -> Any:
    return types.intp(like), lambda context, *_: context.get_constant(types.intp, like.width)


@intrinsic
def load(_typing: Any, array: Any, index: Any, like: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, like), align=4)

    return (like(array, index, like), generate) if array.dtype == like.dtype else None


@intrinsic
def store(_typing: Any, array: Any, index: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments, value), align=4)

    return (types.none(array, index, value), generate) if array.dtype == value.dtype else None


def _parts(builder: Any, lanes: Any, width: int) -> list[Vector]:
    picks = np.arange(lanes.type.count).reshape(-1, width).tolist()
    masks = (ir.Constant(ir.VectorType(ir.IntType(32), width), pick) for pick in picks)
    return [Vector(builder, builder.shuffle_vector(lanes, lanes, mask)) for mask in masks]


def _halved(lanes: Vector, width: int) -> Vector:
    """Adds one half to the other, again and again, so that the order is the same on every processor."""
    while lanes.value.type.count > width:
        low, high = _parts(lanes.builder, lanes.value, lanes.value.type.count // 2)
        lanes = low + high
    return lanes


@intrinsic
def add_products(_typing: Any, a: Any, b: Any, sums: Any) -> Any:
    """Adds a * b to `sums`, which has fewer lanes. Only their total is meaningful."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        lefts, rights = (_parts(builder, factor, REGISTER_LANES) for factor in arguments[:2])
        so_far = Vector(builder, arguments[2])
        fills_a_register = sums.width == REGISTER_LANES
        products = vector.multiply_add(lefts[0], rights[0], so_far) if fills_a_register else lefts[0] * rights[0]
        for left, right in zip(lefts[1:], rights[1:], strict=True):
            products = vector.multiply_add(left, right, products)
        return (products if fills_a_register else _halved(products, sums.width) + so_far).value

    return sums(a, b, sums), generate


@intrinsic
def total(_typing: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.extract_element(_halved(Vector(builder, arguments[0]), 1).value, ir.IntType(32)(0))

    return value.dtype(value), generate


def _first_lanes(kinds: Sequence[Any]) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Lanes)), None)


def _tracer(expression: Callable[..., Any]) -> Callable[..., Any]:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        lanes = _first_lanes(signature.args)
        spread = (_spread(context, builder, *pair, lanes) for pair in zip(arguments, signature.args, strict=True))
        return expression(*(Vector(builder, value) for value in spread)).value

    return generate


def lanewise(expression: Callable[..., Any]) -> Any:
    """`expression`, a NumPy formula, as a function that kernels can call on lanes. Numbers fill every lane."""

    def declare(_typing: Any, *kinds: Any) -> Any:
        return _first_lanes(kinds)(*kinds), _tracer(expression)

    # Numba matches a call's arguments against this signature.
    names = ["_typing", *inspect.signature(expression).parameters]
    parameters = [inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD) for name in names]
    declare.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return intrinsic(declare)


def _register_operator(symbol: Any, meaning: Any) -> None:
    type_callable(symbol)(lambda _context: lambda left, right: _first_lanes((left, right)))
    for kinds in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(symbol, *kinds)(_tracer(meaning))


for _name in ("add", "sub", "mul", "truediv"):
    _register_operator(getattr(operator, _name), getattr(operator, _name))
    _register_operator(getattr(operator, f"i{_name}"), getattr(operator, _name))

multiply_add = lanewise(vector.multiply_add)
