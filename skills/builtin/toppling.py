"""Cylinders that an accident has laid on their sides, where they roll and bear nothing."""

from collections.abc import Collection
from contextlib import suppress

from caprig.monitors.conditions.terms import Upright
from caprig.skills.builtin.pick_and_place import PickAndPlace
from caprig.skills.builtin.standing import stand_up
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import SkillError


def standing_cylinders(context: SkillContext) -> set[str]:
    cylinders = (track for track in context.belief.tracks.values() if track.solid.shape == "cylinder")
    return {track.name for track in cylinders if track.solid.is_round}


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
