"""Whether a perceived table is one that the certified scene could have drawn."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import combinations

import numpy as np

from caprig.cap.deploy.matching import fits, has_shape, in_axes_of, match, off_position, unlikeness, up_of
from caprig.cap.rehearsal.setup import Setup
from caprig.monitors.tracking.track import symmetry
from caprig.robot.assets.loading import file_of
from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import rotation_from_rpy, rotation_z, transform, wrap, yaw_of
from caprig.robot.objects.assembly import Assembly
from caprig.robot.objects.footprint import footprint, separation
from caprig.robot.objects.solid import Solid
from caprig.robot.objects.world_state import ObjectState, as_wholes
from caprig.sim.scene.draws import Draw
from caprig.sim.scene.entry import Entry
from caprig.sim.scene.fitting import fits_in, mismatch
from caprig.sim.scene.layout import draw_layout, random_region, yaws_of

_POSITION_ERROR = 0.012
_GAP_ERROR = 0.008
_ANGLE_ERROR = math.radians(15)
_SETTLES = math.cos(_ANGLE_ERROR)
_LAYOUTS = 40
"""The tightest of this many sets the least spacing."""


def outside_certified(objects: Mapping[str, ObjectState], setup: Setup) -> list[str]:
    """One sentence for each way in which it is not. The tolerances are those of perception."""
    objects = as_wholes(objects)
    entries = match(objects, setup.scene)
    reasons = [_stranger(thing, setup) for name, thing in objects.items() if name not in entries]
    for entry in setup.scene.objects:
        may_hide = any(base.has_joints for base in setup.scene.beneath(entry))
        reasons += _numbers(entry, [objects[name] for name, own in entries.items() if own is entry], may_hide)
    for name, entry in entries.items():
        thing, solid = objects[name], in_axes_of(entry, objects[name].solid)
        faults = (
            *_looks(thing, solid, entry, setup.use_catalogue),
            *_orientation(solid, entry),
            *_joints(solid, entry),
            *_support(thing, entry, objects, entries, setup),
            *_place(solid, entry, setup),
        )
        reasons += [f"The {name} {fault}." for fault in faults]
    return [*reasons, *_spacing(objects, entries, setup)]


def _stranger(thing: ObjectState, setup: Setup) -> str:
    x, y, _ = thing.solid.position
    where = f"The {thing.name} ({_millimetres(thing.solid)}) at ({x:.2f}, {y:.2f})"
    likeliest = min(setup.scene.objects, key=lambda entry: unlikeness(thing, entry))
    if unlikeness(thing, likeliest) < 1:
        return f"{where} is extra: the scene has at most {likeliest.count.max:g} of {likeliest.name!r}."
    return f"{where} is not in the certified scene."


def _numbers(entry: Entry, things: list[ObjectState], may_hide: bool) -> Iterator[str]:
    """What starts in an object with joints `may_hide` there."""
    count = len(things)
    if may_hide and count < entry.count.min:
        return
    if entry.count.nearest(count) != count:
        if entry.is_counted:
            yield f"The camera sees {count} of {entry.name!r}, and the scene has {_span(entry.count, 1)}."
        else:
            yield f"The {entry.name} is missing."
    for color, seen in Counter(thing.color for thing in things).items():
        most = entry.colors.count(color) * math.ceil(count / len(entry.colors))
        if 0 < most < seen:
            yield f"{seen} of {entry.name!r} are {color}, and the scene has at most {most} of that colour."


def _looks(thing: ObjectState, solid: Solid, entry: Entry, use_catalogue: bool) -> Iterator[str]:
    if thing.color not in entry.colors:
        yield f"is {thing.color}, and the scene's {entry.name} is {' or '.join(entry.colors)}"
    if not has_shape(solid, entry):
        seen = f"a {solid.shape}" if solid.model.is_exact else "of no known shape"
        wanted = f"a {entry.shape}" if seen != f"a {entry.shape}" else "another"
        yield f"is {seen}, and the scene's {entry.name} is {wanted}"
    elif use_catalogue and entry.file and not file_of(solid.model):
        yield f"is not recognised as the scene's {entry.name}"
    if not fits(solid, entry):
        wanted = " x ".join(_span(extent, 1000) for extent in entry.size or entry.extents)
        yield f"measures {_millimetres(solid)}, and the scene's {entry.name} {wanted} mm" + (
            " on every side" if len(entry.size) == 1 else ""
        )


def _joints(solid: Solid, entry: Entry) -> Iterator[str]:
    if not isinstance(model := solid.model, Assembly):
        return
    for index, joint in model.joints.items():
        value, starts = model.values[index], entry.joints.get(joint.name)
        nearest = starts.nearest(value) if starts else joint.value_at(0)
        if entry.open:
            nearest = joint.value_at(entry.open.nearest(joint.share_of(value)))
        if abs(value - nearest) * joint.lever > _POSITION_ERROR:
            yield (
                f"has its {joint.name} at {joint.share_of(value):.0%} of its travel, "
                f"and the scene's nearest start is {joint.share_of(nearest):.0%}"
            )


def _orientation(solid: Solid, entry: Entry) -> Iterator[str]:
    if entry.rpy == "any" or not has_shape(solid, entry):
        return
    if file_of(solid.model):
        yield from _mesh_orientation(solid, entry)
        return
    # Without its model a mesh is only what is in view, which tells little of how it stands.
    if entry.file or solid.model.round_axes == 3:
        return
    up, wanted = solid.rotation[2], up_of(entry)
    if solid.model.round_axes:
        tilt = abs(solid.tilt - math.acos(np.clip(wanted[2], -1, 1)))
    else:
        tilt = math.acos(np.clip(up @ wanted, -1, 1))
    if tilt > _ANGLE_ERROR:
        yield f"is tilted by {math.degrees(tilt):.0f}° from how it stands in the scene"
    elif period := symmetry(solid):
        given = rotation_from_rpy(entry.angles) if entry.angles else None
        if given is None:
            yaw, yaws = solid.yaw, yaws_of(entry)
        elif solid.model.round_axes:
            yaw, yaws = yaw_of(solid.rotation[:, ::-1]), Draw.model_validate(yaw_of(given[:, ::-1]))
        else:
            yaw, yaws = solid.yaw, Draw.model_validate(yaw_of(given))
        middles = yaws.choices or ((yaws.min + yaws.max) / 2,)
        slack = 0.0 if yaws.choices else (yaws.max - yaws.min) / 2
        if (turn := min(abs(wrap(yaw - middle, period)) for middle in middles) - slack) > _ANGLE_ERROR:
            yield f"is turned {math.degrees(turn):.0f}° further than in any layout of the scene"


def _mesh_orientation(solid: Solid, entry: Entry) -> Iterator[str]:
    """Poses are compared by the room that they take up, since a mesh does not say what its symmetries are."""
    given, yaws = rotation_from_rpy(entry.angles or (0, 0, 0)), yaws_of(entry)
    # One that is laid out in a pose that it cannot keep may end up in any.
    if not entry.fixed and all(pose.rotation[2] @ given[2] < _SETTLES for pose in solid.model.resting_poses):
        return
    own = yaw_of(solid.rotation @ given.T)
    turns = [0.0] if entry.angles else [yaws.nearest(own + turn * math.pi / 2) for turn in range(-4, 5)]
    posed = [solid.at(transform(solid.position, rotation_z(turn) @ given)) for turn in turns]
    if min(mismatch(solid, other) for other in posed) > _ANGLE_ERROR * math.hypot(*solid.size) / 2:
        tilt = math.acos(np.clip(solid.rotation[2] @ given[2], -1, 1))
        how = f"tilted by {math.degrees(tilt):.0f}°" if tilt > _ANGLE_ERROR else "turned"
        yield f"is {how} from how it stands in the scene"


def _support(
    thing: ObjectState,
    entry: Entry,
    objects: Mapping[str, ObjectState],
    entries: Mapping[str, Entry],
    setup: Setup,
) -> Iterator[str]:
    under = _all_under(thing, objects)
    if thing.held:
        yield "is in the gripper"
    elif entry.on_top_of:
        base = setup.scene.beneath(entry)[0]
        carrier = next((objects[name].solid for name in under if entries.get(name) is base), None)
        if carrier is None:
            yield f"is not on the {base.name}, where the scene has it"
            return
        offset = math.dist(carrier.position[:2], thing.solid.position[:2])
        if offset > _POSITION_ERROR and not (carrier.is_container or base.has_joints or entry.position):
            yield f"is {1000 * offset:.0f} mm off the middle of the {base.name}"
    elif len(entry.position or ()) < 3:
        # Given a position within a container, it starts on its floor.
        others = [
            name for name in under if not (entry.position and fits_in(thing.solid, objects[name].solid))
        ]
        if others:
            word = "in" if objects[others[0]].solid.is_container else "on"
            yield f"is {word} the {others[0]}, and the scene has it on the table"
        elif not under and thing.solid.bottom > _POSITION_ERROR:
            yield f"is {1000 * thing.solid.bottom:.0f} mm above the table, where the scene has it"


def _all_under(thing: ObjectState, objects: Mapping[str, ObjectState]) -> list[str]:
    names = sorted(thing.rests_on & objects.keys())
    for name in names:
        names += sorted((objects[name].rests_on & objects.keys()) - {*names})
    return names


def _place(solid: Solid, entry: Entry, setup: Setup) -> Iterator[str]:
    distance, where = off_position(solid, entry), "its position" if entry.position else "its region"
    if _is_random(entry) and not entry.region:
        area = setup.cell.work_area
        centre, half = (
            (area.centre, area.half) if entry.has_joints else random_region(entry, solid, setup.cell)
        )
        beyond = np.maximum(np.abs(solid.position[:2] - centre) - half, 0)
        distance, where = float(np.linalg.norm(beyond)), "the part of the work area where layouts have it"
    if distance > _POSITION_ERROR:
        x, y, _ = solid.position
        yield f"is at ({x:.3f}, {y:.3f}), {1000 * distance:.0f} mm from {where}"


def _spacing(objects: Mapping[str, ObjectState], entries: Mapping[str, Entry], setup: Setup) -> Iterator[str]:
    gaps = []
    for seed in range(_LAYOUTS):
        with suppress(InputError):
            gaps.append(draw_layout(setup.scene, setup.cell, seed).gap)
    least = min(gaps, default=0.0)
    standing = [
        (name, objects[name].solid, _is_random(entry))
        for name, entry in entries.items()
        if not objects[name].rests_on and not entry.on_top_of
    ]
    boxes = [(box.name, box.solid, False) for box in (*setup.cell.fixed, *setup.cell.keep_out)]
    for (name, solid, is_random), (other_name, other, other_is_random) in combinations(standing + boxes, 2):
        gap = float(separation(footprint(solid), footprint(other)))
        if (is_random or other_is_random) and gap < least - _GAP_ERROR:
            yield (
                f"The {name} and the {other_name} are {1000 * max(gap, 0):.0f} mm apart, "
                f"and the scene's layouts leave at least {1000 * least:.0f} mm."
            )


def _is_random(entry: Entry) -> bool:
    return not (entry.position or entry.on_top_of)


def _millimetres(solid: Solid) -> str:
    return " x ".join(f"{1000 * extent:.0f}" for extent in solid.size) + " mm"


def _span(draw: Draw, scale: float) -> str:
    ends = sorted({round(scale * value) for value in draw.choices or (draw.min, draw.max)})
    return (" or " if draw.choices else " to ").join(map(str, ends))
