"""The Python API. Each method does the work of a command, and returns what the command would print."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from caprig.cap.library.admission import admit
from caprig.cap.library.examination import Examination, Rules
from caprig.cap.library.folder import read_library
from caprig.cap.library.saved import list_skills
from caprig.cap.notebook.findings import Admission, Certification, Check, Skills, View
from caprig.cap.notebook.narration import Transcript, working
from caprig.cap.notebook.options import NAMES, Options, taken_by
from caprig.cap.notebook.runs import Rehearsed, Run, Solution
from caprig.cap.program.allowed import LIBRARY
from caprig.cap.program.source import clean_source, read_program
from caprig.cap.rehearsal.goal_vetting import goal_errors_as_input
from caprig.cap.rehearsal.run_folder import require_run_folder, require_writable
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.rehearsal.vetting import vet_for
from caprig.cap.repair.teaching import require_skill_name
from caprig.cap.workflows.assignment import Assignment
from caprig.cap.workflows.certification import certify
from caprig.cap.workflows.hosting import hosted, plain_errors
from caprig.cap.workflows.looking import look
from caprig.cap.workflows.options import WorkflowOptions, options_for, require_known
from caprig.cap.workflows.rehearsal import rehearse
from caprig.cap.workflows.setups import jobs_from, library_from, scene_from, setup_for, setup_from
from caprig.cap.workflows.terminal import Terminal
from caprig.robot.errors import InputError, ServiceError
from caprig.sim.scene.scene import Scene

Program = str | os.PathLike[str] | Run | Solution
"""Its text, its file, or an earlier result, which brings its scene and its goal along."""

_ONE_CALLS = ("out", "rounds")
"""A later step does not inherit these."""


class Bench:
    """A scene, a cell and a model to work with. Its options are the defaults of its methods."""

    def __init__(self, scene: str | os.PathLike[str] | None = None, /, **options: Unpack[Options]) -> None:
        with plain_errors():
            require_known(options, [name for name in NAMES if name != "out"], "Bench()")
            self._options: dict[str, object] = {**({} if scene is None else {"scene": scene}), **options}
            options_for("solve", self._options)
            scene_from(options_for("run", self._options))

    def __repr__(self) -> str:
        return f"Bench({', '.join(f'{name}={value!r}' for name, value in self._options.items())})"

    def look(self, seed: int = 0, **options: Unpack[Options]) -> View:
        """One layout of the scene, with what perception finds in it."""
        with hosted():
            require_known(options, [*taken_by("prompt"), "engine"], "look()")
            typed = options_for("look", {**self._options, **options, "first_seed": seed})
            return View(typed.first_seed, *look(typed))

    def check(self, program: Program, **options: Unpack[Options]) -> Check:
        """The static check alone."""
        with hosted():
            typed, _, source = self._prepare("check", "check()", program, options)
            return Check(source, vet_for(source, _setup(typed, program, options)))

    def run(self, program: Program, **options: Unpack[Options]) -> Run:
        """Rehearse a program on random layouts. If it fails, the result says why."""
        with working() as terminal:
            typed, chosen, source = self._prepare("run", "run()", program, options)
            return Run(rehearse(terminal, typed, source, _setup(typed, program, options)), chosen)

    def solve(self, instruction: str | None = None, **options: Unpack[Options]) -> Solution:
        """Have a model write a goal and a program, then check, rehearse and repair the program."""
        with working() as terminal:
            return self._write(terminal, "solve()", instruction, None, options)

    def teach(self, name: str, instruction: str | None = None, **options: Unpack[Options]) -> Solution:
        """Like `solve`, but the program defines the skill `name`, and the instruction is one use of it."""
        with working() as terminal:
            return self._write(terminal, "teach()", instruction, require_skill_name(name), options)

    def repair(
        self, program: Program, instruction: str | None = None, **options: Unpack[Options]
    ) -> Solution:
        """Mend a program: by other numbers first, then with a model. `rounds=0` asks none.

        A solution that has passed is returned as it is, unless something else is asked of it.
        """
        earlier = program if isinstance(program, Solution) else None
        if earlier and earlier.passed and instruction is None and not options:
            return earlier
        with working() as terminal:
            typed, chosen, source = self._prepare("repair", "repair()", program, options, may_be_empty=True)
            if earlier and instruction is None:
                # Without these words no goal would be asked for, and the earlier one may have wanted one.
                is_told = (
                    earlier._assignment.options.instruction or earlier._assignment.options.command == "solve"
                )
                instruction = earlier.instruction if is_told else None
            typed = replace(typed, instruction=_words(instruction))
            assignment = Assignment(
                typed, _setup(typed, program, options), earlier._assignment.skill if earlier else None
            )
            return _solution(terminal, assignment, chosen, source or None)

    def save_skill(self, program: Program, name: str | None = None, **options: Unpack[Options]) -> Admission:
        """Try a program's `@skill` on `seeds` other scenes and arguments, and save it if it passes."""
        with working() as terminal:
            typed, _, source = self._prepare("skills", "save_skill()", program, options, may_be_empty=True)
            if isinstance(program, Solution) and program._assignment.skill:
                name = name or program._assignment.skill
                if not program.passed:
                    return Admission(Examination(name, reason=f"Its draft has not passed. {program.reason}"))
            folder = typed.skills or Path(library_from(typed).folder or LIBRARY)
            require_writable(folder)
            typed = replace(typed, skills=None)
            scene = _scene_of(program, options) or scene_from(typed)
            setup = replace(setup_for(scene, typed), library=read_library(folder))
            rules = Rules(typed.seeds, None, jobs_from(typed), terminal.progress)
            with goal_errors_as_input():
                return Admission(
                    admit(source, setup, None if name is None else require_skill_name(name), rules)
                )

    def skills(self, **options: Unpack[Options]) -> Skills:
        """The saved skills, and where each one stands."""
        with plain_errors():
            require_known(options, ["skills"], "skills()")
            library = library_from(options_for("check", {**self._options, **options}))
            return Skills({skill.name: skill for skill in list_skills(library)})

    def certify(self, program: Program, **options: Unpack[Options]) -> Certification:
        """Try for the certificate that `caprig deploy` needs. Each attempt makes the next one harder."""
        with working() as terminal:
            typed, _, source = self._prepare("certify", "certify()", program, options)
            told = Transcript(terminal)
            attempt, folder, _ = certify(told, typed, source, _setup(typed, program, options))
            return Certification(folder, attempt, told)

    def _write(
        self, terminal: Terminal, taker: str, instruction: object, skill: str | None, options: Options
    ) -> Solution:
        typed, chosen = self._arguments("solve", taker, {}, options)
        typed = replace(typed, instruction=_words(instruction))
        return _solution(terminal, Assignment(typed, setup_from(typed, typed.instruction), skill), chosen)

    def _prepare(
        self, command: str, taker: str, program: Program, options: Options, may_be_empty: bool = False
    ) -> tuple[WorkflowOptions, dict[str, object], str]:
        """The command's options, the keywords that they came from, and the program's text."""
        earlier = program._options if isinstance(program, Rehearsed) else {}
        typed, chosen = self._arguments(command, taker, earlier, options)
        if isinstance(program, Rehearsed):
            if program.source is None and not may_be_empty:
                raise InputError(f"That result has no program. {getattr(program, 'reason', '')}")
            return typed, chosen, program.source or ""
        if isinstance(program, str) and not (program.endswith(".py") and not set("\n(#") & set(program)):
            if not (source := clean_source(program)):
                raise InputError("The program is empty.")
            return typed, chosen, source
        if not isinstance(program, str | os.PathLike):
            raise InputError(
                f"{taker} takes a program's text, its path or a result, not {type(program).__name__}."
            )
        # Path.expanduser raises on an unknown user.
        typed = replace(typed, policy=Path(os.path.expanduser(program)))  # noqa: PTH111
        if folder := library_from(typed).folder if not typed.skills else None:
            chosen["skills"] = folder
        return typed, chosen, read_program(typed.policy)

    def _arguments(
        self, command: str, taker: str, earlier: Mapping[str, object], options: Options
    ) -> tuple[WorkflowOptions, dict[str, object]]:
        require_known(options, taken_by(command), taker)
        chosen = self._options | {name: value for name, value in earlier.items() if name not in _ONE_CALLS}
        if command in ("skills", "certify"):
            # How many rehearsals to play says nothing of how much evidence these should gather.
            chosen.pop("seeds", None)
        typed = options_for(command, chosen := {**chosen, **options})
        if typed.out:
            require_writable(typed.out)
        return typed, chosen


