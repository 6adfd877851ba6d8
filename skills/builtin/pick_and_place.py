"""Pick, place and put, with their checks, their clearing and their retries."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from caprig.monitors.conditions.directions import FREE_SPOT
from caprig.monitors.conditions.places import point_of, resolved
from caprig.monitors.conditions.terms import At, Beside, Holding, Inside, InSlot, IsAt, On, Place, listed
from caprig.monitors.tracking.track import Track
from caprig.robot.geometry.transforms import Array, transform
from caprig.robot.motion.planner import PlanError
from caprig.robot.objects.solid import Solid
from caprig.robot.safety.rules import against_target
from caprig.skills.builtin.nudging import nudge_apart
from caprig.skills.builtin.placement import is_already_there
from caprig.skills.control.hand import set_down, take
from caprig.skills.control.looking import examine, locate
from caprig.skills.planning.blockers import Blockers, gap
from caprig.skills.planning.choices import grasps_for, grasps_of, spot_search
from caprig.skills.planning.grasps import Grasp, fits_gripper
from caprig.skills.planning.placements import PlacementSearch
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import Checked, SkillError

_ATTEMPTS = 3
_MOST_CLEARED = 4
"""Objects moved away from one place, or from round one object."""
_DEEPEST = 3
"""Objects moved to make room for moving others."""
ANYWHERE = At(where=FREE_SPOT)


class PickAndPlace:
    def __init__(self, context: SkillContext) -> None:
        self._context, self._belief = context, context.belief
        self.postconditions: dict[str, IsAt] = {}
        """Where the program has put each object, for as long as it has not moved it or its target again."""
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
            self._take(track, T_base_tool)
        self.forget(track)
        context.emit(Checked(context.gate.now(), str(Holding(obj=name)), True, ""))

    def place(self, place: Place, yaw: float | None) -> None:
        self._belief.feel(self._context.gate.state())
        if (held := self._belief.held) is None:
            raise SkillError("The gripper holds nothing to place. Use pick() first, or put().")
        self.put(held.name, place, yaw)

    def put(
        self, name: str, place: Place, yaw: float | None = None, leeway: float = PlacementSearch.leeway
    ) -> None:
        context, track = self._context, self._belief.track(name)
        place = resolved(place, self._belief.objects)
        if not isinstance(place, At) and place.target == name:
            raise SkillError(f"Cannot put the {name} {place}: that is the object itself.")
        if isinstance(place, At) and not isinstance(place.where, str):
            context.gate.enforce(against_target(context.cell, np.array([[*place.where, 0.05]])))
        if self._belief.held is not track:
            self._require_empty_hand(f"put the {name} {place}")
        locate(self._context, [track] if isinstance(place, At) else [track, self._belief.track(place.target)])
        wanted = IsAt(obj=name, place=place)
        if not is_already_there(context, track, wanted, yaw):
            self.forget(track)
            self._busy.append(track)
            try:
                self._move_until_there(track, wanted, yaw, leeway)
            finally:
                self._busy.pop()
        if place != ANYWHERE:
            self.promise(wanted, lambda pick_place: pick_place.put(name, place, yaw))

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

    def keep(self, promise: IsAt) -> None:
        """Put an object where, and as, the program once put it."""
        self._keepers[promise.obj](self)

    def pick_again(self, name: str, grip_height: float) -> None:
        """With the tool frame as far above its centre as before, which the program may count on."""
        track = self._belief.track(name)
        locate(self._context, [track])
        T_base_tool = self._free(track).T_base_tool
        T_base_tool[2, 3] = track.solid.position[2] + grip_height
        self.pick(name, T_base_tool)

    def clear_away(self, track: Track) -> None:
        if len(self._busy) > _DEEPEST:
            raise SkillError(f"There is too little room to move the {track.name} out of the way.")
        promise = self.postconditions.get(track.name)
        with self._context.step("clear away", obj=track.name):
            self.put(track.name, ANYWHERE)
        if promise and self._busy and not isinstance(promise.place, On | InSlot):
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

    def _move_until_there(self, track: Track, wanted: IsAt, yaw: float | None, leeway: float) -> None:
        context, place = self._context, wanted.place
        for _ in range(self.attempts):
            self._make_room(track, place, yaw, leeway)
            if self._belief.held is not track:
                self._take(track, place=place, yaw=yaw)
            with context.step("set down", obj=track.name, place=place):
                try:
                    set_down(context, self._search(track, leeway).spots(place, yaw))
                except PlanError as error:
                    raise SkillError(f"Cannot put the {track.name} {place}: {error}.") from error
            if (finding := examine(context, wanted)).holds:
                return
            if track.doubt:
                raise SkillError(f"Cannot tell whether {wanted}: {finding.reason}.", unknown=True)
        message = f"The {track.name} did not stay {place} in {self.tries}: {finding.reason}."
        raise SkillError(message, unknown=finding.holds is None)

    def _take(
        self,
        track: Track,
        T_base_tool: Array | None = None,
        place: Place | None = None,
        yaw: float | None = None,
    ) -> None:
        context, gripper = self._context, self._context.cell.arm.gripper
        for _ in range(self.attempts):
            locate(self._context, [track])
            if T_base_tool is None:
                self._free(track)
            else:
                self._unload(track)
            given = [] if T_base_tool is None else [Grasp(T_base_tool, gripper.max_width, 0.0)]
            with context.step("grasp", obj=track.name):
                try:
                    problem = take(context, track, given or grasps_for(context, track, place, yaw))
                except PlanError as error:
                    raise SkillError(f"Cannot pick up the {track.name}: {error}.") from error
            if problem is None:
                return
            context.emit(Checked(context.gate.now(), str(Holding(obj=track.name)), False, problem))
        raise SkillError(f"Could not pick up the {track.name} in {self.tries}: {problem}.")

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
        context, gripper = self._context, self._context.cell.arm.gripper
        if not fits_gripper(track.solid, gripper):
            size = " x ".join(f"{extent * 100:.1f}" for extent in track.solid.size)
            raise SkillError(
                f"The {track.name} ({size} cm) is too wide: the gripper opens {gripper.max_width * 100:g} cm."
                " push() can move it over the table."
            )
        self._unload(track)
        for _ in range(2 * _MOST_CLEARED):
            if grasp := next(grasps_of(context, track), None):
                return grasp
            if blocker := self._blockers.round_object(track):
                self.clear_from(blocker, track.solid)
            elif not nudge_apart(context, track, self._relied_on):
                break
        raise SkillError(f"The fingers have no room round the {track.name}.")

    def _make_room(self, track: Track, place: Place, yaw: float | None, leeway: float) -> None:
        context = self._context
        for _ in range(_MOST_CLEARED + len(self._belief.tracks)):
            point = point_of(place, self._belief.objects, context.cell.work_area, track.solid)
            there = track.solid.at(transform((*point, track.solid.position[2]), track.solid.rotation))
            self.reserved.append(there)
            try:
                grasp = None if self._belief.held is track else self._free(track)
                if grasp and isinstance(place, InSlot):
                    grasp = next(grasps_for(context, track, place, yaw))
                if next(self._search(track, leeway, grasp).spots(place, yaw), None):
                    return
                if not (blocker := self._blockers.at_place(track, place, there)):
                    break
                if self._belief.held is track:
                    with context.step("set down", obj=track.name, place=ANYWHERE):
                        set_down(context, self._search(track, leeway).spots(ANYWHERE, None))
                self.clear_away(blocker)
            finally:
                self.reserved.pop()
        near = [t.name for t in self._belief.standing if t is not track and gap(t.solid, there) < 0.02]
        crowd = f" There: {listed(near)}." if near and place != ANYWHERE else ""
        hint = " For a tight fit, use insert()." if isinstance(place, Inside) else ""
        raise SkillError(f"There is no room for the {track.name} and the fingers {place}.{crowd}{hint}")

    def _search(self, track: Track, leeway: float, grasp: Grasp | None = None) -> PlacementSearch:
        return replace(spot_search(self._context, track, grasp), reserved=tuple(self.reserved), leeway=leeway)

    def _require_empty_hand(self, action: str) -> None:
        self._belief.feel(self._context.gate.state())
        if held := self._belief.held:
            raise SkillError(f"Cannot {action} while the gripper holds the {held.name}. Use place() first.")
