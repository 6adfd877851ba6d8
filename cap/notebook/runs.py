"""What comes of rehearsing a program, and of having one written or repaired."""

import os
from collections.abc import Mapping
from pathlib import Path
from xml.etree.ElementTree import Element

from caprig.cap.notebook.displays import (
    Shown,
    add_brief,
    add_changes,
    add_episode,
    changes,
    telling_episode,
)
from caprig.cap.notebook.narration import Transcript
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.rates import Rate
from caprig.cap.rehearsal.run_folder import RESULT, default_folder, require_writable, save
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.report.fragments import add_program, add_rates
from caprig.cap.report.markup import add
from caprig.cap.workflows.assignment import Assignment, tokens
from caprig.cap.workflows.checking import show_diagnostics, warn_of_unverified
from caprig.cap.workflows.hosting import hosted
from caprig.cap.workflows.options import options_for
from caprig.cap.workflows.rehearsal import Rehearsal
from caprig.cap.workflows.wording import show_goal, show_rate, show_talk
from caprig.robot.errors import InputError

_ORIGINS = {
    "given": "as given",
    "written": "written by the model",
    "numbers": "other numbers, found with no model",
    "patch": "patched by the model",
    "new plan": "a new plan by the model",
    "stronger model": "written by the stronger model",
}


class Rehearsed(Shown):
    source: str | None
    """The program: the one that passed, or else the last that was tried."""
    passed: bool
    episodes: list[Episode]
    brief: str
    """What went wrong and why, or nothing."""
    suspects: list[int]
    """The lines to look at, likeliest first."""
    _setup: Setup
    _options: Mapping[str, object]

    @property
    def goal(self) -> str | None:
        return self._setup.goal

    @property
    def rate(self) -> Rate | None:
        return Rate.of(episode.passed for episode in self.episodes) if self.episodes else None

    def save(self, folder: str | os.PathLike[str] | None = None) -> Path:
        """Leave the run folder that the command would, by default under `runs/`."""
        with hosted():
            path = options_for("run", {"out": folder}).out or default_folder(self._title())
            require_writable(path)
            save(path, self._files(path))
        return path

    def _title(self) -> str:
        return self._setup.scene.instruction or ""

    def _files(self, folder: Path) -> dict[str, str | bytes]:
        raise NotImplementedError

    def _add_outcome(self, root: Element, source: str, min_success: float) -> None:
        episode = telling_episode(self.episodes, self.passed, "" if self.passed else self.brief)
        add_episode(root, source, self._setup, episode, () if self.passed else self.suspects)
        if self.episodes:
            add_rates(root, self.episodes)
            show_rate(told := Transcript(), self.episodes, min_success)
            # The rate and the failures are above.
            told.lines = [line for line in told.lines[1:] if line[0]]
            show_talk(told, episode or self.episodes[0])
            told.add_to(root)


class Run(Rehearsed):
    """A program, rehearsed on several layouts."""

    source: str

    def __init__(self, rehearsal: Rehearsal, options: Mapping[str, object]) -> None:
        self._rehearsal, self._setup, self._options = rehearsal, rehearsal.setup, options
        self.source, self.passed, self.episodes = rehearsal.source, rehearsal.passed, rehearsal.episodes
        self.diagnostics, self.brief, self.suspects = (
            rehearsal.diagnostics,
            rehearsal.brief,
            rehearsal.suspects,
        )

    def _files(self, folder: Path) -> dict[str, str | bytes]:
        if not self.episodes:
            raise InputError("The static check refused the program, so there is no run to save.")
        return self._rehearsal.files(folder)

    def _opening(self, terminal: Transcript) -> None:
        if self.diagnostics:
            terminal.say("The static check refused the program.", "red")
        show_diagnostics(terminal, Path("program"), self.diagnostics)
        if self._rehearsal.unverified:
            warn_of_unverified(terminal, self.source, self._setup.library)
        if self._rehearsal.goal:
            show_goal(terminal, self._rehearsal.goal, self._setup.goal_model)
        if self._setup.fault and self.episodes and not any(episode.fault for episode in self.episodes):
            terminal.field("Fault", f"{self._setup.fault} never struck", "yellow")

    def _tell(self, terminal: Transcript) -> None:
        self._opening(terminal)
        if self.episodes:
            show_talk(terminal, self.episodes[0])
            show_rate(terminal, self.episodes, self._rehearsal.min_success)
        if self.brief:
            terminal.say(f"\n{self.brief}")

    def _show(self, root: Element) -> None:
        self._opening(told := Transcript())
        told.add_to(root)
        if self.diagnostics:
            add_program(root, self.source, None, [one.line for one in self.diagnostics])
            return
        self._add_outcome(root, self.source, self._rehearsal.min_success)
        if self.brief:
            add_brief(root, self.brief)


