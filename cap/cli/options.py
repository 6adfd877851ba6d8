"""From the shared options to what they describe."""

import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from caprig.cap.cli.terminal import printable
from caprig.cap.cores import available_cores
from caprig.cap.library.folder import find_library
from caprig.cap.program.library import Library
from caprig.cap.rehearsal.coverage import require_view
from caprig.cap.rehearsal.episode import Setup
from caprig.cap.rehearsal.goals import GoalError
from caprig.cap.rehearsal.pool import Pool
from caprig.cap.suite.catalogue import find_scene
from caprig.monitors.temporal.signals import Monitoring, load_thresholds
from caprig.robot.errors import InputError
from caprig.robot.model.cell import Cell, built_in_cell, load_cell
from caprig.robot.objects.parts import plain_words
from caprig.sim.scene.scene import Scene
from caprig.sim.scene.warnings import scene_warnings

MAX_INSTRUCTION = 2000
_SEEDS_PER_JOB = 6
"""Under this, a process costs more to start than it saves."""
_FOR_ONE_INSTRUCTION = ("solve", "prompt")
"""They take a scene's variables as the first seed draws them."""


def setup_from(arguments: Namespace, instruction: str | None = None) -> Setup:
    """The scene's goal is for the scene's instruction, so another instruction goes without it."""
    scene, given = find_scene(arguments.scene), vars(arguments)
    if arguments.goal is not None and not arguments.goal.strip():
        raise InputError("--goal is empty.")
    own_goal = (arguments.goal or "").strip() or None
    if given.get("command") in _FOR_ONE_INSTRUCTION:
        drawn = Setup(scene, built_in_cell(), own_goal).for_seed(given.get("first_seed", 0))
        scene, own_goal = drawn.scene, drawn.goal
    if given.get("command") == "certify" or given.get("certify"):
        _require_certifiable(scene)
    same_task = not instruction or not scene.instruction or _words(instruction) == _words(scene.instruction)
    return replace(setup_for(scene, arguments), goal=own_goal or (scene.goal if same_task else None))


def setup_for(scene: Scene, arguments: Namespace) -> Setup:
    cell, given = cell_from(arguments), vars(arguments)
    require_view(cell)
    for warning in scene_warnings(scene, cell):
        print(f"caprig: {printable(warning)}", file=sys.stderr)
    thresholds = load_thresholds(given["thresholds"]) if given.get("thresholds") else None
    monitoring = Monitoring(given.get("monitors", "on"), thresholds)
    engine = given.get("engine", "mujoco")
    return Setup(
        scene,
        cell,
        scene.goal,
        not arguments.no_catalogue,
        monitoring,
        given.get("fault"),
        engine,
        library=library_from(arguments),
    )


def library_from(arguments: Namespace) -> Library:
    """As Python would, it looks beside the program first."""
    given = vars(arguments)
    path = given.get("policy") or given.get("path")
    return find_library(given.get("skills"), path and (path if os.path.isdir(path) else path.parent))  # noqa: PTH112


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


def cluster_from(arguments: Namespace) -> Pool | None:
    if arguments.ray is None:
        return None
    if arguments.jobs:
        raise InputError("--ray uses all of the cluster's CPUs, so it cannot go with --jobs.")
    from caprig.cap.suite.cluster import Cluster

    return Cluster(arguments.ray)


@contextmanager
def goal_errors_as_input() -> Iterator[None]:
    try:
        yield
    except GoalError as error:
        raise InputError(f"The goal cannot be used. {error}") from error


def _require_certifiable(scene: Scene) -> None:
    if scene.variables:
        raise InputError(
            "A certificate is for one instruction, and this scene's `variables` draw one for each seed. "
            "Copy the scene and the program, and write the values in."
        )
    if scene.given:
        raise InputError(
            "A certificate is for every layout that the objects' ranges allow, since a real table is checked "
            "against those alone. Copy the scene, and put ranges in place of its `given`."
        )


def _words(instruction: str) -> str:
    return plain_words(instruction).rstrip(".!")
