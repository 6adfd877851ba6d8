"""Choosing which object to move when there is no room for the fingers or for a load."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from itertools import chain

from caprig.monitors.conditions.directions import FREE_SPOT
from caprig.monitors.conditions.places import SPOT_TOLERANCE
from caprig.monitors.conditions.terms import At, Beside, Hung, Inside, InSlot, IsAt, On, Place
from caprig.monitors.perception.resting import TOUCHING
from caprig.monitors.tracking.track import Track
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.grasps import can_be_held
from caprig.skills.planning.pairs import best_grasp
from caprig.skills.runtime.context import SkillContext

_FINGER_ROOM = 0.025


@dataclass(frozen=True)
class Blockers:
    context: SkillContext
    postconditions: Mapping[str, IsAt]
    busy: Collection[Track]
    """Objects that are in the middle of being moved."""

    def round_object(self, track: Track) -> Track | None:
        """A neighbour that can be grasped as it stands, and whose going would help."""
        gripper = self.context.cell.arm.gripper
        near = self.movable_near(track.solid, self.context.hand.reach, track, put_back=True)
        near = [other for other in near if other.solid.top > track.solid.bottom + TOUCHING]
        free = [other for other in near if self._is_free(other)]
        enough = (other for other in free if self._is_free(track, other))
        touching = (other for other in free if gap(other.solid, track.solid) < gripper.finger[1])
        return next(chain(enough, touching), None)

    def at_place(self, track: Track, place: Place, there: Solid) -> Track | None:
        """`there` is the object as it would stand at the place."""
        belief = self.context.belief
        if isinstance(place, Inside | Hung) or place == At(where=FREE_SPOT):
            return None
        if isinstance(place, At):
            reach = SPOT_TOLERANCE / 2 if isinstance(place.where, str) else _FINGER_ROOM
            return next(iter(self.movable_near(there, reach, track)), None)
        target = belief.tracks[place.target]
        loads, floor = (belief.loads(target.name), target.solid.top) if isinstance(place, On) else ([], 0.0)
        near = (
            other
            for other in self.movable_near(there, _FINGER_ROOM, track)
            if other is not target and other.solid.top > floor and target not in belief.loads(other.name)
        )
        return next(chain((load for load in loads if load is not track), near), None)

    def movable_near(self, solid: Solid, reach: float, track: Track, put_back: bool = False) -> list[Track]:
        """Nearest first. What the program has put somewhere stays, unless it can be `put_back`."""
        places = [promise.place for promise in self.postconditions.values()]
        kept = {place.target for place in places if isinstance(place, On | Beside)}
        kept |= {place.target for place in places if isinstance(place, Inside | InSlot) and not put_back}
        kept |= {name for name, p in self.postconditions.items() if not put_back or isinstance(p.place, On)}
        near = [
            other
            for other in self.context.belief.standing
            if other not in (track, *self.busy)
            and other.name not in kept
            and gap(other.solid, solid) < reach
            and track not in self.context.belief.loads(other.name)
            and not (other.linkage or other.part.fixed_up or self._is_fixture(other))
            and can_be_held(other.solid, self.context.hand)
        ]
        return sorted(near, key=lambda other: (other.name in self.postconditions, gap(other.solid, solid)))

    def _is_fixture(self, track: Track) -> bool:
        """What hangs in the air must be fixed, such as a shelf, and so must a wall that it meets."""
        objects = self.context.belief.objects
        hanging = [t for t in objects.values() if not (t.on_table or t.rests_on or t.held or t.doubt)]
        return any(
            thing.name == track.name
            or (
                thing.name not in objects[track.name].rests_on
                and track.solid.distance(thing.solid.surface[0]).min() < TOUCHING
            )
            for thing in hanging
            if thing.solid.bottom > self.context.hand.gripper.finger[2]
        )

    def _is_free(self, track: Track, *without: Track) -> bool:
        grasp = best_grasp(self.context, track, *without)
        return grasp is not None and not grasp.is_marginal


def gap(first: Solid, second: Solid) -> float:
    """Between the circles round them, seen from above."""
    return math.dist(first.position[:2], second.position[:2]) - first.radius - second.radius
