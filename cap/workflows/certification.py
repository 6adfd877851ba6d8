"""One attempt at a certificate."""

import shlex
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from caprig.cap.certify.attempt import CertificateAttempt, Claim, is_earned
from caprig.cap.certify.certificate import Origin
from caprig.cap.certify.copies import CELL, SCENE, SKILLS, THRESHOLDS
from caprig.cap.certify.sampling import main_demand
from caprig.cap.library.examination import Rules
from caprig.cap.rehearsal.documents import Document, rehearsal_summary, to_json
from caprig.cap.rehearsal.goal_vetting import goal_errors_as_input, vet_goal
from caprig.cap.rehearsal.goals import BoundGoal
from caprig.cap.rehearsal.run_folder import POLICY, RESULT, default_folder, require_run_folder, save
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.rehearsal.vetting import vet_for
from caprig.cap.repair.briefs import episode_brief
from caprig.cap.repair.loop import PRACTICE_SEEDS
from caprig.cap.report.evidence import evidence, traces
from caprig.cap.report.page import Story
from caprig.cap.workflows.checking import show_diagnostics
from caprig.cap.workflows.options import WorkflowOptions
from caprig.cap.workflows.setups import jobs_from
from caprig.cap.workflows.skill_notes import remember, verify_first
from caprig.cap.workflows.terminal import Terminal
from caprig.cap.workflows.wording import show_goal
from caprig.robot.errors import InputError
from caprig.robot.extras import missing_extra
from caprig.robot.io.documents import built_in_or_file
from caprig.robot.model.cell import CELLS
from caprig.robot.model.profile import ARMS


def certify(
    terminal: Terminal, options: WorkflowOptions, source: str, setup: Setup
) -> tuple[CertificateAttempt | None, Path, str]:
    """The attempt, the folder that it is saved in, and the result's JSON."""
    folder = options.out or default_folder(f"certify {options.policy.stem}")
    certifier = Certifier(terminal, options, folder, options.seeds or None)
    require_run_folder(folder, source)
    with goal_errors_as_input():
        show_goal(terminal, require_goal(vet_goal(setup, PRACTICE_SEEDS[0])), setup.goal_model)
    diagnostics = vet_for(source, setup)
    show_diagnostics(terminal, options.policy, diagnostics)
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
    files = (
        {**evidence(source, attempt.setup, episodes, Story(folder=folder)), **files_of(attempt)}
        if attempt
        else {}
    )
    save(folder, {POLICY: source, **files, RESULT: document})
    terminal.field("Saved", str(folder))
    return attempt, folder, document


@dataclass(frozen=True)
class Certifier:
    """Making one refuses whatever can be refused before any work is done."""

    terminal: Terminal
    options: WorkflowOptions
    folder: Path
    episodes: int | None = None

    def __post_init__(self) -> None:
        claim = self._claim
        if self.options.fault:
            raise InputError("A certificate is earned without faults, so --certify cannot go with --fault.")
        if not 0 < claim.min_success < 1:
            raise InputError("For a certificate, --min-success must be above 0 and under 1.")
        main_demand(claim.min_success, claim.confidence, 1)
        if find_spec("pybullet") is None:
            raise missing_extra("A certificate's cross-check", "pybullet")

    @property
    def _claim(self) -> Claim:
        return Claim(self.options.min_success, self.options.confidence, self.episodes)

    def attempt(self, source: str, setup: Setup, goal_is_confirmed: bool = False) -> CertificateAttempt:
        terminal, options = self.terminal, self.options
        verify_first(terminal, source, setup, jobs_from(options, Rules.trials))
        origin = Origin(
            cell=_lasting_name(options.cell or "built_in", CELLS, "cell"),
            arm=options.arm and _lasting_name(options.arm, ARMS, "arm"),
        )
        with goal_errors_as_input():
            attempt = CertificateAttempt(source, setup, self._claim, origin, goal_is_confirmed)
        main, cross = (stage.demand for stage in attempt.stages)
        terminal.field(
            f"Attempt {attempt.number} on this program or task",
            f"it needs {main.needed} of {main.episodes} fresh layouts, then {cross.needed} of "
            f"{cross.episodes} in PyBullet, and spends {100 * attempt.risk:.2g}% of the "
            f"{100 * (1 - options.confidence):.3g}% chance of error",
        )
        with goal_errors_as_input():
            attempt.run(jobs_from(options, max(main.episodes, cross.episodes)), terminal.progress)
        if attempt.certificate:
            terminal.field("Certified", str(attempt.certificate), "green")
            terminal.field("Goal written by", attempt.certificate.goal_author)
            if options.command == "certify":
                remember(terminal, None, source, setup)
        else:
            terminal.field("Not certified", attempt.reason or "", "red")
        if attempt.decisive:
            engine, episode = attempt.decisive
            if episode.failure:
                terminal.say(f"\n{episode_brief(source, episode)}\n")
            paths = [str(self.folder / name) for name in (POLICY, SCENE, CELL, THRESHOLDS)]
            command = ["caprig", "run", paths[0], "--scene", paths[1], "--cell", paths[2]]
            command += ["--thresholds", paths[3], *["--no-catalogue"] * (not setup.use_catalogue)]
            if setup.library.bundle(source, setup.goal or "").modules:
                command += ["--skills", str(self.folder / SKILLS)]
            terminal.field(
                "Replay", shlex.join([*command, "--engine", engine, "--replay", str(episode.seed)])
            )
        return attempt


def require_goal(goal: BoundGoal | None) -> BoundGoal:
    if goal is None:
        raise InputError("A certificate is for a goal. Give one with --goal, or in the scene file.")
    if goal.holds_at_start:
        raise InputError(f"The goal already holds at the start ({goal.condition}), so it earns nothing.")
    return goal


def summary(attempt: CertificateAttempt | None, otherwise: str) -> Document:
    """`otherwise` is why there was no attempt."""
    if attempt is None:
        return {"certified": False, "reason": otherwise, "attempt": None, "samples": [], "certificate": None}
    return {
        "certified": attempt.certificate is not None,
        "reason": attempt.reason,
        "attempt": attempt.number,
        "samples": [stage.sample.model_dump() | {"played": len(stage.played)} for stage in attempt.stages],
        "certificate": attempt.certificate and attempt.certificate.model_dump(mode="json"),
    }


def files_of(attempt: CertificateAttempt) -> dict[str, str | bytes]:
    """With the traces of the episodes that count against it."""
    played = [episode for stage in attempt.stages for episode in stage.played]
    return {**attempt.files(), **traces([e for e in played if e.mishaps or not is_earned(e)])}


def _lasting_name(name: str, built_ins: Path, what: str) -> str:
    """One that means the same from any folder."""
    path = built_in_or_file(name, built_ins, what)
    return path.stem if path.parent == built_ins else str(path.absolute())
