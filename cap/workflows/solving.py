"""Having a program written or repaired, then certified if that is asked for, and saved."""

from pathlib import Path

from caprig.cap.certify.attempt import CertificateAttempt
from caprig.cap.deploy.refusal import NotRunError
from caprig.cap.rehearsal.run_folder import RESULT, default_folder, require_run_folder, save
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.workflows.assignment import Assignment, tokens
from caprig.cap.workflows.certification import Certifier, files_of, summary
from caprig.cap.workflows.options import WorkflowOptions
from caprig.cap.workflows.terminal import Terminal
from caprig.cap.workflows.wording import show_rate, show_talk
from caprig.robot.errors import ServiceError

_NO_ATTEMPT = "No attempt was completed."


def solve(
    terminal: Terminal, options: WorkflowOptions, setup: Setup, given: str | None = None
) -> tuple[bool, str]:
    """Whether it passed, and the result's JSON. A `given` program is the first attempt."""
    assignment = Assignment(options, setup)
    folder = options.out or default_folder(assignment.instruction)
    certifier = Certifier(terminal, options, folder) if options.certify else None
    require_run_folder(folder)
    try:
        assignment.work(terminal, given)
    except (ServiceError, KeyboardInterrupt) as error:
        if assignment.outcome.failed:
            assignment.outcome.reason = str(error) or "Interrupted."
            _save(terminal, assignment, folder, None)
        raise
    outcome, attempt = assignment.outcome, None
    terminal.say()
    if outcome.policy is None:
        terminal.field("Not solved", outcome.reason, "red")
    else:
        show_talk(terminal, outcome.episodes[0])
        show_rate(terminal, outcome.episodes, options.min_success)
        terminal.say(
            f"  Seeds {outcome.episodes[0].seed} to {outcome.episodes[-1].seed}, which repair never saw.",
            "dim",
        )
    assignment.keep_as_example(terminal)
    terminal.field("Tokens", tokens(outcome.usage))
    refusal = _NO_ATTEMPT
    try:
        if certifier and outcome.policy is not None:
            attempt = certifier.attempt(outcome.policy, assignment.setup, assignment.goal_is_confirmed)
    except NotRunError as error:
        refusal = str(error).removeprefix("Not certified: ")
        terminal.field("Not certified", refusal, "red")
    finally:
        # The program has been paid for, whatever becomes of its certificate.
        document = _save(terminal, assignment, folder, attempt, refusal)
    is_certified = attempt is not None and attempt.certificate is not None
    return is_certified if certifier else outcome.policy is not None, document


def _save(
    terminal: Terminal,
    assignment: Assignment,
    folder: Path,
    attempt: CertificateAttempt | None,
    refusal: str = _NO_ATTEMPT,
) -> str:
    certification = {"certification": summary(attempt, refusal)}
    document = assignment.document(folder, certification if assignment.options.certify else None)
    if assignment.outcome.episodes or assignment.outcome.failed:
        terminal.note("Saving the traces and the report...")
    files = {RESULT: document, **assignment.files(folder), **(files_of(attempt) if attempt else {})}
    save(folder, files)
    names = sorted({name.replace("/", "/ ").split()[0] for name in files})
    terminal.field("Saved", f"{folder} ({', '.join(names)})")
    return document
