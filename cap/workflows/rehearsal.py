"""Checking a program and rehearsing it on several layouts."""

from dataclasses import dataclass
from pathlib import Path

from caprig.cap.program.checks.diagnostic import Diagnostic
from caprig.cap.rehearsal.batch import Rehearser
from caprig.cap.rehearsal.documents import rehearsal_summary, to_json
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.goal_vetting import goal_errors_as_input, vet_goal
from caprig.cap.rehearsal.goals import BoundGoal
from caprig.cap.rehearsal.rates import Rate
from caprig.cap.rehearsal.run_folder import POLICY, RESULT, require_run_folder, save
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.rehearsal.vetting import vet_for
from caprig.cap.repair.briefs import explain
from caprig.cap.report.evidence import evidence
from caprig.cap.report.page import Story
from caprig.cap.workflows.checking import show_diagnostics, warn_of_unverified
from caprig.cap.workflows.options import WorkflowOptions
from caprig.cap.workflows.setups import cluster_from, jobs_from
from caprig.cap.workflows.terminal import Terminal
from caprig.cap.workflows.wording import show_goal, show_rate, show_talk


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
    frames: tuple[bytes, ...]
    """PNGs of the moments that the brief names."""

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

    def files(self, folder: Path) -> dict[str, str | bytes]:
        files = evidence(
            self.source,
            self.setup,
            self.episodes,
            Story(brief=self.brief, suspects=self.suspects, folder=folder),
        )
        return {POLICY: self.source, **files, RESULT: self.document()}


def rehearse(terminal: Terminal, options: WorkflowOptions, source: str, setup: Setup) -> Rehearsal:
    """With `options.out`, the run is saved."""
    if options.out:
        require_run_folder(options.out, source)
    diagnostics = vet_for(source, setup)
    show_diagnostics(terminal, options.policy, diagnostics)
    unverified = [] if diagnostics else warn_of_unverified(terminal, source, setup.library)
    goal, episodes = (None, []) if diagnostics else _play(terminal, options, source, setup)
    brief, suspects, frames = explain(source, setup, episodes)
    rehearsal = Rehearsal(
        source, setup, options.min_success, diagnostics, unverified, goal, episodes, brief, suspects, frames
    )
    if brief:
        terminal.say(f"\n{brief}")
    if options.out and episodes:
        save(options.out, rehearsal.files(options.out))
        terminal.field("Saved", str(options.out))
    return rehearsal


def _play(
    terminal: Terminal, options: WorkflowOptions, source: str, setup: Setup
) -> tuple[BoundGoal | None, list[Episode]]:
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    if setup.scene.variables:
        drawn = setup.for_seed(seeds[0])
        values = ", ".join(f"{name} = {value}" for name, value in drawn.constants.items())
        terminal.field(f"Seed {seeds[0]} draws", drawn.scene.instruction or values)
    with goal_errors_as_input():
        if goal := vet_goal(setup, seeds[0]):
            show_goal(terminal, goal, setup.goal_model)
        with Rehearser(setup, jobs_from(options), cluster_from(options)) as rehearser:
            episodes = list(terminal.progress(rehearser.episodes(source, seeds), len(seeds), "Rehearsing"))
    show_talk(terminal, episodes[0])
    show_rate(terminal, episodes, options.min_success)
    if setup.fault and not any(episode.fault for episode in episodes):
        terminal.field("Fault", f"{setup.fault} never struck: this program gave it no chance to", "yellow")
    return goal, episodes
