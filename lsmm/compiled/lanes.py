"""Vectors of 32 floats for numba, which LLVM lowers to whatever registers the processor has.

Numba's own vectoriser cannot keep a row in registers across a loop over pairs. Offsets count elements from
the start of a C-contiguous array, and are not checked.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable
from numpy.typing import DTypeLike, NDArray

from lsmm.compiled.cache import processor_features

WIDTH = 32
# A product is summed in TILE rows of _STRIP_BITS at a time: 16 of AVX-512's 32 registers, or 12 of AVX2's 16, which
# leaves room for the factors. Results depend on neither.
TILE, _STRIP_BITS = (8, 1024) if "+avx512f" in processor_features() else (6, 512)
_CACHE_LINE = 64
# Numba's own annotation keeps the first argument, which callers never pass.
intrinsic: Any = extending.intrinsic


def padded(count: int) -> int:
    return -(-count // WIDTH) * WIDTH


def aligned_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    raw = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -raw.ctypes.data % _CACHE_LINE
    return raw[start : start + size].view(dtype).reshape(shape)


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(name=f"Lanes({dtype})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.dtype).get_value_type(), WIDTH))


def _element(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [offset])


def _vector_pointer(context: Any, builder: Any, array_type: Any, array: Any, offset: Any) -> Any:
    vector = context.get_value_type(Lanes(array_type.dtype))
    return builder.bitcast(_element(context, builder, array_type, array, offset), vector.as_pointer())


def _pick(builder: Any, vector: Any, positions: Any, second: Any = None) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(positions)), list(positions))
    return builder.shuffle_vector(vector, second or vector, mask)


def _joined(builder: Any, vectors: list[Any]) -> Any:
    if len(vectors) == 1:
        return vectors[0]
    left, right = _joined(builder, vectors[: len(vectors) // 2]), _joined(builder, vectors[len(vectors) // 2 :])
    return _pick(builder, left, range(2 * left.type.count), right)


def _splat(builder: Any, scalar: Any, count: int = WIDTH) -> Any:
    zeros = ir.Constant(ir.VectorType(scalar.type, count), None)
    return _pick(builder, builder.insert_element(zeros, scalar, ir.IntType(32)(0)), [0] * count)


def _multiply_add(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    name = f"llvm.fmuladd.v{left.type.count}{left.type.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, ir.FunctionType(left.type, [left.type] * 3), name)
    return builder.call(function, [left, right, addend])


def _keep_rolled(body: Any) -> None:
    """Unrolled, a loop that needs nearly all registers spills some, which costs a fifth of its speed."""
    option = body.module.add_metadata(["llvm.loop.unroll.disable"])
    loop = ir.MDValue(body.module, [], name=str(len(body.module.metadata)))
    loop.operands = (loop, option)  # LLVM tells loops apart by this reference to itself
    body.terminator.set_metadata("llvm.loop", loop)


def _define_operator(python_operator: Any, instruction: str) -> None:
    type_callable(python_operator)(
        lambda context: lambda left, right: left if isinstance(left, Lanes) and left == right else None
    )
    lower_builtin(python_operator, Lanes, Lanes)(
        lambda context, builder, signature, arguments: getattr(builder, instruction)(*arguments)
    )


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@intrinsic
def load(typing: Any, array: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_vector_pointer(context, builder, array, *arguments), align=4)

    return Lanes(array.dtype)(array, types.intp), build


@intrinsic
def store(typing: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _vector_pointer(context, builder, array, *arguments[:2]), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, Lanes(array.dtype)), build


@intrinsic
def splat(typing: Any, array: Any, scalar: Any) -> Any:
    """`scalar` in every lane, in the precision of `array`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _splat(builder, context.cast(builder, arguments[1], scalar, array.dtype))

    return Lanes(array.dtype)(array, scalar), build


