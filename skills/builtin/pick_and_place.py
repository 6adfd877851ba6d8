"""Pick, place and put, with their checks, their clearing and their retries."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np

from caprig.monitors.conditions.places import point_of, resolved
from caprig.monitors.conditions.terms import (
    At,
    Beside,
    Holding,
    Hung,
    Inside,
    InSlot,
    IsAt,
    On,
    Place,
    listed,
)
from caprig.monitors.perception.resting import is_stowed_in
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, transform
from caprig.robot.motion.planner import PlanError
from caprig.robot.objects.primitives import Cylinder
from caprig.robot.objects.solid import Solid
from caprig.robot.safety.rules import against_target
from caprig.skills.builtin.dragging import drag_out, drags, vessel_of
from caprig.skills.builtin.nudging import nudge_apart
from caprig.skills.builtin.placement import is_already_there, require_way_up
from caprig.skills.control.contacts import Contact
from caprig.skills.control.hand import look_before_setting_down, set_down, take
from caprig.skills.control.looking import examine_result, locate
from caprig.skills.control.transfers import Pickup, TransferPlanner
from caprig.skills.planning.blockers import Blockers, gap
from caprig.skills.planning.grasps import Grasp, can_be_held
from caprig.skills.planning.orientations import is_up
from caprig.skills.planning.pairs import best_grasp
from caprig.skills.planning.placements import ANYWHERE, PlacementGoal
from caprig.skills.planning.ranking import unless_empty
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import Checked, SkillError

_ATTEMPTS, _MOST_REGRASPS = 3, 4
_MOST_CLEARED = 4
"""Objects moved away from one place, or from round one object."""
_DEEPEST = 3
"""Objects moved to make room for moving others."""
SET_ASIDE = PlacementGoal(ANYWHERE)


class PickAndPlace:
    def __init__(self, context: SkillContext) -> None:
        self._context, self._belief = context, context.belief
        self.postconditions: dict[str, IsAt] = {}
        """Where the program has put each object, for as long as it has not moved it or its target again."""
        self.doubts: list[str] = []
        """What a skill has done and could not see the result of. Without a goal, the verdict is unknown."""
        self.reserved: list[Solid] = []
        """Room that a step in progress will need."""
        self._keepers: dict[str, Callable[[PickAndPlace], None]] = {}
        """Each is handed this object: closing over it would keep a whole world alive after its episode."""
        self.attempts = _ATTEMPTS if context.recovers else 1
        self._busy: list[Track] = []
        self._displaced: list[IsAt] = []
        """What the program had put somewhere, moved for now to get at something else."""

    def pick(self, name: str, T_base_tool: Array | None = None) -> None:
        context, track = self._context, self._belief.track(name)
        if self._belief.held is not track:
            self._require_empty_hand(f"pick up the {name}")
            self._take(track, lambda: self._pickups(track, T_base_tool))
        self.forget(track)
        context.emit(Checked(context.gate.now(), str(Holding(obj=name)), True, ""))

    def pick_by(self, track: Track, pickups: Callable[[], Iterator[Pickup]]) -> None:
        """With one of a skill's own grasps."""
        self._require_empty_hand(f"pick up the {track.name}")
        self._unload(track)
        self._take(track, pickups)
        self.forget(track)

    def put(self, name: str, goal: PlacementGoal) -> None:
        context, track = self._context, self._belief.track(name)
        place = resolved(goal.place, self._belief.objects)
        goal = replace(goal, place=place)
        if isinstance(place, At) and not isinstance(place.where, str):
            context.gate.enforce(against_target(context.cell, np.array([[*place.where, 0.05]])))
        if self._belief.held is not track:
            self._require_empty_hand(f"put the {name} {place}")
        locate(context, [track] if isinstance(place, At) else [track, self._belief.track(place.target)])
        require_way_up(track, goal)
        if not is_already_there(context, track, goal):
            self.forget(track)
            self._busy.append(track)
            try:
                self._move_until_there(track, goal)
            finally:
                self._busy.pop()
        if place != ANYWHERE:
            self.promise(IsAt(obj=name, place=place), lambda pick_place: pick_place.put(name, goal))

    def ready(self, name: str, action: str, may_hold: bool = False) -> Track:
        """The object, located and with nothing on it, for a skill that needs a free hand."""
        track = self._belief.track(name)
        if not (may_hold and self._belief.held is track):
            self._require_empty_hand(action)
            locate(self._context, [track])
            self._unload(track)
        return track

    def promise(self, wanted: IsAt, keeper: Callable[["PickAndPlace"], None]) -> None:
        """A skill has brought an object to its place. `keeper` would bring it there again."""
        self.postconditions[wanted.obj], self._keepers[wanted.obj] = wanted, keeper
        self._put_back()

    def promise_at(self, wanted: IsAt) -> None:
        """Where `put` could bring it again."""
        self.promise(wanted, lambda pick_place: pick_place.put(wanted.obj, PlacementGoal(wanted.place)))

    def keep(self, promise: IsAt) -> None:
        """Put an object where, and as, the program once put it."""
        self._keepers[promise.obj](self)

    def pick_again(self, name: str, grip_height: float) -> None:
        """With the tool frame as far above its centre as before, which the program may count on."""
        track = self._belief.track(name)
        locate(self._context, [track])
        T_base_tool = self._free(track).T_base_tool.copy()
        T_base_tool[2, 3] = track.solid.position[2] + grip_height
        self.pick(name, T_base_tool)

    def clear_away(self, track: Track) -> None:
        if len(self._busy) > _DEEPEST:
            raise SkillError(f"There is too little room to move the {track.name} out of the way.")
        promise = self.postconditions.get(track.name)
        with self._context.step("clear away", obj=track.name):
            self.put(track.name, SET_ASIDE)
        if promise and self._busy and not isinstance(promise.place, On | InSlot | Hung):
            self._displaced.append(promise)

    def clear_from(self, blocker: Track, *room: Solid) -> None:
        before = len(self.reserved)
        self.reserved += room
        try:
            self.clear_away(blocker)
        finally:
            del self.reserved[before:]

    def forget(self, moved: Track) -> None:
        """Drop the postconditions that moving this object undoes on purpose."""
        self.postconditions = {
            name: promise
            for name, promise in self.postconditions.items()
            if name != moved.name
            and not (isinstance(promise.place, On | Beside) and promise.place.target == moved.name)
        }

    @property
    def _blockers(self) -> Blockers:
        return Blockers(self._context, self.postconditions, self._busy)

    @property
    def _relied_on(self) -> set[str]:
        """What the program has put somewhere, and what it has put things by."""
        return {
            *self.postconditions,
            *(p.place.target for p in self.postconditions.values() if not isinstance(p.place, At)),
        }

    @property
    def tries(self) -> str:
        return f"{self.attempts} tries" if self.attempts > 1 else "one try"

    def _put_back(self) -> None:
        displaced, self._displaced = self._displaced, []
        for promise in reversed(displaced):
            if promise.obj not in self.postconditions:
                with self._context.step("put back", obj=promise.obj, place=promise.place):
                    self.keep(promise)

    def _move_until_there(self, track: Track, goal: PlacementGoal) -> None:
        context, wanted = self._context, IsAt(obj=track.name, place=goal.place)
        failures = regrasps = 0
        while failures < self.attempts:
            if self._move(track, goal, may_regrasp=regrasps < _MOST_REGRASPS) is not goal:
                regrasps += 1
                locate(context, [track])
                continue
            finding, failures = examine_result(context, wanted), failures + 1
            if finding.holds is None and goal.up is None and self._is_sunk(track, goal.place):
                return
            if track.doubt and not finding.holds:
                raise SkillError(f"Cannot tell whether {wanted}: {finding.reason}.", unknown=True)
            require_way_up(track, goal)
            if finding.holds and (goal.up is None or is_up(track.solid, goal.up)):
                return
        reason = "it came to rest another way up" if finding.holds else finding.reason
        message = f"The {track.name} did not stay {goal.place} in {self.tries}: {reason}."
        raise SkillError(message, unknown=finding.holds is None)

    def _is_sunk(self, track: Track, place: Place) -> bool:
        """It went in below the rim, where another try would show no more. A check of it is unknown."""
        is_hidden = track.status in ("unseen", "lost")
        if not isinstance(place, Inside) or (track.doubt and not is_hidden):
            return False
        vessel = self._belief.tracks[place.target]
        if vessel.doubt or not vessel.solid.opens_upwards:
            return False
        # One that was expected to stick in the opening, and is not there, has gone on down.
        lowest = vessel.solid.floor + min(track.solid.size)
        height = {"unseen": track.solid.top, "lost": lowest}.get(track.status, track.solid.position[2])
        return bool(height < vessel.solid.opening_centre[2] and is_stowed_in(track.solid, vessel.solid))

    def _move(self, track: Track, goal: PlacementGoal, may_regrasp: bool) -> PlacementGoal:
        """One transfer: to the goal, or to where it can be grasped anew. Returns which."""
        context, aim, earlier = self._context, goal, None

        def pickups() -> Iterator[Pickup]:
            nonlocal aim, earlier
            aim, earlier, options = self._plan_transfer(track, goal, may_regrasp)
            return options

        if self._belief.held is not track:
            self._take(track, pickups)
        planner = TransferPlanner(context, track, self.reserved)
        options = unless_empty(planner.set_downs(aim, earlier))
        if options is None and aim is not goal:
            options = unless_empty(planner.set_downs(replace(SET_ASIDE, up=aim.up)))
        if options is None and may_regrasp and self._needs_a_free_hand(track, goal):
            planner = TransferPlanner(context, track, [*self.reserved, self._there(track, goal)])
            aim, options = SET_ASIDE, unless_empty(planner.set_downs(SET_ASIDE))
        if options is None:
            raise self._no_way(track, goal, planner.problem)
        with context.step("set down", obj=track.name, place=aim.place):
            first = next(options)
            options = chain([first], options)
            if Contact.SWING in first[1].motion.carrying:
                look_before_setting_down(context, first[1])
                again = TransferPlanner(context, track, self.reserved).set_downs(aim, planner)
                options = chain(again, options)
            try:
                set_down(context, options)
            except PlanError as error:
                raise self._no_way(track, aim, error) from error
        return aim

    def _take(self, track: Track, pickups: Callable[[], Iterator[Pickup]]) -> None:
        context = self._context
        for _ in range(self.attempts):
            locate(context, [track])
            options = pickups()
            with context.step("grasp", obj=track.name):
                try:
                    problem = take(context, track, options)
                except PlanError as error:
                    raise SkillError(f"Cannot pick up the {track.name}: {error}.") from error
            if problem is None:
                return
            context.emit(Checked(context.gate.now(), str(Holding(obj=track.name)), False, problem))
        raise SkillError(f"Could not pick up the {track.name} in {self.tries}: {problem}.")

    def _pickups(self, track: Track, T_base_tool: Array | None) -> Iterator[Pickup]:
        self._free(track) if T_base_tool is None else self._unload(track)
        given = None if T_base_tool is None else Grasp(T_base_tool, self._context.hand.gripper.max_width, 0.0)
        planner = TransferPlanner(self._context, track)
        options = unless_empty(planner.pickups(given))
        if options is None:
            raise SkillError(f"Cannot pick up the {track.name}: {planner.problem}.")
        return options

    def _unload(self, track: Track) -> None:
        """A container keeps its contents."""
        for load in self._belief.loads(track.name):
            kept = track.solid.is_container and self._belief.presuming(
                IsAt(obj=load.name, place=Inside(target=track.name))
            )
            if not (kept and kept.holds):
                self.clear_away(load)

    def _free(self, track: Track) -> Grasp:
        """Clear what lies on the object and, as a last resort, neighbours that leave the fingers no room."""
        context, grasp, cleared = self._context, None, list[Track]()
        if self._belief.loads(track.name):
            self._require_holdable(track)
            self._unload(track)
        if track.tried_grasps:
            drag_out(context, track)
        for _ in range(2 * _MOST_CLEARED):
            grasp = best_grasp(context, track)
            if grasp and not grasp.is_marginal:
                break
            self._require_holdable(track)
            if blocker := self._blockers.round_object(track):
                # A long one may be set down nearby, and be in the way again.
                self.clear_from(
                    blocker, _surroundings(track.solid, context.hand.reach * (blocker in cleared))
                )
                cleared.append(blocker)
            elif (grasp is None or grasp.is_doubtful) and self._drag_out(track):
                continue
            elif grasp or not nudge_apart(context, track, self._relied_on):
                break
        if grasp is None:
            raise SkillError(f"The fingers have no room round the {track.name}.")
        return grasp

    def _drag_out(self, track: Track) -> bool:
        """From a bin's corner, or else move a neighbour out of the way. Whether either was done."""
        context = self._context
        if drag_out(context, track):
            return True
        near = self._blockers.movable_near(track.solid, context.hand.reach / 2, track)
        near = [other for other in near if not other.solid.is_container]
        near = near if vessel_of(context, track) else []
        free = (other for other in near if (grasp := best_grasp(context, other)) and not grasp.is_doubtful)
        if (blocker := next(free, None)) is None:
            return False
        grasp = best_grasp(context, track, *near)
        if (grasp is None or grasp.is_doubtful) and next(drags(context, track, near), None) is None:
            return False
        self.clear_from(blocker, _surroundings(track.solid, context.hand.reach))
        return True

    def _require_holdable(self, track: Track) -> None:
        if not can_be_held(track.solid, self._context.hand):
            most = self._context.hand.gripper.max_width
            size = " x ".join(f"{extent * 100:.1f}" for extent in track.solid.size)
            raise SkillError(
                f"The gripper cannot hold the {track.name} ({size} cm) as it lies. Wherever the fingers can "
                f"reach, it is too wide or too heavy: the gripper opens {most * 100:g} cm. "
                "push() can move it over the table."
            )

    def _plan_transfer(
        self, track: Track, goal: PlacementGoal, may_regrasp: bool
    ) -> tuple[PlacementGoal, TransferPlanner, Iterator[Pickup]]:
        """Clears what is in the way. Returns where the next transfer ends, who planned it, and the grasps."""
        for _ in range(_MOST_CLEARED + len(self._belief.tracks)):
            self.reserved.append(self._there(track, goal))
            try:
                grasp = self._free(track)
            finally:
                self.reserved.pop()
            planner = TransferPlanner(self._context, track, self.reserved)
            stopover = planner.standing_first(grasp) if may_regrasp and goal.up is None else None
            options = unless_empty(planner.pickups_for(stopover)) if stopover else None
            if stopover and options:
                return stopover, planner, options
            options = unless_empty(planner.pickups_for(goal))
            if options:
                return goal, planner, options
            blocker, has_room = self._blocker(track, goal), planner.has_room(goal)
            # A turn often takes two grasps. Otherwise a neighbour is the likelier trouble.
            if may_regrasp and has_room and (goal.up is not None or not blocker):
                stopover = planner.stopover(goal)
                if stopover:
                    planner = TransferPlanner(self._context, track)
                    return stopover, planner, planner.pickups_for(stopover)
            if goal.up is not None and has_room and not blocker:
                near = self._blockers.movable_near(track.solid, self._context.hand.reach, track)
                blocker = next(iter(near), None)
            if not blocker:
                break
            self.clear_from(blocker, self._there(track, goal), track.solid)
        raise self._no_way(track, goal, planner.problem)

    def _there(self, track: Track, goal: PlacementGoal) -> Solid:
        """The object at the place, roughly."""
        solid = track.solid
        point = point_of(goal.place, self._belief.objects, self._context.cell.work_area, solid)
        return solid.at(transform((*point, solid.position[2]), solid.rotation))

    def _blocker(self, track: Track, goal: PlacementGoal) -> Track | None:
        return self._blockers.at_place(track, goal.place, self._there(track, goal))

    def _needs_a_free_hand(self, track: Track, goal: PlacementGoal) -> bool:
        """To grasp it another way, or to clear the place."""
        if goal.place == ANYWHERE and goal.up is None:
            return False
        return TransferPlanner(self._context, track).has_room(goal) or bool(self._blocker(track, goal))

    def _no_way(self, track: Track, goal: PlacementGoal, problem: PlanError | None) -> SkillError:
        place, there = goal.place, self._there(track, goal)
        if problem:
            return SkillError(f"Cannot put the {track.name} {place}: {problem}.")
        if goal.up is not None and TransferPlanner(self._context, track).has_room(goal):
            return SkillError(f"No grasp on the {track.name} lets the hand set it down that way up {place}.")
        near = [t.name for t in self._belief.standing if t is not track and gap(t.solid, there) < 0.02]
        crowd = f" There: {listed(near)}." if near and place != ANYWHERE else ""
        hint = " For a tight fit, use insert()." if isinstance(place, Inside) else ""
        return SkillError(f"There is no room for the {track.name} and the fingers {place}.{crowd}{hint}")

    def _require_empty_hand(self, action: str) -> None:
        self._belief.feel(self._context.gate.state())
        if held := self._belief.held:
            raise SkillError(f"Cannot {action} while the gripper holds the {held.name}. Use place() first.")


def _surroundings(solid: Solid, reach: float) -> Solid:
    width = 2 * (solid.radius + reach)
    return Solid(Cylinder((width, width, solid.top)), transform(solid.position)) if reach else solid
