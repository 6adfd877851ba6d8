"""The one record of an episode: a tree of steps, with what was believed, checked and decided in each."""

from dataclasses import dataclass, field, replace

from caprig.monitors.temporal.signals import Alarm
from caprig.monitors.tracking.belief import Belief
from caprig.robot.geometry.transforms import Quat, Vec3, quaternion, vec3
from caprig.robot.safety.gate import GateDecision
from caprig.skills.runtime.events import Began, Checked, Ended, Event, Said


@dataclass(frozen=True)
class Believed:
    position: Vec3
    quaternion: Quat
    size: Vec3
    where: str


Snapshot = dict[str, Believed]


@dataclass
class Step:
    skill: str
    arguments: dict[str, str]
    line: int | None
    start: float
    end: float = 0.0
    variables: dict[str, str] = field(default_factory=dict)
    """Those that changed since the program's previous step."""
    before: Snapshot = field(default_factory=dict)
    after: Snapshot = field(default_factory=dict)
    """With `before`: the belief about each object that the step changed."""
    checks: list[Checked] = field(default_factory=list)
    gate: list[GateDecision] = field(default_factory=list)
    alarms: list[Alarm] = field(default_factory=list)
    said: list[Said] = field(default_factory=list)
    progress: float | None = None
    """The share of the goal that was met after it."""
    error: str | None = None
    steps: list["Step"] = field(default_factory=list)


def snapshot(belief: Belief) -> Snapshot:
    judge = belief.presuming
    return {
        name: Believed(
            vec3(thing.solid.position.round(4)),
            quaternion(thing.solid.rotation),
            vec3([round(extent, 4) for extent in thing.solid.size]),
            judge.where(judge.objects[name]) + ", when last in view" * belief.tracks[name].is_presumed,
        )
        for name, thing in belief.objects.items()
    }


class Recorder:
    """Assembles the events of the layers below into the tree."""

    def __init__(self) -> None:
        self.root = Step("program", {}, None, 0.0)
        self.alarms: list[Alarm] = []
        self._open = [self.root]
        self._variables: dict[str, str] = {}

    def begin(self, step: Step, variables: dict[str, str], believed: Snapshot) -> None:
        """A step of the program itself."""
        step.variables = {name: text for name, text in variables.items() if self._variables.get(name) != text}
        step.before, self._variables = believed, variables
        self._push(step)

    def end(self, time: float, error: str | None, believed: Snapshot) -> None:
        step = self._open[-1]
        step.after = {name: now for name, now in believed.items() if step.before.get(name) != now}
        step.before = {name: then for name, then in step.before.items() if name in step.after}
        self.record(Ended(time, error))

    def record(self, event: Event) -> None:
        current = self._open[-1]
        match event:
            case Began():
                self._push(Step(event.skill, event.arguments, current.line, event.time))
            case Ended():
                current.end, current.error = event.time, event.error
                self._open.pop()
            case Checked():
                current.checks.append(event)
            case GateDecision():
                current.gate.append(event)
            case Alarm():
                self.alarms.append(alarm := replace(event, line=current.line))
                current.alarms.append(alarm)
            case Said():
                current.said.append(event)

    def _push(self, step: Step) -> None:
        self._open[-1].steps.append(step)
        self._open.append(step)
