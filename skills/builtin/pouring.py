"""Tipping a container's loose contents into another."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Annotated, Literal

import numpy as np

from caprig.monitors.conditions.places import Objects, lookup
from caprig.monitors.conditions.terms import At, Condition, Inside, IsAt, Name
from caprig.monitors.perception.resting import is_stowed_in
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array
from caprig.robot.motion.planner import PlanError
from caprig.robot.motion.timing import retraced
from caprig.robot.motion.trajectory import Trajectory
from caprig.skills.api.spec import Argument, ObjectArgument, SkillSpec
from caprig.skills.builtin.actuating import open_the_way
from caprig.skills.builtin.pick_and_place import PickAndPlace
from caprig.skills.control.contacts import Contact
from caprig.skills.control.looking import examine, go_home, locate
from caprig.skills.control.transfers import Pickup, TransferPlanner
from caprig.skills.planning.placements import PlacementGoal
from caprig.skills.planning.pours import level_way, pours
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import Checked, SkillError

_MOST_GRASPS, _MOST_PATHS = 80, 24
_TIPPING, _DRAINING, _LONGEST = 3.5, 0.8, 10.0
"""Seconds."""
_CARRYING = 0.35
"""In m/s."""
_LEANS = 0.8
"""A hand that is steeper than this would be in the way of the contents."""


class Pour(SkillSpec):
    """Tip loose solids from one container into another, check that they are there, and set the first back."""

    call: Literal["pour"] = "pour"
    obj: Annotated[Name, Argument("ObjectLike", "name_of", name="source")]
    into: ObjectArgument

    def precondition(self, objects: Objects) -> str | None:
        if self.obj == self.into:
            return f"Cannot pour the {self.obj} into itself."
        for name in (name for name in (self.obj, self.into) if not lookup(objects, name).solid.opens_upwards):
            return f"Cannot pour: the {name} is no container that stands open."
        return None

    def effects(self, objects: Objects) -> list[Condition]:
        source = lookup(objects, self.obj)
        contents = (t for t in objects.values() if t is not source and is_stowed_in(t.solid, source.solid))
        return [IsAt(obj=thing.name, place=Inside(target=self.into)) for thing in contents]

    def run(self, context: SkillContext, pick_place: PickAndPlace) -> None:
        belief = context.belief
        source, target = belief.track(self.obj), belief.track(self.into)
        open_the_way(context, pick_place, self.obj, Inside(target=self.into))
        locate(context, [source, target])
        x, y, _ = source.solid.position.tolist()
        back = PlacementGoal(At(where="free spot" if belief.held else (x, y)), up=source.solid.rotation[2])
        known = set(belief.tracks)
        for attempt in range(pick_place.attempts):
            if source.emptied is not None:
                break
            if belief.held is not source:
                pick_place.pick_by(source, lambda: _pickups(context, source, target))
            try:
                with context.step("tip", obj=self.obj, place=Inside(target=self.into)):
                    _tip(context, source, target)
            except PlanError as error:
                if attempt == pick_place.attempts - 1:
                    raise SkillError(f"Cannot pour the {self.obj} into the {self.into}: {error}.") from error
                pick_place.put(self.obj, back)
        if belief.held is source:
            pick_place.put(self.obj, back)
        self._check(context, pick_place, [track.name for track in source.emptied or ()], known)
        source.emptied = None

    def _check(
        self, context: SkillContext, pick_place: PickAndPlace, contents: list[str], known: set[str]
    ) -> None:
        """What has come to light in the target since the objects `known` was in the source too."""
        belief, place = context.belief, Inside(target=self.into)
        found = {name: examine(context, IsAt(obj=name, place=place)) for name in contents}
        for finding in (finding for finding in found.values() if finding.holds is False):
            raise SkillError(
                f"Not all that was in the {self.obj} went into the {self.into}: {finding.reason}."
            )
        target = belief.tracks[self.into].solid

        def arrivals() -> list[str]:
            return [n for n, t in belief.tracks.items() if n not in known and is_stowed_in(t.solid, target)]

        if not (contents or arrivals()):
            with suppress(PlanError), context.step("move aside"):
                go_home(context)
            context.look(Contact.OBJECTS)
        if not ((new := arrivals()) or contents):
            # Small things hide behind the near wall of both containers.
            doubt = f"nothing is seen to have gone from the {self.obj} into the {self.into}"
            context.emit(Checked(context.gate.now(), f"the {self.obj} is poured out", None, doubt))
            pick_place.doubts.append(doubt)
        # One that has rolled out of sight keeps the verdict unknown.
        for name in (*contents, *new):
            pick_place.promise_at(IsAt(obj=name, place=place))

    @property
    def load(self) -> str:
        return self.obj


def _pickups(context: SkillContext, source: Track, target: Track) -> Iterator[Pickup]:
    """Those from which it can be tipped."""
    planner, found = TransferPlanner(context, source), False
    leaning = [grasp for grasp in planner.grasps() if -grasp.T_base_tool[2, 2] < _LEANS]
    # Fingers on its rim let it pivot, and one of them is among the contents.
    for grasp in sorted(leaning, key=lambda grasp: grasp.width < source.solid.radius)[:_MOST_GRASPS]:
        with suppress(PlanError):
            pickup = planner.pickup(grasp, turns=True)
            start = pickup.approach.legs[-1].positions[-1]
            _planned(context, source, target, start, grasp.T_base_tool, grasp.width)
            yield pickup
            found = True
    if not found:
        raise PlanError(f"no grasp lets the hand tip it over the {target.name}")


def _planned(
    context: SkillContext, source: Track, target: Track, start: Array, T_base_tool: Array, width: float
) -> list[Trajectory]:
    """The level way there, the tipping and most of the way back. `start` is near the tool's pose."""
    load, routes = [source, *context.belief.loads(source.name)], context.routes
    obstacles, towards = context.obstacles(load), _away(context, target)
    for tipping in islice(
        pours(source.solid, T_base_tool, width, target.solid, obstacles, context.hand, towards), _MOST_PATHS
    ):
        carrying = level_way(source.solid, T_base_tool, tipping[0], width, obstacles, context.hand)
        if carrying is not None and routes.reach_along(
            start, np.vstack([carrying, tipping]), width, load
        ) == len(carrying) + len(tipping):
            there = routes.unchecked_path(start, carrying, _CARRYING)
            tip = routes.unchecked_path(there.positions[-1], tipping[1:], _CARRYING)
            # Near a singularity, it would crawl.
            if there.duration + tip.duration < _LONGEST:
                return [there, tip, routes.unchecked_path(there.positions[-1], carrying[-2:2:-1], _CARRYING)]
    raise PlanError("the hand has no room to tip it, as it holds it")


def _away(context: SkillContext, target: Track) -> Array:
    """From a fixed camera, which cannot see what rolls against the near wall."""
    camera = context.cell.camera
    sight = (target.solid.position - camera.position) * (1, 1, 0) * (not camera.on_wrist)
    return np.asarray(sight / max(float(np.linalg.norm(sight)), 1e-9))


def _tip(context: SkillContext, source: Track, target: Track) -> None:
    there, tipping, back = _planned(
        context, source, target, context.positions, context.T_base_tool, context.width
    )
    context.follow(there)
    context.belief.note_emptied(target)
    context.belief_changed()
    context.follow(tipping.slowed(min(tipping.duration / _TIPPING, 1.0)), Contact.OBJECTS)
    context.wait(_DRAINING, Contact.OBJECTS)
    context.follow(retraced(tipping, context.routes.kinematics), Contact.OBJECTS)
    context.follow(back, Contact.OBJECTS)
    # It may have turned between the pads, and is set down as it now hangs.
    context.look(Contact.OBJECTS)
