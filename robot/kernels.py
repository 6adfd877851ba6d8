"""Compiled loops. Without `fastmath` their results are the same on every CPU.

numba is imported at the first call of one, since many commands make none.
"""

import fcntl
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, cached_property
from hashlib import blake2b
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., object])
QUIET = "CAPRIG_QUIET_KERNELS"


def kernel(function: _Function) -> _Function:
    """Compiles it on first use, and keeps the result on disk. Of several processes, only one does."""
    return cast(_Function, _Kernel(function, cache=True, nogil=True))


def inlined(function: _Function) -> _Function:
    """A part of kernels that Python never calls. It allocates nothing, so it need not count references."""
    return cast(_Function, _Kernel(function, forceinline=True, no_cpython_wrapper=True, _nrt=False))


class _Kernel:
    def __init__(self, function: Any, **options: bool) -> None:
        self.function, self._options = function, options

    def __call__(self, *arguments: object) -> object:
        return self._dispatcher(*arguments)

    @property
    def _numba_type_(self) -> Any:
        """numba asks for this where another kernel calls it."""
        return self._dispatcher._numba_type_

    @cached_property
    def _dispatcher(self) -> Any:
        from numba import njit, types

        _announce_compiling()
        function = self.function
        # numba notices a change only in a kernel's own file, so the name in its cache stands for the others.
        function.__qualname__ += f"_{_digest(function.__module__)}"
        dispatcher = njit(error_model="numpy", no_cfunc_wrapper=True, **self._options)(function)
        compile_or_load, template_for = dispatcher.compile, dispatcher.get_call_template

        def in_turn(signature: Any) -> Any:
            lock = Path(dispatcher.stats.cache_path, f"{function.__module__}.{function.__name__}.lock")
            with ExitStack() as held:
                with suppress(OSError):
                    fcntl.flock(held.enter_context(lock.open("a")), fcntl.LOCK_EX)
                return compile_or_load(signature)

        if self._options.get("cache"):
            dispatcher.compile = in_turn
        # Or it would be compiled again for each constant that it is called with.
        dispatcher.get_call_template = lambda args, kws: template_for(tuple(map(types.unliteral, args)), kws)
        return dispatcher


@cache
def _digest(name: str) -> str:
    """Of a module's source, and of those whose kernels it can call."""
    module, used = sys.modules[name], set()
    for value in vars(module).values():
        members = vars(value).values() if isinstance(value, ModuleType) else [value]
        used |= {member.function.__module__ for member in members if isinstance(member, _Kernel)}
    others = "".join(map(_digest, sorted(used - {name})))
    return blake2b(Path(str(module.__file__)).read_bytes() + others.encode(), digest_size=4).hexdigest()


@cache
def _announce_compiling() -> None:
    from numba.core import event

    class Announcer(event.Listener):  # type: ignore[misc]
        """numba calls it only for what is not in its cache."""

        def on_start(self, started: Any) -> None:
            is_ours = started.data["dispatcher"].py_func.__module__.startswith("caprig.")
            if is_ours and not os.environ.get(QUIET):
                # Workers that start later inherit this.
                os.environ[QUIET] = "1"
                message = "caprig: compiling its kernels for this machine. That happens only once."
                print(message, file=sys.stderr)

        def on_end(self, ended: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
