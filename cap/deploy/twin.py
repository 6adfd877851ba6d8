"""The perceived table as a scene to rehearse in."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import ValidationError
from scipy.spatial.transform import Rotation

from caprig.cap.deploy.matching import fits, has_shape, in_axes_of, match, nearest_size
from caprig.monitors.conditions.places import Objects
from caprig.monitors.tracking.resting import lowered
from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import Array, rotation_from_rpy, rotation_from_vector, transform, vec3
from caprig.robot.io.documents import explain
from caprig.robot.model.cell import Cell
from caprig.robot.objects.parts import ObjectState, Shape, plain_words
from caprig.robot.objects.shapes import SHAPES
from caprig.robot.objects.solid import Solid
from caprig.sim.scene.entry import LARGEST, SMALLEST, Entry
from caprig.sim.scene.fitting import overlapped
from caprig.sim.scene.scene import Scene

NO_TWIN = "is a drawer, of which no twin can be made: the camera cannot see what is in it"

_LEVEL = math.radians(10)
"""A smaller tilt is taken for an error of perception."""
_HOVERING = 0.012
_NUDGES = sorted(itertools.product(np.arange(-15, 16) / 1000, repeat=2), key=lambda step: math.hypot(*step))


def scene_of(objects: Objects, like: Scene | None = None, cell: Cell | None = None) -> Scene:
    """Objects that seem to overlap are moved apart as little as will do; with `cell`, from its boxes too.

    What matches an entry of `like` takes its name and all of it that the camera cannot see.
    """
    if not objects:
        raise InputError("The camera sees no object on the table, so there is no scene to write.")
    if drawer := next((name for name, thing in objects.items() if thing.solid.shape == "drawer"), None):
        raise InputError(f"The {drawer} {NO_TWIN}.")
    entries = match(objects, like) if like else {}
    # Parts that look alike are named from left to right, in the order of their entries.
    order = sorted(objects, key=lambda n: (-round(objects[n].solid.position[1], 2), objects[n].solid.bottom))
    names, lines = _names(order, entries), {}
    placed = {f"fixed {box.name}": box.solid for box in cell.fixed} if cell else {}
    for name in sorted(order, key=lambda n: objects[n].solid.bottom - 0.004 * objects[n].solid.is_container):
        thing = objects[name]
        solid, keys = _described(thing, entries.get(name))
        angles = _angles(solid)
        solid = solid.at(transform(solid.position, rotation_from_rpy(angles)))
        placed[name] = solid = _with_room(solid, placed)
        turn = {"rpy": angles} if any(angles[:2]) else {"yaw": angles[2]}
        shape = {"shape": solid.shape, "size": list(solid.size), "color": thing.color}
        lines[name] = keys | {"name": names[name], "position": solid.position.tolist(), **shape, **turn}
    task = {"instruction": like.instruction, "goal": like.goal} if like else {}
    try:
        return Scene.model_validate({**task, "objects": [lines[name] for name in order]})
    except ValidationError as error:
        raise InputError(
            f"What the camera sees makes no scene: {explain(error.errors()[0], Scene)}"
        ) from error


def _names(order: list[str], entries: Mapping[str, Entry]) -> dict[str, str]:
    names: dict[str, str] = {}
    for entry in {entry.name: entry for entry in entries.values()}.values():
        own = [name for name in order if entries.get(name) is entry]
        names |= dict(zip(own, entry.names(len(own)), strict=True))
    for name in order:
        taken = {plain_words(other) for other in names.values()}
        offers = itertools.chain([name], (f"{name} {number}" for number in itertools.count(2)))
        names.setdefault(name, next(offer for offer in offers if plain_words(offer) not in taken))
    return names


def _described(thing: ObjectState, entry: Entry | None) -> tuple[Solid, dict[str, Any]]:
    """The solid as a scene can hold it, and the keys of its entry that are not about looks or pose."""
    solid = thing.solid
    keys: dict[str, Any] = {"kind": thing.kind}
    shape: Shape = "box" if solid.shape == "mesh" else solid.shape
    size = np.clip(solid.size, SMALLEST, LARGEST)
    if entry:
        keys = {
            "kind": entry.part().kind,
            "mass": entry.mass,
            "friction": entry.friction,
            "fixed": entry.fixed,
        }
        if has_shape(solid, entry) and fits(turned := in_axes_of(entry, solid), entry):
            solid, shape, size = turned, entry.shape, nearest_size(turned, entry)
            keys |= {"slots": entry.slots, "file": entry.file}
    if shape in ("cylinder", "bowl", "sphere"):
        across = slice(3 if shape == "sphere" else 2)
        size[across] = size[across].mean()
    if shape in ("bowl", "tray"):
        size = np.maximum(size, (0.03, 0.03, 0.008))
    keys["mass"], keys["friction"] = (
        draw and draw.model_dump() for draw in map(keys.get, ("mass", "friction"))
    )
    built = Solid(SHAPES[shape](vec3(size.round(4))), transform(solid.position, _levelled(solid.rotation)))
    return built.at(transform((0, 0, thing.solid.bottom - built.bottom)) @ built.T_base_solid), keys


def _levelled(rotation: Array) -> Array:
    steepest = rotation[:, np.abs(rotation[2]).argmax()]
    upwards = steepest * np.sign(steepest[2])
    axis = np.cross(upwards, (0, 0, 1))
    if not 1e-9 < (sine := float(np.linalg.norm(axis))) < math.sin(_LEVEL):
        return rotation
    return rotation_from_vector(axis / sine * math.asin(sine)) @ rotation


def _angles(solid: Solid) -> list[float]:
    if solid.shape == "sphere" or (solid.is_round and solid.tilt < 1e-6):
        return [0.0, 0.0, 0.0]
    angles = Rotation.from_matrix(solid.rotation).as_euler("xyz", suppress_warnings=True)
    return [round(angle, 4) + 0.0 for angle in angles.tolist()]


def _with_room(solid: Solid, placed: dict[str, Solid]) -> Solid:
    """Set down on what is under it, as near to where it was seen as is free; failing that, above it."""

    def shifted(start: Solid, *step: float) -> Solid:
        return start.at(transform((start.position + step).round(4) + 0.0, start.rotation))

    solid = shifted(solid, 0, 0, max(-solid.bottom, 0.0))
    for step in _NUDGES:
        candidate = shifted(lowered(shifted(solid, *step, 0), placed.values(), _HOVERING), 0, 0, 0)
        if _blocker(candidate, placed) is None:
            return candidate
    while (blocker := _blocker(solid, placed)) is not None:
        solid = shifted(solid, 0, 0, blocker.top - solid.bottom)
    return solid


def _blocker(solid: Solid, placed: dict[str, Solid]) -> Solid | None:
    """Each pair is judged as a layout will judge it: the smaller against the larger."""
    for other in placed.values():
        smaller, larger = sorted((solid, other), key=lambda own: own.radius)
        if overlapped(smaller, {"": larger}) is not None:
            return other
    return None
