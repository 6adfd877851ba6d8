"""What `@skill` does to a function. It runs inside the sandbox, like the function itself."""

import functools
import inspect
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from caprig.skills.api.channel import Json, ask
from caprig.skills.api.values import Condition, Object, Place, Pose, combine, encode

USE = "skill"
"""The call that tells the host how a skill is being used."""
_MOST_NESTED = 40
_ONLY_OBJECTS = re.compile(r"(?!.*\bstr\b).*\bObject\b")
_EXAMPLE = "as in @skill(ensures=lambda obj, bowl: is_at(obj, inside(bowl)))"

_running: list[str] = []


class Skill:
    def __init__(self, function: Callable[..., Any], ensures: object) -> None:
        functools.update_wrapper(self, function)
        self._function, self._signature = function, inspect.signature(function)
        parts: list[Any] = list(ensures) if isinstance(ensures, list | tuple) else [ensures]
        if not parts or not all(map(callable, parts)):
            raise TypeError(f"`ensures` must be a function of {function.__name__}()'s arguments, {_EXAMPLE}")
        self._ensures = [(part, self._wiring(part)) for part in parts]

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        name, bound = self._function.__name__, self._bind(args, kwargs)
        if len(_running) >= _MOST_NESTED and name in _running:
            cycle = [*_running[len(_running) - 1 - _running[::-1].index(name) :], name]
            raise RecursionError(f"skills call each other in a cycle that never ends: {' -> '.join(cycle)}")
        ask(USE, name=name, arguments={key: _plain(value) for key, value in bound.arguments.items()})
        _running.append(name)
        try:
            # Like a goal, it is bound before anything moves and judged afterwards.
            promise = self._promise(bound)
            result = self._function(*bound.args, **bound.kwargs)
            if promise is not None:
                self._keep(promise)
        finally:
            _running.pop()
        return result

    def _keep(self, promise: Condition) -> None:
        ask("check", condition=encode(promise))

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> inspect.BoundArguments:
        try:
            bound = self._signature.bind(*args, **kwargs)
        except TypeError as error:
            raise TypeError(f"{self._function.__name__}(): {error}") from None
        bound.apply_defaults()
        for name, value in bound.arguments.items():
            # The promise must not use up an iterator before the function gets it.
            value = list(value) if isinstance(value, Iterator) else value
            wants_handles = _ONLY_OBJECTS.match(str(self._signature.parameters[name].annotation))
            bound.arguments[name] = _handles(value) if wants_handles else value
        return bound

    def _wiring(self, ensures: Callable[..., Any]) -> list[str] | dict[str, str]:
        """The skill's parameters that `ensures` gets: a list by position, or a mapping by keyword."""
        own, theirs = list(self._signature.parameters), inspect.signature(ensures).parameters.values()
        if any(one.kind is one.VAR_KEYWORD for one in theirs):
            return {name: name for name in own}
        if any(one.kind is one.VAR_POSITIONAL for one in theirs):
            return own
        required = [one.name for one in theirs if one.default is one.empty]
        if set(required) <= set(own):
            return {one.name: one.name for one in theirs if one.name in own}
        if len(required) <= len(own) and all(
            name == own[index] or name not in own for index, name in enumerate(required)
        ):
            return own[: len(required)]
        raise TypeError(
            f"`ensures` takes ({', '.join(required)}), but {self._function.__name__}() takes "
            f"({', '.join(own)}). Give it the same names"
        )

    def _promise(self, bound: inspect.BoundArguments) -> Condition | None:
        conditions: list[Condition] = []
        for ensures, wiring in self._ensures:
            if isinstance(wiring, dict):
                conditions += _conditions(ensures(**{name: bound.arguments[name] for name in wiring}))
            else:
                conditions += _conditions(ensures(*(bound.arguments[name] for name in wiring)))
        return combine("all", conditions) if len(conditions) > 1 else next(iter(conditions), None)


def promise_of(skill: object, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Condition:
    if not isinstance(skill, Skill):
        raise TypeError(f"expected a function that is marked with @skill, not {skill!r}")
    promise = skill._promise(skill._bind(args, kwargs))
    return Condition("nothing is left to do", lambda: True, []) if promise is None else promise


def _conditions(value: object) -> list[Condition]:
    if isinstance(value, Condition):
        return [value]
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [condition for item in value for condition in _conditions(item)]
    raise TypeError(
        f"`ensures` must give a condition or a list of them, not {value!r}. Combine conditions with "
        "&, | and ~, and wrap a test of your own in Condition(description, test, objects)"
    )


def _handles(value: Any) -> Any:
    """A name works wherever an object does."""
    if isinstance(value, str):
        return Object(**ask("find", name=value, color=None))
    return type(value)(map(_handles, value)) if type(value) in (list, tuple) else value


def _plain(value: Any, depth: int = 4) -> Json:
    """An argument as data, from which others like it can be drawn."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist() if value.size <= 16 else NotImplemented
    if isinstance(value, Object):
        return {"object": value.name}
    if isinstance(value, Place):
        return {"place": value._data}
    if isinstance(value, Pose):
        return {"pose": [value.position.tolist(), value.quaternion.tolist()]}
    if value is None or isinstance(value, bool | str):
        return value[:200] if isinstance(value, str) else value
    if isinstance(value, int | float) and abs(value) < 1e9:
        return value
    if depth and isinstance(value, list | tuple | set | dict) and len(value) <= 60:
        items = [list(pair) for pair in value.items()] if isinstance(value, dict) else value
        kind = "dict" if isinstance(value, dict) else "tuple" if isinstance(value, tuple) else "list"
        return {kind: [_plain(item, depth - 1) for item in items]}
    return {"other": type(value).__name__}
