"""Where a place is, given the objects."""

from collections.abc import Mapping

import numpy as np

from caprig.monitors.conditions.directions import SIDES, SPOTS
from caprig.monitors.conditions.terms import At, Beside, Inside, InSlot, On, Place
from caprig.robot.errors import suggest
from caprig.robot.geometry.transforms import Array
from caprig.robot.model.cell import Area
from caprig.robot.objects.parts import Slot
from caprig.robot.objects.solid import Solid
from caprig.robot.objects.world_state import ObjectState

Objects = Mapping[str, ObjectState]

POINT_TOLERANCE, SPOT_TOLERANCE = 0.02, 0.10


def lookup(objects: Objects, name: str) -> ObjectState:
    if name not in objects:
        raise ValueError(f"there is no {name!r}. {suggest(name, objects)}")
    return objects[name]


def resolved(place: Place, objects: Objects) -> Place:
    """The place as it is meant: on an open container is inside it. Raises ValueError if it makes no sense."""
    if isinstance(place, At):
        return place
    target = lookup(objects, place.target)
    if isinstance(place, On) and target.solid.opens_upwards:
        return Inside(target=place.target)
    if isinstance(place, Inside) and not target.solid.is_container:
        raise ValueError(f"nothing fits inside the {target.name}, which has no cavity; use on()")
    if isinstance(place, InSlot):
        slot_of(place, target)
    return place


def slot_of(place: InSlot, tray: ObjectState) -> Slot:
    slots = {slot.name: slot for slot in tray.slots}
    if place.slot not in slots:
        raise ValueError(f"the {tray.name} has no slot {place.slot!r}. {suggest(place.slot, slots)}")
    return slots[place.slot]


def point_of(place: Place, objects: Objects, work_area: Area, newcomer: Solid | None = None) -> Array:
    """The place's (x, y). Beside an object, that depends on the size of the `newcomer`."""
    if isinstance(place, At):
        if isinstance(place.where, str):
            return work_area.centre + work_area.half * SPOTS.get(place.where, (0, 0))
        return np.array(place.where)
    target = lookup(objects, place.target)
    solid, offset = target.solid, np.zeros(2)
    if isinstance(place, Inside) and solid.is_container:
        offset = (solid.opening_centre - solid.position)[:2]
    elif isinstance(place, InSlot):
        offset = solid.rotation[:2, :2] @ slot_of(place, target).position
    elif isinstance(place, Beside):
        away = np.array([*SIDES[place.side], 0.0])
        offset = away[:2] * (solid.reach(away) + place.gap + (newcomer.reach(-away) if newcomer else 0.0))
    return solid.position[:2] + offset
