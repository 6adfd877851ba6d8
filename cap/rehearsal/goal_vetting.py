"""Checking a goal, and binding it to one layout."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from caprig.cap.program.checks.static import check_goal
from caprig.cap.rehearsal.episode import start_episode, start_world
from caprig.cap.rehearsal.goals import BoundGoal, GoalError, bind_goal
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.rehearsal.vetting import known_in
from caprig.robot.errors import InputError


def vet_goal(setup: Setup, seed: int) -> BoundGoal | None:
    """The goal bound to one layout. Raises GoalError if it cannot be."""
    setup = setup.for_seed(seed)
    scene = setup.scene
    leads = scene.lead("goal") * (setup.goal == scene.goal), f"{scene.lead('given')}In the scene's `given`: "
    for lead, expression in zip(leads, (setup.goal, scene.given), strict=True):
        if expression is not None and (
            diagnostics := check_goal(expression, known_in(setup.scene), setup.library)
        ):
            raise GoalError(lead + " ".join(diagnostic.message for diagnostic in diagnostics))
    if not setup.env:
        return start_world(setup, seed)[1]
    # A foreign simulator tells no poses, so its goal is bound to what the camera sees.
    seen = setup.goal and start_episode("", replace(setup, goal=None), seed).execution.objects
    return bind_goal(setup.goal, seen, setup.cell.work_area, setup.library) if setup.goal and seen else None


@contextmanager
def goal_errors_as_input() -> Iterator[None]:
    try:
        yield
    except GoalError as error:
        raise InputError(f"The goal cannot be used. {error}") from error
