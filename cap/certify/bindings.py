"""The hashes that tie a certificate to what it was earned with."""

from importlib import import_module
from importlib.metadata import version
from pathlib import Path

from caprig.cap.program.source import fingerprint
from caprig.cap.reading import text_digest
from caprig.cap.rehearsal.setup import Setup
from caprig.robot.assets.bundles import asset_digest
from caprig.robot.model.fingerprint import cell_fingerprints, digest
from caprig.sim.scene.scene import Scene

_CELL, _FILE = "cell ", "library "
_CODE = {"skills": "skills", "perception": "monitors/perception", "monitors": "monitors", "gate": "robot"}
"""The folder of each part that runs on the arm. A file counts for the first that holds it."""
_WORDS = {
    "program": "the program",
    "skills": "the skills",
    "perception": "the code of perception",
    "monitors": "the code of the monitors",
    "gate": "the code of the gate and the planner",
    "goal": "the goal",
    "scene": "the scene distribution",
    "meshes": "the scene's mesh files",
    "catalogue": "the use of the scene's catalogue",
    "thresholds": "the monitor thresholds",
    "version": "caprig's version",
}


def bindings(source: str, setup: Setup) -> dict[str, str]:
    return {
        "program": digest(source),
        **code_bindings(),
        **library_bindings(source, setup),
        "goal": digest(fingerprint(setup.goal or "")),
        "scene": digest([entry.essence() for entry in setup.scene.objects]),
        "meshes": digest(mesh_digests(setup.scene)),
        "catalogue": digest(setup.use_catalogue),
        **{_CELL + part: value for part, value in cell_fingerprints(setup.cell).items()},
        "thresholds": digest(setup.monitoring.thresholds.limits),
        "version": digest(version("caprig")),
    }


def library_bindings(source: str, setup: Setup) -> dict[str, str]:
    """Of each of the user's files, only the part that the program or the goal needs."""
    parts = setup.library.bundle(source, setup.goal or "").essence
    return {f"{_FILE}{stem}.py": digest(lines) for stem, lines in parts.items()}


def in_words(binding: str) -> str:
    if binding.startswith(_FILE):
        return f"the skills that it uses from {binding.removeprefix(_FILE)}"
    return _WORDS.get(binding) or f"the cell's {binding.removeprefix(_CELL)}"


def code_bindings() -> dict[str, str]:
    """With their data files, since learned weights and default limits decide as much as the code does."""
    hashes, counted = {}, set[Path]()
    for part, name in _CODE.items():
        folder = _code_folder(name)
        files = {
            path for path in folder.rglob("*") if _is_source(path.relative_to(folder)) and path.is_file()
        }
        own = {path.relative_to(folder).as_posix(): text_digest(path) for path in files - counted}
        hashes[part], counted = digest(own), counted | files
    return hashes


def _code_folder(name: str) -> Path:
    package, _, inner = name.partition("/")
    return Path(import_module(f"caprig.{package}").__path__[0], inner)


def _is_source(path: Path) -> bool:
    """Not a cache, nor what an editor leaves."""
    return not any(part == "__pycache__" or part.startswith(".") or part.endswith("~") for part in path.parts)


def mesh_digests(scene: Scene) -> dict[str, str]:
    return {entry.name: asset_digest(entry.file) for entry in scene.objects if entry.file}
