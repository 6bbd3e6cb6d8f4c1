"""Two hints for the compiler, which numba has no names for. Neither changes any value."""

import numba
from llvmlite import ir
from numba.core.base import BaseContext
from numba.core.types import Type
from numba.core.typing import Context, Signature
from numba.extending import intrinsic


@intrinsic
def prefetch(typing: Context, address: Type) -> object:
    """Begin to load this address into the processor's cache, and do not wait for it."""

    def write(_: BaseContext, builder: ir.IRBuilder, __: Signature, values: list[ir.Value]) -> None:
        pointer = builder.inttoptr(values[0], ir.IntType(8).as_pointer())
        how = [ir.IntType(32)(flag) for flag in (0, 3, 1)]  # to read, to keep near, as data
        kind = ir.FunctionType(ir.VoidType(), [each.type for each in (pointer, *how)])
        instruction = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind)
        builder.call(instruction, [pointer, *how])

    return numba.void(numba.intp), write


@intrinsic
def inline_the_calls_above(typing: Context) -> object:
    """numba never inlines a generator, and to resume one takes longer than a whole step."""

    def write(_: BaseContext, builder: ir.IRBuilder, __: Signature, values: list[ir.Value]) -> None:
        for block in builder.function.blocks:
            for instruction in block.instructions:
                if isinstance(instruction, ir.CallInstr):
                    instruction.attributes.add("alwaysinline")

    return numba.void(), write
