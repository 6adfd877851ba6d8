"""Scenes, and other records, as the YAML that a person would write."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from caprig.sim.scene.draws import Draw
from caprig.sim.scene.entry import Entry, SlotEntry
from caprig.sim.scene.scene import Scene


class _Line(dict[str, Any]):
    """A mapping that is written on one line."""


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)


def _text(dumper: _Dumper, text: str) -> yaml.Node:
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, None if text.isprintable() else '"')


_Dumper.add_representer(str, _text)
_Dumper.add_representer(
    _Line, lambda dumper, line: dumper.represent_mapping("tag:yaml.org,2002:map", line, flow_style=True)
)


def yaml_text(data: Mapping[str, Any]) -> str:
    text = yaml.dump(
        dict(data),
        None,
        _Dumper,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=None,
        width=math.inf,
    )
    # `read_yaml` takes a bare one for a space.
    return str(text).replace("\N{NO-BREAK SPACE}", "\\_")


def scene_text(scene: Scene, files: Mapping[Path, str] | None = None) -> str:
    """`load_scene` reads it back equal. Meshes go by their full paths, or by the names in `files`."""
    head = scene.model_dump(exclude={"objects"}, exclude_none=True)
    lines = [_line(entry, files or {}) for entry in scene.objects]
    if scene.variables:
        lines = [
            _Line(written | ({"file": line["file"]} if "file" in line else {}))
            for written, line in zip(scene.template, lines, strict=True)
        ]
    return yaml_text({**head, "objects": lines})


def _line(entry: Entry, files: Mapping[Path, str]) -> _Line:
    line = _Line()
    for key, plain in entry.model_dump(mode="json", exclude_defaults=True).items():
        match value := getattr(entry, key):
            case Draw():
                line[key] = _short(value)
            case (Draw(), *_):
                line[key] = [_short(draw) for draw in value] if len(value) > 1 else _short(value[0])
            case (str(only),):
                line[key] = only
            case Path():
                line[key] = files.get(value, plain)
            case dict() if key == "slots":
                line[key] = {name: _slot(slot) for name, slot in value.items()}
            case dict():
                line[key] = {name: _short(draw) for name, draw in value.items()}
            case _:
                line[key] = plain
    if entry.file and entry.has_joints:
        line["fixed"] = entry.fixed
    return line


def _slot(slot: SlotEntry) -> Any:
    return slot.model_dump(mode="json") if slot.size else list(slot.position)


def _short(draw: Draw) -> Any:
    if draw.choices:
        whole = (draw.min, draw.max) == (min(draw.choices), max(draw.choices))
        return {"choices": list(map(_number, draw.choices))} if whole else draw.model_dump(mode="json")
    return _number(draw.min) if draw.min == draw.max else {"min": _number(draw.min), "max": _number(draw.max)}


def _number(value: float) -> float:
    return int(value) if value % 1 == 0 else value
