"""The work of `caprig certify`, for a program that may have no file."""

from argparse import Namespace
from pathlib import Path

from caprig.cap.certify.attempt import Attempt
from caprig.cap.cli.certify import Certifier, files_of, require_goal, summary
from caprig.cap.cli.options import goal_errors_as_input
from caprig.cap.cli.results import show_diagnostics, show_goal
from caprig.cap.cli.terminal import Terminal
from caprig.cap.rehearsal.documents import rehearsal_summary, to_json
from caprig.cap.rehearsal.episode import Setup
from caprig.cap.rehearsal.run_folder import POLICY, RESULT, default_folder, evidence, require_writable, save
from caprig.cap.rehearsal.vetting import vet_for, vet_goal
from caprig.cap.repair.loop import PRACTICE_SEEDS


def certify(
    terminal: Terminal, arguments: Namespace, source: str, setup: Setup
) -> tuple[Attempt | None, Path, str]:
    """Returns the attempt, the folder that it is saved in, and the result's JSON."""
    folder = arguments.out or default_folder(f"certify {arguments.policy.stem}")
    certifier = Certifier(terminal, arguments, folder, arguments.seeds)
    require_writable(folder)
    with goal_errors_as_input():
        show_goal(terminal, require_goal(vet_goal(setup, PRACTICE_SEEDS[0])))
    diagnostics = vet_for(source, setup)
    show_diagnostics(terminal, arguments.policy, diagnostics)
    attempt = None if diagnostics else certifier.attempt(source, setup)
    episodes = attempt.stages[0].played if attempt else []
    document = to_json(
        {
            **summary(attempt, "The static check refused the program."),
            "diagnostics": diagnostics,
            "goal": setup.goal,
            "out": folder,
            **rehearsal_summary(episodes),
        }
    )
    files = {**evidence(source, attempt.setup, episodes), **files_of(attempt)} if attempt else {}
    save(folder, {POLICY: source, **files, RESULT: document})
    terminal.field("Saved", str(folder))
    return attempt, folder, document
