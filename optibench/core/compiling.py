"""The one set of compile options, as decorators."""

import contextlib
import functools
import pkgutil
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any, TypeVar, cast

import numpy as np
from numba.core import event
from numba.core.registry import CPUDispatcher

from optibench.core.cache import KernelCache
from optibench.core.pipeline import Compiler

F = TypeVar("F", bound=Callable[..., Any])

# Fused multiply-add is the only liberty taken: the other fast-math flags drop NaN and inf, or reorder sums.
_OPTIONS = {"nopython": True, "error_model": "numpy", "fastmath": {"contract"}, "no_cfunc_wrapper": True}
# Without numba's runtime there is no reference counting, which would cost more than a short step's work.
_STEP = {"_nrt": False, "no_cpython_wrapper": True}
# numba's casts, typed as the plain ints that they stand for. An unsigned index is spared the test for a negative one.
signed = cast(Callable[[Any], int], np.int64)
unsigned = cast(Callable[[Any], int], np.uint64)


class Kernel(CPUDispatcher):
    """A numba function that compiles on first use and is cached on disk under its fingerprint."""

    def __init__(self, function: Any, local_types: Any, options: dict[str, Any]) -> None:
        copy = types.FunctionType(
            function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
        )  # the cache renames it
        copy.__kwdefaults__ = function.__kwdefaults__
        super().__init__(functools.update_wrapper(copy, function), local_types, options, Compiler)
        # Cached code finds its globals by the module's name, which a notebook or a worker may not have.
        module = getattr(sys.modules.get(function.__module__), "__dict__", {})
        self._cache = KernelCache(self, module is function.__globals__ and "__file__" in module)

    def __reduce__(self) -> Any:
        name = self.__name__
        if self.__module__.startswith("optibench.") and vars(sys.modules[self.__module__]).get(name) is self:
            return pkgutil.resolve_name, (f"{self.__module__}:{name}",)
        return super().__reduce__()


class _Step(Kernel):
    """A kernel for other kernels to call. The costly entry from Python is compiled only if it is used."""

    @functools.cached_property
    def __call__(self) -> Any:
        return kernel(self.py_func)


def kernel(function: F, **options: Any) -> F:
    """Compile `function`. It may allocate and return arrays, and it releases the GIL."""
    return cast(F, Kernel(function, {}, _OPTIONS | {"nogil": True, "_nrt": True} | options))


def step(function: F) -> F:
    """Compile a helper that neither allocates nor returns an array. It is cheaper to compile and to call."""
    return cast(F, _Step(function, {}, _OPTIONS | _STEP))


def inline(function: F) -> F:
    """Compile a `step` into each caller: for the few lines inside an inner loop."""
    return cast(F, _Step(function, {}, _OPTIONS | _STEP | {"forceinline": True}))


def uncached(function: F) -> F:
    """Compile a wrapper round a user's numba function, whose code may be older than its source."""
    return cast(F, CPUDispatcher(function, {}, _OPTIONS | {"no_cpython_wrapper": True, "fastmath": False}))


@contextlib.contextmanager
def on_compile(callback: Callable[[], None]) -> Iterator[None]:
    """Call `callback` whenever numba starts to compile, rather than finding the code in the cache."""

    class Listener(event.Listener):
        def on_start(self, _: Any) -> None:
            callback()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
