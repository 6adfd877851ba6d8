"""Cylinders that an accident has laid on their sides, where they roll and bear nothing."""

from collections.abc import Collection
from contextlib import suppress

from caprig.monitors.conditions.terms import Upright
from caprig.skills.builtin.pick_and_place import Handling
from caprig.skills.builtin.standing import stand_up
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import SkillError


def standing_cylinders(rig: SkillContext) -> set[str]:
    cylinders = (track for track in rig.belief.tracks.values() if track.solid.shape == "cylinder")
    return {track.name for track in cylinders if track.solid.is_round}


def stand_again(rig: SkillContext, handling: Handling, names: Collection[str]) -> None:
    """Those of them that now lie. One that cannot be stood up is left lying, since the step may yet work."""
    belief = rig.belief
    for name in sorted(names):
        if name not in belief.tracks or belief.presuming(Upright(obj=name)).holds is not False:
            continue
        if belief.held and belief.held.name != name:
            handling.clear_away(belief.held)
        with suppress(SkillError), rig.step("stand up again", obj=name):
            stand_up(rig, handling, name)
        if belief.held:
            handling.clear_away(belief.held)
