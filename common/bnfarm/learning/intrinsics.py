"""Two things that Numba cannot express: adding 4-bit counters as vectors, and calling an address.

A case is a row of lanes, with a 1 in the lane of each state that it has. Fifteen rows can be added
before a lane overflows. A block is 32 bytes: lanes 0 to 31 in the low halves, 32 to 63 in the high.

Numba's cache does not see an edit here: touch `tally.py` and `kernels.py` too.
"""

from functools import reduce
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

GROUP = 15
BLOCK_BYTES = 32
BLOCK_LANES = 2 * BLOCK_BYTES

_BYTES = ir.VectorType(ir.IntType(8), BLOCK_BYTES)
_COUNTS = ir.VectorType(ir.IntType(32), BLOCK_BYTES)


def _add_group(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    counts, lanes, cases = (
        context.make_array(kind)(context, builder, value)
        for kind, value in zip(signature.args[:3], arguments, strict=False)
    )
    start, stop, weight = arguments[3:]
    index = start.type
    height, width = cgutils.unpack_tuple(builder, lanes.shape)
    rows = []
    for offset in range(GROUP):
        place = builder.add(start, index(offset))
        case = builder.sext(builder.load(builder.gep(cases.data, [place])), index)
        blank = builder.sub(height, index(1))
        row = builder.select(builder.icmp_signed("<", place, stop), case, blank)
        first_byte = builder.gep(lanes.data, [builder.mul(row, width)])
        rows.append(builder.bitcast(first_byte, _BYTES.as_pointer()))
    first_only = builder.insert_element(
        _COUNTS(None), builder.trunc(weight, _COUNTS.element), index(0)
    )
    weights = builder.shuffle_vector(first_only, first_only, _COUNTS(None))
    targets = builder.bitcast(counts.data, _COUNTS.as_pointer())
    with cgutils.for_range(builder, builder.udiv(width, index(BLOCK_BYTES))) as block:
        loaded = [builder.load(builder.gep(row, [block.index]), align=1) for row in rows]
        total = reduce(builder.add, loaded)
        low = builder.and_(total, _BYTES([15] * BLOCK_BYTES))
        high = builder.lshr(total, _BYTES([4] * BLOCK_BYTES))
        for half, sums in enumerate((low, high)):
            place = builder.add(builder.mul(block.index, index(2)), index(half))
            target = builder.gep(targets, [place])
            widened = builder.mul(builder.zext(sums, _COUNTS), weights)
            builder.store(builder.add(builder.load(target, align=4), widened), target, align=4)
    return context.get_dummy_value()


@intrinsic  # type: ignore[untyped-decorator]
def add_group(
    context: Any, counts: Any, lanes: Any, cases: Any, start: Any, stop: Any, weight: Any
) -> Any:
    """Add `weight` times the rows `lanes[cases[start:stop]]`, a group at most, to int32 `counts`.

    The last row of `lanes` must be blank, and `cases` must be readable for a group past `start`.
    """
    return types.void(counts, lanes, cases, types.int64, types.int64, types.int64), _add_group


def _call_at(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address, values = arguments[0], cgutils.unpack_tuple(builder, arguments[1])
    kind = ir.FunctionType(context.get_value_type(types.void), [value.type for value in values])
    return builder.call(builder.inttoptr(address, kind.as_pointer()), values)


@intrinsic  # type: ignore[untyped-decorator]
def call_at(context: Any, address: Any, arguments: Any) -> Any:
    """Call a `cfunc` that returns nothing, with a tuple of exactly the types that it takes.

    Passing the `cfunc` itself to a kernel adds a third of a millisecond to each call from Python.
    """
    return types.void(types.int64, arguments), _call_at
