"""From the shared options to what they describe."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from caprig.cap.cores import available_cores
from caprig.cap.rehearsal.episode import Setup
from caprig.cap.rehearsal.goals import GoalError
from caprig.monitors.temporal.signals import Monitoring, load_thresholds
from caprig.robot.cell import Cell, built_in_cell, load_cell
from caprig.robot.errors import InputError
from caprig.robot.parts import plain_words
from caprig.sim.scene import load_scene

MAX_INSTRUCTION = 2000
_SEEDS_PER_JOB = 6
"""Under this, a process costs more to start than it saves."""


def setup_from(arguments: Namespace, instruction: str | None = None) -> Setup:
    """The scene's goal is for the scene's instruction, so another instruction goes without it."""
    scene = load_scene(arguments.scene)
    if arguments.goal is not None and not arguments.goal.strip():
        raise InputError("--goal is empty.")
    same_task = not instruction or not scene.instruction or _words(instruction) == _words(scene.instruction)
    goal = (arguments.goal or "").strip() or (scene.goal if same_task else None)
    cell = cell_from(arguments)
    given = vars(arguments)
    thresholds = load_thresholds(given["thresholds"]) if given.get("thresholds") else None
    monitoring = Monitoring(given.get("monitors", "on"), thresholds)
    engine = given.get("engine", "mujoco")
    return Setup(scene, cell, goal, not arguments.no_catalogue, monitoring, given.get("fault"), engine)


def cell_from(arguments: Namespace) -> Cell:
    cell = load_cell(arguments.cell) if arguments.cell else built_in_cell()
    return cell.with_arm(arguments.arm) if arguments.arm else cell


def instruction_from(arguments: Namespace, setup: Setup) -> str:
    instruction = (setup.scene.instruction if arguments.instruction is None else arguments.instruction) or ""
    if not instruction.strip():
        raise InputError('Give an instruction, such as "put the red block on the blue block".')
    if len(instruction) > MAX_INSTRUCTION:
        raise InputError(
            f"The instruction has {len(instruction)} characters, and the limit is {MAX_INSTRUCTION}."
        )
    return instruction.strip()


def jobs_from(arguments: Namespace, seeds: int | None = None) -> int:
    return int(
        arguments.jobs or max(1, min(available_cores(), 8, (seeds or arguments.seeds) // _SEEDS_PER_JOB))
    )


@contextmanager
def goal_errors_as_input() -> Iterator[None]:
    try:
        yield
    except GoalError as error:
        raise InputError(f"The goal cannot be used. {error}") from error


def _words(instruction: str) -> str:
    return plain_words(instruction).rstrip(".!")
