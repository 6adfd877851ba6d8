"""Running one program on any `Robot`, and the monitors' verdict on it. Nothing here sees the truth."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from caprig.cap.program.failure import Failure, FailureKind, Stop
from caprig.cap.program.library import NO_LIBRARY, Library
from caprig.cap.program.runtime.sandbox import Call, Outcome, run_program
from caprig.cap.rehearsal.goals import BoundGoal, GoalError, bind_goal
from caprig.cap.rehearsal.trace import Recorder, Snapshot, Step, snapshot
from caprig.monitors.conditions.findings import YES, Finding, every
from caprig.monitors.conditions.terms import Condition, all_of
from caprig.monitors.temporal.progress import ProgressWatch, share_met
from caprig.monitors.temporal.signals import Alarm, Monitor, Monitoring
from caprig.robot.interface import Robot
from caprig.robot.model.cell import Cell
from caprig.robot.objects.parts import Part
from caprig.robot.objects.world_state import WorldState
from caprig.robot.safety.gate import GateError
from caprig.skills.api.channel import Json
from caprig.skills.api.requests import Examine, Observe, Query, Say, Wait
from caprig.skills.control.contacts import Contact
from caprig.skills.control.looking import look_hands_off, survey
from caprig.skills.runtime import events
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.dispatcher import Dispatcher
from caprig.skills.runtime.parsing import Action, parse_request
from caprig.skills.runtime.queries import was_complete
from caprig.skills.runtime.recovery import stopped_by

Verdict = Literal["pass", "fail", "unknown"]

SETTLING = 0.5
"""The goal is judged this long after the program ends."""

_KINDS: dict[type[Exception], FailureKind] = {
    events.SkillError: "skill",
    events.CheckpointError: "checkpoint",
    events.RefusedError: "refused",
    events.OutOfTimeError: "limit",
    events.MonitorError: "monitor",
    GateError: "gate",
}


@dataclass(frozen=True)
class Trace:
    seen_first: Snapshot
    seen_last: Snapshot
    steps: list[Step]
    variables: dict[str, str]
    output: str
    peaks: dict[Monitor, float] | None
    """Each monitor's highest score, unless they were off."""


