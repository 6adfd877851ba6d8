"""The static check, given what a scene can hold."""

from dataclasses import dataclass

from caprig.cap.program.check import check_goal, check_program
from caprig.cap.program.diagnostic import Diagnostic
from caprig.cap.rehearsal.episode import Setup, start_world
from caprig.cap.rehearsal.goals import BoundGoal, GoalError
from caprig.sim.scene import Scene


@dataclass(frozen=True)
class _Known:
    name: str
    kind: str
    color: str


def vet_program(source: str, scene: Scene | None) -> list[Diagnostic]:
    """Without a scene, names go unchecked."""
    return check_program(source, _known(scene) if scene else None)


def vet_goal(setup: Setup, seed: int) -> BoundGoal | None:
    """The goal bound to one layout. Raises GoalError if it cannot be."""
    if setup.goal is not None and (diagnostics := check_goal(setup.goal, _known(setup.scene))):
        raise GoalError(" ".join(diagnostic.message for diagnostic in diagnostics))
    return start_world(setup, seed)[1]


def _known(scene: Scene) -> list[_Known]:
    return [
        _Known(name, entry.part().kind, color)
        for entry in scene.objects
        for name in entry.names(int(entry.count.max))
        for color in entry.colors
    ]
