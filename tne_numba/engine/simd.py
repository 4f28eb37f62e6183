"""Explicit SIMD instructions for the row operations, and memory prefetching.

LLVM's own vectoriser guards each loop over two rows with overlap checks and a scalar tail, which
cost as much as the arithmetic on a 64-number row. `load` gives a value that lives in vector
registers and takes `+`, `-` and `*` with its like or with a scalar. Uncompiled, it is a NumPy
array, so code written with it runs either way.
"""

from __future__ import annotations

import operator
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

SIMD_WIDTH = 16  # one 64-byte cache line of float32
_I32 = ir.IntType(32)


def load(matrix: np.ndarray, row: int | np.integer, column: int) -> Any:
    """`matrix[row, column : column + SIMD_WIDTH]`, by value."""
    return matrix[row, column + np.arange(SIMD_WIDTH)]


def store(matrix: np.ndarray, row: int, column: int, vector: Any) -> None:
    """The reverse of `load`."""
    matrix[row, column + np.arange(SIMD_WIDTH)] = vector


def total(vector: Any) -> float:
    """The sum of a loaded vector's elements."""
    return vector.sum()


def smallest(vector: Any) -> float:
    """The least of a loaded vector's elements."""
    return vector.min()


def prefetch(array: np.ndarray, position: int) -> None:
    """Hint that `array.flat[position]` is needed soon. Any position is safe."""


def prefetch_write(array: np.ndarray, position: int) -> None:
    """`prefetch` for a place that will be written: no other core keeps a copy of its line."""


class _Vector(types.Type):
    def __init__(self, dtype: types.Type) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, SIMD_WIDTH))


@type_callable(load)
def _type_load(context: Any) -> Any:
    return lambda matrix, row, column: _Vector(matrix.dtype) if matrix.layout == "C" else None


@type_callable(store)
def _type_store(context: Any) -> Any:
    return lambda matrix, row, column, vector: types.none if matrix.layout == "C" else None


@type_callable(smallest)
@type_callable(total)
def _type_reduce(context: Any) -> Any:
    return lambda vector: vector.dtype


@type_callable(prefetch_write)
@type_callable(prefetch)
def _type_prefetch(context: Any) -> Any:
    return lambda array, position: types.none


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind = signature.args[0]
    matrix = context.make_array(kind)(context, builder, args[0])
    row, column = (context.cast(builder, args[i], signature.args[i], types.intp) for i in (1, 2))
    if context.enable_boundscheck:
        last = builder.add(column, column.type(SIMD_WIDTH - 1))
        cgutils.get_item_pointer(context, builder, kind, matrix, [row, last], boundscheck=True)
    first = cgutils.get_item_pointer(context, builder, kind, matrix, [row, column])
    return builder.bitcast(first, context.get_value_type(_Vector(kind.dtype)).as_pointer())


@lower_builtin(load, types.Array, types.Integer, types.Integer)
def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_address(context, builder, signature, args), align=4)


@lower_builtin(store, types.Array, types.Integer, types.Integer, _Vector)
def _store(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    builder.store(args[3], _address(context, builder, signature, args), align=4)
    return context.get_dummy_value()


def _pick(builder: Any, vector: Any, positions: Any) -> Any:
    mask = ir.VectorType(_I32, len(positions))(list(positions))
    return builder.shuffle_vector(vector, vector, mask)


def _reduce(context: Any, builder: Any, signature: Any, args: Any, add: bool) -> Any:
    vector = args[0]
    while (half := vector.type.count // 2) >= 1:
        low, high = (_pick(builder, vector, range(start, start + half)) for start in (0, half))
        if add:
            vector = builder.fadd(low, high)
        else:
            vector = builder.select(builder.fcmp_ordered("<", low, high), low, high)
    return builder.extract_element(vector, _I32(0))


lower_builtin(total, _Vector)(partial(_reduce, add=True))
lower_builtin(smallest, _Vector)(partial(_reduce, add=False))


def _hint(context: Any, builder: Any, signature: Any, args: Any, write: int) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    address = builder.bitcast(builder.gep(data, [args[1]]), cgutils.voidptr_t)
    kind = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
    hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(hint, [address, _I32(write), _I32(3), _I32(1)])  # keep in all caches; data
    return context.get_dummy_value()


lower_builtin(prefetch, types.Array, types.Integer)(partial(_hint, write=0))
lower_builtin(prefetch_write, types.Array, types.Integer)(partial(_hint, write=1))


def _define(operation: Any, instruction: str) -> None:
    """Let `operation` take a vector on the right, and a vector or a scalar on the left."""

    @type_callable(operation)
    def _type(context: Any) -> Any:
        return lambda left, right: right if isinstance(right, _Vector) else None

    @lower_builtin(operation, _Vector, _Vector)
    @lower_builtin(operation, types.Number, _Vector)
    def _lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, right = args
        if not isinstance(signature.args[0], _Vector):
            # The scalar takes the rows' precision, so a literal never promotes float32.
            left = context.cast(builder, left, signature.args[0], signature.args[1].dtype)
            left = _pick(builder, builder.insert_element(right, left, _I32(0)), [0] * SIMD_WIDTH)
        return getattr(builder, instruction)(left, right)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
