"""Where a place is, given the objects."""

from collections.abc import Mapping

import numpy as np

from caprig.monitors.conditions.directions import SIDES, SPOTS
from caprig.monitors.conditions.joints import choice_among, parts_of
from caprig.monitors.conditions.terms import At, Beside, Inside, InSlot, On, Place
from caprig.robot.errors import suggest
from caprig.robot.geometry.transforms import Array
from caprig.robot.model.cell import Area
from caprig.robot.objects.slots import Slot
from caprig.robot.objects.solid import Solid
from caprig.robot.objects.world_state import ObjectState

Objects = Mapping[str, ObjectState]

POINT_TOLERANCE, SPOT_TOLERANCE = 0.02, 0.10
UNDER_A_SITE = 0.03
"""How far from an MJCF site, up or down, the face that it marks may be."""
_CUPBOARD = 0.09


def lookup(objects: Objects, name: str) -> ObjectState:
    if name not in objects:
        raise ValueError(f"there is no {name!r}. {suggest(name, objects)}")
    return objects[name]


def resolved(place: Place, objects: Objects) -> Place:
    """The place as it is meant: on an open container is inside it. Raises ValueError if it makes no sense."""
    if isinstance(place, At):
        return place
    target = lookup(objects, place.target)
    drawers = [part for part in parts_of(target, objects) if part.solid.opens_upwards and part is not target]
    if isinstance(place, Inside) and drawers and not target.solid.opens_upwards:
        if len(drawers) > 1:
            raise ValueError(f"the {target.name} has several drawers. {choice_among(drawers)}")
        return Inside(target=drawers[0].name)
    if isinstance(place, On) and target.solid.opens_upwards:
        return Inside(target=place.target)
    if isinstance(place, Inside) and not target.solid.is_container:
        raise ValueError(f"nothing fits inside the {target.name}, which has no cavity; use on()")
    if isinstance(place, InSlot):
        slot_of(place, target)
    return place


def opens_sideways(solid: Solid) -> bool:
    """A cupboard or a shelf unit. A mug on its side is too small to put anything into."""
    is_level = solid.is_container and abs(solid.T_base_interior[2, 2]) < 0.2
    return bool(is_level and not solid.model.round_axes and solid.inner_half(np.inf).min() > _CUPBOARD / 2)


def slot_of(place: InSlot, tray: ObjectState) -> Slot:
    slots = {slot.name: slot for slot in tray.slots}
    if place.slot not in slots:
        raise ValueError(f"the {tray.name} has no slot {place.slot!r}. {suggest(place.slot, slots)}")
    return slots[place.slot]


def slope_of(place: Place, objects: Objects) -> tuple[Array, Array] | None:
    """The centre and the normal of a tilted site."""
    if not isinstance(place, InSlot):
        return None
    slot, solid = slot_of(place, objects[place.target]), objects[place.target].solid
    if not (slot.up and slot.heights):
        return None
    return solid.position + solid.rotation @ (*slot.position, sum(slot.heights) / 2), solid.rotation @ slot.up


def point_of(place: Place, objects: Objects, work_area: Area, newcomer: Solid | None = None) -> Array:
    """The place's (x, y). Beside an object, that depends on the size of the `newcomer`."""
    if isinstance(place, At):
        if isinstance(place.where, str):
            return work_area.centre + work_area.half * SPOTS.get(place.where, (0, 0))
        return np.array(place.where)
    target = lookup(objects, place.target)
    solid, offset = target.solid, np.zeros(2)
    if isinstance(place, Inside) and solid.is_container:
        offset = (solid.opening_centre - solid.position)[:2] * (not opens_sideways(solid))
    elif isinstance(place, InSlot):
        offset = solid.rotation[:2, :2] @ slot_of(place, target).position
    elif isinstance(place, Beside):
        away = np.array([*SIDES[place.side], 0.0])
        offset = away[:2] * (solid.reach(away) + place.gap + (newcomer.reach(-away) if newcomer else 0.0))
    return solid.position[:2] + offset
