"""The perceived table as a scene to rehearse in."""

import itertools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import ValidationError
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from caprig.cap.deploy.matching import fits, has_shape, in_axes_of, match, nearest_size
from caprig.monitors.conditions.places import Objects
from caprig.monitors.perception.resting import lowered
from caprig.robot.assets.loading import file_of, load_asset
from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import Array, rotation_from_rpy, rotation_from_vector, transform, vec3
from caprig.robot.io.documents import explain
from caprig.robot.model.cell import Cell
from caprig.robot.objects.assembly import pieces_of
from caprig.robot.objects.containers import Bowl, Tray
from caprig.robot.objects.footprint import footprint, separation
from caprig.robot.objects.model import ObjectModel
from caprig.robot.objects.parts import plain_words
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid
from caprig.robot.objects.world_state import ObjectState, as_wholes
from caprig.sim.scene.entry import LARGEST, SMALLEST, SMALLEST_CONTAINER, Entry, joint_keys
from caprig.sim.scene.fitting import is_irregular, lowered_onto, overlapped
from caprig.sim.scene.scene import Scene

_LEVEL = math.radians(10)
"""A smaller tilt is taken for an error of perception."""
_ROUND = 0.85
"""A hollow thing that fills less of its bounding rectangle than this is taken for round."""
_HOVERING = 0.012
_NUDGES = sorted(itertools.product(np.arange(-15, 16) / 1000, repeat=2), key=lambda step: math.hypot(*step))


def scene_of(objects: Objects, like: Scene | None = None, cell: Cell | None = None) -> Scene:
    """Objects that seem to overlap are moved apart as little as will do; with `cell`, from its boxes too.

    What matches an entry of `like` takes its name and all of it that the camera cannot see.
    """
    if not objects:
        raise InputError("The camera sees no object on the table, so there is no scene to write.")
    objects = as_wholes(objects)
    entries = match(objects, like) if like else {}
    # Parts that look alike are named from left to right, in the order of their entries.
    order = sorted(objects, key=lambda n: (-round(objects[n].solid.position[1], 2), objects[n].solid.bottom))
    names, lines = _names(order, entries), dict[str, Any]()
    placed = {f"fixed {box.name}": box.solid for box in cell.fixed} if cell else {}
    for name in sorted(order, key=lambda n: objects[n].solid.bottom - 0.004 * objects[n].solid.is_container):
        thing = objects[name]
        solid, keys = _described(thing, entries.get(name))
        angles = _angles(solid)
        solid = solid.at(transform(solid.position, rotation_from_rpy(angles)))
        solid = _with_room(solid, placed)
        placed |= {f"{name} {index}": piece for index, piece in enumerate(pieces_of(solid))}
        turn = {"rpy": angles} if any(angles[:2]) else {"yaw": angles[2]}
        shape = {**_shape_keys(solid.model), **joint_keys(solid.model), "color": thing.color}
        position = solid.position[: 2 if solid.shape == "drawer" else 3].tolist()
        lines[name] = keys | {"name": names[name], "position": position, **shape, **turn}
    # What the scene has in an object with joints may be shut away, where no camera sees it.
    for entry in like.objects if like else ():
        bases = like.beneath(entry) if like and entry not in entries.values() else []
        if bases and bases[0].has_joints and bases[0].name in names.values():
            order.append(entry.name)
            lines[entry.name] = entry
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
    if entry:
        keys = {
            "kind": entry.part().kind,
            "mass": entry.mass,
            "friction": entry.friction,
            "fixed": entry.fixed,
            "resistance": entry.resistance and entry.resistance.model_dump(),
        }
        if has_shape(solid, entry) and fits(turned := in_axes_of(entry, solid), entry):
            size = vec3(nearest_size(turned, entry))
            model = turned.model.resized(size) if thing.linkage else entry.part().sized(size)
            solid, keys["slots"] = Solid(model, turned.T_base_solid), entry.slots
    keys["mass"], keys["friction"] = (
        draw and draw.model_dump() for draw in map(keys.get, ("mass", "friction"))
    )
    solid = solid if solid.model.is_exact else _stand_in(solid)
    built = Solid(_as_a_scene_has(solid.model), transform(solid.position, _levelled(solid)))
    return built.at(transform((0, 0, thing.solid.bottom - built.bottom)) @ built.T_base_solid), keys