class Execution:
    """Call `run`, `settle` and `conclude`, in that order. Making one never moves the arm."""

    def __init__(
        self,
        robot: Robot,
        cell: Cell,
        catalogue: Sequence[Part],
        monitoring: Monitoring,
        goal: str | None,
        library: Library = NO_LIBRARY,
        time_limit: float | None = None,
    ) -> None:
        self._library = library
        self._recorder, self._progress = Recorder(), ProgressWatch()
        self._context = SkillContext(robot, cell, catalogue, monitoring, self._recorder.record, time_limit)
        self._dispatcher, self._seen_first = Dispatcher(self._context), snapshot(self._context.belief)
        self._expression, self._has_looked = goal, False
        self._goal: BoundGoal | GoalError | None = None
        self._start = WorldState({})
        self.failure: Failure | None = None
        self._unknown = False
        self._unjudged: str | None = None
        self._variables: dict[str, str] = {}
        self._output = ""

    @property
    def alarms(self) -> list[Alarm]:
        return self._recorder.alarms

    @property
    def objects(self) -> WorldState:
        """As they are believed to be now."""
        return self._context.belief.objects

    @property
    def context(self) -> SkillContext:
        return self._context

    @property
    def goal(self) -> BoundGoal | None:
        """As bound to what the camera saw."""
        return self._goal if isinstance(self._goal, BoundGoal) else None

    @property
    def trace(self) -> Trace:
        steps, peaks = (
            self._recorder.root.steps,
            self._context.watchdog.peaks if self._context.watchdog else None,
        )
        return Trace(
            self._seen_first, snapshot(self._context.belief), steps, self._variables, self._output, peaks
        )

    def look_round(self) -> None:
        """Survey the table and bind the goal, once. Whatever stops the arm becomes `failure`."""
        if self._has_looked:
            return
        self._has_looked, context = True, self._context
        with self._outside_the_program():
            survey(context)
        self._seen_first = snapshot(context.belief)
        if self._expression and self.failure is None:
            self._bind(context.belief.objects)

    def _bind(self, start: WorldState) -> None:
        assert self._expression
        self._start, context = start, self._context
        try:
            self._goal = bind_goal(
                self._expression, start, context.cell.work_area, self._library, context.belief.described
            )
        except GoalError as error:
            self._goal = error

    def run(self, source: str, seed: int, constants: Mapping[str, Json] | None = None) -> None:
        self.look_round()
        if self.failure:
            return
        bundle = self._library.bundle(source)
        self.accept(run_program(source, self.handle, seed=seed, constants=constants, bundle=bundle))

    def accept(self, outcome: Outcome) -> None:
        """In place of `run`, for a caller that passed a program's calls to `handle` itself."""
        self.failure, self._variables, self._output = outcome.failure, outcome.variables, outcome.output

    def settle(self) -> None:
        gate = self._context.gate
        until = gate.now() + SETTLING
        if self.failure is None:
            with self._outside_the_program(), self._context.step("settle"):
                self._context.wait(SETTLING, contacts=Contact.OBJECTS)
        gate.wait(max(until - gate.now(), 0.0))

    def conclude(self) -> Verdict:
        """Without a goal, what the program put somewhere must still be there."""
        if self.failure is None:
            with self._outside_the_program(), self._context.step("verdict"):
                finding = self._judge()
                self._unknown = finding.holds is None
                self.failure = None if finding.holds else Failure("goal", None, finding.reason)
        return "pass" if self.failure is None else "unknown" if self._unknown else "fail"

    def _judge(self) -> Finding:
        context, belief = self._context, self._context.belief
        if self._goal is None and not self._dispatcher.pick_place.postconditions:
            return YES
        finding = look_hands_off(context, self._goal_now, Contact.OBJECTS)
        if self._unjudged:
            return Finding(None, f"The goal cannot be judged on what the camera saw: {self._unjudged}")
        goal = self.goal
        surveys = dict.fromkeys(goal.surveys) if goal else self._dispatcher.surveys
        doubts = [] if goal else [Finding(None, doubt) for doubt in self._dispatcher.pick_place.doubts]
        finding = every(
            [
                finding,
                *doubts,
                *(was_complete(query, belief.objects, given) for query, given in surveys.items()),
            ]
        )
        wanted = goal.condition if goal else self._promised
        context.emit(events.Checked(context.gate.now(), str(wanted), finding.holds, finding.reason))
        lead = "Cannot tell whether the goal is met" if finding.holds is None else "The goal is not met"
        return Finding(finding.holds, f"{lead}: {finding.reason}.")

    @property
    def _promised(self) -> Condition:
        return all_of([*self._dispatcher.pick_place.postconditions.values()])

    def _goal_now(self) -> Finding:
        belief = self._context.belief
        if self._expression and belief.objects.keys() - self._start.keys():
            # What has come into view, even at this look, may be among what the goal asks about.
            self._bind(belief.objects | self._start)
        self._unjudged = None
        try:
            if isinstance(self._goal, GoalError):
                raise self._goal
            return belief.judge(self._goal.on(belief.objects) if self._goal else self._promised)
        except GoalError as error:
            # Another look may settle it.
            self._unjudged = str(error)
            return Finding(None, self._unjudged)

    def handle(self, call: Call) -> Json:
        request = parse_request(call.name, call.arguments)
        with self._stopping():
            return (
                self._dispatcher.answer(request) if isinstance(request, Query) else self._act(request, call)
            )

    def _act(self, action: Action, call: Call) -> Json:
        now, belief = self._context.gate.now, self._context.belief
        arguments = {name: str(value) for name, value in action if name != "call" and value is not None}
        step = Step(action.call, arguments, call.line, now())
        self._recorder.begin(step, call.variables, snapshot(belief))
        try:
            result = self._dispatcher.act(action)
            if now() > step.start and not isinstance(action, Wait | Examine | Observe | Say):
                if isinstance(self._goal, BoundGoal):
                    step.progress = share_met(self._goal.condition, belief.presuming)
                self._context.report([self._progress.read((call.line, *arguments.values()), step.progress)])
        except Exception as error:
            self._recorder.end(now(), str(error), snapshot(belief))
            raise
        self._recorder.end(now(), None, snapshot(belief))
        return result

    @contextmanager
    def _stopping(self) -> Iterator[None]:
        """Turns whatever ends a program into the one exception that kills it."""
        try:
            yield
        except (events.HaltError, events.AlarmError, GateError) as error:
            cause = stopped_by(error.alarm) if isinstance(error, events.AlarmError) else error
            self._unknown = isinstance(cause, events.HaltError) and cause.unknown
            raise Stop(_KINDS[type(cause)], str(cause)) from error

    @contextmanager
    def _outside_the_program(self) -> Iterator[None]:
        try:
            with self._stopping():
                yield
        except Stop as stop:
            self.failure = Failure(stop.kind, None, stop.message)
