"""Compiled loops. Without `fastmath` their results are the same on every CPU."""

from collections.abc import Callable
from typing import TypeVar, cast

from numba import njit

_Function = TypeVar("_Function", bound=Callable[..., object])


def kernel(function: _Function) -> _Function:
    """Compiles it on first use, and keeps the result on disk."""
    return cast(_Function, njit(cache=True, nogil=True, error_model="numpy")(function))
