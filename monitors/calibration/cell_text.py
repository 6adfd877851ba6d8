"""A cell file's text with a new calibration in it, and all else as its author left it."""

import json
from collections.abc import Iterator, Sequence

import yaml

from caprig.monitors.calibration.hand_eye import Calibration
from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import quaternion
from caprig.robot.io.plain_yaml import with_plain_spaces
from caprig.robot.model.dynamics import IdentifiedDynamics

_Edit = tuple[int, int, str]


def recalibrated(text: str, calibration: Calibration, index: int = 0) -> str:
    """For the text of a valid cell file, and its camera at that place under `cameras`, if it has several.

    `look_at` gives way to `quaternion`, which can also hold a roll.
    """
    root = yaml.compose(with_plain_spaces(text), yaml.SafeLoader)
    if root is None:
        raise InputError("The cell file is empty.")
    T, lens = calibration.T_mount_camera, calibration.intrinsics
    position = [f"{value:.5f}" for value in T[:3, 3].round(5) + 0.0]
    orientation = [f"{round(value, 6) + 0.0:.6f}" for value in quaternion(T[:3, :3])]
    try:
        keys = _members(root)
        camera = _members(keys["camera"][1] if "camera" in keys else keys["cameras"][1].value[index])
        width, height = (float(camera[key][1].value) for key in ("width", "height"))
        # The cell's picture is the largest of its shape that the camera's picture holds.
        focal = (lens.fx + lens.fy) / 2 * max(width / lens.width, height / lens.height)
        key, turn = camera["quaternion" if _is_given(camera, "quaternion") else "look_at"]
        changed = [camera["position"][1], turn, camera["focal_length"][1]]
    except KeyError:
        changed = []
    leaves = [leaf for node in changed for leaf in _leaves(node)]
    everywhere = list(_leaves(root))
    if not changed or any(everywhere.count(leaf) > 1 for leaf in leaves):
        raise InputError(
            "The cell file shares its camera's values through a YAML anchor, so write them in yourself: "
            f"position: [{', '.join(position)}], quaternion: [{', '.join(orientation)}]."
        )
    edits = [*_items(changed[0], position, text), *_items(turn, orientation, text)]
    edits += [_replace(key, "quaternion"), _replace(changed[2], f"{round(focal, 2):g}")]
    if "quaternion" in camera and camera["quaternion"][0] is not key:
        edits.append(_replace(camera["quaternion"][0], "look_at"))
    for start, end, new in sorted(edits, reverse=True):
        text = text[:start] + new + text[end:]
    return text


def with_dynamics(text: str, dynamics: IdentifiedDynamics) -> str:
    """For the text of a valid cell file, with this `dynamics` in place of any that it has."""
    root = yaml.compose(with_plain_spaces(text), yaml.SafeLoader)
    values = {"dynamics": dynamics.model_dump(mode="json")}
    if not isinstance(root, yaml.MappingNode):
        raise InputError("The cell file is empty.")
    newline, indent = "\r\n" if "\r\n" in text else "\n", " " * root.start_mark.column
    if root.flow_style:
        new, joint = json.dumps(values)[1:-1], ", "
    else:
        lines = yaml.safe_dump(values, default_flow_style=None, sort_keys=False).splitlines()
        new, joint = (newline + indent).join(lines), newline + indent
    if old := _members(root).get("dynamics"):
        return text[: old[0].start_mark.index] + new + text[_end_of(old[1]) :]
    end = _end_of(root.value[-1][1])
    # A comment stays on its line.
    end += 0 if root.flow_style else len(text[end:].partition(newline)[0])
    return text[:end] + joint + new + text[end:]


def _end_of(node: yaml.Node) -> int:
    """A block's own end lies past the comments that follow it."""
    if isinstance(node, yaml.CollectionNode) and not node.flow_style:
        return _end_of(node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1])
    return int(node.end_mark.index)


def _members(node: yaml.Node) -> dict[str, tuple[yaml.Node, yaml.Node]]:
    """By their keys as `read_yaml` spells them."""
    return {"_".join(key.value.lower().replace("-", " ").split()): (key, value) for key, value in node.value}


def _is_given(members: dict[str, tuple[yaml.Node, yaml.Node]], key: str) -> bool:
    return key in members and isinstance(members[key][1], yaml.SequenceNode)


def _leaves(node: yaml.Node) -> Iterator[yaml.Node]:
    if isinstance(node, yaml.ScalarNode):
        yield node
    else:
        for child in node.value:
            yield from _leaves(child[1] if isinstance(node, yaml.MappingNode) else child)


def _items(sequence: yaml.Node, values: Sequence[str], text: str) -> list[_Edit]:
    """Item by item, so that comments between them stay."""
    items, last = sequence.value, sequence.value[-1].start_mark
    newline = "\r\n" if "\r\n" in text else "\n"
    is_flow = isinstance(sequence, yaml.SequenceNode) and sequence.flow_style
    joint = ", " if is_flow else newline + text[last.index - last.column : last.index]
    grouped = [*values[: len(items) - 1], joint.join(values[len(items) - 1 :])]
    return [_replace(item, value) for item, value in zip(items, grouped, strict=True)]


def _replace(node: yaml.Node, new: str) -> _Edit:
    return node.start_mark.index, node.end_mark.index, new
