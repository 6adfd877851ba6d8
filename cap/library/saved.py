"""The skills in a library, and where each one stands."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from caprig.cap.library.declaration import Declaration, declarations_in
from caprig.cap.library.folder import locked, read_record, record_path, shelf, update_index
from caprig.cap.library.records import SkillRecord, code_of
from caprig.cap.program.allowed import LIBRARY
from caprig.cap.program.library import Library
from caprig.cap.program.slicing import needed_part, span
from caprig.robot.errors import InputError
from caprig.robot.io.files import write_together

Status = Literal["verified", "unverified", "changed", "failed", "broken"]


@dataclass(frozen=True)
class SavedSkill:
    name: str
    path: str
    status: Status
    note: str
    """The status in words."""
    source: str
    """With the helpers and constants that it needs."""
    declaration: Declaration | None
    """None if its file does not parse."""
    record: SkillRecord | None
    uses: tuple[str, ...]
    """Other skills, directly or not."""


@dataclass(frozen=True)
class Removal:
    kept_at: Path
    dependants: tuple[str, ...]
    """The skills that no longer work."""


def list_skills(library: Library) -> list[SavedSkill]:
    return [get_skill(name, library) for name in library.homes]


def get_skill(name: str, library: Library) -> SavedSkill:
    stem, bundle = home_of(name, library), library.bundle_of(name)
    path, record, declaration = library.path(stem), None, None
    status: Status = "broken"
    try:
        declaration = declarations_in(library.files[stem])[name]
        if bundle.problems:
            raise InputError(bundle.problems[0].message)
        status = "unverified"
        record = read_record(Path(library.folder), name) if library.folder else None
        status, note = _standing(record, code_of(name, library))
    except InputError as error:
        note = str(error)
    uses = tuple(other for other in Library(bundle.modules).homes if other != name)
    source = needed_part(library.files[stem], frozenset([name]))
    return SavedSkill(name, path, status, note, source, declaration, record, uses)


def home_of(name: str, library: Library) -> str:
    if name not in library.homes:
        raise InputError(library.no_such_skill(name))
    return library.homes[name][0]


def declaration_of(name: str, library: Library) -> Declaration:
    return declarations_in(library.files[home_of(name, library)])[name]


def unverified(library: Library, *sources: str) -> list[SavedSkill]:
    """Of the skills that these programs or goals import."""
    used = (get_skill(name, library) for name in library.bundle(*sources).skills)
    return [skill for skill in used if skill.status != "verified"]


def dependants(name: str, skills: list[SavedSkill]) -> tuple[str, ...]:
    return tuple(other.name for other in skills if name in other.uses)


def remove_skill(name: str, library: Library) -> Removal:
    """Its file and record go to `removed/`. A file that other skills need stays, without this one."""
    home_of(name, library)
    folder = Path(library.folder or LIBRARY)
    with locked(folder) as library:
        stem, broken = home_of(name, library), dependants(name, list_skills(library))
        path, kept, source = folder / f"{stem}.py", shelf(folder, name), library.files[stem]
        declaration = get_skill(name, library).declaration
        users = [other for other in library.homes if other != name and other not in broken]
        is_shared = stem == "__init__" or any(
            stem in library.homes[other] or (other in users and stem in library.bundle_of(other).modules)
            for other in library.homes
            if other != name
        )
        if is_shared and declaration is None:
            raise InputError(f"{path} holds other skills too, and does not parse. Mend it first.")
        if is_shared and declaration:
            lines = source.split("\n")
            cut = span(declaration.function, lines)
            above, below = ("\n".join(part).strip("\n") for part in (lines[: cut.start], lines[cut.stop :]))
            write_together({kept: source, path: f"{above}\n\n\n{below}".strip("\n") + "\n"})
        else:
            kept.parent.mkdir(exist_ok=True)
            path.rename(kept)
        if record_path(folder, name).exists():
            record_path(folder, name).rename(kept.with_suffix(".json"))
        update_index(folder)
    return Removal(kept, broken)


def _standing(record: SkillRecord | None, code: str) -> tuple[Status, str]:
    if record is None or not record.scenes:
        return "unverified", "It has not been verified."
    if record.code != code:
        return "changed", "It has changed since it was verified, or something that it uses has."
    if record.revoked:
        return "failed", f"It failed when it was verified again. {record.revoked}"
    return "verified", "It passed " + "; ".join(map(str, record.scenes)) + "."
