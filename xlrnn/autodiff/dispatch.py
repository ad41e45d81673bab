"""The table of primitives as machine code: one switch for their values, and one for their slopes.

SciPy takes one number at a time. So its primitives, which are most of the code, are compiled once, for one lane.
"""

import ctypes
from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any

from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic

from xlrnn.autodiff import primitives
from xlrnn.autodiff.machine import vector
from xlrnn.autodiff.machine.vector import Vector
from xlrnn.autodiff.primitives import FIRST_PRIMITIVE, PRIMITIVES, Primitive
from xlrnn.autodiff.scipy_calls import ADDRESSES, ADDRESSES_SYMBOL
from xlrnn.autodiff.special import FIRST_SPECIAL, FIRST_SPECIAL_SLOPE

binding.add_symbol(ADDRESSES_SYMBOL, ctypes.addressof(ADDRESSES))
primitives.logistic.register(Vector, vector.logistic)


def _switch(codes: range, results_of: Callable[[Primitive, list[Vector]], Sequence[Any]]) -> Any:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, arguments: Any) -> Any:
        code, vectors = arguments[0], [Vector(builder, value) for value in arguments[1:]]
        otherwise, merged = builder.append_basic_block(), builder.append_basic_block()
        switch = builder.switch(code, otherwise)
        builder.position_at_end(otherwise)
        builder.unreachable()
        builder.position_at_end(merged)
        results = [builder.phi(arguments[1].type) for _ in signature.return_type]
        for number in codes:
            case = builder.append_basic_block()
            switch.add_case(code.type(number), case)
            builder.position_at_end(case)
            for result, value in zip_longest(results, results_of(PRIMITIVES[number], vectors)):
                result.add_incoming(vectors[0].like(0.0 if value is None else value).value, case)
            builder.branch(merged)
        builder.position_at_end(merged)
        return context.make_tuple(builder, signature.return_type, results)

    return generate


def _value(primitive: Primitive, operands: list[Vector]) -> Sequence[Any]:
    return [primitive.value(*operands[: primitive.arity])]


def _slopes(primitive: Primitive, given: list[Vector]) -> Sequence[Any]:
    return primitive.slopes(*given[: primitive.arity + 1]) if primitive.slopes else ()


def _values_of(codes: range) -> Any:
    return intrinsic(lambda _typing, code, a, b, c: (types.UniTuple(a, 1)(code, a, b, c), _switch(codes, _value)))


def _slopes_of(codes: range) -> Any:
    return intrinsic(
        lambda _typing, code, y, a, b, c: (types.UniTuple(a, 3)(code, y, a, b, c), _switch(codes, _slopes))
    )


value_of = _values_of(range(FIRST_PRIMITIVE, FIRST_SPECIAL))
slopes_of = _slopes_of(range(FIRST_PRIMITIVE, FIRST_SPECIAL_SLOPE))
special_value = _values_of(range(FIRST_SPECIAL, max(PRIMITIVES) + 1))
special_slopes = _slopes_of(range(FIRST_SPECIAL_SLOPE, max(PRIMITIVES) + 1))
