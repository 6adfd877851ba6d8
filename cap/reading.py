"""Reading the files that caprig stores or hashes, with errors that name the file."""

import json
from pathlib import Path

from pydantic import ValidationError

from caprig.robot.errors import InputError
from caprig.robot.io.documents import MAX_BYTES, R, explain, read_bytes, read_text
from caprig.robot.model.fingerprint import digest


class DamagedError(InputError):
    """A file can be read, but is not the record that it should be."""


def read_json(path: Path, model: type[R], what: str, most_bytes: int = MAX_BYTES) -> R:
    """`what` is the record's name in words."""
    try:
        return model.model_validate(json.loads(read_text(path, most_bytes)))
    except ValidationError as error:
        raise DamagedError(f"{path} is no {what}: {explain(error.errors()[0], model)}") from error
    except (ValueError, RecursionError) as error:
        raise DamagedError(f"{path} is no {what}: it is not JSON.") from error


def text_digest(path: Path) -> str:
    """Line ends, which a copy between systems may change, do not count."""
    return digest(read_bytes(path).replace(b"\r\n", b"\n"))
