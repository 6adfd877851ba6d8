"""One rehearsal of a program in simulation, graded on the truth."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Generic

from caprig.cap.program.failure import Failure, ran_to_its_end
from caprig.cap.program.library import NO_LIBRARY, Library
from caprig.cap.program.runtime.sandbox import Handler, Outcome, run_program
from caprig.cap.rehearsal.execution import Execution, Trace, Verdict
from caprig.cap.rehearsal.goals import BoundGoal, GoalError, bind_goal
from caprig.cap.rehearsal.intent import intent_of
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.rehearsal.trace import Step
from caprig.monitors.conditions.judge import Judge
from caprig.monitors.temporal.signals import Alarm, Monitoring
from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import Quat, Vec3, quaternion, vec3
from caprig.robot.model.cell import Cell
from caprig.robot.objects.world_state import ObjectState, WorldState
from caprig.sim.engines.open import open_world
from caprig.sim.environment import Environment, RobotT, SimulatedRollout
from caprig.sim.faults.inject import inject
from caprig.sim.faults.names import Fault
from caprig.sim.foreign.environment import ForeignEnvironment
from caprig.sim.grading.mishaps import Mishap
from caprig.sim.scene.layout import Layout, draw_layout
from caprig.sim.scene.variables import Value
from caprig.sim.world import World

_MOST_DRAWS, _MOST_GIVEN_DRAWS = 100, 500


@dataclass(frozen=True)
class Travel:
    """An object's true centre and orientation before and after."""

    start: Vec3
    end: Vec3
    start_quaternion: Quat
    end_quaternion: Quat


@dataclass(frozen=True)
class JointedTravel(Travel):
    joints: dict[str, dict[str, float]]
    """Each one's value at the `start` and at the `end`."""


@dataclass(frozen=True)
class Episode:
    seed: int
    success: bool | None
    verdict: Verdict
    sim_seconds: float
    failure: Failure | None
    fault: Fault | None = None
    """None unless one struck."""
    alarms: list[Alarm] = field(default_factory=list)
    objects: dict[str, Travel] = field(default_factory=dict)
    layout: Layout | None = None
    trace: Trace | None = None
    mishaps: list[Mishap] = field(default_factory=list)
    met_at_start: bool = False
    """The goal held before the program began, and no other layout could be drawn."""

    @property
    def steps(self) -> list[Step]:
        """The outermost ones. There are none if caprig itself failed."""
        return self.trace.steps if self.trace else []

    def all_steps(self) -> Iterator[Step]:
        """Each is followed by those within it."""
        pending = self.steps[::-1]
        while pending:
            yield (step := pending.pop())
            pending += reversed(step.steps)

    @property
    def passed(self) -> bool:
        """The goal is met, by the truth or else by the verdict, and the program ran to its end."""
        is_met = self.verdict == "pass" if self.success is None else self.success
        return is_met and ran_to_its_end(self.failure)

    @property
    def delay(self) -> float | None:
        """From the fault's onset to the first alarm after it."""
        later = (
            [alarm.time - self.fault.time for alarm in self.alarms if alarm.time >= self.fault.time]
            if self.fault
            else []
        )
        return min(later, default=None)


def start_world(setup: Setup, seed: int) -> tuple[World, BoundGoal | None]:
    """The seed's world. A layout that meets the goal, or fails `given`, is drawn again if another can be."""
    setup, found = setup.for_seed(seed), None
    poses: list[Vec3] | None = None
    for attempt in range(_MOST_GIVEN_DRAWS if setup.scene.given else _MOST_DRAWS):
        world = open_world(setup.engine, setup.cell, draw_layout(setup.scene, setup.cell, seed, attempt))
        given = _bound("The scene's `given`", setup.scene.given, setup, world)
        if given is None or given.holds_at_start:
            found = world, (goal := _bound("The goal", setup.goal, setup, world))
            if goal is None or not goal.holds_at_start:
                break
        previous, poses = poses, [vec3(body.solid.position) for body in world.layout.bodies]
        if poses == previous:
            break
    if found is None:
        raise InputError(f"None of {attempt + 1} layouts for seed {seed} meets the scene's `given`.")
    return found


def _bound(what: str, expression: str | None, setup: Setup, world: World) -> BoundGoal | None:
    try:
        return (
            None
            if expression is None
            else bind_goal(expression, world.truth(), setup.cell.work_area, setup.library)
        )
    except GoalError as error:
        raise GoalError(f"{what} cannot be evaluated on seed {world.layout.seed}: {error}") from error


