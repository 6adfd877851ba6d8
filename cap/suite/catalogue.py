"""Tasks: a scene file with a goal, and a program of the same stem beside it."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from caprig.cap.program.source import read_program
from caprig.cap.rehearsal.run_folder import CERTIFIED
from caprig.cap.rehearsal.setup import Setup
from caprig.robot.errors import InputError, suggest
from caprig.robot.io.documents import read_text
from caprig.sim.scene.scene import SCENES, Scene, load_scene

TASKS = Path(__file__).with_name("tasks")
_SUFFIXES = (".yaml", ".yml")


@dataclass(frozen=True)
class SuiteTask:
    name: str
    """Its path from the folder that was searched, without the suffix."""
    scene: Scene
    source: str
    """The program. It is empty only where the task was found with `needs_program=False`."""
    path: Path
    """The scene file."""
    setup: Setup | None = None
    """Of a foreign simulator's task, which has its own cell."""

    @property
    def program_path(self) -> Path:
        return self.path.with_suffix(".py")


def built_in_tasks() -> list[SuiteTask]:
    return find_tasks(TASKS)


def find_tasks(path: Path, needs_program: bool = True) -> list[SuiteTask]:
    """Those in a folder and its subfolders, by name; or the one whose scene or program `path` is."""
    if path.is_dir():
        files = {file: file.relative_to(path).with_suffix("").as_posix() for file in _scene_files(path)}
    elif path.exists():
        scenes = [path.with_suffix(suffix) for suffix in _SUFFIXES] if path.suffix == ".py" else [path]
        files = {next((file for file in scenes if file.exists()), scenes[0]): path.stem}
    else:
        raise InputError(f"There is no file or folder {path}.")
    if not files:
        raise InputError(f"{path} holds no tasks. A task is NAME.yaml, with a goal, and NAME.py beside it.")
    tasks: dict[str, SuiteTask] = {}
    for file, name in files.items():
        if name in tasks:
            raise InputError(f"{tasks[name].path} and {file} are both the task {name!r}. Rename one.")
        tasks[name] = _read_task(name, file, needs_program)
    return [tasks[name] for name in sorted(tasks)]


def find_scene(name: str) -> Scene:
    """What `--scene` names: a built-in scene, a built-in task's, or a file."""
    known = {path.stem: path for folder in (TASKS, SCENES) for path in sorted(folder.glob("*.yaml"))}
    if name.lower() not in known and not (Path(name).suffix or os.path.lexists(name)):
        raise InputError(f"{name!r} is neither a file nor a built-in scene. {suggest(name, known)}")
    return load_scene(known.get(name.lower(), name))


def _scene_files(folder: Path) -> Iterator[Path]:
    """Passes over hidden folders, a certificate's copies, and other YAML, such as a cell file."""

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.")

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != CERTIFIED)
        for file in (Path(parent, name) for name in sorted(names) if not name.startswith(".")):
            if file.suffix.lower() in _SUFFIXES and (file.with_suffix(".py").exists() or _has_goal(file)):
                yield file


def _has_goal(file: Path) -> bool:
    return any(line.lower().partition(":")[0].rstrip() == "goal" for line in read_text(file).splitlines())


def _read_task(name: str, file: Path, needs_program: bool) -> SuiteTask:
    scene, program = load_scene(file.absolute() if not file.suffix else file), file.with_suffix(".py")
    if scene.goal is None:
        raise InputError(f"{file} has no goal, so it cannot be graded. Add a line `goal: ...`.")
    if needs_program and not program.exists():
        raise InputError(f"{file} has a goal but no program. Put one beside it, as {program.name}.")
    return SuiteTask(name, scene, read_program(program) if program.exists() else "", file)
