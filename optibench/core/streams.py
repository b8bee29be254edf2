"""Random numbers in blocks: four SFC64 generators side by side, one in each lane."""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from optibench.core.compiling import inline, step
from optibench.core.iteration import leading
from optibench.core.lanes import HALVES, SINGLES, WIDTH, WORDS, Lanes, as_reals, llvm, native
from optibench.core.maths import ATANH, SINPI, polynomial
from optibench.core.spans import span, spans

_ONE_BITS = 0x3FF0000000000000
_SQRT_HALF_BITS = 0x3F3504F3
_SINPI_SINGLE, _ATANH_SINGLE = SINPI[:6], ATANH[:4]


def seeded(seed: int) -> np.ndarray:
    """The state for `seed`: SFC64's words a, b, c and counter in rows, and a generator in each column."""
    state = np.random.SeedSequence(seed).generate_state(4 * WIDTH, np.uint64).reshape(4, WIDTH)
    state[3] = 1
    return state


@inline
def _load(state: np.ndarray) -> Any:
    j = span(0, WIDTH)
    return state[0, j], state[1, j], state[2, j], state[3, j]


@inline
def _save(state: np.ndarray, words: Any) -> None:
    j = span(0, WIDTH)
    state[0, j], state[1, j], state[2, j], state[3, j] = words


@inline
def _advance(words: Any) -> tuple[Lanes, Any]:
    a, b, c, counter = words
    result = a + b + counter
    return result, (b ^ (b >> 11), c + (c << 3), ((c << 24) | (c >> 40)) + result, counter + 1)


@native(HALVES(WORDS), lambda builder, x: builder.bitcast(x, HALVES.llvm))
def _halves(x: Lanes) -> Lanes: ...


@native(HALVES(SINGLES), lambda builder, x: builder.bitcast(x, HALVES.llvm))
def _bits(x: Lanes) -> Lanes: ...


@native(SINGLES(HALVES), lambda builder, x: builder.bitcast(x, SINGLES.llvm))
def _from_bits(x: Lanes) -> Lanes: ...


@native(SINGLES(HALVES), lambda builder, x: builder.sitofp(x, SINGLES.llvm))
def _convert(x: Lanes) -> Lanes: ...


@native(SINGLES(SINGLES), llvm("sqrt"))
def _sqrt(x: Lanes) -> Lanes: ...


@intrinsic
def _put(typing: Any, out: Any, start: Any, singles: Any) -> Any:
    """Write eight singles from `start` on, or as many as fit."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        array = context.make_array(out)(context, builder, values[0])
        pointer = builder.bitcast(builder.gep(array.data, [values[1]]), SINGLES.llvm.as_pointer())
        left, width = builder.sub(array.nitems, values[1]), SINGLES.llvm.count
        with builder.if_else(builder.icmp_signed(">=", left, left.type(width)), likely=True) as (
            whole,
            short,
        ):
            with whole:
                builder.store(values[2], pointer, align=1)
            with short:
                arguments = [values[2], pointer, ir.IntType(32)(1), leading(builder, left, width)]
                kind = ir.FunctionType(ir.VoidType(), [argument.type for argument in arguments])
                name = f"llvm.masked.store.v{width}f32.p0"
                builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)
        return context.get_dummy_value()

    return types.none(out, types.intp, SINGLES), emit


@step
def fill_doubles(state: np.ndarray, out: np.ndarray) -> None:
    """Fill a flat float64 array with 52-bit uniforms in [0, 1)."""
    words = _load(state)
    for j in spans(out.size):
        drawn, words = _advance(words)
        out[j] = as_reals((drawn >> 12) | _ONE_BITS) - 1.0
    _save(state, words)


@step
def fill_singles(state: np.ndarray, out: np.ndarray) -> None:
    """Fill a float32 array with 24-bit uniforms in [0, 1), two from each word."""
    words = _load(state)
    for start in range(0, out.size, 2 * WIDTH):
        drawn, words = _advance(words)
        _put(out, start, _convert(_halves(drawn) >> 8) * 2.0**-24)
    _save(state, words)


@inline
def _radius(drawn: Lanes) -> Lanes:
    """√(-2 log u) for a 31-bit uniform u, so the tails reach 6.6 standard deviations."""
    u = _bits(_convert(drawn >> 1) + 0.5)  # scaled by 2³¹
    exponent = (u + ((127 << 23) - _SQRT_HALF_BITS)) >> 23
    m = _from_bits(u - ((exponent - 127) << 23))
    s = (m - 1.0) / (m + 1.0)
    square = s * s
    logarithm = (_convert(exponent) - 158.0) * math.log(2) + s * (square * polynomial(square, _ATANH_SINGLE) + 2.0)
    return _sqrt(logarithm * -2.0)


@step
def fill_normals(state: np.ndarray, out: np.ndarray) -> None:
    """Fill a float32 array with standard normals, by the Box-Muller transform."""
    words = _load(state)
    for start in range(0, out.size, 4 * WIDTH):
        drawn, words = _advance(words)
        radius = _radius(_halves(drawn))
        drawn, words = _advance(words)
        angle = _convert(_halves(drawn)) * 2.0**-32  # over π: the right half of the circle
        rest = 0.5 - abs(angle)
        cosine = _from_bits(_bits(rest * polynomial(rest * rest, _SINPI_SINGLE)) ^ (_halves(drawn) << 31))
        _put(out, start, radius * angle * polynomial(angle * angle, _SINPI_SINGLE))
        _put(out, start + 2 * WIDTH, radius * cosine)
    _save(state, words)
