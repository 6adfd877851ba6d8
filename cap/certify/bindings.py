"""The hashes that tie a certificate to what it was earned with."""

from importlib.metadata import version
from pathlib import Path

from caprig import skills
from caprig.cap.program.source import fingerprint
from caprig.cap.reading import text_digest
from caprig.cap.rehearsal.episode import Setup
from caprig.robot.io.documents import read_bytes
from caprig.robot.model.fingerprint import cell_fingerprints, digest
from caprig.sim.scene.scene import Scene

_CELL, _FILE = "cell ", "library "
_WORDS = {
    "program": "the program",
    "skills": "the skills",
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
        "skills": digest(_skill_sources()),
        **library_bindings(source, setup),
        "goal": digest(fingerprint(setup.goal or "")),
        "scene": digest([entry.model_dump(mode="json", exclude={"file"}) for entry in setup.scene.objects]),
        "meshes": digest(_meshes(setup.scene)),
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


def _skill_sources() -> dict[str, str]:
    folder = Path(skills.__file__).parent
    return {path.relative_to(folder).as_posix(): text_digest(path) for path in folder.rglob("*.py")}


def _meshes(scene: Scene) -> dict[str, str]:
    return {entry.name: digest(read_bytes(entry.file)) for entry in scene.objects if entry.file}
