"""The copies of a set-up that make a certified folder whole on any machine."""

import os
from pathlib import Path

from caprig.cap.program.allowed import LIBRARY
from caprig.cap.rehearsal.run_folder import CERTIFIED
from caprig.cap.rehearsal.setup import Setup
from caprig.robot.assets.bundles import copy_names
from caprig.robot.io.documents import read_bytes
from caprig.robot.model.profile import ArmProfile
from caprig.robot.model.urdf import read_urdf
from caprig.sim.scene.scene import Scene
from caprig.sim.scene.text import scene_text, yaml_text

SCENE, CELL, THRESHOLDS, EPISODES = (
    f"{CERTIFIED}/{name}" for name in ("scene.yaml", "cell.yaml", "thresholds.yaml", "episodes.json")
)
SKILLS = f"{CERTIFIED}/{LIBRARY}"


def skill_copies(source: str, setup: Setup) -> dict[str, str]:
    files = setup.library.document(source, setup.goal or "")["files"]
    return {f"{SKILLS}/{stem}.py": text for stem, text in files.items()}


def asset_copies(scene: Scene) -> dict[Path, dict[str, Path]]:
    """For each file that a scene names: it and its side files, by the names of their copies."""
    files = dict.fromkeys(entry.file for entry in scene.objects if entry.file)
    copies = {file: copy_names(file, f"meshes/{number}") for number, file in enumerate(files, 1)}
    return {file: names for file, names in copies.items() if names}


def copies_of(setup: Setup) -> dict[str, str | bytes]:
    """Files for a run folder. The scene's copy has the set-up's goal."""
    assets = asset_copies(setup.scene)
    meshes = {file: next(iter(names)) for file, names in assets.items()}
    arm = _arm_files(setup.cell.arm)
    cell = setup.cell.model_dump(mode="json", exclude_none=True)
    cell["arm"]["urdf"] = next(iter(arm))
    return {
        SCENE: scene_text(setup.scene.model_copy(update={"goal": setup.goal}), meshes),
        CELL: yaml_text(cell),
        THRESHOLDS: yaml_text(setup.monitoring.thresholds.model_dump(mode="json")),
        **{
            f"{CERTIFIED}/{name}": read_bytes(file)
            for names in assets.values()
            for name, file in names.items()
        },
        **{f"{CERTIFIED}/{name}": read_bytes(file) for name, file in arm.items()},
    }


def _arm_files(arm: ArmProfile) -> dict[str, Path]:
    """The URDF first. It is copied as it is, so each mesh goes where `find_mesh` will look for it."""
    chain, folder = arm.chain(), arm.urdf.parent
    places = {arm.urdf: arm.urdf}
    for shape in (shape for link in chain.links for shape in link.collisions if shape.mesh):
        found = chain.mesh_file(shape)
        if shape.mesh.startswith("package://"):
            place = folder / shape.mesh.removeprefix("package://")
        elif Path(shape.mesh.removeprefix("file://")).is_absolute():
            place = folder / read_urdf(arm.urdf).mesh_folder / found.name
        else:
            place = found
        places[Path(os.path.normpath(place))] = found
    root = Path(os.path.commonpath([place.parent for place in places]))
    return {f"arm/{place.relative_to(root).as_posix()}": file for place, file in places.items()}
