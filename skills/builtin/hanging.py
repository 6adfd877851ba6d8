"""Hanging an object on a peg or a hook."""

from typing import Literal

from caprig.monitors.conditions.places import Objects
from caprig.monitors.conditions.terms import Condition, Hung, IsAt
from caprig.robot.objects.holes import holes_of
from caprig.skills.api.spec import ObjectArgument, SkillSpec
from caprig.skills.builtin.actuating import open_the_way
from caprig.skills.builtin.pick_and_place import PickAndPlace
from caprig.skills.planning.hanging import pegs_of
from caprig.skills.planning.placements import PlacementGoal
from caprig.skills.runtime.context import SkillContext


class Hang(SkillSpec):
    """Put a ring, a nut or a handle over a peg or a hook. Then `hanging(obj, on)` holds."""

    call: Literal["hang"] = "hang"
    obj: ObjectArgument
    on: ObjectArgument

    def precondition(self, objects: Objects) -> str | None:
        if self.obj == self.on:
            return f"Cannot hang the {self.obj} on itself."
        if self.obj not in objects or self.on not in objects:
            return None
        if not (holes := holes_of(objects[self.obj].solid.model)):
            return f"Cannot hang the {self.obj}: no hole or handle goes through it."
        if not pegs_of(objects[self.on].solid, holes[0].radius):
            width = f"{2000 * holes[0].radius:.0f} mm"
            return f"The {self.on} has no free end that fits the {self.obj}'s hole, which is {width} wide."
        return None

    def effects(self, objects: Objects) -> list[Condition]:
        return [IsAt(obj=self.obj, place=Hung(target=self.on))]

    def run(self, context: SkillContext, pick_place: PickAndPlace) -> None:
        open_the_way(context, pick_place, self.obj)
        pick_place.put(self.obj, PlacementGoal(Hung(target=self.on)))

    @property
    def load(self) -> str:
        return self.obj

    @property
    def turns_its_load(self) -> bool:
        return True
