"""The `my_skills` package inside a program's process, made from the sources that the host sent."""

import sys
from collections.abc import Mapping, Sequence
from types import FrameType, ModuleType
from typing import Any

from caprig.cap.program.allowed import LIBRARY
from caprig.skills.api.channel import Json
from caprig.skills.api.postconditions import Skill

_PREFIX = f"<{LIBRARY}>/"


def stem_of(filename: str) -> str | None:
    return filename.removeprefix(_PREFIX) if filename.startswith(_PREFIX) else None


class Loader:
    def __init__(self, modules: Mapping[str, str], exports: Mapping[str, str], builtins: object) -> None:
        self._sources, self._exports, self._builtins = modules, exports, builtins
        self._loaded: dict[str, ModuleType] = {}
        self.loading: list[str] = []
        self.package = ModuleType(LIBRARY)
        vars(self.package).update(__getattr__=self._member, __all__=list(exports))

    def load(self, name: str, members: Sequence[str] | None) -> ModuleType:
        """As `__import__` would."""
        stem = name.partition(".")[2]
        module = self._module(stem) if stem else self.package
        return module if members else self.package

    def _member(self, name: str) -> object:
        if name in self._exports:
            return getattr(self._module(self._exports[name]), name)
        if name in self._sources:
            return self._module(name)
        raise AttributeError(f"{LIBRARY} has no skill {name}")

    def _module(self, stem: str) -> ModuleType:
        if stem in self.loading:
            cycle = " -> ".join([*self.loading[self.loading.index(stem) :], stem])
            raise ImportError(f"These files of {LIBRARY} import each other in a cycle: {cycle}.")
        if stem not in self._sources:
            raise ImportError(f"{LIBRARY} has no file {stem}.py.")
        if stem not in self._loaded:
            # Dataclasses look their module up by name.
            module = sys.modules[f"{LIBRARY}.{stem}"] = ModuleType(f"{LIBRARY}.{stem}")
            vars(module)["__builtins__"] = self._builtins
            self.loading.append(stem)
            try:
                exec(compile(self._sources[stem], _PREFIX + stem, "exec", dont_inherit=True), vars(module))
            finally:
                self.loading.pop()
            self._loaded[stem] = module
        return self._loaded[stem]


def skill_position(stack: Sequence[tuple[FrameType, int]]) -> dict[str, Json] | None:
    """The innermost skill and library line in a stack that is given innermost first."""
    place: dict[str, Any] = {}
    for frame, line in stack:
        code = frame.f_code
        if (stem := stem_of(code.co_filename)) and "stem" not in place:
            place |= {"stem": stem, "line": line}
        elif code is Skill._keep.__code__:
            place["promise"] = True
        elif code is Skill.__call__.__code__:
            defined = getattr(frame.f_locals["self"]._function, "__code__", code)
            if stem := stem_of(defined.co_filename):
                place = {"stem": stem, "line": defined.co_firstlineno} | place
            return place | {"skill": frame.f_locals.get("name")}
    return place or None