class Solution(Rehearsed):
    """What `solve`, `teach` or `repair` arrived at, and the attempts on the way."""

    def __init__(self, assignment: Assignment, options: Mapping[str, object]) -> None:
        outcome = assignment.outcome
        self._assignment, self._setup = assignment, assignment.setup
        self._options = options
        self.instruction, self.model = assignment.instruction, assignment.model.name
        self.usage = outcome.usage
        self.attempts, self.remedies = outcome.failed, outcome.remedies
        self.passed, self.reason = outcome.policy is not None, outcome.reason
        self.episodes, self.suspects = outcome.episodes, outcome.suspects
        last = outcome.failed[-1].source if outcome.failed else None
        self.source = outcome.policy or outcome.last_rehearsed or last
        self.brief = next((one.report for one in self.attempts if one.source == self.source), "")

    def _title(self) -> str:
        return self.instruction

    def _files(self, folder: Path) -> dict[str, str | bytes]:
        return {RESULT: self._assignment.document(folder), **self._assignment.files(folder)}

    def _opening(self, terminal: Transcript) -> None:
        assignment = self._assignment
        terminal.field("Instruction", self.instruction)
        if self._asked_a_model():
            terminal.field("Model", self.model)
            if assignment.model.caveat:
                terminal.say(f"  {assignment.model.caveat}", "yellow")
        if assignment.goal:
            show_goal(terminal, assignment.goal, self._setup.goal_model)

    def _closing(self, terminal: Transcript) -> None:
        if not self.passed:
            terminal.field("Not solved", self.reason, "red")
        elif self.episodes:
            first, last = self.episodes[0].seed, self.episodes[-1].seed
            terminal.field("Solved", f"confirmed on seeds {first} to {last}, which repair never saw", "green")
        if self._asked_a_model():
            terminal.field("Tokens", tokens(self.usage))

    def _asked_a_model(self) -> bool:
        is_own = set(self.remedies) <= {"given", "numbers"} and self.passed
        return self._assignment.goal_by_model or (bool(self._assignment.options.rounds) and not is_own)

    def _versions(self) -> list[tuple[str, str, str]]:
        """Each attempt's heading, program and report."""
        tried = [(one.source, one.report) for one in self.attempts] + [(self.source or "", "")] * self.passed
        return [
            (
                f"Attempt {number}, {_ORIGINS.get(remedy, remedy)}: {'failed' if report else 'passed'}",
                source,
                report,
            )
            for number, (remedy, (source, report)) in enumerate(zip(self.remedies, tried, strict=False), 1)
        ]

    def _tell(self, terminal: Transcript) -> None:
        self._opening(terminal)
        previous = None
        for heading, source, report in self._versions():
            terminal.say(f"\n{heading}")
            if previous is None:
                terminal.code(source)
            else:
                terminal.say("\n".join(changes(previous, source)))
            terminal.say(report)
            previous = source
        if self.passed:
            show_rate(terminal, self.episodes, self._assignment.options.min_success)
        self._closing(terminal)

    def _show(self, root: Element) -> None:
        self._opening(told := Transcript())
        told.add_to(root)
        previous, versions = None, self._versions()
        for heading, source, report in versions:
            add(add(root, "p"), "strong", heading)
            if previous is not None:
                add_changes(root, previous, source)
            elif source != self.source:
                add(details := add(root, "details"), "summary", "Its program", "note")
                add_program(details, source, None)
            if report:
                add_brief(root, report)
            previous = source
        if self.source is not None:
            if self.source != previous:
                add(add(root, "p"), "strong", "The last program that was rehearsed")
            self._add_outcome(root, self.source, self._assignment.options.min_success)
        self._closing(told := Transcript())
        told.add_to(root)
