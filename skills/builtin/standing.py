"""Standing an object up."""

from caprig.monitors.conditions.terms import Upright
from caprig.skills.builtin.pick_and_place import PickAndPlace
from caprig.skills.control.looking import confirmed, examine
from caprig.skills.planning.obstacles import UP
from caprig.skills.planning.placements import ANYWHERE, PlacementGoal
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import SkillError


def stand_up(context: SkillContext, pick_place: PickAndPlace, name: str) -> None:
    track, wanted = pick_place.ready(name, f"stand the {name} up", may_hold=True), Upright(obj=name)
    if context.belief.held is not track and confirmed(context, wanted):
        return
    pick_place.put(name, PlacementGoal(ANYWHERE, up=UP))
    finding = examine(context, wanted)
    if not finding.holds:
        raise SkillError(f"Could not stand the {name} up: {finding.reason}.", unknown=finding.holds is None)
