"""Compiled loops. Without `fastmath` their results are the same on every CPU."""

import fcntl
import os
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.core import event

_Function = TypeVar("_Function", bound=Callable[..., object])
QUIET = "CAPRIG_QUIET_KERNELS"


def kernel(function: _Function) -> _Function:
    """Compiles it on first use, and keeps the result on disk. Of several processes, only one does."""
    dispatcher = njit(cache=True, nogil=True, error_model="numpy")(function)
    compile_or_load = dispatcher.compile

    def in_turn(signature: Any) -> Any:
        lock = Path(dispatcher.stats.cache_path, f"{function.__module__}.{function.__name__}.lock")
        with ExitStack() as held:
            with suppress(OSError):
                fcntl.flock(held.enter_context(lock.open("a")), fcntl.LOCK_EX)
            return compile_or_load(signature)

    dispatcher.compile = in_turn
    return cast(_Function, dispatcher)


class _Announcer(event.Listener):  # type: ignore[misc]
    """numba calls it only for what is not in its cache."""

    def on_start(self, started: Any) -> None:
        if not os.environ.get(QUIET) and started.data["dispatcher"].py_func.__module__.startswith("caprig."):
            # Workers that start later inherit this.
            os.environ[QUIET] = "1"
            print("caprig: compiling its kernels for this machine. That happens only once.", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())
