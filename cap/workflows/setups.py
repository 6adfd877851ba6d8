"""From the shared options to what they describe."""

import os
import sys
from dataclasses import replace

from caprig.cap.cores import available_cores
from caprig.cap.library.folder import find_library
from caprig.cap.program.library import Library
from caprig.cap.rehearsal.coverage import require_view
from caprig.cap.rehearsal.pool import Pool
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.suite.catalogue import find_scene
from caprig.cap.workflows.options import WorkflowOptions
from caprig.cap.workflows.terminal import printable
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


def setup_from(options: WorkflowOptions, instruction: str | None = None) -> Setup:
    """The scene's goal is for the scene's instruction, so another instruction goes without it."""
    if options.goal is not None and not options.goal.strip():
        raise InputError("--goal is empty.")
    own_goal = (options.goal or "").strip() or None
    if options.env:
        setup = foreign_setup(options, options.env)
        if instruction and _words(instruction) != _words(setup.scene.instruction or ""):
            raise InputError(
                f"{setup.env} checks its own instruction, {setup.scene.instruction!r}, so give none."
            )
        return replace(setup, goal=own_goal)
    scene = scene_from(options)
    if options.command in _FOR_ONE_INSTRUCTION:
        drawn = Setup(scene, built_in_cell(), own_goal).for_seed(options.first_seed)
        scene, own_goal = drawn.scene, drawn.goal
    if options.command == "certify" or options.certify:
        _require_certifiable(scene)
    same_task = not instruction or not scene.instruction or _words(instruction) == _words(scene.instruction)
    return replace(setup_for(scene, options), goal=own_goal or (scene.goal if same_task else None))


def scene_from(options: WorkflowOptions) -> Scene:
    return find_scene(options.scene or "default")


def foreign_setup(options: WorkflowOptions, name: str) -> Setup:
    given = vars(options) | {"engine": options.engine != "mujoco"}
    for option in ("scene", "cell", "arm", "fault", "engine", "certify", "ray"):
        if given[option]:
            raise InputError(
                f"--env brings its own scene, cell and physics, so it cannot go with --{option}."
            )
    from caprig.sim.foreign.environment import load_task

    task = load_task(name)
    return replace(_setup(task.scene, task.cell, options), env=task.name)


def setup_for(scene: Scene, options: WorkflowOptions) -> Setup:
    cell = cell_from(options)
    require_view(cell)
    for warning in scene_warnings(scene, cell):
        print(f"caprig: {printable(warning)}", file=sys.stderr)
    return _setup(scene, cell, options)


def _setup(scene: Scene, cell: Cell, options: WorkflowOptions) -> Setup:
    monitoring = Monitoring(
        options.monitors, load_thresholds(options.thresholds) if options.thresholds else None
    )
    return Setup(
        scene,
        cell,
        scene.goal,
        not options.no_catalogue,
        monitoring,
        options.fault,
        options.engine,
        library=library_from(options),
    )


def library_from(options: WorkflowOptions) -> Library:
    """As Python would, it looks beside the program first."""
    path = options.policy
    return find_library(options.skills, path if os.path.isdir(path) else path.parent)  # noqa: PTH112


def cell_from(options: WorkflowOptions) -> Cell:
    cell = load_cell(options.cell) if options.cell else built_in_cell()
    return cell.with_arm(options.arm) if options.arm else cell


def instruction_from(options: WorkflowOptions, setup: Setup) -> str:
    instruction = (setup.scene.instruction if options.instruction is None else options.instruction) or ""
    if not instruction.strip():
        raise InputError('Give an instruction, such as "put the red block on the blue block".')
    if len(instruction) > MAX_INSTRUCTION:
        raise InputError(
            f"The instruction has {len(instruction)} characters, and the limit is {MAX_INSTRUCTION}."
        )
    return instruction.strip()


def jobs_from(options: WorkflowOptions, seeds: int | None = None) -> int:
    return int(options.jobs or max(1, min(available_cores(), 8, (seeds or options.seeds) // _SEEDS_PER_JOB)))


def cluster_from(options: WorkflowOptions) -> Pool | None:
    if options.ray is None:
        return None
    if options.jobs:
        raise InputError("--ray uses all of the cluster's CPUs, so it cannot go with --jobs.")
    from caprig.cap.suite.cluster import Cluster

    return Cluster(options.ray)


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
