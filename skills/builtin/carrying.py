"""The skills that carry one object: pick, place and put."""

from typing import Literal

import numpy as np

from caprig.monitors.conditions.places import Objects
from caprig.monitors.conditions.terms import At, Condition, Holding, IsAt, Place
from caprig.skills.api.spec import (
    ObjectArgument,
    OptionalAxis,
    OptionalNumber,
    OptionalPose,
    PlaceArgument,
    SkillSpec,
    held_in,
)
from caprig.skills.builtin.actuating import open_the_way
from caprig.skills.builtin.pick_and_place import PickAndPlace
from caprig.skills.control.moves import tool_pose
from caprig.skills.planning.placements import PlacementGoal
from caprig.skills.runtime.context import SkillContext


class Pick(SkillSpec):
    """Clear what lies on the object, grasp it and lift it. `grasp` is a pose for the fingertips."""

    call: Literal["pick"] = "pick"
    obj: ObjectArgument
    grasp: OptionalPose = None

    def effects(self, objects: Objects) -> list[Condition]:
        return [Holding(obj=self.obj)]

    def run(self, context: SkillContext, pick_place: PickAndPlace) -> None:
        open_the_way(context, pick_place, self.obj)
        pick_place.pick(self.obj, tool_pose(self.grasp) if self.grasp else None)

    @property
    def load(self) -> str:
        return self.obj


class Put(SkillSpec):
    """Pick and place, first clearing what lies on the object or on its target.

    `up` is the object's own axis that ends upwards, such as "+z", or "-z" for upside down.
    """

    call: Literal["put"] = "put"
    obj: ObjectArgument
    place: PlaceArgument
    yaw: OptionalNumber = None
    up: OptionalAxis = None

    def precondition(self, objects: Objects) -> str | None:
        return against_itself("put", self.obj, self.place)

    def effects(self, objects: Objects) -> list[Condition]:
        return [IsAt(obj=self.obj, place=self.place)]

    def run(self, context: SkillContext, pick_place: PickAndPlace) -> None:
        open_the_way(context, pick_place, self.obj, self.place)
        up = np.eye(3)["xyz".index(self.up[1])] * float(f"{self.up[0]}1") if self.up else None
        pick_place.put(self.obj, PlacementGoal(self.place, self.yaw, up))

    @property
    def load(self) -> str:
        return self.obj

    @property
    def turns_its_load(self) -> bool:
        return self.up is not None


class PlaceHeld(SkillSpec):
    """Set the held object down at the place, turned to `yaw` and `up` if given, and check it is there."""

    call: Literal["place"] = "place"
    place: PlaceArgument
    yaw: OptionalNumber = None
    up: OptionalAxis = None

    def precondition(self, objects: Objects) -> str | None:
        held = held_in(objects)
        if held is None:
            return "The gripper holds nothing to place. Use pick() first, or put()."
        return against_itself("put", held, self.place)

    def effects(self, objects: Objects) -> list[Condition]:
        held = held_in(objects)
        return [IsAt(obj=held, place=self.place)] if held else []

    def run(self, context: SkillContext, pick_place: PickAndPlace) -> None:
        self.resumed(held_in(context.belief.objects)).run(context, pick_place)

    def resumed(self, held: str | None) -> SkillSpec:
        assert held
        return Put(obj=held, place=self.place, yaw=self.yaw, up=self.up)


def against_itself(verb: str, name: str, place: Place) -> str | None:
    is_itself = not isinstance(place, At) and place.target == name
    return f"Cannot {verb} the {name} {place}: that is the object itself." if is_itself else None
