"""A run's set-up as its folder keeps it, and reading it back."""

import json
import re
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from caprig.cap.certify.copies import asset_copies, copies_of
from caprig.cap.program.library import Library
from caprig.cap.rehearsal.documents import VERSION, Document, episode_record, to_json
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.manifest import MAX_RECORD_BYTES
from caprig.cap.rehearsal.run_folder import CERTIFIED, POLICY, SETUP, SETUP_FILES, recover
from caprig.cap.rehearsal.setup import Setup
from caprig.monitors.temporal.signals import Monitoring, Thresholds
from caprig.robot.errors import InputError
from caprig.robot.io.documents import read_text
from caprig.robot.model.cell import Cell
from caprig.sim.engines.names import Engine
from caprig.sim.foreign.environment import load_task
from caprig.sim.scene.scene import Scene


class _Stored(BaseModel):
    caprig: str = "0.2"
    """The release that made the run. Up to 0.2 it was not recorded."""
    scene: Document
    cell: Document
    goal: str | None
    catalogue: bool
    monitors: Literal["on", "record", "off"]
    thresholds: Thresholds
    fault: str | None
    engine: Engine = "mujoco"
    program: str | None = None
    skills: Any = None
    template: list[Document] | None = None
    files: dict[str, str] = {}
    env: str | None = None


def setup_files(source: str, setup: Setup, others: list[str]) -> dict[str, str | bytes]:
    """setup.json, with copies of the URDF and the meshes. `others` are the attempts' sources."""
    copies = {
        SETUP_FILES + name.removeprefix(CERTIFIED): content
        for name, content in ({} if setup.env else copies_of(setup)).items()
        if name.startswith((f"{CERTIFIED}/meshes/", f"{CERTIFIED}/arm/"))
    }
    mains = {}
    # A foreign simulator's files stay in its install.
    if not setup.env:
        mains = {file: f"{SETUP_FILES}/{next(iter(own))}" for file, own in asset_copies(setup.scene).items()}
        # Of the arm's copies the URDF is the first.
        mains[setup.cell.arm.urdf] = next(name for name in copies if name.startswith(f"{SETUP_FILES}/arm/"))
    document = {
        "caprig": version("caprig"),
        "scene": setup.scene.model_dump(mode="json"),
        "cell": setup.cell.model_dump(mode="json"),
        "goal": setup.goal,
        "catalogue": setup.use_catalogue,
        "monitors": setup.monitoring.mode,
        "thresholds": setup.monitoring.thresholds.model_dump(),
        "fault": setup.fault,
        "engine": setup.engine,
        "program": source,
        "skills": setup.library.document(source, setup.goal or "", setup.scene.given or "", *others),
        "template": setup.scene.template if setup.scene.variables else None,
        "env": setup.env,
        "files": {str(file): name for file, name in mains.items()},
    }
    return {SETUP: to_json(document), **copies}


@dataclass(frozen=True)
class StoredRun:
    folder: Path
    setup: Setup
    source: str
    """The program that the traces are of."""
    caprig: str

    @property
    def why_it_differs(self) -> str:
        if self.caprig == version("caprig"):
            return "Another machine, or an edited folder, can cause that."
        return f"The version is why: caprig {self.caprig} recorded it, and this is {version('caprig')}."

    def attempt(self, number: int) -> str:
        if not (path := self.folder / "attempts" / f"{number}.py").is_file():
            count = len(list(path.parent.glob("*.py")))
            raise InputError(f"{self.folder} has no attempt {number}: it keeps {count}.")
        return read_text(path)

    def default_seed(self, attempt: int | None = None) -> int:
        """The one that the attempt's report is about, or else the first that failed, or else the first."""
        report = self.folder / "attempts" / f"{attempt}.txt"
        if report.is_file() and (named := re.match(r".*?\bSeed (\d{1,19}) ", read_text(report))):
            return int(named[1])
        names = (path.stem.removeprefix("seed-") for path in self.folder.glob("traces/seed-*.json"))
        if not (seeds := sorted(int(name) for name in names if name.isdecimal())):
            raise InputError(f"{self.folder} has no traces. Choose an episode with --seed.")
        return next((seed for seed in seeds if (self._record(seed) or {}).get("failure")), seeds[0])

    def differences(self, episode: Episode) -> list[str] | None:
        """The fields that are not as recorded, or None if the seed was not recorded."""
        if (then := self._record(episode.seed)) is None:
            return None
        now = json.loads(to_json(episode_record(episode)))
        # An earlier release did not record every field.
        return [name for name in now if name in then and _exactly(now[name]) != _exactly(then[name])]

    def _record(self, seed: int) -> Document | None:
        path = self.folder / "traces" / f"seed-{seed}.json"
        return _read(path) if path.exists() else None


def read_run(folder: Path) -> StoredRun:
    recover(folder)
    if not (path := folder / SETUP).is_file():
        raise InputError(f"{folder} is not a run folder with an episode in it: there is no {path}.")
    try:
        stored = _Stored.model_validate(_read(path))
        places = {original: str((folder / copy).absolute()) for original, copy in stored.files.items()}
        scene = stored.scene | {"objects": stored.template or _as_written(stored.scene.get("objects"))}
        task = load_task(stored.env) if stored.env else None
        setup = Setup(
            task.scene if task else Scene.model_validate(_moved(scene, places)),
            task.cell if task else Cell.model_validate(_moved(stored.cell, places)),
            stored.goal,
            stored.catalogue,
            Monitoring(stored.monitors, stored.thresholds),
            stored.fault,
            stored.engine,
            library=Library.from_document(stored.skills),
            env=stored.env,
        )
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise InputError(f"{path} cannot be used: {where}: {problem['msg']}.") from error
    source = read_text(folder / POLICY) if stored.program is None else stored.program
    return StoredRun(folder, setup, source, stored.caprig)


def _read(path: Path) -> Document:
    try:
        document = json.loads(read_text(path, MAX_RECORD_BYTES))
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}.") from error
    found = document.get("version") if isinstance(document, dict) else None
    if not isinstance(found, int):
        raise InputError(f"{path} was not written by caprig.")
    if found != VERSION:
        raise InputError(f"{path} has version {found}, and this caprig reads {VERSION}. Upgrade caprig.")
    return dict(document)


def _as_written(objects: Any) -> Any:
    """A scene file leaves out what is empty, and gives a single size without a list."""
    if not isinstance(objects, list) or not all(isinstance(entry, dict) for entry in objects):
        return objects
    return [
        {
            key: value[0] if key == "size" and isinstance(value, list) and len(value) == 1 else value
            for key, value in entry.items()
            if value not in (None, [], {})
        }
        for entry in objects
    ]


def _moved(value: Any, places: dict[str, str] | None) -> Any:
    """With its files at their new places or, without `places`, left out."""
    if isinstance(value, list):
        return [_moved(item, places) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: (None if places is None else places.get(item, item))
        if key in ("file", "urdf") and isinstance(item, str)
        else _moved(item, places)
        for key, item in value.items()
    }


def _exactly(value: Any) -> str:
    """As text, in which NaN equals NaN and every bit of a float counts."""
    return json.dumps(_moved(value, None), sort_keys=True)
