"""What the other commands do and say about the user's skills."""

from caprig.cap.deploy.refusal import NotRunError
from caprig.cap.library.admission import verify_skill
from caprig.cap.library.examination import Examination, Rules
from caprig.cap.library.examples import keep_example
from caprig.cap.library.saved import unverified
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.workflows.terminal import Terminal
from caprig.robot.errors import InputError


def verify_first(terminal: Terminal, source: str, setup: Setup, jobs: int) -> None:
    """Before a certificate: tries each unverified skill as this program uses it. Raises if one fails."""
    for skill in unverified(setup.library, source, setup.goal or ""):
        terminal.field("Unverified skill", f"{skill.name}. {skill.note} It is verified first.", "yellow")
        examination = verify_skill(skill.name, setup, Rules(jobs=jobs, progress=terminal.progress), source)
        if not examination.passed:
            replay = (
                f"`caprig skills verify {skill.name} --example POLICY --scene SCENE --replay "
                f"{examination.seed}`"
            )
            hint = f" {replay} plays that trial again." if examination.case else ""
            raise NotRunError(f"Not certified: the skill {skill.name} is refused. {examination.reason}{hint}")
        show_examination(terminal, examination)


def remember(terminal: Terminal, instruction: str | None, source: str, setup: Setup) -> None:
    """Keeps a confirmed program as an example, if there is a library. Failing to is only worth a note."""
    try:
        if path := keep_example(instruction, source, setup):
            terminal.note(f"Kept as an example for models: {path}")
    except InputError as error:
        terminal.note(f"It is not kept as an example. {error}")


def show_examination(terminal: Terminal, examination: Examination) -> None:
    if examination.passed:
        text = f"{examination.skill} ({examination.path}) passed {examination.evidence}"
        terminal.field("Verified", f"{text}, by the simulator's true state", "green")
        if examination.replaced:
            earlier = f"the earlier {examination.skill}, which is kept as {examination.replaced}"
            terminal.field("Replaced", earlier, "yellow")
    else:
        terminal.field("Refused", f"{examination.skill}. {examination.reason}", "red")
