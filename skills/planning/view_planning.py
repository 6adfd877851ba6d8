"""Choosing where a wrist camera should go to see certain objects."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, product

import numpy as np

from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, yaw_of
from caprig.robot.motion.planner import PlanError
from caprig.skills.planning.viewfinder import Viewfinder, looking_down, tilt_of
from caprig.skills.runtime.context import SkillContext

_RANGES = (0.3, 0.36, 0.43, 0.52, 0.62)
_ELEVATIONS = np.radians([62, 48])
_HEADINGS = np.radians(np.arange(0, 360, 45))
_TWISTS = np.radians([0, 60, -60, 120, -120, 180])
_SLACK = 0.02
"""They may be this far from where they are believed to be, and still be in the picture."""
_ALIKE = math.cos(math.radians(25))
_MOST_TRIED = 25
_SIGHT_LINE = np.array([0.006, 0.015, 0.03, 0.05, 0.08, 0.12])


@dataclass(frozen=True, eq=False)
class Viewpoint:
    positions: Array
    direction: Array
    tracks: list[Track]
    """Those that it is meant to show."""


def must_stay_level(context: SkillContext) -> bool:
    """With a container in the hand, or something that rides on what it holds."""
    carried = context.belief.carried
    return len(carried) > 1 or any(solid.is_container for solid in carried.values())


def plan_view(context: SkillContext, tracks: Sequence[Track], tried: Sequence[Viewpoint]) -> Viewpoint:
    """For the nearest of them and as many others as fit, from a side that has not been `tried` for it."""
    finder, here = Viewfinder(context.cell, context.belief.carried.values()), context.T_base_tool[:3, 3]
    first = min(tracks, key=lambda t: (sum(t in v.tracks for v in tried), math.dist(t.solid.position, here)))
    group = sorted(tracks, key=lambda track: math.dist(track.solid.position, first.solid.position))
    spent = [earlier.direction for earlier in tried if first in earlier.tracks]
    for count in range(len(group), 0, -1):
        options = sorted(_views(context, finder, group[:count], spent), key=lambda option: option[0])
        for _, T_base_tool, direction in islice(options, _MOST_TRIED if count == 1 else _MOST_TRIED // 4):
            with suppress(PlanError):
                return Viewpoint(
                    context.routes.reach_to_look(context.gate.state(), T_base_tool), direction, group[:count]
                )
    raise PlanError(f"the camera cannot be brought to see the {first.name}")


def _views(
    context: SkillContext, finder: Viewfinder, tracks: list[Track], spent: list[Array]
) -> Iterator[tuple[float, Array, Array]]:
    """Tool poses with all of them in the picture, each with a cost and the camera's direction."""
    T_now, points = context.T_base_tool, np.vstack([_corners(track) for track in tracks])
    centre, yaw = (points.min(axis=0) + points.max(axis=0)) / 2, yaw_of(T_now)
    outward = math.atan2(centre[1], centre[0])
    aims = [(finder.level_direction(turned), turned) for turned in (yaw, *(outward + _TWISTS))]
    if not must_stay_level(context):
        slants = [looking_down(outward + heading, rise) for heading, rise in product(_HEADINGS, _ELEVATIONS)]
        aims += [(direction, yaw if math.cos(yaw - outward) > -0.5 else outward) for direction in slants]
    for direction, turned in aims:
        sight = finder.sight(direction, turned)
        eyes = (centre - distance * direction for distance in _RANGES)
        eye = next((eye for eye in eyes if finder.offsets(eye, sight, points).max() < 0.97), None)
        if (
            eye is None
            or context.cell.workspace.room((T := finder.tool_pose(eye, sight))[None, :3, 3])[0] < 0.02
        ):
            continue
        effort = math.dist(T[:3, 3], T_now[:3, 3]) + 0.05 * (1 - math.cos(turned - yaw)) + 0.2 * tilt_of(T)
        hidden = max(_hidden_share(context, track, eye) for track in tracks)
        yield effort + hidden + 2 * sum(bool(direction @ other > _ALIKE) for other in spent), T, direction


def _corners(track: Track) -> Array:
    solid = track.solid
    reach = [solid.reach(axis) + _SLACK for axis in np.eye(3)]
    return np.asarray(solid.position + np.array(list(product((-1, 1), repeat=3))) * reach)


def _hidden_share(context: SkillContext, track: Track, eye: Array) -> float:
    """Of what it turns towards the eye, by area in the picture."""
    points, normals = (values[::12] for values in track.solid.surface)
    towards = (eye - track.solid.position) / math.dist(eye, track.solid.position)
    weights = normals @ towards
    points, weights = points[weights > 0.3], weights[weights > 0.3]
    line = (points + towards * _SIGHT_LINE[:, None, None]).reshape(-1, 3)
    blocked = np.zeros(len(line), bool)
    for other in context.belief.standing:
        near = math.dist(other.solid.position, track.solid.position) < other.solid.radius + 0.15
        if near and other is not track:
            blocked |= other.solid.distance(line) < 0.003
    return float(weights @ blocked.reshape(len(_SIGHT_LINE), -1).any(axis=0) / max(weights.sum(), 1e-9))