def _stand_in(solid: Solid) -> Solid:
    """For what is known only as far as it was seen: a bowl or a tray if it can hold things, or else a box."""
    if not solid.opens_upwards or solid.tilt > _LEVEL:
        return Solid(Box(solid.size), solid.T_base_solid)
    outline = ConvexHull(solid.model.corners[:, :2])
    is_round = outline.volume < _ROUND * solid.size[0] * solid.size[1]
    return Solid((Bowl if is_round else Tray)(solid.size), solid.T_base_solid)


def _as_a_scene_has(model: ObjectModel) -> ObjectModel:
    if file_of(model):
        return model
    size = np.clip(model.size, SMALLEST_CONTAINER if model.interior else SMALLEST, LARGEST)
    if model.round_axes:
        size[: model.round_axes] = size[: model.round_axes].mean()
    return model.resized(vec3(size.round(4)))


def _shape_keys(model: ObjectModel) -> dict[str, Any]:
    if (file := file_of(model)) is None:
        return {"shape": model.shape, "size": list(model.size)}
    return {"file": file} | ({} if model.size == load_asset(file).extents else {"size": list(model.size)})


def _levelled(solid: Solid) -> Array:
    """Its rotation, turned to the nearest in which it rests if that is near."""
    rotation, is_mesh = solid.rotation, file_of(solid.model) is not None
    ups = [pose.rotation[2] for pose in solid.model.resting_poses] if is_mesh else [*np.eye(3), *-np.eye(3)]
    upwards = rotation @ max(ups, key=lambda up: float(up @ rotation[2]))
    axis = np.cross(upwards, (0, 0, 1))
    sine = float(np.linalg.norm(axis))
    if upwards[2] < 0 or not 1e-9 < sine < math.sin(_LEVEL):
        return rotation
    return rotation_from_vector(axis / sine * math.asin(sine)) @ rotation


def _angles(solid: Solid) -> list[float]:
    if solid.model.round_axes == 3 or (solid.is_round and solid.tilt < 1e-6):
        return [0.0, 0.0, 0.0]
    angles = Rotation.from_matrix(solid.rotation).as_euler("xyz", suppress_warnings=True)
    return [round(angle, 4) + 0.0 for angle in angles.tolist()]


def _with_room(solid: Solid, placed: dict[str, Solid]) -> Solid:
    """Set down on what is under it, as near to where it was seen as is free; failing that, above it."""

    def shifted(start: Solid, *step: float) -> Solid:
        return start.at(transform((start.position + step).round(4) + 0.0, start.rotation))

    solid = shifted(solid, 0, 0, max(-solid.bottom, 0.0))
    for step in _NUDGES:
        candidate = shifted(_set_down(shifted(solid, *step, 0), list(placed.values())), 0, 0, 0)
        if _blocker(candidate, placed) is None:
            return candidate
    while (blocker := _blocker(solid, placed)) is not None:
        solid = shifted(solid, 0, 0, blocker.top - solid.bottom)
    return solid


def _set_down(solid: Solid, others: list[Solid]) -> Solid:
    """Onto the table or another object, if that is only a little way."""
    near = [other for other in others if separation(footprint(solid), footprint(other)) < 0]
    if not any(is_irregular(solid, other) for other in near):
        return lowered(solid, others, _HOVERING)
    on_table = solid.at(transform((0, 0, -solid.bottom)) @ solid.T_base_solid)
    rests = [on_table, *filter(None, (lowered_onto(solid, other) for other in near))]
    close = [rest for rest in rests if abs(rest.bottom - solid.bottom) < _HOVERING]
    return max(close, key=lambda rest: rest.bottom, default=solid)


def _blocker(solid: Solid, placed: dict[str, Solid]) -> Solid | None:
    """Each pair is judged as a layout will judge it: the smaller against the larger."""
    for other in placed.values():
        smaller, larger = sorted((solid, other), key=lambda own: own.radius)
        if overlapped(smaller, {"": larger}) is not None:
            return other
    return None
