"""`caprig skills`."""

from argparse import Namespace
from pathlib import Path

from caprig.cap.cli.arguments import options_of
from caprig.cap.library.folder import find_library, read_library
from caprig.cap.library.saved import SavedSkill, dependants, get_skill, home_of, list_skills, remove_skill
from caprig.cap.program.allowed import LIBRARY
from caprig.cap.program.library import Library
from caprig.cap.program.slicing import closed_up
from caprig.cap.program.source import read_program
from caprig.cap.rehearsal.documents import Document, to_json
from caprig.cap.workflows.skill_trials import Trials
from caprig.cap.workflows.terminal import Terminal
from caprig.robot.errors import InputError

_NEEDS = {"show": "a skill's name", "remove": "a skill's name", "add": "the file that defines the skill"}
_STYLES = {"verified": "green", "unverified": "yellow", "changed": "yellow"}


def run(arguments: Namespace) -> int:
    terminal, action, names = Terminal(arguments.json), arguments.action, arguments.names
    if action in _NEEDS and not names:
        raise InputError(f"`caprig skills {action}` needs {_NEEDS[action]}.")
    library = (
        read_library(arguments.skills or Path(LIBRARY)) if action == "add" else find_library(arguments.skills)
    )
    passed = True
    if action in ("add", "verify"):
        trials = Trials(terminal, options_of(arguments), library, arguments.replay)
        if action == "add":
            results = trials.add(path := Path(names[0]), read_program(path), names[1:])
        else:
            results = trials.verify(names)
        document, passed = {"skills": results}, all(result["passed"] for result in results)
    else:
        for name in names:
            home_of(name, library)
        document = {"list": _list, "show": _show, "remove": _remove}[action](terminal, library, names)
    if arguments.json:
        print(to_json({"folder": library.folder, **document}), end="")
    return 0 if passed else 1


def _list(terminal: Terminal, library: Library, names: list[str]) -> Document:
    every = list_skills(library)
    skills = [skill for skill in every if not names or skill.name in names]
    for skill in skills:
        _headline(terminal, skill)
        if skill.declaration and skill.declaration.doc:
            terminal.say(f"  {skill.declaration.doc.splitlines()[0]}")
        terminal.say(f"  {skill.path}. {skill.note}", "dim")
    for problem in library.unreadable.values():
        terminal.say(problem, "red")
    if not skills:
        terminal.say(
            f"There are no skills in {library.folder or LIBRARY}. `caprig skills add FILE` admits one."
        )
    elif any(skill.status in ("unverified", "changed") for skill in skills):
        terminal.say("\nModels are offered only verified skills. `caprig skills verify NAME` tries one.")
    return {"skills": [_summary(skill, every) for skill in skills], "unreadable": library.unreadable}


def _show(terminal: Terminal, library: Library, names: list[str]) -> Document:
    shown, every = [], list_skills(library)
    for skill in (get_skill(name, library) for name in names):
        summary = _summary(skill, every)
        _headline(terminal, skill)
        terminal.field("File", skill.path)
        terminal.code(skill.source)
        for label, key in (("Uses", "uses"), ("Used by", "used_by")):
            if summary[key]:
                terminal.field(label, ", ".join(summary[key]))
        terminal.field("Status", skill.note)
        for evidence in skill.record.scenes if skill.record else ():
            terminal.field(
                f"On {evidence.time}", f"{evidence.arm} in {evidence.engine}, caprig {evidence.caprig}"
            )
            for trial in evidence.trials:
                outcome = "passed" if trial.passed else f"failed: {trial.failure}"
                terminal.say(f"  seed {trial.seed}  {trial.call}  {outcome}", "" if trial.passed else "red")
        source = closed_up(skill.source)
        shown.append(
            summary | {"source": source, "record": skill.record and skill.record.model_dump(mode="json")}
        )
    return {"skills": shown}


def _remove(terminal: Terminal, library: Library, names: list[str]) -> Document:
    removed = []
    for name in dict.fromkeys(names):
        removal = remove_skill(name, library)
        terminal.field("Removed", f"{name}. `caprig skills add {removal.kept_at} {name}` brings it back.")
        if left := [other for other in removal.dependants if other not in names]:
            terminal.field("Warning", f"these skills use it, and no longer work: {', '.join(left)}", "yellow")
        removed.append({"name": name, "kept_at": removal.kept_at, "dependants": left})
    return {"removed": removed}


def _headline(terminal: Terminal, skill: SavedSkill) -> None:
    label = skill.declaration.signature if skill.declaration else skill.name
    terminal.field(label, skill.status, _STYLES.get(skill.status, "red"))


def _summary(skill: SavedSkill, every: list[SavedSkill]) -> Document:
    declared = skill.declaration
    return {
        "name": skill.name,
        "file": skill.path,
        "status": skill.status,
        "note": skill.note,
        "signature": declared and declared.signature,
        "doc": declared and declared.doc,
        "ensures": declared and declared.ensures,
        "uses": skill.uses,
        "used_by": dependants(skill.name, every),
    }
