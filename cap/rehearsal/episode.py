"""One rehearsal of a program in simulation, graded on the truth."""

from dataclasses import dataclass, field, replace

from caprig.cap.program.failure import Failure
from caprig.cap.rehearsal.execution import Execution, Trace, Verdict
from caprig.cap.rehearsal.goals import BoundGoal, GoalError, bind_goal
from caprig.monitors.judge import Judge
from caprig.monitors.temporal.signals import Alarm, Monitoring
from caprig.robot.cell import Cell
from caprig.robot.geometry import Quat, Vec3, quaternion, vec3
from caprig.robot.parts import ObjectState, Part
from caprig.sim.engine_names import Engine
from caprig.sim.engines import open_world
from caprig.sim.faults.inject import inject
from caprig.sim.layout import Layout, draw_layout
from caprig.sim.mishaps import Mishap, find_mishaps
from caprig.sim.scene import Scene
from caprig.sim.world import World

_MOST_DRAWS = 100


@dataclass(frozen=True)
class Setup:
    """All that a rehearsal depends on, but for the program and the seed."""

    scene: Scene
    cell: Cell
    goal: str | None = None
    use_catalogue: bool = True
    monitoring: Monitoring = field(default_factory=Monitoring)
    fault: str | None = None
    engine: Engine = "mujoco"

    @property
    def catalogue(self) -> tuple[Part, ...]:
        return self.scene.catalogue() if self.use_catalogue else ()


@dataclass(frozen=True)
class Travel:
    """An object's true centre and orientation before and after."""

    start: Vec3
    end: Vec3
    start_quaternion: Quat
    end_quaternion: Quat


@dataclass(frozen=True)
class Fault:
    name: str
    time: float
    """Its physical onset."""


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
    def counts(self) -> bool:
        """Towards the success rate: by the truth or, without a goal, by the verdict."""
        return self.verdict == "pass" if self.success is None else self.success

    @property
    def delay(self) -> float | None:
        """From the fault's onset to the first alarm after it."""
        later = (
            [alarm.time - self.fault.time for alarm in self.alarms if alarm.time >= self.fault.time]
            if self.fault
            else []
        )
        return min(later, default=None)

    @property
    def is_clean(self) -> bool:
        """It counts, and the program ran to its end."""
        return self.counts and (self.failure is None or self.failure.kind == "goal")


def start_world(setup: Setup, seed: int) -> tuple[World, BoundGoal | None]:
    """The seed's world. A layout that already meets the goal is drawn again, if another can be."""
    area, poses = setup.cell.work_area, None
    for attempt in range(_MOST_DRAWS):
        world = open_world(setup.engine, setup.cell, draw_layout(setup.scene, setup.cell, seed, attempt))
        if setup.goal is None:
            return world, None
        truth = world.truth()
        try:
            goal = bind_goal(setup.goal, truth, area)
        except GoalError as error:
            raise GoalError(f"The goal cannot be evaluated on seed {seed}: {error}") from error
        previous, poses = poses, [vec3(body.solid.position) for body in world.layout.bodies]
        if not goal.holds_at_start or poses == previous:
            break
    return world, goal


def play(source: str, setup: Setup, seed: int) -> tuple[Episode, World]:
    world, goal = start_world(setup, seed)
    start = world.truth()
    stage = None
    if setup.fault:
        # An undisturbed run shows when the fault has something to strike.
        _, undisturbed = play(source, replace(setup, fault=None, monitoring=Monitoring("off")), seed)
        stage = inject(setup.fault, world, undisturbed)
    execution = Execution(world, setup.cell, setup.catalogue, setup.monitoring, setup.goal)
    execution.run(source, seed)
    execution.settle()
    end = world.truth()
    verdict = execution.conclude()
    success, failure = None, execution.failure
    if goal is not None:
        finding = Judge(end, setup.cell.work_area)(goal.on(end))
        success = bool(finding.holds)
        if not success and (failure is None or failure.kind == "goal"):
            failure = Failure("goal", None, f"The goal is not met: {finding.reason}.")
    objects = {name: _travel(start[name], end[name]) for name in start}
    seconds = round(world.now(), 3)
    fault = Fault(setup.fault, stage.onset) if setup.fault and stage and stage.onset is not None else None
    alarms, trace = execution.alarms, execution.trace
    episode = Episode(seed, success, verdict, seconds, failure, fault, alarms, objects, world.layout, trace)
    return replace(
        episode, mishaps=find_mishaps(world), met_at_start=bool(goal and goal.holds_at_start)
    ), world


def _travel(start: ObjectState, end: ObjectState) -> Travel:
    first, last = start.solid, end.solid
    return Travel(
        vec3(first.position), vec3(last.position), quaternion(first.rotation), quaternion(last.rotation)
    )
