"""Admitting a skill to a library, and verifying one that is in it. Nothing here prints."""

import os
from dataclasses import replace
from pathlib import Path

from caprig import skills
from caprig.cap.library.examination import Examination, Rules, examine
from caprig.cap.library.extraction import chosen_skill, extract, skills_used
from caprig.cap.library.folder import locked, read_library, record_path, shelf, update_index
from caprig.cap.library.grounds import Ground, ground_of, recorded_grounds
from caprig.cap.library.records import SkillRecord, code_of
from caprig.cap.library.saved import declaration_of, get_skill, home_of
from caprig.cap.library.trials import Case, draw_case
from caprig.cap.program.allowed import LIBRARY
from caprig.cap.program.checks.static import check_program
from caprig.cap.program.library import Library
from caprig.cap.rehearsal.setup import Setup
from caprig.robot.errors import InputError
from caprig.robot.io.files import write_together

_RULES = Rules()


def admit(
    program: str, setup: Setup, name: str | None = None, rules: Rules = _RULES, example: str | None = None
) -> Examination:
    """Take a `@skill` out of a program, try it, and if it passes save it in the set-up's library.

    Trials are drawn from how `example`, or else the program, calls it in the set-up's scene. The skills of
    the same program that it uses are admitted first. A version that it replaces goes to `removed/`.
    """
    name, folder = chosen_skill(program, name), Path(setup.library.folder or LIBRARY)
    earlier: list[Examination] = []
    for one in _needed_first(program, name, ()):
        current = read_library(folder)
        library = with_skill(program, one, current)
        is_known = one in current.homes and get_skill(one, current).status == "verified"
        if one != name and is_known and code_of(one, current) == code_of(one, library):
            continue
        if one not in current.homes and one in skills.__all__:
            return Examination(one, reason=f"The name {one} belongs to the API. Choose another.")
        trying = replace(setup, library=library)
        result = _refused_unseen(one, library) or _examined(
            one, ground_of(one, trying, example or program), rules
        )
        if result.passed:
            _keep(result, library, is_new=True)
        if one == name:
            return replace(result, before=earlier)
        earlier.append(result)
        if not result.passed:
            break
    return replace(
        earlier[-1],
        skill=name,
        evidence=None,
        reason=f"It uses {one}, which is refused. {result.reason}",
        before=earlier,
    )


def verify_skill(
    name: str, setup: Setup, rules: Rules = _RULES, example: str | None = None, on_record: bool = True
) -> Examination:
    """Try a skill that is in the set-up's library, and record how it went.

    With `on_record` it is tried on the scenes of its record, if it has any, and failing there withdraws it.
    Otherwise the set-up's scene is added to the record if it passes.
    """
    home_of(name, setup.library)
    if refusal := _refused_unseen(name, setup.library):
        return refusal
    recorded = recorded_grounds(name, setup) if on_record and example is None else []
    results = []
    for ground in recorded or [ground_of(name, setup, example)]:
        results.append(result := _examined(name, ground, rules))
        if not result.passed:
            if recorded:
                _keep(result, setup.library)
            return result
    for result in results:
        _keep(result, setup.library)
    return result


def replayable(name: str, setup: Setup, seed: int, example: str | None, on_record: bool) -> list[Case]:
    """That seed's trial on each scene that `verify_skill` would use."""
    if refusal := _refused_unseen(name, setup.library):
        raise InputError(f"{name} cannot be tried. {refusal.reason}")
    recorded = recorded_grounds(name, setup) if on_record and example is None else []
    skill = declaration_of(name, setup.library)
    return [draw_case(skill, *ground, seed) for ground in recorded or [ground_of(name, setup, example)]]


def with_skill(program: str, name: str, library: Library) -> Library:
    """The library as it would be with this skill of the program in a file of its own."""
    homes, tenants = (
        library.homes.get(name, [name]),
        [one for one, stems in library.homes.items() if name in stems],
    )
    if homes != [name]:
        raise InputError(
            f"{name} is already in {library.path(homes[0])}. Edit it there and verify it, or remove it first."
        )
    if (name in library.files and tenants != [name]) or name in library.unreadable:
        raise InputError(f"{library.path(name)} holds other code. Move that, or give the skill another name.")
    return replace(library, files=library.files | {name: extract(program, name)})


def _needed_first(program: str, name: str, callers: tuple[str, ...]) -> list[str]:
    if name in callers:
        cycle = " -> ".join((*callers[callers.index(name) :], name))
        raise InputError(f"These skills use each other in a cycle: {cycle}. Make one of them a plain helper.")
    used = [
        one for other in skills_used(program, name) for one in _needed_first(program, other, (*callers, name))
    ]
    return list(dict.fromkeys([*used, name]))


def _refused_unseen(name: str, library: Library) -> Examination | None:
    faults = check_program(f"from {LIBRARY} import {name}\n\nhome()\n", None, None, library)
    reason = " ".join(fault.message for fault in faults) or declaration_of(name, library).shortcoming()
    return Examination(name, reason=reason) if reason else None


def _examined(name: str, ground: Ground, rules: Rules) -> Examination:
    return examine(declaration_of(name, ground[0].library), *ground, rules)


def _keep(result: Examination, library: Library, is_new: bool = False) -> None:
    """The record names the code that was tried, so one that is edited meanwhile is not taken for verified."""
    name, folder, code = result.skill, Path(library.folder or LIBRARY), code_of(result.skill, library)
    assert result.evidence
    with locked(folder) as current:
        files, path = {}, folder / f"{library.homes[name][0]}.py"
        if is_new:
            with_skill(library.files[name], name, current)
            if current.files.get(name, library.files[name]) != library.files[name]:
                kept = shelf(folder, name)
                files[kept], result.replaced = current.files[name], str(kept)
            files[path] = library.files[name]
        elif not os.path.lexists(path):
            raise InputError(f"{path} was removed while {name} was being verified.")
        old = get_skill(name, current).record if name in current.homes else None
        scenes = (
            {one.scene: one for one in old.scenes}
            if old and ((old.code == code and not old.revoked) or not result.passed)
            else {}
        )
        if result.passed:
            scenes[result.evidence.scene] = result.evidence
        record = SkillRecord(skill=name, code=code, scenes=tuple(scenes.values()), revoked=result.reason)
        if old and old.code != code and not result.passed:
            return  # Undoing the edit should bring the verified version back.
        write_together(files | {record_path(folder, name): record.model_dump_json(indent=1) + "\n"})
        update_index(folder)
    result.path = str(path)
