"""Bit operations for numba kernels. LLVM picks the best instructions that the processor has."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

Intrinsic = tuple[Any, Callable[..., Any]]  # A signature, and what writes the instructions.


@intrinsic
def popcount(typing_context: Any, word: Any) -> Intrinsic:
    """The number of set bits of a 64-bit word, signed or not."""
    return types.int64(word), lambda context, builder, signature, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(typing_context: Any, word: Any) -> Intrinsic:
    """The position of the lowest set bit of a 64-bit word."""

    def build(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(word), build


@intrinsic
def fetch_add(typing_context: Any, counter: Any, amount: Any) -> Intrinsic:
    """Adds to `counter[0]` in one step that threads cannot interleave; returns the old value."""

    def build(context: Any, builder: ir.IRBuilder, signature: Any, args: Any) -> ir.Value:
        first = context.make_array(counter)(context, builder, args[0]).data
        return builder.atomic_rmw("add", first, args[1], "monotonic")

    return types.int64(counter, types.int64), build
