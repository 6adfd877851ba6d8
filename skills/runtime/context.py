"""The gated, watched robot with its planner and its belief: the moves and looks that skills are made of."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from caprig.monitors.temporal.shifts import Shifts
from caprig.monitors.temporal.signals import Monitoring, Reading
from caprig.monitors.temporal.watchdog import Watchdog
from caprig.monitors.tracking.belief import Belief
from caprig.monitors.tracking.track import Track
from caprig.monitors.tracking.views import level_wrist_views
from caprig.robot.geometry.camera import NO_PIXELS, Frame
from caprig.robot.geometry.transforms import Array
from caprig.robot.interface import Robot, Watcher, unwatched
from caprig.robot.model.cell import Cell
from caprig.robot.motion.compliance import Compliance
from caprig.robot.motion.efforts import EffortModel
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.objects.parts import Part
from caprig.robot.safety.gate import Gate, GateError
from caprig.robot.safety.rules import CONTACT
from caprig.skills.control.contacts import Contact
from caprig.skills.planning.hand_model import hand_of
from caprig.skills.planning.obstacles import Obstacles
from caprig.skills.planning.routes import Routes
from caprig.skills.runtime.events import AlarmError, Began, Emit, Ended, MonitorError, OutOfTimeError

TIME_LIMIT = 600.0
"""Of the robot's own time, for one program."""
_FRAME_TIMEOUT = 0.5
_POLL = 0.02


