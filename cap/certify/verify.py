"""Whether a certified folder still stands for what is about to run."""

from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from caprig.cap.certify.bindings import bindings, in_words
from caprig.cap.certify.certificate import Certificate, Origin
from caprig.cap.certify.copies import CELL, EPISODES, SCENE, SKILLS, THRESHOLDS
from caprig.cap.library.folder import find_library, read_library
from caprig.cap.program.library import Library
from caprig.cap.program.source import read_program
from caprig.cap.reading import DamagedError, read_json, text_digest
from caprig.cap.rehearsal.run_folder import CERTIFICATE, POLICY
from caprig.cap.rehearsal.setup import Setup
from caprig.monitors.temporal.signals import Monitoring, Thresholds, load_thresholds
from caprig.robot.errors import InputError
from caprig.robot.model.cell import Cell, load_cell
from caprig.sim.scene.scene import Scene, load_scene


class CertificateError(Exception):
    """The folder holds no certificate for this program and set-up. The message names what differs."""


@dataclass(frozen=True)
class Certified:
    source: str
    setup: Setup
    certificate: Certificate


def verify(
    folder: Path,
    *,
    cell: Cell | None = None,
    scene: Scene | None = None,
    goal: str | None = None,
    thresholds: Thresholds | None = None,
    use_catalogue: bool | None = None,
    library: Library | None = None,
) -> Certified:
    """The folder's own files, and whatever is given, must be what was certified.

    Without `cell` or `library`, the one that was named at certification is read again if it is still there.
    """
    certificate = _read_certificate(folder)
    if certificate.caprig != version("caprig") and certificate.sealed() == certificate:
        # Another release hashes other code and other records, so naming each would mislead.
        raise CertificateError(
            f"The certificate in {folder} needs renewing, and the version is why: caprig "
            f"{certificate.caprig} issued it, and this is {version('caprig')}. Certify again."
        )
    source, copied_scene = read_program(folder / POLICY), load_scene(folder / SCENE)
    monitoring = Monitoring("on", load_thresholds(folder / THRESHOLDS))
    copied = Setup(
        copied_scene,
        load_cell(folder / CELL),
        copied_scene.goal,
        certificate.catalogue,
        monitoring,
        library=read_library(folder / SKILLS),
    )
    if goal is None:
        goal = scene.goal if scene and scene.goal and certificate.goal_is_the_scenes else certificate.goal
    current = Setup(
        scene or copied.scene,
        cell or _named_cell(certificate.origin, copied.cell),
        goal,
        certificate.catalogue if use_catalogue is None else use_catalogue,
        Monitoring("on", thresholds or monitoring.thresholds),
        library=library or _named_library(certificate.origin, copied.library),
    )
    changed = {}
    for setup in (current, copied):
        hashes = bindings(source, setup)
        for name in hashes | certificate.hashes:
            if hashes.get(name) != certificate.hashes.get(name):
                changed[name] = in_words(name)
    problems = [f"Changed since it was issued: {', '.join(changed.values())}."] if changed else []
    if certificate.sealed() != certificate:
        problems.append(f"{CERTIFICATE} has been edited.")
    if shortfalls := list(certificate.shortfalls()):
        problems.append(f"Its figures do not reach its claim: {'; '.join(shortfalls)}.")
    if text_digest(folder / EPISODES) != certificate.evidence:
        problems.append(f"Its evidence, {EPISODES}, has been edited.")
    if problems:
        raise CertificateError(
            f"The certificate in {folder} does not hold. {' '.join(problems)} Certify again."
        )
    return Certified(source, replace(copied, cell=current.cell), certificate)


def _read_certificate(folder: Path) -> Certificate:
    path = folder / CERTIFICATE
    try:
        names = {child.name for child in folder.iterdir()}
    except OSError as error:
        raise InputError(f"Cannot read the folder {folder}: {error.strerror}.") from error
    if CERTIFICATE not in names:
        raise CertificateError(
            f"{folder} holds no certificate. `caprig certify POLICY --out DIR` issues one."
        )
    try:
        return read_json(path, Certificate, "certificate")
    except DamagedError as error:
        raise CertificateError(str(error)) from error


def _named_library(origin: Origin, copy: Library) -> Library:
    """If the project has moved, the library that is here stands for it, provided that it has these skills."""
    if origin.skills is None:
        return copy
    if Path(origin.skills).is_dir():
        return read_library(Path(origin.skills))
    here = find_library()
    return here if here.homes.keys() & copy.homes.keys() else copy


def _named_cell(origin: Origin, copy: Cell) -> Cell:
    def is_there(name: str) -> bool:
        return not Path(name).is_absolute() or Path(name).exists()

    cell = load_cell(origin.cell) if origin.cell and is_there(origin.cell) else copy
    if origin.arm is None:
        return cell
    if not is_there(origin.arm):
        return cell.model_copy(update={"arm": copy.arm})
    # The copy no longer tells the cell's own changes to the gripper from the arm's.
    return copy if cell is copy and origin.cell else cell.with_arm(origin.arm)
