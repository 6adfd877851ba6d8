"""Adding skills to a library, and verifying them."""

import shlex
from dataclasses import replace
from pathlib import Path

from caprig.cap.library.admission import admit, replayable, verify_skill, with_skill
from caprig.cap.library.declaration import declarations_in
from caprig.cap.library.examination import Examination, Rules, objection, play_case
from caprig.cap.library.extraction import chosen_skill, outermost_of
from caprig.cap.library.folder import stem_in
from caprig.cap.library.saved import home_of
from caprig.cap.library.trials import Case
from caprig.cap.ownership import write_outputs
from caprig.cap.program.allowed import LIBRARY
from caprig.cap.program.library import Library
from caprig.cap.program.source import read_program
from caprig.cap.rehearsal.documents import Document, episode_summary
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.goal_vetting import goal_errors_as_input
from caprig.cap.rehearsal.run_folder import require_writable
from caprig.cap.repair.briefs import episode_brief
from caprig.cap.workflows.options import WorkflowOptions
from caprig.cap.workflows.setups import jobs_from, scene_from, setup_for
from caprig.cap.workflows.skill_notes import show_examination
from caprig.cap.workflows.terminal import Terminal
from caprig.robot.errors import InputError
from caprig.sim.scene.text import scene_text

_REPEATED = ("skills", "scene", "example", "cell", "arm", "thresholds")


class Trials:
    def __init__(
        self, terminal: Terminal, options: WorkflowOptions, library: Library, replay: int | None = None
    ) -> None:
        """With the seed of a trial to `replay`, nothing is recorded."""
        self._seed = replay
        self._terminal, self._options, self._library = terminal, options, library
        plain = replace(options, skills=None)
        self._setup = replace(setup_for(scene_from(options), plain), library=library)
        self._rules = Rules(options.seeds, None, jobs_from(options), terminal.progress)
        self._example = read_program(options.example) if options.example else None
        for folder in (options.out, library.folder and replay is None and Path(library.folder)):
            if folder:
                require_writable(folder)

    def add(self, path: Path, source: str, names: list[str]) -> list[Document]:
        """By default every skill in the file. One that is in the library already is verified where it is."""
        try:
            defined = list(declarations_in(source))
            names = [chosen_skill(source, name) for name in names or defined or [""]]
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        if stem_in(self._library, path):
            return self.verify(names)
        results = []
        # One that another uses is admitted along with it.
        for name in outermost_of(source, names) or names:
            with goal_errors_as_input():
                if self._seed is None:
                    examination = admit(source, self._setup, name, self._rules, self._example)
                    for one in (*examination.before, examination):
                        results.append(self._report(one, ["add", str(path)]))
                else:
                    library = self._library
                    for other in defined:
                        library = with_skill(source, other, library)
                    results.append(self._replay(name, library, self._example or source, self._seed))
        return results

    def verify(self, names: list[str]) -> list[Document]:
        for name in names:
            home_of(name, self._library)
        if not (names := names or list(self._library.homes)):
            self._terminal.say(f"There are no skills in {self._library.folder or LIBRARY}.")
        results, on_record = [], self._options.scene is None
        for name in names:
            with goal_errors_as_input():
                if self._seed is not None:
                    results.append(self._replay(name, self._library, self._example, self._seed))
                    continue
                try:
                    examination = verify_skill(name, self._setup, self._rules, self._example, on_record)
                except InputError as error:
                    if len(names) == 1:
                        raise
                    examination = Examination(name, reason=str(error))
            results.append(self._report(examination, ["verify"]))
        return results

    def _report(self, examination: Examination, command: list[str]) -> Document:
        show_examination(self._terminal, examination)
        replay, case, given = None, examination.case, vars(self._options)
        if case:
            options = [part for key in _REPEATED if given[key] for part in (f"--{key}", str(given[key]))]
            options += ["--engine", given["engine"]] * (given["engine"] != "mujoco")
            replay = shlex.join(
                ["caprig", "skills", *command, examination.skill, *options, "--replay", str(case.seed)]
            )
            self._terminal.field("Replay", replay)
            self._save(examination.skill, case)
        return {
            "name": examination.skill,
            "passed": examination.passed,
            "reason": examination.reason,
            "seed": examination.seed,
            "replay": replay,
            "file": examination.path,
            "replaced": examination.replaced,
            "evidence": examination.evidence and examination.evidence.model_dump(mode="json"),
        }

    def _replay(self, name: str, library: Library, example: str | None, seed: int) -> Document:
        terminal, options, problem, episode = self._terminal, self._options, None, None
        setup = replace(self._setup, library=library)
        for case in replayable(name, setup, seed, example, options.scene is None):
            outcome = play_case(case)
            problem, episode = objection(outcome), outcome if isinstance(outcome, Episode) else None
            terminal.field(f"Seed {case.seed}", case.call)
            terminal.field(
                "Failed" if problem else "Passed",
                problem or "It kept its promise.",
                "red" if problem else "green",
            )
            if problem:
                if episode and episode.failure:
                    terminal.say(f"\n{episode_brief(case.program, episode)}")
                break
        self._save(name, case)
        summary = episode and episode_summary(episode)
        return {
            "name": name,
            "passed": not problem,
            "reason": problem,
            "seed": case.seed,
            "call": case.call,
            "episode": summary,
        }

    def _save(self, name: str, case: Case) -> None:
        if out := self._options.out:
            folder = out / f"{name}-{case.seed}"
            sources = case.setup.library.document(case.program)["files"]
            program, scene = folder / "trial.py", folder / "trial.yaml"
            files = {folder / LIBRARY / f"{stem}.py": source for stem, source in sources.items()}
            write_outputs({**files, scene: scene_text(case.setup.scene), program: case.program})
            command = ["caprig", "run", str(program), "--scene", str(scene), "--first-seed", str(case.seed)]
            self._terminal.field("Saved", f"{folder}, for `{shlex.join(command)} --seeds 1`")
