"""The builtins and modules that a running program sees."""

import builtins
import importlib
import random
import sys
from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

from caprig import skills
from caprig.cap.program.allowed import (
    BUILTINS,
    GOAL_MODULES,
    LIBRARY,
    MODULES,
    import_refusal,
    is_open_attribute,
)
from caprig.cap.program.runtime.loader import Loader

# numpy and the compiler import these on first use, when a confined process can no longer read them.
_LAZY_IMPORTS = ("numpy.ma", "numpy.rec", "unicodedata")


class Namespace:
    """Built once in the fork server; each child changes only its own copy."""

    def __init__(self) -> None:
        for name in _LAZY_IMPORTS:
            importlib.import_module(name)
        _derive_fresh_seeds()
        self._views = {"caprig": ModuleType("caprig")} | {name: _public_view(name) for name in MODULES}
        for name, view in self._views.items():
            parent, _, child = name.rpartition(".")
            if parent:
                setattr(self._views[parent], child, view)
        self._builtins = {
            **{name: value for name, value in vars(builtins).items() if name in BUILTINS},
            **{name: getattr(skills, name) for name in skills.__all__},
            "__build_class__": builtins.__build_class__,
            "__import__": self._import,
            "exit": _exit,
            "getattr": _getattr,
            "quit": _exit,
        }
        self.loader = Loader({}, {}, self._builtins)

    def add_library(self, modules: Mapping[str, str], exports: Mapping[str, str]) -> None:
        self.loader = Loader(modules, exports, self._builtins)

    def start(self, seed: int, *, goal: bool) -> dict[str, Any]:
        """Seed the random generators and give the globals of a new `__main__`."""
        random.seed(seed)
        np.random.seed(seed % 2**32)
        # Dataclasses look their module up by name.
        main = sys.modules["__main__"] = ModuleType("__main__")
        vars(main)["__builtins__"] = self._builtins
        if goal:
            vars(main).update({alias: self._views[name] for alias, name in GOAL_MODULES.items()})
            vars(main)[LIBRARY] = self.loader.package
        return vars(main)

    def _import(
        self,
        name: str,
        scope: Mapping[str, Any] | None,
        _locals: object,
        members: Sequence[str] | None,
        level: int,
    ) -> ModuleType | None:
        if isinstance(members, list) and name in sys.modules:
            # Only C extensions pass a list, and they take the module from sys.modules themselves.
            return None
        if level == 1 and str((scope or {}).get("__name__")).startswith(f"{LIBRARY}."):
            name, level = f"{LIBRARY}.{name}", 0
        if not level and name.partition(".")[0] == LIBRARY:
            return self.loader.load(name, members)
        if level or name not in self._views:
            raise ImportError(import_refusal("." * level + name))
        view = self._views[name]
        for member in members or ():
            # Left to itself, Python would fall back on a submodule in sys.modules.
            if member != "*" and not hasattr(view, member):
                raise ImportError(f"Programs cannot import {member} from {name}.")
        return view if members else self._views[name.partition(".")[0]]


def _public_view(name: str) -> ModuleType:
    """A module's public names, without the other modules that it imported."""
    view = ModuleType(name)
    for member, value in vars(importlib.import_module(name)).items():
        if is_open_attribute(member) and not isinstance(value, ModuleType):
            setattr(view, member, value)
    return view


def _derive_fresh_seeds() -> None:
    """Make generators that are created without a seed draw it from the seeded one."""
    seed = random.Random.seed

    def seed_reproducibly(self: random.Random, a: Any = None, version: int = 2) -> None:
        seed(self, random.getrandbits(64) if a is None else a, version)

    type.__setattr__(random.Random, "seed", seed_reproducibly)
    vars(random)["seed"] = vars(random)["_inst"].seed
    vars(importlib.import_module("numpy.random.bit_generator"))["randbits"] = random.getrandbits


def _getattr(value: object, name: str, *default: object) -> object:
    if not is_open_attribute(name):
        raise AttributeError(f"programs cannot use the attribute {name}")
    return getattr(value, name, *default)


def _exit(code: object = None) -> NoReturn:
    raise SystemExit(code)
