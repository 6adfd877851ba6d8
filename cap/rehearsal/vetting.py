"""The static check, given what a scene can hold."""

from dataclasses import dataclass, replace

from caprig.cap.program.check import check_goal, check_program, find_misspellings
from caprig.cap.program.diagnostic import Diagnostic
from caprig.cap.rehearsal.episode import Setup, start_episode, start_world
from caprig.cap.rehearsal.goals import BoundGoal, GoalError, bind_goal
from caprig.monitors.conditions.naming import matching
from caprig.sim.scene.scene import Scene


@dataclass(frozen=True)
class _Known:
    name: str
    kind: str
    color: str


def vet_for(source: str, setup: Setup) -> list[Diagnostic]:
    types = setup.scene.constant_types | {name: type(value) for name, value in setup.constants.items()}
    return check_program(source, _nameable(setup), types, setup.library)


def misspelt_in(source: str, setup: Setup) -> dict[str, str]:
    known = _nameable(setup)
    return {} if known is None else find_misspellings(source, known)


def is_nameable(words: str, color: str | None, setup: Setup) -> bool:
    """Whether the check lets a program `find` that."""
    known = _nameable(setup)
    return known is None or bool(matching(known, words, color))


def vet_goal(setup: Setup, seed: int) -> BoundGoal | None:
    """The goal bound to one layout. Raises GoalError if it cannot be."""
    setup = setup.for_seed(seed)
    scene = setup.scene
    leads = scene.lead("goal") * (setup.goal == scene.goal), f"{scene.lead('given')}In the scene's `given`: "
    for lead, expression in zip(leads, (setup.goal, scene.given), strict=True):
        if expression is not None and (
            diagnostics := check_goal(expression, _known(setup.scene), setup.library)
        ):
            raise GoalError(lead + " ".join(diagnostic.message for diagnostic in diagnostics))
    if not setup.env:
        return start_world(setup, seed)[1]
    # A foreign simulator tells no poses, so its goal is bound to what the camera sees.
    seen = setup.goal and start_episode("", replace(setup, goal=None), seed).execution.objects
    return bind_goal(setup.goal, seen, setup.cell.work_area, setup.library) if setup.goal and seen else None


def _nameable(setup: Setup) -> list[_Known] | None:
    """Names go unchecked where perception chooses them, without the catalogue, or a detector takes any."""
    return _known(setup.scene) if setup.use_catalogue and not setup.cell.detector else None


def _known(scene: Scene) -> list[_Known]:
    return [
        _Known(name, entry.part().kind, color)
        for variant in scene.variants()
        for entry in variant.objects
        for name in entry.names(int(entry.count.max))
        for color in entry.colors
    ] + [
        _Known(name, name, color)
        for variant in scene.variants()
        for entry in variant.objects
        for name in entry.part_names
        for color in entry.colors
    ]
