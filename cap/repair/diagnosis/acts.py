"""What a recorded step was meant to do, and what it did."""

import math
from collections.abc import Sequence

import numpy as np

from caprig.cap.repair.diagnosis.recording import Act, Moment
from caprig.cap.repair.diagnosis.symbolic_state import subjects
from caprig.monitors.conditions import terms as c
from caprig.skills.api import requests as r
from caprig.skills.api.spec import SkillSpec

_MOVED, _ROUND_IT, _CAME_DOWN = 0.01, 0.002, 0.02


def aims_of(act: Act) -> list[tuple[str, c.Place]]:
    """The objects that a high-level step is to put somewhere, and where."""
    return [(effect.obj, effect.place) for effect in _effects_of(act) if isinstance(effect, c.IsAt)]


def delivered_by(act: Act) -> list[str]:
    """The objects whose place or state the step has settled, on purpose."""
    if act.error:
        return []
    if isinstance(act.action, r.Plain) and act.action.call == "open_gripper" and act.before.held:
        return [act.before.held]
    settled = (effect for effect in _effects_of(act) if not isinstance(effect, c.Holding))
    return list(dict.fromkeys(name for effect in settled for name in subjects(effect)))


def _effects_of(act: Act) -> list[c.Condition]:
    return act.action.effects(act.before.objects) if isinstance(act.action, SkillSpec) else []


def involved_in(part: c.Condition) -> set[str]:
    target = [part.place.target] if isinstance(part, c.IsAt) and not isinstance(part.place, c.At) else []
    return {*subjects(part), *target}


def touches(act: Act, names: set[str]) -> bool:
    if isinstance(act.action, r.Examine | r.Observe | r.Say | r.Wait):
        return False
    before, after = act.before, act.after
    present = names & before.objects.keys() & after.objects.keys()
    shifts = (math.dist(before.objects[n].solid.position, after.objects[n].solid.position) for n in present)
    was_expected = bool(names & before.doubted)
    return bool(names & (after.doubted - before.doubted | {after.held})) or (
        not was_expected and max(shifts, default=0) > _MOVED
    )


def approach_to(act: Act, acts: Sequence[Act]) -> list[Act]:
    """The low-level moves that lead up to it."""
    earlier = [a for a in acts[: act.index] if not isinstance(a.action, r.Wait | r.Say | r.Examine)]
    first = max((i + 1 for i, a in enumerate(earlier) if not isinstance(a.action, r.Move)), default=0)
    return earlier[first:]


def comes_down_after(act: Act, acts: Sequence[Act]) -> bool:
    following = acts[act.index + 1].action if act.index + 1 < len(acts) else None
    if not isinstance(following, r.Move):
        return False
    step = np.array(following.target.position) - act.after.tool
    return bool(step[2] < -_CAME_DOWN and math.hypot(*step[:2]) < _MOVED)


def has_fingers_round(name: str, moment: Moment) -> bool:
    """Whether the fingers are where they could close on it."""
    if (thing := moment.objects.get(name)) is None:
        return False
    is_centred = math.dist(moment.tool[:2], thing.solid.position[:2]) < _MOVED
    return is_centred and bool(thing.solid.distance(moment.tool[None])[0] < _ROUND_IT)