@dataclass(frozen=True)
class Simulation:
    """caprig's own simulator as an `Environment`."""

    setup: Setup
    source: str = ""
    """The program that a fault is timed by."""

    @property
    def cell(self) -> Cell:
        return self.setup.cell

    def reset(self, seed: int) -> SimulatedRollout:
        setup = self.setup.for_seed(seed)
        world, _ = start_world(setup, seed)
        if not setup.fault:
            return SimulatedRollout(world, setup.catalogue)
        # An undisturbed run shows when the fault has something to strike.
        _, undisturbed = play(self.source, replace(setup, fault=None, monitoring=Monitoring("off")), seed)
        return SimulatedRollout(
            world, setup.catalogue, (setup.fault, inject(setup.fault, world, undisturbed))
        )


class EpisodeRunner(Generic[RobotT]):
    """An episode under way in any environment: its rollout, and the execution in it."""

    def __init__(
        self,
        environment: Environment[RobotT],
        seed: int,
        monitoring: Monitoring,
        goal: str | None = None,
        library: Library = NO_LIBRARY,
        constants: Mapping[str, Value] | None = None,
    ) -> None:
        self.cell, self.seed, self._library = environment.cell, seed, library
        self._constants, self.rollout = dict(constants or {}), environment.reset(seed)
        self._start = start = self.rollout.truth()
        self.goal = (
            None if goal is None or start is None else bind_goal(goal, start, self.cell.work_area, library)
        )
        """As bound to the truth, where there is one."""
        self.execution = Execution(
            self.robot, self.cell, self.rollout.catalogue, monitoring, goal, library, self.rollout.time_limit
        )

    @property
    def robot(self) -> RobotT:
        return self.rollout.robot

    def play(self, source: str) -> Episode:
        self.execution.run(source, self.seed, self._constants)
        return self.grade()

    def run_through(self, source: str, handler: Handler) -> Outcome:
        """Run a program as this episode would, but with its calls going to `handler`."""
        bundle = self._library.bundle(source)
        return run_program(source, handler, seed=self.seed, constants=self._constants, bundle=bundle)

    def grade(self) -> Episode:
        """Once the program has ended."""
        rollout, goal, execution = self.rollout, self.goal, self.execution
        execution.settle()
        verdict, failure = execution.conclude(), execution.failure
        # The truth is read when the verdict is given, whatever it is, so that both speak of one moment.
        end, success = rollout.truth() or WorldState({}), rollout.success()
        reason = "the environment's own check fails"
        if success is None and goal is not None:
            finding = Judge(end, self.cell.work_area)(goal.on(end))
            success, reason = bool(finding.holds), finding.reason
        if success is False and (failure is None or failure.kind == "goal"):
            failure = Failure("goal", None, f"The goal is not met: {reason}.")
        episode = Episode(
            self.seed,
            success,
            verdict,
            round(self.robot.now(), 3),
            failure,
            rollout.fault,
            execution.alarms,
            {
                name: _travel(start, end[name])
                for name, start in (self._start or {}).items()
                if not start.is_part
            },
            rollout.layout,
            execution.trace,
            met_at_start=bool(goal and goal.holds_at_start),
        )
        return replace(episode, mishaps=rollout.mishaps(intent_of(goal, episode.all_steps())))


def environment_of(setup: Setup, source: str = "") -> Environment[Any]:
    return (
        ForeignEnvironment(setup.env, setup.cell, setup.catalogue) if setup.env else Simulation(setup, source)
    )


def start_episode(source: str, setup: Setup, seed: int) -> EpisodeRunner[Any]:
    """Its robot is a `World`, unless the set-up names a foreign simulator."""
    setup = setup.for_seed(seed)
    return EpisodeRunner(
        environment_of(setup, source), seed, setup.monitoring, setup.goal, setup.library, setup.constants
    )


def play(source: str, setup: Setup, seed: int) -> tuple[Episode, World]:
    runner = start_episode(source, setup, seed)
    return runner.play(source), runner.robot


def _travel(start: ObjectState, end: ObjectState) -> Travel:
    first, last = start.solid, end.solid
    poses = vec3(first.position), vec3(last.position), quaternion(first.rotation), quaternion(last.rotation)
    if not (start.linkage and end.linkage):
        return Travel(*poses)
    before, after = start.linkage.assembly, end.linkage.assembly
    joints = {j.name: {"start": before.values[k], "end": after.values[k]} for k, j in before.joints.items()}
    return JointedTravel(*poses, joints)
