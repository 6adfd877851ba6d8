"""The copies of a set-up that make a certified folder whole on any machine."""

import os
from pathlib import Path
from xml.etree import ElementTree

from caprig.cap.certify.bindings import read_bytes
from caprig.cap.rehearsal.episode import Setup
from caprig.cap.rehearsal.run_folder import CERTIFIED
from caprig.sim.scene_text import scene_text, yaml_text

SCENE, CELL, THRESHOLDS, EPISODES = (
    f"{CERTIFIED}/{name}" for name in ("scene.yaml", "cell.yaml", "thresholds.yaml", "episodes.json")
)


def copies_of(setup: Setup) -> dict[str, str | bytes]:
    """Files for a run folder. The scene's copy has the set-up's goal."""
    files = dict.fromkeys(entry.file for entry in setup.scene.objects if entry.file)
    meshes = {file: f"meshes/{number}-{file.name}" for number, file in enumerate(files, 1)}
    arm = _arm_files(setup.cell.arm.urdf)
    cell = setup.cell.model_dump(mode="json", exclude_none=True)
    cell["arm"]["urdf"] = arm[setup.cell.arm.urdf]
    return {
        SCENE: scene_text(setup.scene.model_copy(update={"goal": setup.goal}), meshes),
        CELL: yaml_text(cell),
        THRESHOLDS: yaml_text(setup.monitoring.thresholds.model_dump(mode="json")),
        **{f"{CERTIFIED}/{name}": read_bytes(file) for file, name in (meshes | arm).items()},
    }


def _arm_files(urdf: Path) -> dict[Path, str]:
    """The URDF is copied as it is, so its meshes keep their places relative to it."""
    named = ElementTree.fromstring(read_bytes(urdf)).iterfind(".//collision//mesh")
    meshes = (Path(os.path.normpath(urdf.parent / mesh.get("filename", ""))) for mesh in named)
    files = [urdf, *(mesh for mesh in meshes if mesh.is_file())]
    root = Path(os.path.commonpath([file.parent for file in files]))
    return {file: f"arm/{file.relative_to(root).as_posix()}" for file in files}
