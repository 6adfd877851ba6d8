"""`caprig perceive`: the objects in a recorded frame."""

import argparse
import json
import math
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from PIL import Image
from rich import box
from rich.console import Console
from rich.table import Table

from caprig.cap.cli.perception.find import findings, phrases_of
from caprig.cap.ownership import output_file
from caprig.monitors.detectors.finder import Finder
from caprig.monitors.perception.detect import detect
from caprig.monitors.perception.fitting.recognition import Detection
from caprig.monitors.perception.recording import read_recording
from caprig.monitors.perception.support import RESTING, support_of
from caprig.monitors.perception.table import level
from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import Array, Mask, quaternion


@dataclass(frozen=True)
class _Found:
    """One entry of the JSON document. `on` and `inside` are null where the support is out of sight."""

    label: int
    name: str
    shape: str
    color: str
    position: list[float]
    orientation: list[float]
    yaw: float
    size: list[float]
    on: int | str | None
    inside: int | None
    pixels: int


def run(arguments: argparse.Namespace) -> int:
    given = vars(arguments)
    recorded = arguments.color, arguments.depth, arguments.camera
    if not all(recorded) and (any(recorded) or not given.get("cell")):
        raise InputError(
            "Give COLOR DEPTH --camera FILE for a recorded frame, or --cell FILE for a live cell."
        )
    if given.get("depth_unit") is not None and not all(recorded):
        raise InputError("--depth-unit is for a recorded frame.")
    if given.get("cell"):
        from caprig.cap.cli.perception.cell import perceive_cell

        return perceive_cell(arguments)
    if given.get("save_scene") or given.get("scene"):
        raise InputError("--save-scene and --scene need --cell, which says where the camera is.")
    if arguments.labels:
        _check_destination(arguments.labels, (arguments.color, arguments.depth))
    phrases = phrases_of(arguments)
    recording = read_recording(arguments.color, arguments.depth, arguments.camera, given.get("depth_unit"))
    frame = level(recording.frame)
    seen = sorted(detect(frame), key=lambda pair: -pair[0].solid.position[1])
    detections, masks = [one for one, _ in seen], [recording.as_recorded(mask) for _, mask in seen]
    found = [_described(index, detections, mask) for index, mask in enumerate(masks)]
    answers = findings(phrases, Finder(frame, {label: mask for label, (_, mask) in enumerate(seen, 1)}))
    if arguments.labels:
        _write_labels(arguments.labels, masks, recording.seen_at.shape)
    if arguments.json:
        pose = [_rounded(row) for row in np.asarray(frame.T_base_camera)]
        document = {"version": 1, "T_table_camera": pose, "objects": [asdict(one) for one in found]}
        print(json.dumps(document | ({"found": [asdict(one) for one in answers]} if phrases else {})))
    else:
        Console().print(_table(found) if found else "No objects on the table.")
        for answer in answers:
            print(answer.message)
    return 0


def _check_destination(labels: Path, inputs: tuple[Path, Path]) -> None:
    if labels.suffix.lower() != ".png":
        raise InputError(f"--labels writes a PNG image, so {labels} must end in .png.")
    if labels.resolve() in (path.resolve() for path in inputs):
        raise InputError(f"--labels would overwrite the input {labels}.")


def _described(index: int, detections: list[Detection], mask: Mask) -> _Found:
    solid, color = detections[index].solid, detections[index].color
    support = support_of(solid, [detection.solid for detection in detections], RESTING)
    carrier = None if support.carrier is None else support.carrier + 1
    rests_on_top = not support.inside and solid.bottom - support.height < RESTING
    return _Found(
        label=index + 1,
        name=f"{color} {solid.model.kind}",
        shape=solid.shape,
        color=color,
        position=_rounded(solid.position),
        orientation=_rounded(np.array(quaternion(solid.rotation))),
        yaw=round(solid.yaw, 4),
        size=_rounded(np.array(solid.size)),
        on=(carrier or "table") if rests_on_top else None,
        inside=carrier if support.inside else None,
        pixels=int(mask.sum()),
    )


def _write_labels(path: Path, masks: list[Mask], shape: tuple[int, ...]) -> None:
    labels = np.zeros(shape, np.uint8 if len(masks) < 256 else np.uint16)
    for label, mask in enumerate(masks, start=1):
        labels[mask] = label
    with output_file(path) as scratch:
        Image.fromarray(labels).save(scratch, "PNG")


def _table(found: list[_Found]) -> Table:
    table = Table(
        "", "object", "centre (mm)", "size (mm)", "yaw", "rests", box=box.SIMPLE_HEAD, padding=(0, 0, 0, 1)
    )
    table.caption = "From the point of the table under the camera: x ahead, y left, z up."
    names: dict[int | str, str] = {one.label: f"{one.label} ({one.name})" for one in found}
    for one in found:
        rests = f"on {names.get(one.on, 'the table')}" if one.on else "on something unseen"
        table.add_row(
            str(one.label),
            one.name,
            " ".join(f"{1000 * value:4.0f}" for value in one.position),
            " ".join(f"{1000 * value:3.0f}" for value in one.size),
            f"{math.degrees(one.yaw):.0f}°" if one.shape in ("box", "tray", "mesh") else "",
            f"in {names[one.inside]}" if one.inside else rests,
        )
    return table


def _rounded(values: Array) -> list[float]:
    return [round(float(value), 4) + 0.0 for value in values]
