"""Which part of an object a word means, and whether its joint is where a condition wants it."""

import math
from collections.abc import Mapping

import numpy as np

from caprig.monitors.conditions.findings import YES, Finding
from caprig.monitors.conditions.terms import JointIs, listed
from caprig.robot.geometry.transforms import Vec2, apply
from caprig.robot.objects.joints import Joint
from caprig.robot.objects.world_state import ObjectState

_OPEN = 0.75
_CLOSED, _NEAR = 0.008, 0.005
"""At the part's farthest point."""
_NEAR_SHARE, _WIDEST = 0.1, 0.4
_COVERS = 0.03
_ACROSS = np.array([(0, 0, 0), (0.5, 0, 0), (-0.5, 0, 0), (0, 0.5, 0), (0, -0.5, 0)])


def parts_of(thing: ObjectState, objects: Mapping[str, ObjectState]) -> list[ObjectState]:
    """The links of its object that a joint moves, if it stands for that object."""
    linkage = thing.linkage
    return (
        [objects[linkage.name_of(k)] for k in linkage.assembly.joints]
        if linkage and not thing.is_part
        else []
    )


def moving_part(objects: Mapping[str, ObjectState], name: str) -> ObjectState:
    """The part itself, or the only one that hangs straight on its object. Raises ValueError."""
    thing = objects[name]
    if thing.linkage and thing.linkage.link.joint:
        return thing
    parts = parts_of(thing, objects)
    outermost = [part for part in parts if part.linkage and part.linkage.link.parent == 0]
    if len(outermost) == 1:
        return outermost[0]
    if not parts:
        raise ValueError(f"the {name} is no drawer, door or other part with a joint")
    raise ValueError(f"the {name} has several parts that move. {choice_among(parts)}")


def choice_among(parts: list[ObjectState]) -> str:
    names = [part.linkage.link.name for part in parts if part.linkage]
    return f"Choose one, as in .parts[{names[0]!r}]: it has {listed(names)}"


def covers_of(container: ObjectState, objects: Mapping[str, ObjectState]) -> list[ObjectState]:
    """The parts to open for a way into it: a drawer itself, or the doors or lids on its opening."""
    linkage, solid = container.linkage, container.solid
    if not (linkage and solid.is_container):
        return []
    if linkage.link.joint:
        return [container]
    cavity, whole = solid.interior, linkage.whole_of(solid)
    points = np.append(cavity.centre, cavity.rim) + _ACROSS * np.append(solid.inner_half(math.inf), 0)
    points = whole.to_local(apply(solid.T_base_interior, points))
    shut = linkage.assembly.posed({k: joint.value_at(0) for k, joint in linkage.assembly.joints.items()})
    return [
        objects[linkage.name_of(index)]
        for index, (link, piece) in enumerate(zip(shut.links, shut.pieces, strict=True))
        if link.parent == 0 and piece.distance(points).min() < _COVERS
    ]


def wanted_shares(condition: JointIs, joint: Joint) -> Vec2:
    if condition.test == "is_open":
        return _OPEN, math.inf
    if condition.test == "is_closed":
        tolerance = min(_CLOSED / joint.travel, _WIDEST)
    else:
        tolerance = condition.tol or min(max(_NEAR_SHARE, _NEAR / joint.travel), _WIDEST)
    return condition.share - tolerance, condition.share + tolerance


def joint_finding(condition: JointIs, part: ObjectState) -> Finding:
    """Unknown unless all the values that it may have give one answer."""
    assert part.linkage
    joint = part.linkage.joint
    value, (least, most) = part.linkage.value, wanted_shares(condition, joint)
    low, high = sorted(map(joint.share_of, part.linkage.span or (value, value)))
    if least <= low and high <= most:
        return YES
    wanted = f"{max(least, 0):.0%} to {min(most, 1):.0%}"
    reason = f"the {part.name} is at {position_in_words(joint, value)}, and {wanted} would do"
    if high < least or low > most:
        return Finding(False, reason)
    return Finding(
        None, f"{reason}, but it may be anywhere from {low:.0%} to {high:.0%}", frozenset([part.name])
    )


def position_in_words(joint: Joint, value: float) -> str:
    way = abs(value - joint.value_at(0))
    amount = f"{math.degrees(way):.0f} degrees" if joint.is_hinge else f"{1000 * way:.0f} mm"
    return f"{round(100 * joint.share_of(value)):d}% of its travel ({amount})"
