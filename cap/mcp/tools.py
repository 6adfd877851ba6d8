"""What an agent can ask for. No tool reaches a real arm."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from caprig.cap.certify.authorship import goal_author
from caprig.cap.deploy.refusal import NotRunError
from caprig.cap.library.folder import read_library
from caprig.cap.library.offers import offered_skills
from caprig.cap.models.prompt import system_text
from caprig.cap.program.allowed import LIBRARY
from caprig.cap.program.source import clean_source
from caprig.cap.program.trust import require_confinement
from caprig.cap.rehearsal.documents import to_json
from caprig.cap.rehearsal.recording import record_episode
from caprig.cap.rehearsal.run_folder import POLICY, RESULT, RUNS, default_folder, save
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.report.annotation import annotated
from caprig.cap.report.stored import read_run
from caprig.cap.workflows.certification import certify, summary
from caprig.cap.workflows.checking import check
from caprig.cap.workflows.looking import look
from caprig.cap.workflows.options import (
    OPTIONS,
    Option,
    WorkflowOptions,
    options_for,
    read_option,
    require_known,
    taken_by,
)
from caprig.cap.workflows.rehearsal import rehearse
from caprig.cap.workflows.setups import setup_from
from caprig.cap.workflows.skill_trials import Trials
from caprig.cap.workflows.solving import solve
from caprig.cap.workflows.terminal import Terminal
from caprig.robot.errors import InputError
from caprig.robot.io.bounds import require_readable, require_within

AGENT = "an agent, through MCP"
_WITHHELD = ("ray", "certify")


class Answer(NamedTuple):
    document: str
    """The command's JSON."""
    pictures: tuple[bytes, ...] = ()
    """PNGs."""


class Call(NamedTuple):
    terminal: Terminal
    options: WorkflowOptions
    program: str
    given: Mapping[str, Any]


@dataclass(frozen=True)
class Tool:
    command: str
    description: str
    work: Callable[[Call], Answer]
    extras: Mapping[str, Option]
    writes: bool = True

    @property
    def options(self) -> dict[str, Option]:
        return {**self.extras, **{k: v for k, v in taken_by(self.command).items() if k not in _WITHHELD}}

    def call(self, name: str, terminal: Terminal, given: Mapping[str, Any]) -> Answer:
        require_known(given, self.options, name)
        options, program = options_for(self.command, given), ""
        if "program" in self.extras:
            if not isinstance(text := given.get("program"), str) or not (program := clean_source(text)):
                raise InputError(f"{name} needs `program`: the program's text.")
            if self.writes:
                require_confinement("an agent")
        require_within(options.skills or Path(LIBRARY))
        if self.writes:
            require_within(options.out or Path(RUNS))
        for model in filter(None, (options.model, options.stronger_model)):
            require_readable(Path() if options.base_url else Path(model).expanduser())
        return self.work(Call(terminal, options, program, given))


def _setup(options: WorkflowOptions) -> Setup:
    setup = setup_from(options, options.instruction)
    return replace(setup, goal_model=AGENT) if options.goal and setup.goal != setup.scene.goal else setup


def _look(call: Call) -> Answer:
    options = call.options
    if call.given.get("seed") is not None:
        options = options_for("look", {**call.given, "first_seed": call.given["seed"]})
    (objects, picture), setup = look(options, only_nameable=True), setup_from(options)
    drawn = setup.for_seed(options.first_seed)
    document = {
        "seed": options.first_seed,
        "instruction": drawn.scene.instruction,
        "goal": drawn.goal,
        "constants": drawn.constants,
        "objects": objects,
        "skills": [skill.stub for skill in offered_skills(setup.library)],
        "api": system_text(),
    }
    return Answer(to_json(document), (picture,))


def _check(call: Call) -> Answer:
    return Answer(to_json({"diagnostics": check(call.terminal, call.options, call.program)}))


def _run(call: Call) -> Answer:
    rehearsal = rehearse(call.terminal, call.options, call.program, _setup(call.options))
    played = sorted((one for one in rehearsal.episodes if one.trace), key=lambda one: one.passed)
    last = (
        _last_look(call.program, rehearsal.setup, played[0].seed) if played and not rehearsal.frames else ()
    )
    return Answer(rehearsal.document(), rehearsal.frames or last)


def _repair(call: Call) -> Answer:
    options = call.options
    # The agent is a model itself, so no other is asked unless it names one.
    if not (options.model or options.base_url or call.given.get("rounds")):
        options = replace(options, rounds=0)
    _, document = solve(call.terminal, options, _setup(options), call.program)
    return Answer(document, _picture_of(Path(json.loads(document)["out"])))


def _add_skill(call: Call) -> Answer:
    library, name = read_library(call.options.skills or Path(LIBRARY)), call.given.get("name")
    names = [] if name is None else [str(read_option("name", _NAME, name))]
    results = Trials(call.terminal, call.options, library).add(call.options.policy, call.program, names)
    # Such a command names the program's file, and there is none.
    return Answer(to_json({"folder": library.folder, "skills": [one | {"replay": None} for one in results]}))


def _certify(call: Call) -> Answer:
    setup = _setup(call.options)
    try:
        goal_author(setup, is_confirmed=False)
    except NotRunError as error:
        folder = call.options.out or default_folder("certify")
        reason = f"{error}. That is for a person to do. The program is {folder / POLICY}."
        document = to_json({**summary(None, reason), "diagnostics": [], "goal": setup.goal, "out": folder})
        save(folder, {POLICY: call.program, RESULT: document})
        return Answer(document)
    attempt, folder, document = certify(call.terminal, call.options, call.program, setup)
    return Answer(document, _picture_of(folder) if attempt else ())


def _picture_of(folder: Path) -> tuple[bytes, ...]:
    if not any(folder.glob("traces/*")):
        return ()
    run = read_run(folder)
    return _last_look(run.source, run.setup, run.default_seed())


def _last_look(source: str, setup: Setup, seed: int) -> tuple[bytes, ...]:
    looks = record_episode(source, setup, seed).looks[-1:]
    return tuple(annotated(one.frames[0], one.seen, setup.cell.work_area) for one in looks)


_PROGRAM, _NAME = (
    {"program": Option("the program's text")},
    Option("which skill (default: all that it defines)"),
)
TOOLS = {
    "look": Tool(
        "look",
        "Start here. Gives the API reference, the saved skills, and one layout's objects and picture.",
        _look,
        {"seed": replace(OPTIONS["first_seed"], help="which layout (default: 0)")},
        writes=False,
    ),
    "check": Tool("check", "Check a program without running it.", _check, _PROGRAM, writes=False),
    "run": Tool(
        "run",
        "Rehearse a program on random layouts. A failure comes with a brief and its key frames.",
        _run,
        _PROGRAM,
    ),
    "repair": Tool(
        "repair",
        "Find why a program fails, and try other numbers in it. Another model is asked only if one is named.",
        _repair,
        _PROGRAM,
    ),
    "add_skill": Tool(
        "skills",
        "Try a program's @skill on other layouts and arguments, and save it if it keeps its promise.",
        _add_skill,
        {**_PROGRAM, "name": _NAME},
    ),
    "certify": Tool(
        "certify",
        "Try for the certificate that a person needs to deploy a program. Each try makes the next harder. "
        "It is for the scene's own goal: one that you wrote must be certified by a person.",
        _certify,
        _PROGRAM,
    ),
}
