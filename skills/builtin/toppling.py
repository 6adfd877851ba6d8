"""Cans and bottles that an accident has laid on their sides, where they roll and bear nothing."""

from collections.abc import Collection
from contextlib import suppress

from caprig.monitors.conditions.terms import Upright
from caprig.robot.objects.solid import Solid
from caprig.skills.builtin.pick_and_place import PickAndPlace
from caprig.skills.builtin.standing import stand_up
from caprig.skills.planning.obstacles import UP
from caprig.skills.planning.orientations import is_up
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import SkillError


def standing_on_end(context: SkillContext) -> set[str]:
    """Upright cylinders, and other upright things that are taller than wide and have a top of their own."""

    def stands(solid: Solid) -> bool:
        if solid.model.ends_alike:
            return solid.model.round_axes == 2 and solid.is_round
        return solid.model.is_exact and is_up(solid, UP) and solid.size[2] > min(solid.size[:2])

    return {track.name for track in context.belief.tracks.values() if stands(track.solid)}


def stand_again(context: SkillContext, pick_place: PickAndPlace, names: Collection[str]) -> None:
    """Those of them that now lie. One that cannot be stood up is left lying, since the step may yet work."""
    belief = context.belief
    for name in sorted(names):
        if name not in belief.tracks or belief.presuming(Upright(obj=name)).holds is not False:
            continue
        if belief.held and belief.held.name != name:
            pick_place.clear_away(belief.held)
        with suppress(SkillError), context.step("stand up again", obj=name):
            stand_up(context, pick_place, name)
        if belief.held:
            pick_place.clear_away(belief.held)
