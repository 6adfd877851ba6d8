"""Hashes that say whether two runs of a task were of the same thing."""

import importlib
from functools import cache
from importlib.metadata import version
from pathlib import Path

from caprig.cap.library.examples import example_files
from caprig.cap.library.offers import offered_skills
from caprig.cap.library.records import code_of
from caprig.cap.program.library import Library
from caprig.cap.reading import text_digest
from caprig.cap.rehearsal.setup import Setup
from caprig.robot.assets.bundles import asset_digest
from caprig.robot.model.fingerprint import cell_fingerprints, digest
from caprig.sim.scene.text import scene_text

LIBRARIES = ("caprig", "mujoco", "numpy", "scipy")
"""Those whose versions decide an episode."""
_PACKAGES = ("cap", "monitors", "robot", "sim", "skills")
_SHORT = 16


def hashes_of(program: str, setup: Setup) -> dict[str, str]:
    """By what a report calls them. They do not depend on where the files are."""
    meshes = {entry.file: asset_digest(entry.file) for entry in setup.scene.objects if entry.file}
    watching = [setup.monitoring.mode, setup.monitoring.thresholds.limits]
    parts: dict[str, object] = {
        "program": program,
        "scene": [scene_text(setup.scene, meshes), setup.goal],
        "set-up": [cell_fingerprints(setup.cell), setup.engine, setup.use_catalogue, setup.fault, watching],
    }
    parts |= {"environment": setup.env} if setup.env else {}
    if used := setup.library.bundle(program, setup.goal or "").essence:
        parts["skills"] = used
    return {name: digest(part)[:_SHORT] for name, part in parts.items()}


def shown_to_models(library: Library) -> list[str]:
    """The hashes of the skills and examples that a model's answers may depend on."""
    skills = [[skill.stub, code_of(skill.name, library)] for skill in offered_skills(library)]
    return [*map(digest, skills), *map(text_digest, example_files(library))]


@cache
def code_digest() -> str:
    """Of caprig as it is installed, which an editable install changes without a new version."""
    folders = [Path(importlib.import_module(f"caprig.{name}").__path__[0]) for name in _PACKAGES]
    files = [
        file for folder in folders for file in sorted(folder.rglob("*.py")) if file.parent.name != "tasks"
    ]
    return digest([*map(version, LIBRARIES), *map(text_digest, files)])
