"""The executor: one certified program, once, on a live cell. No model is within its reach."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from caprig.cap.certify.verify import Certified
from caprig.cap.deploy.bag import Bag
from caprig.cap.deploy.changes import changes
from caprig.cap.deploy.doctor.examine import examine_cell
from caprig.cap.deploy.live import LiveCell, stops_as_refusals
from caprig.cap.deploy.operator import Operator
from caprig.cap.deploy.preview import rehearse_twin, twin_of
from caprig.cap.deploy.recording import Sampler, record_trace
from caprig.cap.deploy.refusal import NotRunError
from caprig.cap.program.failure import Failure
from caprig.cap.rehearsal.animation import animate
from caprig.cap.rehearsal.documents import episode_record, to_json
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.execution import Execution, Verdict
from caprig.cap.rehearsal.setup import Setup
from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import NO_PIXELS
from caprig.robot.io.files import write_atomically
from caprig.robot.model.cell import Cell
from caprig.robot.objects.world_state import ObjectState
from caprig.sim.scene.text import scene_text

TABLE, PREVIEW, RECORDING, TRACE = "table.yaml", "rehearsal.gif", "recording", "traces/run.json"
FAILURE = "failure"
_START_UP = 30.0
"""A launch file starts the executor together with what it needs."""


def connect(node: Any, cell: Cell, tell: Callable[[str, str], None]) -> LiveCell:
    """Once the doctor finds no problem."""
    findings = examine_cell(node, cell, _START_UP)
    if problems := [f"{found.subject}: {found.message}" for found in findings if found.level == "problem"]:
        raise InputError("\n  ".join(["The cell is not ready:", *problems]))
    for found in findings:
        if found.level == "warning":
            tell("Warning", f"{found.subject}: {found.message}")
    return LiveCell(node, cell)


@dataclass
class Deployment:
    certified: Certified
    folder: Path
    tell: Callable[[str, str], None]
    """Takes a label and a text."""
    rehearsals: list[Episode] = field(default_factory=list)
    episode: Episode | None = None
    """The real run, once it has begun."""

    def carry_out(self, live: LiveCell, operator: Operator) -> None:
        """Raises NotRunError if the program may not start."""
        source, setup = self.certified.source, self.certified.setup
        if (status := live.gate.status).mode != "disarmed":
            raise NotRunError(
                f"The gate is {status.mode}: another run is under way, or a stop has not been reset."
            )
        seen = live.look(setup.catalogue, setup.monitoring, operator)
        self.tell("Seen", ", ".join(seen) or "nothing")
        twin = twin_of(seen, setup)
        write_atomically(self.folder / TABLE, scene_text(twin.scene))
        self.rehearsals = rehearse_twin(source, twin)
        write_atomically(self.folder / PREVIEW, animate(source, twin, 0))
        count, longest = len(self.rehearsals), max(episode.sim_seconds for episode in self.rehearsals)
        self.tell("Rehearsed", f"{count} of {count} on a copy of this table, in up to {longest:.0f} s each")
        self.tell("Watch it", str(self.folder / PREVIEW))
        operator.require_go(
            f"The goal is {setup.goal}, written by {self.certified.certificate.goal_author}.\n"
            f"The arm will run the program at {'full' if status.full_speed else 'reduced'} speed."
        )
        try:
            self._run(live, seen)
        finally:
            self._keep(twin)

    def _run(self, live: LiveCell, rehearsed: Mapping[str, ObjectState]) -> None:
        setup, robot = self.certified.setup, live.robot
        with Bag(self.folder / RECORDING, setup.cell.joint_names, robot.epoch) as bag:
            sampler, began = Sampler(bag, setup.cell), robot.now()
            robot.on_poll = lambda: sampler.sample(robot.state(), lambda: robot.frame(NO_PIXELS))
            robot.on_follow = lambda trajectory: bag.plan(robot.now(), trajectory)
            try:
                with stops_as_refusals(), live.gate.one_run():
                    self._perform(live, self._look_again(live, rehearsed))
            finally:
                robot.on_poll, robot.on_follow = lambda: None, lambda _: None
                if self.episode:
                    record_trace(bag, self.episode, began, robot.now())
        if bag.error:
            self.tell("Warning", f"the recording is incomplete: {bag.error}")

    def _look_again(self, live: LiveCell, rehearsed: Mapping[str, ObjectState]) -> Execution:
        setup = self.certified.setup
        if not live.is_as_rehearsed:
            raise NotRunError("The arm has been moved since the rehearsal.")
        execution = Execution(
            live.robot, setup.cell, setup.catalogue, setup.monitoring, setup.goal, setup.library
        )
        execution.look_round()
        if execution.failure:
            raise NotRunError(execution.failure.message)
        if differences := changes(rehearsed, execution.objects):
            raise NotRunError("\n  ".join(["The table has changed since the rehearsal:", *differences]))
        return execution

    def _perform(self, live: LiveCell, execution: Execution) -> None:
        self.tell("Running", "Ctrl-C stops the arm")
        began = live.robot.now()
        verdict: Verdict = "unknown"
        failure: Failure | None = Failure("error", None, "The run was interrupted.")
        try:
            execution.run(self.certified.source, seed=0)
            execution.settle()
            verdict, failure = execution.conclude(), execution.failure
        finally:
            seconds = round(live.robot.now() - began, 3)
            self.episode = Episode(
                0, None, verdict, seconds, failure, alarms=execution.alarms, trace=execution.trace
            )

    def _keep(self, twin: Setup) -> None:
        """A failure is kept as a task: the table as it was before the run, with the program beside it."""
        if self.episode:
            write_atomically(self.folder / TRACE, to_json(episode_record(self.episode)))
            if not self.episode.passed:
                write_atomically(self.folder / f"{FAILURE}.py", self.certified.source)
                write_atomically(self.folder / f"{FAILURE}.yaml", scene_text(twin.scene))
