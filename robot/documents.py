"""Reading the files that users write, with errors that name the file, the line and the cause."""

import os
import re
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo
from pydantic_core import ErrorDetails

from caprig.robot.errors import InputError, suggest

MAX_BYTES = 1_000_000
_MAX_DEPTH = 16
_MAX_NODES = 50_000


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
    raise InputError(f"{name!r} is neither a file nor a built-in {what}. {suggest(name, known)}")


def read_text(path: Path) -> str:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    if len(text) > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 1_000_000} MB.")
    return text


def read_yaml(path: Path, model: type[R]) -> R:
    """The file as a `model`. Keys may be in any letter case. Validators get its folder as their context."""
    lines: dict[tuple[str | int, ...], int] = {}
    try:
        root = yaml.compose(read_text(path).replace("\N{NO-BREAK SPACE}", " "), yaml.SafeLoader)
        if root is None:
            raise InputError(f"{path} is empty.")
        data = _plain(root, (), lines)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        in_list = error.context == "while parsing a flow sequence"
        hint = " Text that starts with [, such as a goal, needs single quotes round it." * in_list
        raise InputError(f"{path}, line {line}: {error.problem}.{hint}") from error
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not YAML: {str(error).splitlines()[0]}.") from error
    except RecursionError as error:
        raise InputError(f"{path} is nested more than {_MAX_DEPTH} deep.") from error
    try:
        return model.model_validate(data, context=path.parent)
    except ValidationError as error:
        # A misspelt key also leaves the right one missing; the misspelling is the cause.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        where: tuple[str | int, ...] = ()
        for step in problem["loc"]:
            where = (*where, step) if (*where, step) in lines else where
        raise InputError(f"{path}, line {lines[where]}: {explain(problem, model)}") from error


def explain(problem: ErrorDetails, model: type[BaseModel]) -> str:
    """One of pydantic's findings as a sentence."""
    keys = [step for step in problem["loc"] if isinstance(step, str)]
    key = keys[-1] if keys else ""
    if problem["type"] == "extra_forbidden":
        return f"unknown key {key!r}. {suggest(key, _model_at(model, keys[:-1]).model_fields)}"
    if problem["type"] == "missing":
        return f"{key} is missing." if problem["loc"][-1] == key else f"{key} has too few values."
    if problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"])
    elif problem["type"] == "model_type":
        cause = f"expected keys with values, not {problem['input']!r:.60}"
    else:
        cause = f"{problem['msg'][0].lower()}{problem['msg'][1:]}, not {problem['input']!r:.60}"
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


def _plain(node: yaml.Node, where: tuple[str | int, ...], lines: dict[tuple[str | int, ...], int]) -> Any:
    """Lists, dicts and strings. The models convert scalars, so `1e-2` is a number and `on` a word."""
    lines.setdefault(where, node.start_mark.line + 1)
    if len(where) > _MAX_DEPTH or len(lines) > _MAX_NODES:
        raise _problem(f"more than {_MAX_NODES} values, or nested more than {_MAX_DEPTH} deep", node)
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, (*where, index), lines) for index, item in enumerate(node.value)]
    if not isinstance(node, yaml.MappingNode):
        return None if node.tag.endswith(":null") else node.value
    own: dict[str, Any] = {}
    inherited: dict[str, Any] = {}
    for key_node, value in node.value:
        if not isinstance(key_node, yaml.ScalarNode):
            raise _problem("a key must be a word", key_node)
        key = key_node.value.strip()
        # The keys under `slots` are the user's own names.
        key = key if where[-1:] == ("slots",) else re.sub(r"[ -]", "_", key.lower())
        if key in own:
            raise _problem(f"the key {key!r} is given twice", key_node)
        lines[(*where, key)] = key_node.start_mark.line + 1
        content = _plain(value, (*where, key), lines)
        if key == "<<" and isinstance(content, dict):
            inherited |= content
        else:
            own[key] = content
    return inherited | own


def _problem(cause: str, node: yaml.Node) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=cause, problem_mark=node.start_mark)
