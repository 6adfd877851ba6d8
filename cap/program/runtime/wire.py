"""Messages between the host and a program's process: one line of JSON each, bounded and finite."""

import json
import math

from caprig.skills.api.channel import Json

MAX_MESSAGE_BYTES = 1_000_000
MAX_DEPTH = 128
_MAX_INTEGER = 2**63

_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))


class WireError(ValueError):
    """A message is not plain, finite, bounded JSON."""


def pack(message: dict[str, Json]) -> bytes:
    try:
        data = _ENCODER.encode(message).encode(errors="replace") + b"\n"
    except ValueError as error:
        raise WireError("numbers must be finite, not NaN or infinity") from error
    if len(data) > MAX_MESSAGE_BYTES:
        raise WireError(f"a message may take {MAX_MESSAGE_BYTES} bytes at most")
    return data


def unpack(data: bytes) -> dict[str, Json]:
    """The message in `data`, which may come from a hostile process."""
    try:
        message = json.loads(data.decode())
        _require_plain(message, MAX_DEPTH)
    except (ValueError, RecursionError) as error:
        raise WireError(str(error)) from error
    if not isinstance(message, dict):
        raise WireError("a message must be a JSON object")
    return message


def _require_plain(value: Json, depth_left: int) -> None:
    if isinstance(value, str):
        value.encode()  # A lone surrogate would break whatever prints or stores it.
    elif isinstance(value, float):
        if not math.isfinite(value):
            raise ValueError("numbers must be finite")
    elif isinstance(value, int):
        if abs(value) > _MAX_INTEGER:
            raise ValueError("an integer is too large")
    elif value is not None:
        if depth_left == 0:
            raise ValueError(f"values may be nested {MAX_DEPTH} deep at most")
        for item in (*value, *value.values()) if isinstance(value, dict) else value:
            _require_plain(item, depth_left - 1)
