"""Eight unsigned 64-bit words as one value in numba kernels, with the usual operators.

LLVM turns each operation into the widest vector instructions that the processor has. An integer
to the right of an operator stands for eight copies of itself.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from rules.mining.kernel.bits import Intrinsic

LANES = 8
VECTOR = ir.VectorType(ir.IntType(64), LANES)

Lanes = Any  # These values exist only in compiled code.


class LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


lanes = LanesType()
register_model(LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, VECTOR))


def _spread(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    if value.type == VECTOR:
        return value
    first = builder.insert_element(VECTOR(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _multiply_low_halves(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    """All processors multiply 32-bit halves in one instruction; few do so for whole words."""
    low = VECTOR([0xFFFFFFFF] * LANES)
    return builder.mul(builder.and_(left, low), builder.and_(right, low))


def _at_least(builder: ir.IRBuilder, left: ir.Value, right: ir.Value) -> ir.Value:
    """An integer with one bit per lane."""
    flags = builder.bitcast(builder.icmp_signed(">=", left, right), ir.IntType(LANES))
    return builder.zext(flags, ir.IntType(64))


def _define(symbol: Any, instruction: Callable[..., ir.Value], result: types.Type = lanes) -> None:
    def typer(left: types.Type, right: types.Type) -> Any:
        return result(lanes, lanes if right == lanes else types.int64) if left == lanes else None

    def build(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        return instruction(builder, args[0], _spread(builder, args[1]))

    type_callable(symbol)(lambda context: typer)
    lower_builtin(symbol, lanes, lanes)(build)
    lower_builtin(symbol, lanes, types.int64)(build)


_define(operator.and_, ir.IRBuilder.and_)
_define(operator.or_, ir.IRBuilder.or_)
_define(operator.xor, ir.IRBuilder.xor)
_define(operator.add, ir.IRBuilder.add)
_define(operator.lshift, ir.IRBuilder.shl)
_define(operator.rshift, ir.IRBuilder.lshr)
_define(operator.mul, _multiply_low_halves)
_define(operator.ge, _at_least, types.int64)


def _address(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
    kind = signature.args[0]
    table = context.make_array(kind)(context, builder, args[0])
    first = cgutils.get_item_pointer(context, builder, kind, table, args[1:3])
    return builder.bitcast(first, VECTOR.as_pointer())


@intrinsic
def load(typing_context: Any, table: Any, row: Any, column: Any) -> Intrinsic:
    """`table[row, column : column + LANES]`."""

    def build(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        return builder.load(_address(context, builder, signature, args), align=8)

    return lanes(table, types.int64, types.int64), build


@intrinsic
def store(typing_context: Any, table: Any, row: Any, column: Any, value: Any) -> Intrinsic:
    """`table[row, column : column + LANES] = value`."""

    def build(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> None:
        builder.store(args[3], _address(context, builder, signature, args), align=8)

    return types.void(table, types.int64, types.int64, lanes), build


@intrinsic
def spread(typing_context: Any, word: Any) -> Intrinsic:
    """The same word in every lane."""
    return lanes(types.int64), lambda context, builder, signature, args: _spread(builder, args[0])


@intrinsic
def popcounts(typing_context: Any, words: Any) -> Intrinsic:
    """The number of set bits in each lane."""

    def build(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        kind, name = ir.FunctionType(VECTOR, [VECTOR]), f"llvm.ctpop.v{LANES}i64"
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return lanes(lanes), build
