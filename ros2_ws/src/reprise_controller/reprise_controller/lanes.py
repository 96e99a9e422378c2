"""Sixteen float32 as one value in compiled code. These are the only intrinsics.

LLVM fits them to the processor: one AVX-512 register, two of AVX2, four of NEON. Sums keep their order
either way, so results do not depend on the width.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from reprise_controller.compiling import f32

LANES = 16
Lanes = Any
"""For annotations: it exists only in compiled code."""


class _Lanes(types.Type):
    pass


lanes, _VECTOR = _Lanes("lanes"), ir.VectorType(ir.FloatType(), LANES)
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def padded(count: int) -> int:
    return -(-count // LANES) * LANES


def zeros(*shape: int) -> np.ndarray:
    """A float32 array that starts on a cache line, so that no load straddles two."""
    spare = np.zeros(np.prod(shape) + LANES, f32)
    return spare[-spare.ctypes.data // 4 % LANES :][: np.prod(shape)].reshape(shape)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    return lanes(array, types.intp), lambda *call: call[1].load(_address(*call), align=4)


@intrinsic
def store(_: Any, array: Any, start: Any, value: Any) -> Any:
    def build(*call: Any) -> None:
        call[1].store(call[3][2], _address(*call), align=4)

    return types.void(array, types.intp, lanes), build


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """A number in every lane. Lanes stay as they are."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(_VECTOR(ir.Undefined), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

    return (lanes(lanes), lambda *call: call[3][0]) if value == lanes else (lanes(types.float32), build)


@intrinsic
def fused(_: Any, a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once. The compiler is not left to choose where, since it chooses by processor."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR] * 3)
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, "llvm.fmuladd.v16f32"), arguments)

    return lanes(lanes, lanes, lanes), build


def _teach(function: Callable, build: Callable) -> None:
    """Let a function of two numbers take lanes on either side."""
    native = intrinsic(lambda _, a, b: (lanes(lanes, lanes), lambda *call: build(call[1], *call[3])))
    overload(function)(lambda a, b: (lambda a, b: native(spread(a), spread(b))) if lanes in (a, b) else None)


_teach(operator.add, lambda builder, a, b: builder.fadd(a, b))
_teach(operator.sub, lambda builder, a, b: builder.fsub(a, b))
_teach(operator.mul, lambda builder, a, b: builder.fmul(a, b))
_teach(operator.truediv, lambda builder, a, b: builder.fdiv(a, b))
_teach(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_teach(max, lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
