"""The simulator's true state. It only grades: nothing that acts or monitors may read it."""

from collections.abc import Container
from dataclasses import replace
from typing import Any

import numpy as np

from caprig.robot.geometry.transforms import Array, transform
from caprig.robot.model.spec import FINGERS, TABLE
from caprig.robot.objects.assembly import Linkage
from caprig.robot.objects.world_state import ObjectState
from caprig.sim.engines.dynamics import TOUCH, Dynamics
from caprig.sim.engines.physics import body_name
from caprig.sim.scene.layout import Layout

_SUPPORTING = 0.5
"""A contact bears weight when its normal is within 60 degrees of the vertical."""
_PRESSING = -0.9
_REST_SPEED, _REST_SPIN = 0.01, 0.3


def read_truth(
    dynamics: Dynamics, layout: Layout, ticks_ago: int, posed: Any, stayed: Container[int]
) -> dict[str, ObjectState]:
    """`posed` shows that tick. The bodies that have `stayed` are still, however the solver jitters."""
    touches, poses, truth = dynamics.touches(ticks_ago, posed), poses_in(posed, layout), {}
    for index, body in enumerate(layout.bodies):
        own = [touch for touch in touches if touch.body == index]
        fingers = {touch.other for touch in own if touch.other in FINGERS}
        # Fingertips that only press down on it do not hold it.
        is_gripped = any(touch.other in FINGERS and touch.lift > _PRESSING for touch in own)
        beneath = {touch.other for touch in own if touch.lift > _SUPPORTING}
        # What is wedged between steep sides rests on those.
        beneath = beneath or {touch.other for touch in own if touch.lift > 0 and not fingers}
        solid, linkage = body.solid.at(poses[index]), body.linkage and _as_posed(body.linkage, index, posed)
        is_link = bool(linkage and linkage.link.joint)
        truth[body.name] = ObjectState(
            body.name,
            body.kind,
            body.color,
            solid,
            body.slots,
            on_table=TABLE in beneath or is_link or (body.fixed and solid.bottom < TOUCH),
            rests_on=frozenset(layout.bodies[other].name for other in beneath if isinstance(other, int)),
            held=len(fingers) == len(FINGERS) and is_gripped and not is_link,
            at_rest=(index in stayed or is_still(dynamics.twist(index))) and not fingers,
            linkage=linkage,
        )
    return truth


def _as_posed(linkage: Linkage, index: int, posed: Any) -> Linkage:
    first, assembly = index - linkage.index, linkage.assembly
    values = {link: posed.joint(body_name(first + link)).qpos[0] for link in assembly.joints}
    return replace(linkage, assembly=assembly.posed(values))


def poses_in(posed: Any, layout: Layout) -> list[Array]:
    frames = (posed.body(body_name(index)) for index in range(len(layout.bodies)))
    return [transform(frame.xpos, frame.xmat.reshape(3, 3)) for frame in frames]


def have_stayed(before: list[Array], now: list[Array], seconds: float) -> set[int]:
    """The bodies that were still on average between these poses."""
    changes = (np.subtract(a, b) / seconds for a, b in zip(before, now, strict=True))
    return {
        index
        for index, change in enumerate(changes)
        if np.linalg.norm(change[:3, 3]) < _REST_SPEED and np.linalg.norm(change[:3, :3], 2) < _REST_SPIN
    }


def is_still(twist: Array) -> bool:
    speed, spin = np.linalg.norm(twist.reshape(2, 3), axis=1)
    return bool(speed < _REST_SPEED and spin < _REST_SPIN)
