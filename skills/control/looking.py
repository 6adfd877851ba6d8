"""Finding out whether a condition holds, moving the arm out of the way if it must."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

import numpy as np

from caprig.monitors.conditions.findings import Finding, every
from caprig.monitors.conditions.terms import Condition, listed
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import apply, invert
from caprig.robot.motion.planner import PlanError
from caprig.skills.control.contacts import Contact
from caprig.skills.control.motion import retreat
from caprig.skills.control.survey import first_sweep, sweep
from caprig.skills.planning.view_planning import Viewpoint, must_stay_level, plan_view
from caprig.skills.planning.viewfinder import Viewfinder
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import Checked, SkillError

_SETTLING = 0.2
_RISE = 0.08
_MOST_SIDES = 3
_MOVED = 0.005


def survey(context: SkillContext) -> None:
    """Make the first belief whole. A fixed camera has seen it all already."""
    if not context.cell.camera.on_wrist:
        return
    try:
        with context.step("survey"):
            _sweep_again(context) if context.belief.overview else first_sweep(context)
    except PlanError as error:
        raise SkillError(f"Cannot survey the table: {error}.", unknown=True) from error


def examine(context: SkillContext, condition: Condition, come_back: bool = False) -> Finding:
    """Judge a condition on a fresh look, and record the finding."""
    finding = look_until_known(context, lambda: context.belief.judge(condition), come_back)
    context.emit(Checked(context.gate.now(), str(condition), finding.holds, finding.reason))
    return finding


def examine_result(context: SkillContext, condition: Condition) -> Finding:
    """For a skill's own check. Another try would not show a scanned object's far side, so it is left out."""
    finding = examine(context, condition)
    return context.belief.as_seen(condition) if finding.holds is None else finding


def look_until_known(
    context: SkillContext,
    judge: Callable[[], Finding],
    come_back: bool = False,
    contacts: Contact = Contact.NONE,
) -> Finding:
    """With `come_back`, an arm that had to move aside returns to where the program left it."""
    context.look(contacts)
    finding = judge()
    tracks, start = context.belief.tracks.values(), context.positions
    if context.cell.camera.on_wrist:
        finding = _look_about(context, judge, finding, contacts)
        if come_back and finding.holds is not None and np.abs(context.positions - start).max() > _MOVED:
            context.travel(start)
        return finding
    # A part that the hand half hides is seen, but its joint is read poorly.
    hidden = finding.holds is None and any(
        track.status in ("unseen", "lost") or (track.linkage and track.name in finding.doubted)
        for track in tracks
    )
    if hidden:
        with suppress(PlanError), context.step("move aside"):
            go_home(context)
        context.look(contacts)
        finding = judge()
    for _ in range(3):
        if finding.holds is not None:
            break
        context.wait(_SETTLING, contacts)
        context.look(contacts)
        finding = judge()
        if all(track.settled for track in tracks):
            break
    if context.cell.wrist_camera and finding.holds is None and finding.doubted:
        hidden, finding = True, _look_about(context, judge, finding, contacts)
    if hidden and come_back and finding.holds is not None:
        context.travel(start)
    return finding


def look_hands_off(context: SkillContext, judge: Callable[[], Finding], contacts: Contact) -> Finding:
    """What leans or hangs on the open hand is not where it will stay, so the hand leaves before a pass."""
    finding = look_until_known(context, judge, contacts=contacts)
    if not (finding.holds and _against_the_hand(context)):
        return finding
    with suppress(PlanError), context.step("move aside"):
        leave_objects(context, contacts)
        if _against_the_hand(context):
            context.travel(context.routes.kinematics.home, contacts=contacts)
    context.wait(_SETTLING, contacts)
    finding = look_until_known(context, judge, contacts=contacts)
    track = _against_the_hand(context)
    return every([finding, Finding(None, f"the {track.name} may rest on the hand")]) if track else finding


def _against_the_hand(context: SkillContext) -> Track | None:
    belief, T_base_tool = context.belief, context.T_base_tool
    for track in () if belief.held else belief.standing:
        if track.linkage or track.part.fixed_up or track.doubt:
            continue
        points = apply(invert(T_base_tool), track.solid.surface[0])
        if context.hand.distance(points, context.width).min() < belief.objects.error:
            return track
    return None


def confirmed(context: SkillContext, condition: Condition) -> bool:
    """Whether it holds by the last look. If it seems to but is out of view, a wrist camera goes to see."""
    finding = context.belief.judge(condition)
    if finding.holds is None and context.belief.presuming(condition).holds:
        finding = look_until_known(context, lambda: context.belief.judge(condition))
    return bool(finding.holds)


def all_known(tracks: Iterable[Track]) -> Finding:
    return every(Finding(None, f"The {t.name} {t.doubt}.", frozenset([t.name])) for t in tracks if t.doubt)


def locate(context: SkillContext, tracks: Sequence[Track]) -> None:
    """Make sure that these are where the belief has them. One that is not seen but was never neared is."""

    def judge() -> Finding:
        held = context.belief.held
        return all_known(t for t in tracks if (t.disturbed or t.status != "unseen") and t is not held)

    if context.belief.held in tracks and judge().holds:
        return
    if not (finding := look_until_known(context, judge)).holds:
        raise SkillError(finding.reason, unknown=True)


def go_home(context: SkillContext) -> None:
    leave_objects(context)
    context.travel(context.routes.kinematics.home)


def leave_objects(context: SkillContext, contacts: Contact = Contact.NONE) -> None:
    """Fingers that are among objects leave them best along their own length."""
    T_base_tool = context.T_base_tool
    solids = [track.solid for track in context.belief.tracks.values() if track not in context.belief.carried]
    if T_base_tool[2, 3] < _RISE or any(
        solid.distance(T_base_tool[None, :3, 3])[0] < _RISE / 2 for solid in solids
    ):
        with suppress(PlanError):
            retreat(context, [-_RISE * T_base_tool[:3, 2]], contacts)


def _look_about(
    context: SkillContext, judge: Callable[[], Finding], finding: Finding, contacts: Contact
) -> Finding:
    """Take a wrist camera to each object in doubt, from a few sides. For a lost one, sweep the table."""
    tried: list[Viewpoint] = []
    # A fixed camera sees the whole table already.
    waits, swept = 0, not context.cell.camera.on_wrist
    while finding.holds is None:
        doubted = [track for name, track in context.belief.tracks.items() if name in finding.doubted]
        lost = any(track.status == "lost" for track in doubted)
        unseen = [
            t for t in doubted if t.status != "seen" and sum(t in v.tracks for v in tried) < _MOST_SIDES
        ]
        # Something that has just been lost is most often near where it was.
        nearby = [t for t in unseen if t.status != "lost" or not any(t in v.tracks for v in tried)]
        if nearby:
            tried.append(_move_to_see(context, nearby, tried, contacts))
        elif not swept and (lost or any(track.out_of_view for track in doubted)):
            swept = True
            with suppress(PlanError), context.step("survey"):
                _sweep_again(context, contacts)
        elif unseen:
            tried.append(_move_to_see(context, unseen, tried, contacts))
        elif waits < (3 if any(track.status == "seen" for track in doubted) else 1):
            waits += 1
            context.wait(_SETTLING, contacts)
        else:
            break
        context.look(contacts, again=True)
        finding = judge()
    return finding


def _move_to_see(
    context: SkillContext, tracks: list[Track], tried: list[Viewpoint], contacts: Contact
) -> Viewpoint:
    view = Viewpoint(context.positions, np.zeros(3), tracks)
    with suppress(PlanError), context.step("look at", objs=listed([track.name for track in tracks])):
        leave_objects(context)
        view = plan_view(context, tracks, tried)
        context.travel(view.positions, contacts=contacts)
    return view


def _sweep_again(context: SkillContext, contacts: Contact = Contact.NONE) -> None:
    if must_stay_level(context):
        raise PlanError("the hand would spill what it carries")
    finder = Viewfinder(context.cell, context.belief.carried.values())
    leave_objects(context)
    sweep(context, context.routes.survey_plan(finder), finder, contacts)
