"""A private PyBullet simulation, which ends with its last reference."""

import ctypes
import os
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib import import_module
from typing import Any

from caprig.robot.errors import InputError
from caprig.robot.extras import missing_extra

_STDERR = 2


@contextmanager
def silenced(descriptor: int) -> Iterator[None]:
    """Drops what C code writes to a file descriptor, which replacing `sys.stdout` would not."""
    flush_c_buffers = partial(ctypes.CDLL(None).fflush, None)
    flush_c_buffers()
    kept = os.dup(descriptor)
    try:
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), descriptor)
        yield
    finally:
        flush_c_buffers()
        os.dup2(kept, descriptor)
        os.close(kept)


@cache
def load_pybullet() -> Any:
    try:
        # It announces its build time as it is imported.
        with silenced(_STDERR):
            return import_module("pybullet")
    except ImportError as error:
        raise missing_extra("The pybullet engine", "pybullet") from error


class Client:
    """PyBullet's functions and constants, bound to one simulation.

    PyBullet's own `BulletClient` prints to stdout as it connects.
    """

    def __init__(self) -> None:
        pybullet = load_pybullet()
        self._id = pybullet.connect(pybullet.DIRECT)
        if self._id < 0:
            raise InputError("PyBullet cannot open another simulation: too many worlds are in use at once.")
        weakref.finalize(self, pybullet.disconnect, self._id)

    def __getattr__(self, name: str) -> Any:
        member = getattr(load_pybullet(), name)
        bound = partial(member, physicsClientId=self._id) if callable(member) else member
        setattr(self, name, bound)
        return bound
