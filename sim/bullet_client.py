"""A private PyBullet simulation, which ends with its last reference."""

import os
import weakref
from functools import cache, partial
from importlib import import_module
from typing import Any

from caprig.robot.errors import InputError
from caprig.robot.extras import missing_extra


@cache
def load_pybullet() -> Any:
    # It announces its build time from C as it is imported.
    kept = os.dup(2)
    try:
        with open(os.devnull, "w") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), 2)
        return import_module("pybullet")
    except ImportError as error:
        raise missing_extra("The pybullet engine", "pybullet") from error
    finally:
        os.dup2(kept, 2)
        os.close(kept)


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
