"""A foreign simulator's tasks in the suite. Each program is named after its task's instruction."""

from pathlib import Path

from caprig.cap.program.source import read_program
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.suite.catalogue import TASKS, SuiteTask
from caprig.robot.errors import InputError

PROGRAMS = TASKS / "foreign"


def foreign_task(setup: Setup, folder: Path | None, needs_program: bool) -> SuiteTask:
    """In a user's folder, a program may also be named after the task: 3.py, or Lift.py."""
    assert setup.env
    stems = (
        setup.env.replace(":", "/").rsplit("/")[-1],
        "_".join((setup.scene.instruction or "").lower().split()),
    )
    paths = [(folder or PROGRAMS) / f"{stem}.py" for stem in stems]
    path = next(filter(Path.is_file, paths), None)
    if path is None and needs_program:
        where = f"{folder} has no {paths[0].name}" if folder else "caprig has none"
        raise InputError(
            f"{setup.env} needs a program, and {where}. Give a folder with {paths[0].name}, or --model."
        )
    return SuiteTask(setup.env, setup.scene, read_program(path) if path else "", path or paths[0], setup)
