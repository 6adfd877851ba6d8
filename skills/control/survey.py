"""Seeing the whole table with a wrist camera, by turning it about its own lens."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from caprig.monitors.perception.framing import framing_of
from caprig.monitors.perception.levelling import WristLevelling
from caprig.monitors.perception.panorama import Panorama, stitched
from caprig.monitors.perception.regions import without_specks
from caprig.monitors.temporal.scene import RAISED
from caprig.monitors.temporal.signals import Reading
from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import Array, looking_at, transform, turn_between
from caprig.robot.motion.planner import PlanError
from caprig.skills.control.contacts import Contact
from caprig.skills.control.motion import Motion, move
from caprig.skills.planning.survey_views import SurveyPlan, first_survey_plan
from caprig.skills.planning.viewfinder import Viewfinder
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import MonitorError

_MOST_EXTRA_FRAMES = 3
_FEWEST_CUT = 12
_NEAR_AREA = 0.2
_OWN_MARGIN = 0.015
_CALIBRATION_ERROR = 0.006
"""How far from its calibrated place the camera may be before its monitor starts to count."""


def first_sweep(context: SkillContext) -> None:
    """Nothing is known yet, so the hand first rises straight up, and then stays high."""
    view, T_base_tool = first_survey_plan(context.cell), context.T_base_tool
    if (low := context.cell.camera.clear_height + 0.04 - T_base_tool[2, 3]) > 0.01:
        move(context, Motion(transform((0, 0, low)) @ T_base_tool, speed=context.cell.max_tool_speed / 5))
    sweep(context, view, Viewfinder(context.cell))


def sweep(
    context: SkillContext, view: SurveyPlan, finder: Viewfinder, contacts: Contact = Contact.NONE
) -> None:
    """Take a frame in each of the plan's postures, and bring the belief up to date with them all."""
    ends = [np.abs(view.postures[end] - context.positions).max() for end in (0, -1)]
    frames = [_frame_at(context, q, contacts) for q in view.postures[:: 1 if ends[0] <= ends[1] else -1]]
    if not context.belief.overview:
        _calibrate(context, frames)
    # Upright as seen from the survey point, however the camera is turned on its mount.
    R_base_view = looking_at(view.eye, view.eye + view.R_base_sight[:, 2] + (1e-6, 0, 0))[:3, :3]
    tried: list[Array] = []
    while True:
        panorama = stitched([context.belief.levelled(frame) for frame in frames], finder.window, R_base_view)
        if len(tried) == _MOST_EXTRA_FRAMES or (point := _cut_object(context, panorama, tried)) is None:
            break
        tried.append(point)
        with suppress(PlanError):
            direction = (point - view.eye) / np.linalg.norm(point - view.eye)
            sight = turn_between(view.R_base_sight[:, 2], direction) @ view.R_base_sight
            posture = context.routes.reach_to_look(context.gate.state(), finder.tool_pose(view.eye, sight))
            frames.append(_frame_at(context, posture, contacts))
    context.take_in([panorama], contacts, again=True)


def _frame_at(context: SkillContext, posture: Array, contacts: Contact) -> Frame:
    """Without the arm and its load, which are elsewhere by the time that the frames are joined."""
    context.travel(posture, contacts=contacts)
    frame, belief = context.glance(contacts), context.belief
    pixels = np.flatnonzero(frame.depth > 0)
    points = frame.points_at(pixels)
    pixels, points = pixels[points[:, 2] > RAISED], points[points[:, 2] > RAISED]
    own = belief.body.covers(points, context.gate.state(), _OWN_MARGIN)
    for track in belief.carried:
        own |= track.solid.distance(points) < _OWN_MARGIN
    depth = frame.depth.copy()
    depth.put(pixels[own], 0)
    return replace(frame, depth=depth)


def _calibrate(context: SkillContext, frames: list[Frame]) -> None:
    levelling = context.belief.views[0].levelled
    assert isinstance(levelling, WristLevelling)
    try:
        shift = levelling.fit(frames)
    except InputError as error:
        raise MonitorError(str(error), unknown=True) from error
    evidence = f"by the table, the camera is {shift * 1000:.0f} mm from where it was calibrated"
    context.report([Reading("camera", shift - _CALIBRATION_ERROR, evidence)])


def _cut_object(context: SkillContext, panorama: Panorama, tried: list[Array]) -> Array | None:
    """A point of something near the work area that goes on beyond the panorama's edge."""
    pixels = np.flatnonzero(without_specks(framing_of(panorama).edge & (panorama.depth > 0)))
    points, area = panorama.points_at(pixels), context.cell.work_area
    points = points[(points[:, 2] > RAISED) & (context.cell.workspace.room(points) > 0)]
    beyond = (np.abs(points[:, :2] - area.centre) - area.half).max(axis=1)
    for point in tried:
        beyond[np.linalg.norm(points - point, axis=1) < _NEAR_AREA / 2] = math.inf
    return points[beyond.argmin()] if np.count_nonzero(beyond < _NEAR_AREA) >= _FEWEST_CUT else None
