"""Standing an object up."""

from typing import Literal

from caprig.monitors.conditions.places import Objects
from caprig.monitors.conditions.terms import Condition, Upright
from caprig.skills.api.spec import ObjectArgument, SkillSpec
from caprig.skills.builtin.pick_and_place import PickAndPlace
from caprig.skills.control.looking import confirmed, examine
from caprig.skills.planning.obstacles import UP
from caprig.skills.planning.placements import ANYWHERE, PlacementGoal
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import SkillError


class StandUp(SkillSpec):
    """Stand an object upright, with its own z upwards, near where it lies."""

    call: Literal["stand_up"] = "stand_up"
    obj: ObjectArgument

    def effects(self, objects: Objects) -> list[Condition]:
        return [Upright(obj=self.obj)]

    def run(self, context: SkillContext, pick_place: PickAndPlace) -> None:
        stand_up(context, pick_place, self.obj)

    @property
    def load(self) -> str:
        return self.obj


def stand_up(context: SkillContext, pick_place: PickAndPlace, name: str) -> None:
    track, wanted = pick_place.ready(name, f"stand the {name} up", may_hold=True), Upright(obj=name)
    if context.belief.held is not track and confirmed(context, wanted):
        return
    pick_place.put(name, PlacementGoal(ANYWHERE, up=UP))
    finding = examine(context, wanted)
    if not finding.holds:
        raise SkillError(f"Could not stand the {name} up: {finding.reason}.", unknown=finding.holds is None)
