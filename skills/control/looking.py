"""Finding out whether a condition holds, moving the arm out of the way if it must."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

import numpy as np

from caprig.monitors.conditions.findings import Finding, every
from caprig.monitors.conditions.terms import Condition, listed
from caprig.monitors.temporal.signals import Monitor
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import transform
from caprig.robot.motion.planner import PlanError
from caprig.skills.control.survey import first_sweep, sweep
from caprig.skills.planning.view_planning import Vantage, must_stay_level, vantage
from caprig.skills.planning.viewfinder import Viewfinder
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import Checked, SkillError

_SETTLING = 0.2
_RISE = 0.08
_MOST_SIDES = 3
_MOVED = 0.005


def survey(rig: SkillContext) -> None:
    """Make the first belief whole. A fixed camera has seen it all already."""
    if not rig.cell.camera.on_wrist:
        return
    try:
        with rig.step("survey"):
            _sweep_again(rig) if rig.belief.overview else first_sweep(rig)
    except PlanError as error:
        raise SkillError(f"Cannot survey the table: {error}.", unknown=True) from error


def examine(rig: SkillContext, condition: Condition, come_back: bool = False) -> Finding:
    """Judge a condition on a fresh look, and record the finding."""
    finding = look_until_known(rig, lambda: rig.belief.judge(condition), come_back)
    rig.emit(Checked(rig.gate.now(), str(condition), finding.holds, finding.reason))
    return finding


def look_until_known(
    rig: SkillContext, judge: Callable[[], Finding], come_back: bool = False, muted: tuple[Monitor, ...] = ()
) -> Finding:
    """With `come_back`, an arm that had to move aside returns to where the program left it."""
    rig.look(muted)
    finding = judge()
    tracks, start = rig.belief.tracks.values(), rig.positions
    if rig.cell.camera.on_wrist:
        finding = _look_about(rig, judge, finding, muted)
        if come_back and finding.holds is not None and np.abs(rig.positions - start).max() > _MOVED:
            rig.travel(start)
        return finding
    hidden = finding.holds is None and any(track.status in ("unseen", "lost") for track in tracks)
    if hidden:
        with suppress(PlanError), rig.step("move aside"):
            go_home(rig)
        rig.look(muted)
        finding = judge()
    for _ in range(3):
        if finding.holds is not None:
            break
        rig.wait(_SETTLING, muted)
        rig.look(muted)
        finding = judge()
        if all(track.settled for track in tracks):
            break
    if hidden and come_back and finding.holds is not None:
        rig.travel(start)
    return finding


def confirmed(rig: SkillContext, condition: Condition) -> bool:
    """Whether it holds by the last look. If it seems to but is out of view, a wrist camera goes to see."""
    finding = rig.belief.judge(condition)
    if finding.holds is None and rig.belief.presuming(condition).holds:
        finding = look_until_known(rig, lambda: rig.belief.judge(condition))
    return bool(finding.holds)


def all_known(tracks: Iterable[Track]) -> Finding:
    return every(Finding(None, f"The {t.name} {t.doubt}.", frozenset([t.name])) for t in tracks if t.doubt)


def locate(rig: SkillContext, tracks: Sequence[Track]) -> None:
    """Make sure that these are where the belief has them. One that is not seen but was never neared is."""

    def judge() -> Finding:
        held = rig.belief.held
        return all_known(t for t in tracks if (t.disturbed or t.status != "unseen") and t is not held)

    if rig.belief.held in tracks and judge().holds:
        return
    if not (finding := look_until_known(rig, judge)).holds:
        raise SkillError(finding.reason, unknown=True)


def go_home(rig: SkillContext) -> None:
    leave_objects(rig)
    rig.travel(rig.routes.kinematics.home)


def leave_objects(rig: SkillContext) -> None:
    """Fingers that are among objects leave them best along their own length."""
    T_base_tool = rig.T_base_tool
    solids = [track.solid for track in rig.belief.tracks.values() if track not in rig.belief.carried]
    if T_base_tool[2, 3] < _RISE or any(
        solid.distance(T_base_tool[None, :3, 3])[0] < _RISE / 2 for solid in solids
    ):
        with suppress(PlanError):
            rig.push_along(T_base_tool @ transform((0, 0, -_RISE)))


def _look_about(
    rig: SkillContext, judge: Callable[[], Finding], finding: Finding, muted: tuple[Monitor, ...]
) -> Finding:
    """Take a wrist camera to each object in doubt, from a few sides. For a lost one, sweep the table."""
    tried: list[Vantage] = []
    waits, swept = 0, False
    while finding.holds is None:
        doubted = [track for name, track in rig.belief.tracks.items() if name in finding.doubted]
        lost = any(track.status == "lost" for track in doubted)
        unseen = [
            t for t in doubted if t.status != "seen" and sum(t in v.tracks for v in tried) < _MOST_SIDES
        ]
        # Something that has just been lost is most often near where it was.
        nearby = [t for t in unseen if t.status != "lost" or not any(t in v.tracks for v in tried)]
        if nearby:
            tried.append(_move_to_see(rig, nearby, tried, muted))
        elif not swept and (lost or any(track.out_of_view for track in doubted)):
            swept = True
            with suppress(PlanError), rig.step("survey"):
                _sweep_again(rig, muted)
        elif unseen:
            tried.append(_move_to_see(rig, unseen, tried, muted))
        elif waits < (3 if any(track.status == "seen" for track in doubted) else 1):
            waits += 1
            rig.wait(_SETTLING, muted)
        else:
            break
        rig.look(muted, again=True)
        finding = judge()
    return finding


def _move_to_see(
    rig: SkillContext, tracks: list[Track], tried: list[Vantage], muted: tuple[Monitor, ...]
) -> Vantage:
    view = Vantage(rig.positions, np.zeros(3), tracks)
    with suppress(PlanError), rig.step("look at", objs=listed([track.name for track in tracks])):
        leave_objects(rig)
        view = vantage(rig, tracks, tried)
        rig.travel(view.positions, muted=muted)
    return view


def _sweep_again(rig: SkillContext, muted: tuple[Monitor, ...] = ()) -> None:
    if must_stay_level(rig):
        raise PlanError("the hand would spill what it carries")
    finder = Viewfinder(rig.cell, rig.belief.carried.values())
    leave_objects(rig)
    sweep(rig, rig.routes.lookout(finder), finder, muted)
