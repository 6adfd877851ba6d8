"""Sending a set-up, with its meshes and its URDF, to a machine that shares no files with this one."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from caprig.cap.certify.copies import CELL, SCENE, copies_of
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.pool import Job, release_memory
from caprig.cap.rehearsal.run_folder import CERTIFIED
from caprig.cap.rehearsal.setup import Setup
from caprig.robot.assets.loading import relocated
from caprig.robot.model.cell import load_cell
from caprig.robot.model.fingerprint import digest
from caprig.sim.scene.layout import Body
from caprig.sim.scene.scene import load_scene

Parcel = dict[str, bytes]


def pack(setup: Setup) -> Parcel:
    return {name: data.encode() if isinstance(data, str) else data for name, data in copies_of(setup).items()}


def work_on(work: Callable[[Job], object], job: Job, parcel: Parcel) -> object:
    """On the other machine: the result, or what was raised."""
    release_memory()
    # A cell keeps its own folder from task to task, and so its compiled models.
    of_cell = {name: data for name, data in parcel.items() if name.startswith((CELL, f"{CERTIFIED}/arm/"))}
    of_scene = {name: data for name, data in parcel.items() if name not in of_cell}
    try:
        scene, cell = load_scene(_unpacked(of_scene) / SCENE), load_cell(_unpacked(of_cell) / CELL)
        result = work(replace(job, setup=replace(job.setup, scene=scene, cell=cell)))
    except Exception as error:  # noqa: BLE001 - the sender raises it
        return error
    if isinstance(result, Episode) and result.layout:
        pairs = zip(scene.objects, job.setup.scene.objects, strict=True)
        originals = {copy.file: entry.file for copy, entry in pairs if copy.file and entry.file}
        bodies = tuple(_relocated(body, originals) for body in result.layout.bodies)
        return replace(result, layout=replace(result.layout, bodies=bodies))
    return result


def _relocated(body: Body, files: dict[Path, Path]) -> Body:
    linkage = body.linkage and replace(body.linkage, assembly=relocated(body.linkage.assembly, files))
    return replace(body, solid=replace(body.solid, model=relocated(body.solid.model, files)), linkage=linkage)


@cache
def _scratch() -> TemporaryDirectory[str]:
    return TemporaryDirectory(prefix="caprig-parcels-")


def _unpacked(files: Parcel) -> Path:
    folder = Path(_scratch().name, digest({name: digest(data) for name, data in files.items()}))
    for name, data in files.items():
        if not (path := folder / name).exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
    return folder
