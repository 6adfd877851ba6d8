"""`caprig run`."""

from argparse import Namespace

from caprig.cap.cli.options import cluster_from, goal_errors_as_input, jobs_from, setup_from
from caprig.cap.cli.results import show_diagnostics, show_goal, show_rate, show_talk
from caprig.cap.cli.skills_notes import warn_of_unverified
from caprig.cap.cli.terminal import Terminal
from caprig.cap.program.source import read_program
from caprig.cap.rehearsal.batch import Rehearser
from caprig.cap.rehearsal.documents import rehearsal_summary, to_json
from caprig.cap.rehearsal.episode import Episode, Setup
from caprig.cap.rehearsal.rates import Rate
from caprig.cap.rehearsal.run_folder import POLICY, RESULT, evidence, require_writable, save
from caprig.cap.rehearsal.vetting import vet_for, vet_goal
from caprig.cap.repair.briefs import explain


def run(arguments: Namespace) -> int:
    terminal, source, setup = Terminal(arguments.json), read_program(arguments.policy), setup_from(arguments)
    if arguments.out:
        require_writable(arguments.out)
    diagnostics = vet_for(source, setup)
    show_diagnostics(terminal, arguments.policy, diagnostics)
    unverified = [] if diagnostics else warn_of_unverified(terminal, source, setup.library)
    episodes = [] if diagnostics else _rehearse(terminal, source, setup, arguments)
    brief, suspects = explain(source, setup, episodes)
    if brief:
        terminal.say(f"\n{brief}")
    findings = {
        "diagnostics": diagnostics,
        "unverified_skills": unverified,
        "brief": brief or None,
        "suspects": suspects,
    }
    document = to_json({**findings, "goal": setup.goal, **rehearsal_summary(episodes)})
    if arguments.out and episodes:
        files = evidence(source, setup, episodes, brief=brief, suspects=suspects)
        save(arguments.out, {POLICY: source, **files, RESULT: document})
        terminal.field("Saved", str(arguments.out))
    if arguments.json:
        print(document, end="")
    return (
        0
        if episodes and Rate.of(episode.counts for episode in episodes).share >= arguments.min_success
        else 1
    )


def _rehearse(terminal: Terminal, source: str, setup: Setup, arguments: Namespace) -> list[Episode]:
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    if setup.scene.variables:
        drawn = setup.for_seed(seeds[0])
        values = ", ".join(f"{name} = {value}" for name, value in drawn.constants.items())
        terminal.field(f"Seed {seeds[0]} draws", drawn.scene.instruction or values)
    with goal_errors_as_input():
        if goal := vet_goal(setup, seeds[0]):
            show_goal(terminal, goal)
        with Rehearser(setup, jobs_from(arguments), cluster_from(arguments)) as rehearser:
            episodes = list(terminal.progress(rehearser.episodes(source, seeds), len(seeds), "Rehearsing"))
    show_talk(terminal, episodes[0])
    show_rate(terminal, episodes, arguments.min_success)
    if setup.fault and not any(episode.fault for episode in episodes):
        terminal.field("Fault", f"{setup.fault} never struck: this program gave it no chance to", "yellow")
    return episodes
