"""`caprig run`, and its work, which the Python API shares."""

from argparse import Namespace
from dataclasses import dataclass

from caprig.cap.cli.options import cluster_from, goal_errors_as_input, jobs_from, setup_from
from caprig.cap.cli.results import show_diagnostics, show_goal, show_rate, show_talk
from caprig.cap.cli.skills_notes import warn_of_unverified
from caprig.cap.cli.terminal import Terminal
from caprig.cap.program.diagnostic import Diagnostic
from caprig.cap.program.source import read_program
from caprig.cap.rehearsal.batch import Rehearser
from caprig.cap.rehearsal.documents import rehearsal_summary, to_json
from caprig.cap.rehearsal.episode import Episode, Setup
from caprig.cap.rehearsal.goals import BoundGoal
from caprig.cap.rehearsal.rates import Rate
from caprig.cap.rehearsal.run_folder import POLICY, RESULT, require_run_folder, save
from caprig.cap.rehearsal.vetting import vet_for, vet_goal
from caprig.cap.repair.briefs import explain
from caprig.cap.report.evidence import evidence


@dataclass(frozen=True)
class Rehearsal:
    source: str
    setup: Setup
    min_success: float
    diagnostics: list[Diagnostic]
    unverified: list[str]
    goal: BoundGoal | None
    episodes: list[Episode]
    brief: str
    suspects: list[int]

    @property
    def passed(self) -> bool:
        return bool(self.episodes) and Rate.of(one.passed for one in self.episodes).share >= self.min_success

    def document(self) -> str:
        findings = {
            "diagnostics": self.diagnostics,
            "unverified_skills": self.unverified,
            "brief": self.brief or None,
            "suspects": self.suspects,
        }
        return to_json({**findings, "goal": self.setup.goal, **rehearsal_summary(self.episodes)})

    def files(self) -> dict[str, str | bytes]:
        files = evidence(self.source, self.setup, self.episodes, brief=self.brief, suspects=self.suspects)
        return {POLICY: self.source, **files, RESULT: self.document()}


def run(arguments: Namespace) -> int:
    terminal, source, setup = Terminal(arguments.json), read_program(arguments.policy), setup_from(arguments)
    if arguments.out:
        require_run_folder(arguments.out, source)
    rehearsal = rehearse(terminal, arguments, source, setup)
    if rehearsal.brief:
        terminal.say(f"\n{rehearsal.brief}")
    if arguments.out and rehearsal.episodes:
        save(arguments.out, rehearsal.files())
        terminal.field("Saved", str(arguments.out))
    if arguments.json:
        print(rehearsal.document(), end="")
    return 0 if rehearsal.passed else 1


def rehearse(terminal: Terminal, arguments: Namespace, source: str, setup: Setup) -> Rehearsal:
    diagnostics = vet_for(source, setup)
    show_diagnostics(terminal, arguments.policy, diagnostics)
    unverified = [] if diagnostics else warn_of_unverified(terminal, source, setup.library)
    goal, episodes = (None, []) if diagnostics else _play(terminal, arguments, source, setup)
    brief, suspects = explain(source, setup, episodes)
    return Rehearsal(
        source, setup, arguments.min_success, diagnostics, unverified, goal, episodes, brief, suspects
    )


def _play(
    terminal: Terminal, arguments: Namespace, source: str, setup: Setup
) -> tuple[BoundGoal | None, list[Episode]]:
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    if setup.scene.variables:
        drawn = setup.for_seed(seeds[0])
        values = ", ".join(f"{name} = {value}" for name, value in drawn.constants.items())
        terminal.field(f"Seed {seeds[0]} draws", drawn.scene.instruction or values)
    with goal_errors_as_input():
        if goal := vet_goal(setup, seeds[0]):
            show_goal(terminal, goal, setup.goal_model)
        with Rehearser(setup, jobs_from(arguments), cluster_from(arguments)) as rehearser:
            episodes = list(terminal.progress(rehearser.episodes(source, seeds), len(seeds), "Rehearsing"))
    show_talk(terminal, episodes[0])
    show_rate(terminal, episodes, arguments.min_success)
    if setup.fault and not any(episode.fault for episode in episodes):
        terminal.field("Fault", f"{setup.fault} never struck: this program gave it no chance to", "yellow")
    return goal, episodes
