"""Running one program on any `Robot`, and the monitors' verdict on it. Nothing here sees the truth."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from caprig.cap.program.failure import Failure, FailureKind, Stop
from caprig.cap.program.sandbox import Call, run_program
from caprig.cap.rehearsal.goals import BoundGoal, GoalError, bind_goal
from caprig.cap.rehearsal.trace import Recorder, Snapshot, Step, snapshot
from caprig.monitors.conditions import all_of
from caprig.monitors.judge import Finding
from caprig.robot.cell import Cell
from caprig.robot.gate import GateError
from caprig.robot.interface import Robot
from caprig.robot.parts import Part
from caprig.skills import events
from caprig.skills.channel import Json
from caprig.skills.host import Host
from caprig.skills.looking import look_until_known
from caprig.skills.requests import Action, Query, parse_request
from caprig.skills.rig import Rig

Verdict = Literal["pass", "fail", "unknown"]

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


class Execution:
    """`run`, then `conclude` once the scene has had time to settle."""

    def __init__(self, robot: Robot, cell: Cell, catalogue: Sequence[Part]) -> None:
        self._recorder = Recorder()
        self.rig = Rig(robot, cell, catalogue, self._recorder.record)
        self._host = Host(self.rig)
        self.rig.look()
        self._start, self._seen_first = self.rig.belief.objects, snapshot(self.rig.belief)
        self.failure: Failure | None = None
        self._unknown = False
        self._variables: dict[str, str] = {}
        self._output = ""

    @property
    def trace(self) -> Trace:
        steps = self._recorder.root.steps
        return Trace(self._seen_first, snapshot(self.rig.belief), steps, self._variables, self._output)

    def run(self, source: str, seed: int) -> None:
        outcome = run_program(source, self._handle, seed=seed)
        self.failure, self._variables, self._output = outcome.failure, outcome.variables, outcome.output

    def conclude(self, goal: str | None) -> Verdict:
        """Without a goal, what the program put somewhere must still be there."""
        if self.failure is None:
            try:
                with self.rig.step("verdict"):
                    finding = self._judge(goal)
            except (events.HaltError, GateError) as error:
                self.failure = Failure(self._kind_of(error), None, str(error))
            else:
                self._unknown = finding.holds is None
                self.failure = None if finding.holds else Failure("goal", None, finding.reason)
        return "pass" if self.failure is None else "unknown" if self._unknown else "fail"

    def _judge(self, expression: str | None) -> Finding:
        rig, belief = self.rig, self.rig.belief
        promises = list(self._host.handling.promises.values())
        if expression is None and not promises:
            return Finding(True)
        try:
            goal: BoundGoal | None = (
                bind_goal(expression, self._start, rig.cell.work_area) if expression else None
            )
            wanted = goal.condition if goal else all_of([*promises])
            finding = look_until_known(rig, lambda: belief.judge(goal.on(belief.objects) if goal else wanted))
        except GoalError as error:
            return Finding(None, f"The goal cannot be judged on what the camera saw: {error}")
        rig.emit(events.Checked(rig.gate.now(), str(wanted), finding.holds, finding.reason))
        lead = "Cannot tell whether the goal is met" if finding.holds is None else "The goal is not met"
        return Finding(finding.holds, f"{lead}: {finding.reason}.")

    def _handle(self, call: Call) -> Json:
        request = parse_request(call.name, call.arguments)
        try:
            return self._host.answer(request) if isinstance(request, Query) else self._act(request, call)
        except (events.HaltError, GateError) as error:
            raise Stop(self._kind_of(error), str(error)) from error

    def _act(self, action: Action, call: Call) -> Json:
        now, belief = self.rig.gate.now, self.rig.belief
        arguments = {name: str(value) for name, value in action if name != "call" and value is not None}
        self._recorder.begin(Step(action.call, arguments, call.line, now()), call.variables, snapshot(belief))
        try:
            result = self._host.act(action)
        except Exception as error:
            self._recorder.end(now(), str(error), snapshot(belief))
            raise
        self._recorder.end(now(), None, snapshot(belief))
        return result

    def _kind_of(self, error: events.HaltError | GateError) -> FailureKind:
        self._unknown = isinstance(error, events.HaltError) and error.unknown
        return _KINDS[type(error)]
