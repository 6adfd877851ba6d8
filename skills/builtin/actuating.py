"""Moving a door, a drawer, a lid, a knob or a button, and opening whichever of them is in the way."""

from typing import Annotated, Literal

import numpy as np

from caprig.monitors.conditions.joints import covers_of, joint_finding, moving_part, position_in_words
from caprig.monitors.conditions.places import Objects, resolved
from caprig.monitors.conditions.terms import Condition, Inside, InSlot, IsAt, JointIs, Name, Place, Share
from caprig.monitors.perception.resting import TOUCHING, is_stowed_in
from caprig.monitors.tracking.links import joint_of, linkage_of, moved_with
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, apply
from caprig.robot.motion.envelopes import outer_corners
from caprig.robot.motion.planner import PlanError
from caprig.robot.objects.assembly import swept
from caprig.robot.objects.solid import Solid
from caprig.skills.api.spec import Argument, ObjectArgument, SkillSpec, held_in
from caprig.skills.builtin.pick_and_place import PickAndPlace
from caprig.skills.control.actuation import JAM, actuate_once, find_holds, stroke_to
from caprig.skills.control.looking import examine, locate
from caprig.skills.planning.grasps import can_be_held
from caprig.skills.planning.hand_model import MARGIN, hand_parts
from caprig.skills.planning.obstacles import Obstacles
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import Checked, SkillError

_MOST_HOLDS = 5
_THERE, _PROGRESS, _DRAGGED = 0.004, 0.1, 0.25
"""How near to its goal a part needs no stroke, and the share of its travel that is progress."""
_WIDE_OPEN = 0.88
_ROOM = 0.005


class _JointSkill(SkillSpec):
    obj: ObjectArgument

    @property
    def wanted(self) -> JointIs:
        return JointIs(test="is_open" if self.call.startswith("open") else "is_closed", obj=self.obj)

    def precondition(self, objects: Objects) -> str | None:
        held = held_in(objects)
        if held and not joint_finding(self.wanted, moving_part(objects, self.obj)).holds:
            return f"Cannot move the {self.obj} while the gripper holds the {held}. Use place() first."
        return None

    def effects(self, objects: Objects) -> list[Condition]:
        linkage = moving_part(objects, self.obj).linkage
        assert linkage
        joint = linkage.joint
        return [] if joint.springs_back_from(joint.value_at(self.wanted.share)) else [self.wanted]

    def run(self, context: SkillContext, pick_place: PickAndPlace) -> None:
        actuate(context, pick_place, self.wanted)


class Actuate(_JointSkill):
    """Move a door, drawer, lid, knob or button to a share of its travel: 0 is its zero, 1 its farther limit.

    The gripper must be empty. A part with a spring is checked while it is held, and then springs back.
    """

    call: Literal["actuate"] = "actuate"
    obj: Annotated[Name, Argument("ObjectLike", "name_of", name="part")]
    to: Annotated[Share, Argument("float", "optional_number")]

    @property
    def wanted(self) -> JointIs:
        return JointIs(test="is_actuated", obj=self.obj, to=self.to)


class OpenDrawer(_JointSkill):
    """Pull a drawer out, first clearing what is in its way. The gripper must be empty."""

    call: Literal["open_drawer"] = "open_drawer"


class CloseDrawer(_JointSkill):
    """Push a drawer shut. The gripper must be empty."""

    call: Literal["close_drawer"] = "close_drawer"


class OpenDoor(_JointSkill):
    """Open a door or a lid, first clearing what is in its way. The gripper must be empty."""

    call: Literal["open_door"] = "open_door"


class CloseDoor(_JointSkill):
    """Shut a door or a lid. The gripper must be empty."""

    call: Literal["close_door"] = "close_door"


