"""What a run remembers, laid out so that Python and compiled code share it."""

import enum
import functools
from typing import Any, NamedTuple

import numba
import numpy as np
from numba import types
from numba.extending import NativeValue, intrinsic, models, register_model, unbox

from optibench.core.lanes import WIDTH
from optibench.core.native import read
from optibench.core.trace import TARGETS

BUFFERED = 256  # single random draws come from blocks of this size
GENERATOR_WORDS = 16
DIFFERENCE_ROWS = 16  # points in one batch of a finite-difference gradient


class Status(enum.IntEnum):
    RUNNING = 0
    SPENT = 1
    SOLVED = 2
    STOPPED = 3
    OUTSIDE = 4


LEDGER = np.dtype(
    [
        ("status", np.int64),
        ("evaluations", np.int64),
        ("best_f", np.float64),
        ("checkpoint", np.int64),  # the first that is not yet recorded
        ("level", np.int64),  # the first target that is not yet hit
        ("overruns", np.int64),  # calls after the end
        ("sampled", np.int64),
        ("has_generator", np.int64),
        ("uniforms_left", np.int64),
        ("normals_left", np.int64),
    ]
)


class Space(NamedTuple):
    """A problem, as a run sees it."""

    objective: int  # addresses: see `native`
    gradient: int  # 0 where differences stand in
    data: int
    sign: float  # -1 to maximise
    optimum: float  # times the sign; NaN if unknown
    is_cube: bool  # all coordinates have the same bounds
    has_start: bool
    start: np.ndarray
    lower: np.ndarray
    upper: np.ndarray
    sample_lower: np.ndarray  # the box, with a finite stand-in for an infinite bound
    sample_width: np.ndarray
    targets: np.ndarray


class State(NamedTuple):
    space: Space
    budget: int
    target: float  # the run ends at an error this small
    make_generator: int  # the `id` of a Python callable
    stop: np.ndarray  # another thread sets this to end the run
    checkpoints: np.ndarray
    # From here on, the arrays lie in one block: see `layout`.
    scratch: np.ndarray
    streams: np.ndarray
    uniforms: np.ndarray
    normals: np.ndarray
    ledger: np.ndarray
    generator: np.ndarray  # room for numba's form of a NumPy Generator
    trace: np.ndarray
    hits: np.ndarray
    best_x: np.ndarray
    culprit: np.ndarray  # the point that left the box


@functools.lru_cache(256)
def layout(dim: int, checkpoints: int, scratch: int) -> np.dtype:
    """A run's own arrays as the fields of one record, which is quicker to make and to pack than they are."""
    fields = {
        "scratch": (float, (scratch,)),
        "streams": (np.uint64, (4, WIDTH)),
        "uniforms": (float, (BUFFERED,)),
        "normals": (np.float32, (BUFFERED,)),
        "ledger": (LEDGER, (1,)),
        "generator": (float, (GENERATOR_WORDS,)),
        "trace": (float, (checkpoints,)),
        "hits": (np.int64, (len(TARGETS),)),
        "best_x": (float, (dim,)),
        "culprit": (float, (dim,)),
    }
    return np.dtype([(name, *fields[name]) for name in State._fields if name in fields])


def _tuple_type(kind: Any, **special: Any) -> Any:
    usual = {int: types.int64, float: types.float64, bool: types.boolean, np.ndarray: types.float64[::1]}
    members = [special.get(name) or usual[hint] for name, hint in kind.__annotations__.items()]
    return types.NamedTuple(members, kind)


_FIXED, _COUNTS = types.Array(types.float64, 1, "C", readonly=True), types.int64[::1]
_STATE = _tuple_type(
    State,
    space=_tuple_type(Space, lower=_FIXED, upper=_FIXED),
    stop=_COUNTS,
    ledger=numba.from_dtype(LEDGER)[::1],
    checkpoints=_COUNTS,
    hits=_COUNTS,
    streams=types.uint64[:, ::1],
    normals=types.float32[::1],
)


class RunType(types.Type):
    """A run in compiled code: the address of its packed `State`."""


RUN = RunType("Run")
register_model(RunType)(lambda manager, kind: models.IntegerModel(manager, types.int64))


@unbox(RunType)
def _unbox(kind: Any, handle: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(handle, "_address")
    value = c.pyapi.long_as_longlong(address)
    c.pyapi.decref(address)
    return NativeValue(value)


@intrinsic
def state_of(typing: Any, run: Any) -> Any:
    """The `State` of `run`. Only the fields that are used get loaded."""
    return _STATE(RUN), lambda context, builder, signature, values: read(context, builder, _STATE, values[0])
