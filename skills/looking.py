"""Finding out whether a condition holds, moving the arm out of the way if it must."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from caprig.monitors.conditions import Condition
from caprig.monitors.judge import YES, Finding
from caprig.monitors.temporal.signals import Monitor
from caprig.monitors.track import Track
from caprig.robot.geometry import transform
from caprig.robot.planner import PlanError
from caprig.skills.events import Checked, SkillError
from caprig.skills.rig import Rig

_SETTLING = 0.2
_RISE = 0.08


def survey(rig: Rig) -> None:
    """Make the first belief whole. A fixed camera has seen it all already."""
    if rig.cell.camera.on_wrist:
        rig.look()


def examine(rig: Rig, condition: Condition, come_back: bool = False) -> Finding:
    """Judge a condition on a fresh look, and record the finding."""
    finding = look_until_known(rig, lambda: rig.belief.judge(condition), come_back)
    rig.emit(Checked(rig.gate.now(), str(condition), finding.holds, finding.reason))
    return finding


def look_until_known(
    rig: Rig, judge: Callable[[], Finding], come_back: bool = False, muted: tuple[Monitor, ...] = ()
) -> Finding:
    """With `come_back`, an arm that had to move aside returns to where the program left it."""
    rig.look(muted)
    finding = judge()
    tracks, start = rig.belief.tracks.values(), rig.positions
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


def locate(rig: Rig, tracks: Sequence[Track]) -> None:
    """Make sure that these are where the belief has them. One that the arm hides but never neared is."""

    def judge() -> Finding:
        for track in tracks:
            if track.doubt and (track.disturbed or track.status != "unseen") and track is not rig.belief.held:
                return Finding(None, f"The {track.name} {track.doubt}.")
        return YES

    if rig.belief.held in tracks and judge().holds:
        return
    if not (finding := look_until_known(rig, judge)).holds:
        raise SkillError(finding.reason, unknown=True)


def go_home(rig: Rig) -> None:
    leave_objects(rig)
    rig.travel(rig.routes.kinematics.home)


def leave_objects(rig: Rig) -> None:
    """Fingers that are among objects leave them best along their own length."""
    T_base_tool = rig.T_base_tool
    solids = [track.solid for track in rig.belief.tracks.values() if track not in rig.belief.carried]
    if T_base_tool[2, 3] < _RISE or any(
        solid.distance(T_base_tool[None, :3, 3])[0] < _RISE / 2 for solid in solids
    ):
        with suppress(PlanError):
            rig.push_along(T_base_tool @ transform((0, 0, -_RISE)))
