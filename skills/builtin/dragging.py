"""Dragging a part out of a bin's corner, where no finger fits behind it.

Friction on its top is no greater than that under it. So the shut fingers lean over the wall, and their tips
bear on its back edge, which pushes it forwards as well as down.
"""

import math
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import product

import numpy as np

from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, pointing_down, rotation_from_vector, transform
from caprig.robot.motion.envelopes import outer_corners
from caprig.robot.motion.planner import PlanError
from caprig.robot.objects.solid import Solid
from caprig.skills.control.contacts import Contact
from caprig.skills.control.hand import come_down
from caprig.skills.control.looking import all_known, look_until_known
from caprig.skills.control.motion import Motion, Touch, move, retreat
from caprig.skills.planning.grasps import grasps
from caprig.skills.planning.hand_model import MARGIN, half_turned
from caprig.skills.planning.obstacles import UP, Obstacles, shifted
from caprig.skills.runtime.context import SkillContext

_LEANS = np.radians([30, 24, 19, 15, 11, 8, 5])
_SLANTS = (0.0, math.pi / 4, -math.pi / 4)
"""From the way that the hand faces to the way that it goes."""
_OVERHANG, _BRUSHING = 0.002, 0.0003
_SIDEWAYS = (0.0, 0.004, -0.004, 0.008, -0.008)
_LENGTHS = (0.025, 0.018, 0.035)
_STAGES = np.linspace(0.25, 1, 4)[:, None]
_ABOVE, _IN_VIEW = 2 * MARGIN, 0.12
_FEELING, _PRESSING, _PULLING = Touch(4.0, 0.015), Touch(5.0, 0.015), Touch(45.0, 0.04)
_TALLEST, _BETTER, _PER_TURN = 2.0, 0.003, 0.06
_CONTACTS = Contact.SURFACE | Contact.OBJECTS


@dataclass(frozen=True, eq=False)
class Drag:
    T_base_tool: Array
    """With the tips on the edge."""
    stroke: Array

    @property
    def forward(self) -> Array:
        level = self.T_base_tool[:3, 2] * (1, 1, 0)
        return np.asarray(level / np.linalg.norm(level))

    @property
    def T_start(self) -> Array:
        """Over the part, and clear of the wall."""
        return transform(MARGIN * self.forward - 2 * _ABOVE * self.T_base_tool[:3, 2]) @ self.T_base_tool


def vessel_of(context: SkillContext, track: Track) -> Solid | None:
    objects = context.belief.objects
    under = (objects[name].solid for name in sorted(objects[track.name].rests_on))
    return next((other for other in under if other.is_container), None)


def drags(context: SkillContext, track: Track, without: Collection[Track] = ()) -> Iterator[Drag]:
    """Those that end where it can be grasped, as if some objects were gone. Best first."""
    solid, vessel = track.solid, vessel_of(context, track)
    is_squat = solid.top - solid.bottom < _TALLEST * min(solid.size)
    if vessel is None or solid.is_container or not (solid.model.is_symmetric and is_squat):
        return
    others = context.obstacles([track, *without])
    options = product(_strokes(context, solid, others, vessel.yaw), _LEANS, _SLANTS)
    for (_, stroke), lean, slant in sorted(options, key=lambda o: o[0][0] + _PER_TURN * (abs(o[2]) - o[1])):
        heading = math.atan2(stroke[1], stroke[0]) + slant
        found = (Drag(T, stroke) for T in _hands(context, solid, heading, lean))
        if drag := next((drag for drag in found if _has_room(context, others, drag)), None):
            yield drag


def drag_out(context: SkillContext, track: Track) -> bool:
    """Whether there was a way to."""
    for drag in drags(context, track):
        with suppress(PlanError), context.step("drag", obj=track.name):
            context.close()
            come_down(context, [drag.T_start, half_turned(drag.T_start)], transform(drag.stroke))
            _drag(context, track, drag)
            return True
    return False


def _drag(context: SkillContext, track: Track, drag: Drag) -> None:
    def shift(by: Array, until: Touch) -> bool:
        return move(context, Motion(transform(by) @ context.T_base_tool, contacts=_CONTACTS, until=until))

    track.tried_grasps.clear()
    context.belief.note_pushed([track], np.zeros(3))
    context.belief_changed()
    down = context.T_base_tool[:3, 2]
    if shift(_ABOVE * down, _FEELING):
        shift(-MARGIN * down, _PULLING)
    # The wall shows where the edge is more exactly than the camera does.
    if shift(-2.5 * MARGIN * drag.forward, _FEELING):
        shift(MARGIN / 3 * drag.forward, _PULLING)
    shift(2.5 * _ABOVE * down, _PRESSING)
    start = context.T_base_tool
    shift(drag.stroke, _PULLING)
    context.belief.note_pushed([track], (context.T_base_tool - start)[:3, 3] * (1, 1, 0))
    context.belief_changed()
    retreat(context, [_IN_VIEW * UP], _CONTACTS)
    look_until_known(context, lambda: all_known([track]), contacts=Contact.OBJECTS)


def _strokes(context: SkillContext, solid: Solid, others: Obstacles, yaw: float) -> list[tuple[float, Array]]:
    """Those that leave a better grasp than there is now, each after that one's cost."""

    def cost_after(shift: Array) -> float:
        grasp = next(grasps(solid.at(transform(shift) @ solid.T_base_solid), others, context.hand), None)
        return grasp.cost if grasp and not grasp.is_doubtful else math.inf

    lifted, most = transform(MARGIN * UP) @ solid.T_base_solid, cost_after(np.zeros(3)) - _BETTER
    found: list[tuple[float, Array]] = []
    for heading in yaw + np.arange(8) * math.pi / 4:
        for length in _LENGTHS:
            stroke = length * np.array([math.cos(heading), math.sin(heading), 0.0])
            gaps = others.gaps(outer_corners(solid.model), shifted(lifted, _STAGES * stroke), MARGIN)
            if gaps.min() > 0 and (cost := cost_after(stroke)) < most:
                found.append((cost, stroke))
                break
    return found


def _hands(context: SkillContext, solid: Solid, heading: float, lean: float) -> Iterator[Array]:
    gripper, forward = context.cell.arm.gripper, np.array([math.cos(heading), math.sin(heading), 0.0])
    edge = np.append((solid.position - forward * solid.reach(forward))[:2], solid.top)
    rotation = pointing_down(heading) @ rotation_from_vector((0, lean, 0))
    for aside in _SIDEWAYS:
        yield transform(edge + rotation @ (gripper.finger[0] / 2 - _OVERHANG, aside, -gripper.tip), rotation)


def _has_room(context: SkillContext, others: Obstacles, drag: Drag) -> bool:
    hand, T = context.hand, drag.T_base_tool
    return bool(
        hand.cast(others, T[None], 0.0, drag.stroke, _BRUSHING)[0] == 1
        and hand.can_come_down(others, drag.T_start, 0.0)
    )
