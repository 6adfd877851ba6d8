"""The one way out of a program: a named call with JSON arguments, answered by whoever runs it."""

from collections.abc import Callable
from typing import Any

Json = Any
Connection = Callable[[str, dict[str, Json]], Json]


class NotFoundError(LookupError):
    """A name matches no object, or several."""


_connection: Connection | None = None


def connect(connection: Connection | None) -> None:
    global _connection
    _connection = connection


def ask(call: str, /, **arguments: Json) -> Json:
    if _connection is None:
        raise RuntimeError(f"{call}() needs a robot: start this program with `caprig run FILE`.")
    return _connection(call, arguments)