def actuate(context: SkillContext, pick_place: PickAndPlace, wanted: JointIs) -> None:
    belief = context.belief
    link = belief.tracks[moving_part(belief.objects, belief.track(wanted.obj).name).name]
    joint, failures, verb = (
        joint_of(link),
        0,
        {"is_open": "open", "is_closed": "close"}.get(wanted.test, "move"),
    )
    value = joint.value_at(wanted.share)
    locate(context, [link])
    link.tried_grasps, link.slipped_axes = [], []
    for _ in range(_MOST_HOLDS):
        before = joint.share_of(linkage_of(link).value)
        if _is_there(link, wanted) or belief.held:
            break
        _clear_the_way(context, pick_place, link, value)
        try:
            with context.step("move the part", obj=link.name, to=f"{wanted.share:.0%}"):
                cause = actuate_once(context, link, value)
        except PlanError as error:
            if belief.judge(wanted).holds:
                break
            raise SkillError(f"Cannot {verb} the {link.name}: {error}.") from error
        if not cause and joint.springs_back_from(value) and _was_held_there(context, wanted):
            return
        examine(context, wanted)
        progress = abs(joint.share_of(linkage_of(link).value) - before)
        failures += progress < _PROGRESS
        # A stiff arm can drag a jammed part a little way, and must not go on forcing it.
        is_stuck = failures or progress < _DRAGGED * abs(wanted.share - before)
        if cause == "resisted" and is_stuck and not belief.judge(wanted).holds:
            raise SkillError(
                f"The {link.name} is jammed at {position_in_words(joint, linkage_of(link).value)}: "
                f"{JAM:g} N did not {verb} it."
            )
        if (
            link.doubt
            or failures >= pick_place.attempts
            or (not cause and failures and belief.judge(wanted).holds)
        ):
            break
    if not (finding := examine(context, wanted)).holds:
        raise SkillError(
            f"Could not {verb} the {link.name}: {finding.reason}.", unknown=finding.holds is None
        )


def _is_there(link: Track, wanted: JointIs) -> bool:
    """So nearly that another stroke would gain nothing."""
    joint, linkage = joint_of(link), linkage_of(link)
    share = joint.share_of(linkage.value)
    if wanted.test == "is_open":
        return share > _WIDE_OPEN
    near = min(_THERE / joint.travel, 0.2) if wanted.share in (0, 1) else 0.0
    return abs(share - wanted.share) < max(near, min(wanted.share, 0.06))


def _was_held_there(context: SkillContext, wanted: JointIs) -> bool:
    states = context.belief.objects.earlier()
    held = next(part for state in states[::-1] if not (part := moving_part(state, wanted.obj)).at_rest)
    finding = joint_finding(wanted, held)
    context.emit(Checked(context.gate.now(), f"{wanted} while it is held", finding.holds, finding.reason))
    return bool(finding.holds)


def _clear_the_way(context: SkillContext, pick_place: PickAndPlace, link: Track, value: float) -> None:
    """Move what the part or the hand would strike. What sticks out of it is the program's to move."""
    belief, stroke, joint = context.belief, stroke_to(link, value), joint_of(link)
    assert link.whole
    moved, shifts = moved_with(link, belief.standing), np.array([*map(stroke.shift, stroke.changes)])
    frame = Obstacles(other.solid for other in link.whole.links if other not in moved)
    tips = joint.is_hinge and abs(stroke.axis[2]) < 0.9
    blockers = [track for track in moved if not track.linkage and tips]
    for rider in (track for track in moved if not (track.linkage or tips)):
        core = outer_corners(rider.solid.model)
        core = core - np.sign(core) * np.minimum(np.abs(core) / 2, MARGIN)
        if frame.gaps(core, shifts @ rider.solid.T_base_solid, MARGIN).min() == 0:
            raise SkillError(f"Cannot move the {link.name}: the {rider.name} sticks out of it.")
    loose = [t for t in belief.standing if t not in moved and not (t.linkage or t.part.fixed_up)]
    parts = [solid for track in moved if track.linkage for solid in _convex(track.solid)]
    struck = [track for track in loose if _is_struck(track, parts, shifts) and not _is_sheltered(track, link)]
    found = find_holds(context, link, value, struck)
    if (not found or found[0].share < 1) and (ideal := find_holds(context, link, value, loose)):
        hand = hand_parts(context.hand.gripper, ideal[0].T_base_tool, ideal[0].opening)
        struck += [track for track in loose if track not in struck and _is_struck(track, hand, shifts)]
    room = swept(link.solid, joint, linkage_of(link).value, context.hand.gripper.finger[2])
    for other in (*blockers, *struck):
        try:
            if not can_be_held(other.solid, context.hand):
                raise SkillError("The gripper cannot hold it.")
            pick_place.clear_from(other, room)
        except SkillError as error:
            raise SkillError(
                f"The {other.name} is in the way of the {link.name}. {error}", error.unknown
            ) from error


