"""What the robot believes about the scene, from frames, joint readings and what its gripper did."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from caprig.monitors.conditions.judge import Judge
from caprig.monitors.conditions.places import lookup
from caprig.monitors.detectors.overview import Overview
from caprig.monitors.detectors.owl import require_installed
from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.fitting.recognition import add_fixture
from caprig.monitors.perception.fitting.refinement import refined
from caprig.monitors.perception.framing import framing_of
from caprig.monitors.perception.panorama import Panorama
from caprig.monitors.perception.resting import TOUCHING, bears, flattened, is_in, lies_flat_on, lowered
from caprig.monitors.perception.self_filter import Body
from caprig.monitors.tracking.census import Census
from caprig.monitors.tracking.following import slid_in_hand
from caprig.monitors.tracking.grip import caught, pose_in_hand
from caprig.monitors.tracking.links import Coupling, joint_of, note_stowed, wholes_of
from caprig.monitors.tracking.track import Track, note_fall
from caprig.monitors.tracking.tracker import Tracker
from caprig.monitors.tracking.views import View
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import Array, invert, transform
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.objects.parts import Part
from caprig.robot.objects.solid import Solid
from caprig.robot.objects.world_state import ObjectState, WorldState

POSITION_ERROR = {"fixed": 0.003, "wrist": 0.004}
_USUAL_FIT = 0.004
"""A fit that is told from one this far off is as good as `POSITION_ERROR` assumes."""
_NOT_IN_HAND, _ENOUGH_IN_HAND = 0.7, 30.0
EMPTY_WIDTH = 0.0012
"""Fingers closed further than this hold nothing."""


class Belief:
    def __init__(self, cell: Cell, catalogue: Sequence[Part] = ()) -> None:
        self._cell, self._catalogue = cell, catalogue
        self.body = Body(cell)
        self.tracks: dict[str, Track] = {}
        self.held: Track | None = None
        self._carried: dict[Track, Array] = {}
        """The held object and whatever rides on it, each with its pose in the tool frame."""
        self.coupling: Coupling | None = None
        self.views = [View(camera, index) for index, camera in enumerate(cell.all_cameras)]
        self.overview: Frame | None = None
        """A fixed camera's first frame, or a wrist camera's latest panorama. Without one nothing is known."""
        self.described: Overview | None = None
        """The overview with the objects as they stood in it, if the cell has a detector."""
        if cell.detector:
            require_installed()
        self._census, self._earlier = Census(catalogue, cell.work_area), list[WorldState]()
        self._objects: WorldState | None = None

    @property
    def objects(self) -> WorldState:
        if self._objects is None:
            self._objects = WorldState(
                {name: self._state_of(track) for name, track in self.tracks.items()},
                POSITION_ERROR[self._cell.camera.mount],
                self._census.unaccounted({track.whole or track for track in self.tracks.values()}),
                partial(tuple, self._earlier[:]),
            )
        return self._objects

    @property
    def judge(self) -> Judge:
        return Judge(self.objects, self._cell.work_area)

    @property
    def presuming(self) -> Judge:
        """Takes what is merely out of view to be where it was. It is for planning, never for a check."""
        presumed = {n: replace(o, doubt=None) for n, o in self.objects.items() if self.tracks[n].is_presumed}
        return Judge(self.objects | presumed, self._cell.work_area)

    @property
    def as_seen(self) -> Judge:
        """Takes the side that shows for the whole object. It tells a skill when to stop, never a verdict."""
        seen = {name: replace(thing, centre_error=0.0) for name, thing in self.objects.items()}
        return Judge(self.objects | seen, self._cell.work_area)

    @property
    def carried(self) -> dict[Track, Solid]:
        """What moves with the hand, posed in the tool frame."""
        return {track: track.solid.at(T) for track, T in self._carried.items()}

    @property
    def payload(self) -> Solid | None:
        return self.carried[self.held] if self.held else None

    @property
    def standing(self) -> list[Track]:
        """What stands somewhere known, or at least expected."""
        return [t for t in self.tracks.values() if t not in self._carried and t.status != "lost"]

    def levelled(self, frame: Frame) -> Frame:
        """For a frame of the first camera."""
        return self.views[0].levelled(frame)

    def see(self, frame: Frame, state: State, again: bool = False) -> None:
        """Take in a frame. `state` is the arm's at the frame's time.

        Where one question takes several views, what the earlier ones showed stays known if it looks `again`.
        """
        self._remember()
        frame = self.levelled(frame)
        framing = framing_of(frame) if self._cell.camera.on_wrist else None
        if isinstance(frame, Panorama) or not (framing or self.overview):
            self.overview = frame
        self.feel(state)
        explanation = self.explained(frame, state)
        self.views[0].noise_at_1m, self.views[0].table = explanation.noise_at_1m, explanation.table
        held, carried = self.held, dict(self._carried)
        if not isinstance(frame, Panorama):
            if held and (not framing or framing.holds(held.solid)):
                self._see_held(held, explanation, state)
            for track in self._carried:
                explanation.add(track.hypothesis)
        loose = [track for track in self.tracks.values() if track not in self._carried]
        known = [track for track in loose if again and not track.doubt]
        self._update(Tracker(explanation, wholes_of(loose), framing), explanation, loose, known)
        if self._cell.detector and frame is self.overview:
            self.described = Overview(frame, {track.name: track.hypothesis for track in self.standing})
        if held and self.held is None:
            self._hold_again(held, carried, state)

    def see_also(self, frame: Frame, state: State, view: View, is_first: bool = False) -> None:
        """Take in another camera's frame of the same moment, for whatever is still in doubt."""
        loose = [track for track in self.tracks.values() if track not in self._carried]
        is_unsure = any(
            track.doubt or track.status != "seen"
            for track in loose
            if not track.linkage or track.linkage.index
        )
        if not (is_first or is_unsure or self.objects.unaccounted):
            return
        frame = view.levelled(frame)
        explanation, framing = (
            self.explained(frame, state),
            framing_of(frame) if view.camera.on_wrist else None,
        )
        view.noise_at_1m, view.table = explanation.noise_at_1m, explanation.table
        for track in self._carried:
            explanation.add(track.hypothesis)
        self._update(Tracker(explanation, wholes_of(loose), framing, fills_in=True), explanation, loose, [])

    def _update(
        self, tracker: Tracker, explanation: Explanation, loose: list[Track], known: list[Track]
    ) -> None:
        expected = {track: track.solid for track in loose if not track.linkage}
        added = tracker.update(
            self._catalogue,
            [
                track.whole or track
                for track in self._carried
                if not (track.linkage and track.linkage.is_part)
            ],
            self._cell.workspace,
        )
        added = [link for track in added for link in track.links or [track]]
        for track, solid in expected.items():
            note_fall(track, solid, loose)
        self._census.take_in(explanation)
        note_stowed([*loose, *added])
        for track in known:
            if track.status == "unseen" and not track.disturbed:
                track.status = "remembered"
        self.tracks |= {track.name: track for track in added}
        self._objects = None

    def explained(self, frame: Frame, state: State) -> Explanation:
        """A levelled frame with the table, the arm and the cell's fixed geometry accounted for."""
        explanation = Explanation(frame, self.body.foreign_pixels(frame, state))
        for box in self._cell.fixed:
            add_fixture(explanation, box.solid)
        return explanation

    def seen_in_hand(self, frame: Frame, state: State) -> Array:
        """Where a frame shows the held object's centre, given that it hangs as low as it should."""
        assert self.held
        explanation, held = self.explained(self.levelled(frame), state), self.held.hypothesis
        for track in self.standing:
            explanation.add(track.hypothesis)
        fit, gain = refined(explanation, held, explanation.pitch_at(held.solid.position), held.solid.bottom)
        return (fit if gain > _ENOUGH_IN_HAND else held).solid.position

    def feel(self, state: State) -> None:
        """Take in the arm's own readings: what it carries moves with it, unless the fingers have shut."""
        if self.coupling:
            self.coupling.follow(self.body.kinematics.tool_pose(state.positions))
            self._objects = None
        if not self._carried:
            return
        T_base_tool = self.body.kinematics.tool_pose(state.positions)
        for track, T_tool_object in self._carried.items():
            track.solid = track.solid.at(T_base_tool @ T_tool_object)
        self._objects = None
        if state.width < EMPTY_WIDTH:
            self._let_go()

    def note_closed(self, state: State) -> None:
        """The fingers have closed: whatever was between them is now held, centred and square to them."""
        self.feel(state)
        if self.held or state.width < EMPTY_WIDTH:
            return
        T_base_tool = self.body.kinematics.tool_pose(state.positions)
        if not (held := caught(self.standing, self._cell.arm.gripper, T_base_tool, state.width)):
            return
        if held.linkage and held.linkage.link.joint:
            self.couple(Coupling(held, T_base_tool, self.standing))
            self.feel(state)
            return
        T_tool_object = pose_in_hand(held.solid, self._cell.arm.gripper, T_base_tool, state.width)
        T_held_base = invert(held.solid.T_base_solid)
        riders = {
            track: T_tool_object @ T_held_base @ track.solid.T_base_solid
            for track in (*self.loads(held.name), *(held.whole.links[1:] if held.whole else ()))
        }
        held.disturbed = held.set_down_gently = held.stowed = held.has_underlay = False
        self._remember()
        self.held, self._carried = held, {held: T_tool_object, **riders}
        self.feel(state)
        self._remember()

    def note_opening(self, state: State, gently: bool = False) -> None:
        """The fingers opened from this state: what they held is expected to land straight below."""
        self.feel(state)
        held = self.held
        self.couple(None)
        self._let_go()
        if held:
            held.set_down_gently = gently

    def couple(self, coupling: Coupling | None) -> None:
        """The hand takes a link along from now on, or no longer does."""
        self._remember()
        self.coupling, self._objects = coupling, None

    def note_emptied(self, into: Track) -> None:
        """What rode on the held object has been tipped out, and should turn up in another."""
        assert self.held
        self.held.emptied = [track for track in self._carried if track is not self.held]
        for track in self.held.emptied:
            del self._carried[track]
            spot = (*into.solid.opening_centre[:2], into.solid.floor + min(track.solid.size) / 2)
            track.solid, track.status = track.solid.at(transform(spot, track.solid.rotation)), "lost"
            track.disturb()
        into.disturb()
        into.room, self._objects = into.solid.hull(), None

    def note_contact(self, path: Array, reach: float) -> None:
        """The hand passed along points (n, 3) and may have touched anything within `reach` of them."""
        for track in self.standing:
            if track.solid.distance(path).min() < reach:
                track.disturb()
                track.touched = True
        self._objects = None

    def note_pushed(self, tracks: Sequence[Track], shift: Array) -> None:
        """The hand is against these, and has moved them by about `shift`."""
        for track in tracks:
            track.solid = track.solid.at(transform(shift) @ track.solid.T_base_solid)
            track.disturb()
            track.touched = True
        self._objects = None

    def note_departure(self) -> None:
        for track in self.tracks.values():
            track.touched = False

    def track(self, name: str) -> Track:
        """For a name that a program gave: one that is not known is a ValueError that offers others."""
        return self.tracks[lookup(self.objects, name).name]

    def loads(self, name: str) -> list[Track]:
        """All that an object bears, directly or not, highest first."""
        found: set[str] = set()
        pending = [name]
        while pending:
            base = pending.pop()
            pending += (above := {n for n, o in self.objects.items() if base in o.rests_on} - found - {name})
            found |= above
        return sorted((self.tracks[n] for n in sorted(found)), key=lambda track: -track.solid.position[2])

    def _remember(self) -> None:
        if self.tracks and (not self._earlier or self._earlier[-1].objects is not self.objects.objects):
            self._earlier.append(replace(self.objects, earlier=tuple))

    def _see_held(self, held: Track, explanation: Explanation, state: State) -> None:
        """It may have slid in the fingers, or they may hold something else."""
        others = [track.hypothesis for track in (*self.standing, *self._carried) if track is not held]
        for other in others:
            explanation.add(other)
        fit, sighting = slid_in_hand(explanation, held.hypothesis)
        for other in others:
            explanation.remove(other)
        if fit.solid is not held.solid:
            T_tool_base = invert(self.body.kinematics.tool_pose(state.positions))
            self._carried[held], held.solid = T_tool_base @ fit.solid.T_base_solid, fit.solid
        elif sighting.is_gone and sighting.doubt > _NOT_IN_HAND:
            self._let_go()

    def _hold_again(self, held: Track, carried: dict[Track, Array], state: State) -> None:
        """The fingers hold something, so it is that object unless it has been found elsewhere."""
        T_base_tool = self.body.kinematics.tool_pose(state.positions)
        if held.status == "seen":
            if held.solid.distance(T_base_tool[None, :3, 3])[0] > 2 * TOUCHING:
                return
            carried[held] = invert(T_base_tool) @ held.solid.T_base_solid
        held.status, held.disturbed, held.settled = "seen", False, True
        self.held, self._carried = held, carried
        self.feel(state)

    def _let_go(self) -> None:
        for track in sorted(self._carried, key=lambda track: track.solid.bottom):
            above = track.solid
            track.solid = lowered(flattened(above), (other.solid for other in self.standing))
            note_fall(track, above, self.standing)
            track.disturb()
            track.status = "unseen"
            del self._carried[track]
        self.held = self._objects = None

    def _state_of(self, track: Track) -> ObjectState:
        solid, held = track.solid, track is self.held
        is_link, is_coupled = bool(track.linkage and track.linkage.link.joint), self._is_coupled(track)
        others = [t for t in self.tracks.values() if t is not track and t.status != "lost" and not is_link]
        others = [t for t in others if not (t.whole and t.whole is track.whole)]
        under = [t for t in others if track.status != "lost" and bears(t.solid, solid)]
        if not (under or held or track.status == "lost" or solid.bottom < TOUCHING):
            # Nothing floats. It is wedged between the wall and a neighbour.
            under = [t for t in others if is_in(solid, t.solid)]
        # Something thin may lie in between, within the tolerance of touching.
        bases = [t.solid for t in under if lies_flat_on(t.solid, solid)]
        under = [t for t in under if t.solid.opens_upwards or not any(bears(t.solid, s) for s in bases)]
        is_raised = bool(bases) or any(t.solid.is_container for t in under)
        return ObjectState(
            track.name,
            track.kind,
            track.color,
            solid,
            track.slots,
            on_table=is_link or (solid.bottom < TOUCHING and not is_raised),
            rests_on=frozenset(t.name for t in under),
            held=held,
            at_rest=not held and not is_coupled,
            doubt=None if held or (is_coupled and joint_of(track).stiffness) else track.doubt,
            knows_up=track.knows_up,
            error=0.0 if held or track.error <= _USUAL_FIT else track.error / 2,
            centre_error=solid.model.centre_error,
            is_stranger=bool(self._catalogue) and not track.is_catalogued,
            rivals=track.rivals,
            has_underlay=track.has_underlay,
            was_struck=track.was_struck,
            linkage=track.linkage,
        )

    def _is_coupled(self, track: Track) -> bool:
        return self.coupling is not None and self.coupling.link is track