class SkillContext:
    def __init__(
        self,
        robot: Robot,
        cell: Cell,
        catalogue: Sequence[Part],
        monitoring: Monitoring,
        emit: Emit,
        time_limit: float | None = None,
    ) -> None:
        self.cell, self.emit, self.recovers = cell, emit, monitoring.mode != "off"
        self.gate, self.belief = Gate(robot, cell, emit), Belief(cell, catalogue)
        self.routes, self.hand = Routes(cell, self.belief), hand_of(cell)
        self.effort_model, self.compliance = EffortModel(cell, cell.dynamics), Compliance(cell)
        self.shifted: set[str] = set()
        """Objects that a look has found moved, though the hand had not touched them."""
        self._stiction: Array = np.zeros(len(cell.arm.joints))
        self._time_limit = time_limit or TIME_LIMIT
        self._deadline = robot.now() + self._time_limit
        self.watchdog: Watchdog | None = None
        views = self.belief.views
        first = [self._fresh_frame(view.index) for view in views]
        level_wrist_views(views, first)
        self.frames: list[Frame] = []
        """Those of the last look, one for each camera."""
        if not cell.camera.on_wrist:
            self._see(first, is_first=True)
        self._looked_at = robot.now()
        if monitoring.mode != "off":
            thresholds = monitoring.thresholds if monitoring.mode == "on" else None
            self.watchdog = Watchdog(self.gate, cell, self.belief, self._levelled(first), thresholds)

    @property
    def positions(self) -> Array:
        return self.gate.state().positions

    @property
    def width(self) -> float:
        return self.gate.state().width

    @property
    def T_base_tool(self) -> Array:
        return self.routes.kinematics.tool_pose(self.positions)

    def obstacles(self, without: Collection[Track] = ()) -> Obstacles:
        """All that stands on the table, and the cell's own boxes. The table is not among them."""
        boxes = (box.solid for box in (*self.cell.fixed, *self.cell.keep_out))
        return Obstacles([*(track.solid for track in self.belief.standing if track not in without), *boxes])

    @contextmanager
    def step(self, skill: str, **arguments: object) -> Iterator[None]:
        self.emit(Began(self.gate.now(), skill, {name: str(value) for name, value in arguments.items()}))
        try:
            yield
        except Exception as error:
            self.emit(Ended(self.gate.now(), str(error)))
            raise
        self.emit(Ended(self.gate.now(), None))

    def look(self, contacts: Contact = Contact.NONE, again: bool = False) -> None:
        """Update the belief from a frame taken after the last motion, unless it is up to date.

        A wrist camera adds nothing before its survey. For `again`, see `Belief.see`.
        """
        if self._looked_at != self.gate.now() and self.belief.overview:
            self.take_in([self.glance(contacts, view.index) for view in self.belief.views], contacts, again)

    def glance(self, contacts: Contact = Contact.NONE, camera: int = 0) -> Frame:
        """A frame taken after the last motion, with which the monitors find no fault."""
        frame = self._fresh_frame(camera, contacts)
        if self.watchdog and self.watchdog.check_frame(self.belief.views[camera].levelled(frame), camera):
            self._raise_alarm()
        return frame

    def take_in(self, frames: Sequence[Frame], contacts: Contact = Contact.NONE, again: bool = False) -> None:
        """One for each camera."""
        self.belief.feel(self.gate.state())
        shifts, watchdog = Shifts(self.belief), self.watchdog
        self._see(frames, again)
        self._looked_at = self.gate.now()
        self.shifted |= shifts.moved()
        self._declare_payload()
        if watchdog:
            watchdog.belief_changed(self.frames)
            self.report([reading for reading in shifts.read() if reading.monitor not in contacts.explains])

    def _see(self, frames: Sequence[Frame], again: bool = False, is_first: bool = False) -> None:
        self.belief.see(frames[0], self.gate.state(), again)
        for view, frame in zip(self.belief.views[1:], frames[1:], strict=True):
            self.belief.see_also(frame, self.gate.state(), view, is_first)
        self.frames = self._levelled(frames)

    def _levelled(self, frames: Sequence[Frame]) -> list[Frame]:
        return [view.levelled(frame) for view, frame in zip(self.belief.views, frames, strict=True)]

    def belief_changed(self) -> None:
        """Other than by a look. The monitors then stop expecting what it was before."""
        if self.watchdog:
            self.watchdog.belief_changed()

    def report(self, readings: list[Reading]) -> None:
        """For signals that are read between motions."""
        if self.watchdog and self.watchdog.judge(readings):
            self._raise_alarm()

    def travel(
        self, goal: Array, speed: float | None = None, contacts: Contact = Contact.NONE, pace: float = 1.0
    ) -> None:
        """Move to joint positions, round everything, at that share of the usual `pace`."""
        for trajectory in self.routes.free(self.gate.state(), goal, speed):
            self.follow(trajectory.slowed(pace), contacts)
            self.belief.note_departure()

    def follow(
        self, trajectory: Trajectory, contacts: Contact = Contact.NONE, until: Watcher = unwatched
    ) -> None:
        """`until` may stop the move early, which is no alarm."""
        aimed = self._aimed(trajectory)
        try:
            self._watched(
                lambda watcher: self.gate.follow(aimed, lambda: watcher() or until()),
                trajectory,
                contacts=contacts,
            )
        except GateError as error:
            # The gate node has eased the arm off, which is all that a move that expects a contact needs.
            if error.refusal.rule != CONTACT or not (contacts or until is not unwatched):
                raise
        self._feel()

    def wait(self, seconds: float, contacts: Contact = Contact.NONE) -> None:
        self._watched(lambda watcher: self.gate.wait(seconds, watcher), seconds=seconds, contacts=contacts)
        self._feel()

    def close(
        self, force: float | None = None, on_width: float | None = None, contacts: Contact = Contact.NONE
    ) -> None:
        """`on_width` is what the fingers should meet."""
        force = self.cell.arm.gripper.force if force is None else force
        self._watched(
            lambda watcher: self.gate.move_gripper(0.0, force, watcher),
            closing_on=on_width,
            contacts=Contact.GRASP | contacts,
        )
        if not (self.watchdog and self.watchdog.alarm):
            self.belief.note_closed(self.gate.state())
        self.belief_changed()
        self._feel()

    def open(self, width: float, gently: bool = False, contacts: Contact = Contact.NONE) -> None:
        """What is let go `gently`, on its support, is watched from then on."""
        gripper, before, held = self.cell.arm.gripper, self.gate.state(), self.belief.held
        width = min(width, gripper.max_width)
        self._watched(
            lambda watcher: self.gate.move_gripper(width, gripper.force, watcher),
            contacts=contacts | (Contact.OBJECTS if held else Contact.NONE),
        )
        self.belief.note_opening(before, gently)
        if held:
            self.belief_changed()
        self._feel()

    def _aimed(self, trajectory: Trajectory) -> Trajectory:
        """A soft servo would end millimetres short, so it is sent further, wherever the gate allows that."""
        if not self.compliance.is_soft:
            return trajectory
        state, weight = self.gate.state(), 0.0
        if self.belief.held and state.efforts is not None:
            own = self.effort_model.at_rest(state.positions)
            weight = self.compliance.weight(state.positions, state.efforts - own - self._stiction)
        aimed = self.compliance.corrected(trajectory, weight)
        self._stiction = self.compliance.friction_after(trajectory)
        return aimed if self.gate.allows(aimed) else trajectory

    def _watched(
        self,
        motion: Callable[[Watcher], None],
        trajectory: Trajectory | None = None,
        seconds: float = 0.0,
        closing_on: float | None = None,
        contacts: Contact = Contact.NONE,
    ) -> None:
        if self.gate.now() + seconds > self._deadline:
            raise OutOfTimeError(f"The program needs more than {self._time_limit:.0f} s of the robot's time.")
        if self.watchdog:
            self._await_joint_readings(self.watchdog)
            self.watchdog.begin(trajectory, closing_on, contacts.explains)
        motion(self.watchdog or unwatched)

    def _await_joint_readings(self, watchdog: Watchdog) -> None:
        """Nothing starts on readings that have stopped. Either they resume, or their monitor fires."""
        for _ in range(round(_FRAME_TIMEOUT / _POLL)):
            if self.gate.now() - self.gate.state().time < 1.5 * _POLL + self.cell.sensor_delay:
                return
            watchdog.begin(muted=Contact.OBJECTS.explains)
            self.gate.wait(_POLL, watchdog)
            self._raise_alarm()

    def _feel(self) -> None:
        """Ends every motion: the belief follows the hand, and an alarm that stopped the motion is raised."""
        held = self.belief.held
        self.belief.feel(self.gate.state())
        self._declare_payload()
        if held and held is not self.belief.held:
            self.shifted.add(held.name)
            self.belief_changed()
        self._raise_alarm()

    def _raise_alarm(self) -> None:
        if self.watchdog and (alarm := self.watchdog.take_alarm()):
            self.emit(alarm)
            raise AlarmError(alarm)

    def _fresh_frame(self, camera: int, contacts: Contact = Contact.NONE) -> Frame:
        asked = self.gate.now()
        while (taken := self.gate.frame(NO_PIXELS, camera).time) < asked - 1e-6:
            if (now := self.gate.now()) - asked > _FRAME_TIMEOUT + self.cell.sensor_delay:
                raise MonitorError(f"The camera's latest frame is {now - taken:.1f} s old.", unknown=True)
            self.wait(_POLL, contacts=Contact.OBJECTS | contacts)
        return self.gate.frame(None, camera)

    def _declare_payload(self) -> None:
        self.gate.carry(self.belief.payload)