def _convex(solid: Solid) -> list[Solid]:
    return [part.at(solid.T_base_solid @ part.T_base_solid) for part in solid.convex_parts()]


def _is_struck(track: Track, parts: list[Solid], shifts: Array) -> bool:
    """By any of those convex parts on their way. What only lies beside one at the start is not."""
    obstacle = Obstacles([track.solid])
    gaps = np.min(
        [obstacle.gaps(outer_corners(p.model), shifts @ p.T_base_solid, _ROOM) for p in parts], axis=0
    )
    return bool(gaps[1:].min() < min(gaps[0], _ROOM) or (gaps[:2] == 0).all())


def _is_sheltered(track: Track, link: Track) -> bool:
    """It is wholly in a cavity of the same object, so the part closes on the rim and not on it."""
    assert link.whole
    points = apply(track.solid.T_base_solid, outer_corners(track.solid.model))
    holders = (other.solid for other in link.whole.links if other is not link and other.solid.is_container)
    return any(holder.depth_in_cavity(points).min() > -TOUCHING for holder in holders)


def open_the_way(
    context: SkillContext, pick_place: PickAndPlace, name: str, place: Place | None = None
) -> None:
    """Open what the object must come out of, or go into."""
    belief, thing = context.belief, context.belief.track(name)
    if thing.whole and (thing.whole.is_anchored or linkage_of(thing).index):
        raise SkillError(f"The {name} cannot be picked up. Use actuate(), open_drawer() or open_door().")
    place = place and resolved(place, belief.objects)
    target = belief.tracks[place.target] if isinstance(place, Inside | InSlot) else None
    if place and target and belief.judge(IsAt(obj=name, place=place)).holds:
        return
    holders = [t for t in belief.standing if t.whole and is_stowed_in(thing.solid, t.solid)]
    for holder in [*(holders[-1:] if thing is not belief.held else ()), *([target] if target else ())]:
        if isinstance(place, InSlot) and holder.name == place.target and not _is_in_its_cavity(holder, place):
            continue
        for cover in covers_of(belief.objects[holder.name], belief.objects):
            _open(context, pick_place, belief.tracks[cover.name])


def _is_in_its_cavity(holder: Track, place: InSlot) -> bool:
    slot = next(slot for slot in holder.slots if slot.name == place.slot)
    centre = apply(holder.solid.T_base_solid, np.array([(*slot.position, np.mean(slot.heights or 0.0))]))
    return holder.solid.is_container and bool(holder.solid.depth_in_cavity(centre)[0] > 0)


def _open(context: SkillContext, pick_place: PickAndPlace, cover: Track) -> None:
    belief, wanted = context.belief, JointIs(test="is_open", obj=cover.name)
    assert cover.whole
    if belief.held and belief.presuming(wanted).holds is False:
        raise SkillError(
            f"The {cover.name} is not open, and the gripper holds the {belief.held.name}. "
            f"Use open_{'door' if joint_of(cover).is_hinge else 'drawer'}() before pick()."
        )
    # A drawer that is out covers those under it.
    above = (
        t for t in cover.whole.links[1:] if t.solid.opens_upwards and t.solid.floor > cover.solid.position[2]
    )
    steps = [JointIs(test="is_closed", obj=t.name) for t in above if cover.solid.opens_upwards]
    for step in () if belief.held else (*steps, wanted):
        if not _is_there(belief.tracks[step.obj], step):
            with context.step("open" if step is wanted else "close", obj=step.obj):
                actuate(context, pick_place, step)