@intrinsic
def multiply_add(typing: Any, left: Any, right: Any, addend: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _multiply_add(builder, *arguments)

    return left(left, left, left), build


@intrinsic
def minimum(typing: Any, left: Any, right: Any) -> Any:
    """Lane by lane; `right` wherever either is NaN."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *arguments), *arguments)

    return left(left, left), build


@intrinsic
def maximum(typing: Any, left: Any, right: Any) -> Any:
    """Lane by lane; `right` wherever either is NaN."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return left(left, left), build


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, half = arguments[0], WIDTH // 2
        while half:
            low, high = _pick(builder, vector, range(half)), _pick(builder, vector, range(half, 2 * half))
            vector, half = builder.fadd(low, high), half // 2
        return builder.extract_element(vector, ir.IntType(32)(0))

    return lanes.dtype(lanes), build


@intrinsic
def store_squared_lengths(typing: Any, array: Any, offset: Any, four: Any) -> Any:
    """Of a tuple of four vectors, whose sums share their last and dearest steps."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def halves(vector: Any) -> tuple[Any, Any]:
            count = vector.type.count
            return _pick(builder, vector, range(count // 2)), _pick(builder, vector, range(count // 2, count))

        def neighbors_added(left: Any, right: Any) -> Any:
            # The order of x86's horizontal addition.
            evens = [0, 2, 8, 10, 4, 6, 12, 14]
            return builder.fadd(*(_pick(builder, left, [lane + odd for lane in evens], right) for odd in (0, 1)))

        eights = []
        for low, high in map(halves, cgutils.unpack_tuple(builder, arguments[2])):
            eights.append(builder.fadd(*halves(_multiply_add(builder, high, high, builder.fmul(low, low)))))
        sums = builder.fadd(*halves(neighbors_added(neighbors_added(*eights[:2]), neighbors_added(*eights[2:]))))
        address = _element(context, builder, array, *arguments[:2])
        builder.store(sums, builder.bitcast(address, sums.type.as_pointer()), align=4)
        return context.get_dummy_value()

    return types.none(array, types.intp, types.UniTuple(Lanes(array.dtype), 4)), build


@intrinsic
def not_above(typing: Any, lanes: Any, limits: Any) -> Any:
    """An integer with one bit set for each lane that is at most its limit, or NaN."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_unordered("<=", *arguments), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(lanes, lanes), build


@intrinsic
def count_bits(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda context, builder, signature, arguments: builder.ctpop(*arguments)


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The position of the lowest bit that is set; there must be one."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(*arguments, cgutils.true_bit)

    return types.int64(types.int64), build


@intrinsic
def prefetch(typing: Any, array: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = builder.bitcast(_element(context, builder, array, *arguments), cgutils.voidptr_t)
        for_reading, into_second_level, as_data = map(ir.IntType(32), (0, 2, 1))
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] + [ir.IntType(32)] * 3)
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, for_reading, into_second_level, as_data])
        return context.get_dummy_value()

    return types.none(array, types.intp), build


@intrinsic
def tile_product(typing: Any, A: Any, strides: Any, outer: Any, inner: Any, B: Any, column: Any) -> Any:
    """TILE rows of a matrix product: row t sums A[outer[t], s] * B[s, column : column + WIDTH] over `inner`.

    A[i, j] lies at i * strides[0] + j * strides[1], so a transpose is free, and so is a choice of rows.
    `outer` and `inner` are arrays of indices, or (start, stop). Beyond the end of `outer` its last row is repeated.
    The sums run in the order of `inner`.
    """
    lanes = Lanes(A.dtype)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        a, steps, outer_indices, inner_indices, b, first_column = arguments
        outer_step, inner_step = cgutils.unpack_tuple(builder, steps)

        def count(kind: Any, indices: Any) -> Any:
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, indices).nitems
            return builder.sub(*reversed(cgutils.unpack_tuple(builder, indices)))

        def index(kind: Any, indices: Any, position: Any) -> Any:
            if isinstance(kind, types.Array):
                value = builder.load(_element(context, builder, kind, indices, position))
                return context.cast(builder, value, kind.dtype, types.intp)
            return builder.add(builder.extract_value(indices, 0), position)

        width = builder.extract_value(context.make_array(B)(context, builder, b).shape, 1)
        last = builder.sub(count(outer, outer_indices), cgutils.intp_t(1))
        starts = []
        for t in map(cgutils.intp_t, range(TILE)):
            row = index(outer, outer_indices, builder.select(builder.icmp_signed("<", t, last), t, last))
            starts.append(_element(context, builder, A, a, builder.mul(row, outer_step)))
        strip = ir.VectorType(context.get_value_type(A.dtype), _STRIP_BITS // A.dtype.bitwidth)
        sums = []
        for lane in range(0, WIDTH, strip.count):
            sums.append([cgutils.alloca_once_value(builder, ir.Constant(strip, None)) for _ in starts])
            top = _element(context, builder, B, b, builder.add(first_column, cgutils.intp_t(lane)))
            with cgutils.for_range(builder, count(inner, inner_indices)) as loop:
                s = index(inner, inner_indices, loop.index)
                address = builder.gep(top, [builder.mul(s, width)])
                right = builder.load(builder.bitcast(address, strip.as_pointer()), align=4)
                for start, running in zip(starts, sums[-1], strict=True):
                    left = _splat(builder, builder.load(builder.gep(start, [builder.mul(s, inner_step)])), strip.count)
                    builder.store(_multiply_add(builder, left, right, builder.load(running)), running)
                body = builder.block
            _keep_rolled(body)
        rows = [_joined(builder, [builder.load(each) for each in strips]) for strips in zip(*sums, strict=True)]
        return context.make_tuple(builder, signature.return_type, rows)

    if A.dtype != B.dtype:
        return None
    return types.UniTuple(lanes, TILE)(A, types.UniTuple(types.intp, 2), outer, inner, B, types.intp), build
