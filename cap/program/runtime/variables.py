"""Short descriptions of a program's variables, taken without running any of its code."""

from collections.abc import Iterable, Mapping
from itertools import islice
from types import BuiltinFunctionType, FunctionType, ModuleType
from typing import Any

import numpy as np

from caprig.cap.program.allowed import LIBRARY
from caprig.skills import Condition, Object, Place, Pose
from caprig.skills.api.postconditions import Skill

MAX_VARIABLES = 40
MAX_CHARACTERS = 120
_MAX_ITEMS = 8
_BRACKETS = {list: "[]", tuple: "()", set: "{}", frozenset: "{}"}
_NOT_DATA = (type, ModuleType, FunctionType, BuiltinFunctionType, Skill)


def variables_in(scopes: Iterable[Mapping[str, object]]) -> dict[str, str]:
    """The variables of `scopes`, given innermost first. An inner one hides an outer one of its name."""
    found: dict[str, str] = {}
    for scope in scopes:
        for name, value in scope.items():
            if len(found) < MAX_VARIABLES and name not in found and _is_data(name, value):
                found[name] = _shorten(_describe(value, 3))
    return found


def _is_data(name: str, value: object) -> bool:
    kind = type(value)
    is_own_name = name.isidentifier() and not name.startswith("__")
    return is_own_name and not issubclass(kind, _NOT_DATA) and kind.__module__ not in ("typing", "__future__")


def _shorten(text: str) -> str:
    return text if len(text) <= MAX_CHARACTERS else text[: MAX_CHARACTERS - 3] + "..."


def _describe(value: Any, depth: int) -> str:
    # Exact types only: a subclass could bring a __repr__ or __iter__ that calls a skill.
    kind = type(value)
    if kind is float:
        return repr(float(f"{value:.5g}"))
    if kind is str:
        return repr(value[:MAX_CHARACTERS])
    if kind is int:
        return repr(value) if value.bit_length() < 256 else "<a huge int>"
    if value is None or kind in (bool, Object, Place, Condition):
        return repr(value)
    if depth == 0:
        return "..."
    if kind is Pose:
        return f"Pose({_describe(value.position, depth)}, {_describe(value.quaternion, depth)})"
    if kind is np.ndarray or (issubclass(kind, np.generic) and kind.__module__ == "numpy"):
        if value.size > 16 or value.dtype.kind not in "biufU":
            return f"<array of shape {value.shape}>"
        return _describe(value.tolist(), depth)
    if issubclass(kind, dict):
        pairs = islice(dict.items(value), _MAX_ITEMS)
        items = [f"{_describe(key, depth - 1)}: {_describe(item, depth - 1)}" for key, item in pairs]
        return _listing("{}", items, dict.__len__(value))
    for container, brackets in _BRACKETS.items():
        if issubclass(kind, container):
            base: Any = container
            items = [_describe(item, depth - 1) for item in islice(base.__iter__(value), _MAX_ITEMS)]
            return _listing(brackets, items, base.__len__(value))
    return _describe_instance(value, depth)


def _describe_instance(value: object, depth: int) -> str:
    kind = type(value)
    if kind.__module__.partition(".")[0] not in ("__main__", LIBRARY) or not kind.__dictoffset__:
        return f"<{kind.__name__}>"
    fields = object.__getattribute__(value, "__dict__")
    if "_name_" in fields:  # A member of an enum.
        return f"{kind.__name__}.{fields['_name_']}"
    items = [f"{name}={_describe(item, depth - 1)}" for name, item in islice(fields.items(), _MAX_ITEMS)]
    return kind.__name__ + _listing("()", items, len(fields))


def _listing(brackets: str, items: list[str], count: int) -> str:
    return brackets[0] + ", ".join(items) + (", ..." if count > len(items) else "") + brackets[1]
