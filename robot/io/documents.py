"""Reading the files that users write, with errors that name the file, the line and the cause."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo
from pydantic_core import ErrorDetails

from caprig.robot.errors import InputError, UnknownNameError, suggest
from caprig.robot.io.bounds import require_readable
from caprig.robot.io.plain_yaml import Lines, Steps, YamlError, plain_yaml
from caprig.robot.io.units import number_hint

MAX_BYTES = 1_000_000


@dataclass(frozen=True)
class Origin:
    """Where a record was read from. All are equal, since it is no part of what the record says."""

    path: Path | None = field(default=None, compare=False)
    lines: Lines = field(default_factory=dict, compare=False)

    def lead(self, *steps: str | int) -> str:
        """The start of a message about a value. Steps that the file does not have are passed over."""
        where: Steps = ()
        for step in steps:
            where = (*where, step) if (*where, step) in self.lines else where
        return f"{self.path}, line {self.lines[where]}: " if self.path else ""


class PartError(ValueError):
    """For a validator of a whole record, to blame the part of it that `steps` lead to."""

    def __init__(self, message: str, *steps: str | int) -> None:
        super().__init__(message)
        self.steps = steps


class Record(BaseModel):
    """Frozen, validated data with no unknown keys and no NaN."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)


R = TypeVar("R", bound=BaseModel)


def _known_version(version: int) -> int:
    if version != 1:
        raise ValueError(f"this caprig reads version 1, not {version}; a newer file needs a newer caprig")
    return version


def _existing_file(path: Path, info: ValidationInfo) -> Path:
    path = (info.context or Path()) / path.expanduser()
    require_readable(path)
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    return path.resolve()


Version = Annotated[int, AfterValidator(_known_version)]
FilePath = Annotated[Path, AfterValidator(_existing_file)]
"""A path from the folder of the file that names it."""


def built_in_or_file(name: str, built_ins: Path, what: str, folder: Path = Path()) -> Path:
    """The YAML file of that name in `built_ins`, or else the path from `folder`."""
    known = {path.stem: path for path in sorted(built_ins.glob("*.yaml"))}
    if name.lower() in known:
        return known[name.lower()]
    if Path(name).suffix or os.path.lexists(folder / name):
        return folder / name
    raise UnknownNameError(f"{name!r} is neither a file nor a built-in {what}. {suggest(name, known)}")


def read_bytes(path: Path) -> bytes:
    require_readable(path)
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error


def read_text(path: Path, most_bytes: int = MAX_BYTES) -> str:
    require_readable(path)
    try:
        with path.open("rb") as file:
            content = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if len(content) > most_bytes:
        raise InputError(f"{path} is larger than the limit of {most_bytes // 1_000_000} MB.")
    try:
        return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n").decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}, line {line}: this is not UTF-8 text. Save it as UTF-8.") from error


def read_yaml(path: Path, model: type[R]) -> R:
    """The file as a `model`. Keys may be in any letter case. Validators get its folder as their context."""
    return read_yaml_and_origin(path, model)[0]


def read_yaml_and_origin(path: Path, model: type[R]) -> tuple[R, Origin]:
    try:
        data, lines = plain_yaml(read_text(path))
    except YamlError as error:
        raise InputError(f"{path}, line {error.line}: {error.cause}.") from error
    if not lines:
        raise InputError(f"{path} is empty.")
    origin = Origin(path, lines)
    try:
        return model.model_validate(_as_meant(data, model), context=path.parent), origin
    except ValidationError as error:
        # A misspelt key also leaves the right one missing; the misspelling is the cause.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        cause = problem.get("ctx", {}).get("error")
        steps = (*problem["loc"], *(cause.steps if isinstance(cause, PartError) else ()))
        raise InputError(origin.lead(*steps) + explain(problem, model)) from error


def explain(problem: ErrorDetails, model: type[BaseModel]) -> str:
    """One of pydantic's findings as a sentence."""
    keys = [step for step in problem["loc"] if isinstance(step, str)]
    key = keys[-1] if keys else ""
    if problem["type"] == "extra_forbidden":
        hint = _key_hint(key) or suggest(key, _model_at(model, keys[:-1]).model_fields)
        return f"unknown key {key!r:.60}. {hint}"
    if problem["type"] == "missing":
        return f"{key} is missing." if problem["loc"][-1] == key else f"{key} has too few values."
    if problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"])
    elif problem["type"] == "model_type":
        cause = f"expected keys with values, not {problem['input']!r:.60}"
    elif problem["type"] in ("tuple_type", "list_type"):
        cause = f"expected a list, as in [a, b], not {problem['input']!r:.60}"
    else:
        cause = f"{problem['msg'][0].lower()}{problem['msg'][1:]}, not {problem['input']!r:.60}"
        cause += number_hint(problem["input"]) if problem["type"] == "float_parsing" else ""
    return (f"{key}: " if key else "") + cause + ("" if cause.endswith((".", "?")) else ".")


def _model_at(model: type[BaseModel], keys: list[str]) -> type[BaseModel]:
    for key in keys:
        pending = [model.model_fields[key].annotation] if key in model.model_fields else []
        while pending:
            annotation = pending.pop()
            if isinstance(annotation, type) and issubclass(annotation, BaseModel):
                model = annotation
                break
            pending.extend(get_args(annotation))
    return model


def _key_hint(key: str) -> str:
    """Within braces, YAML makes a key of whatever follows a comma."""
    if ":" in key:
        return "Put a space after the colon."
    if key.lstrip("_.")[:1].isdigit():
        return "A list goes in square brackets, and a number takes a decimal point, not a comma."
    return ""


def _as_meant(value: Any, annotation: Any) -> Any:
    """With set words in the model's letter case, and without the keys that were left blank."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Annotated, Union, UnionType):
        for option in arguments[:1] if origin is Annotated else arguments:
            value = _as_meant(value, option)
    elif origin is Literal and isinstance(value, str):
        return next((word for word in arguments if str(word).lower() == value.lower()), value)
    elif origin is tuple and arguments[1:] == (...,) and isinstance(value, list):
        return [_as_meant(item, arguments[0]) for item in value]
    elif isinstance(value, dict) and (fields := getattr(annotation, "model_fields", None)):
        return {
            key: _as_meant(item, fields[key].annotation) if key in fields else item
            for key, item in value.items()
            if item is not None or key not in fields
        }
    return value