def _words(instruction: object) -> str | None:
    if instruction is not None and not isinstance(instruction, str):
        raise InputError(f"An instruction is text, not {type(instruction).__name__}.")
    return instruction


def _scene_of(program: Program, options: Options) -> Scene | None:
    return program._setup.scene if isinstance(program, Rehearsed) and "scene" not in options else None


def _setup(typed: WorkflowOptions, program: Program, options: Options) -> Setup:
    setup = setup_from(typed, typed.instruction)
    if not isinstance(program, Rehearsed):
        return setup
    scene = _scene_of(program, options)
    if "goal" not in options and (scene or not setup.goal):
        setup = replace(setup, goal=program.goal, goal_model=program._setup.goal_model)
    return replace(setup, scene=scene or setup.scene)


def _solution(
    terminal: Terminal,
    assignment: Assignment,
    options: Mapping[str, object],
    given: str | None = None,
) -> Solution:
    out = assignment.options.out
    if out:
        require_run_folder(out)
    try:
        assignment.work(terminal, given)
    except (ServiceError, KeyboardInterrupt) as error:
        if out and assignment.outcome.failed:
            assignment.outcome.reason = str(error) or "Interrupted."
            Solution(assignment, options).save(out)
        raise
    assignment.keep_as_example(terminal)
    solution = Solution(assignment, options)
    if out:
        solution.save(out)
    return solution
