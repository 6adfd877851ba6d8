"""What the suite keeps of an episode. A worker reduces it to this, so no trace is ever held."""

import re
from collections import Counter
from dataclasses import dataclass, field

from caprig.cap.models.interface import Usage
from caprig.cap.program.checks.diagnostic import Diagnostic
from caprig.cap.program.failure import Failure, ran_to_its_end
from caprig.cap.rehearsal.batch import broken, rehearse
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.execution import Verdict
from caprig.cap.rehearsal.goal_vetting import vet_goal
from caprig.cap.rehearsal.goals import GoalError
from caprig.cap.rehearsal.pool import Crash, Job
from caprig.cap.rehearsal.vetting import vet_for
from caprig.monitors.conditions.directions import SPOTS
from caprig.robot.errors import InputError
from caprig.robot.objects.parts import COLORS

_PARTICULARS = re.compile(rf"\b(?:{'|'.join([*SPOTS, *COLORS])})\b|-?\d+(?:\.\d+)?")


@dataclass(frozen=True)
class Asking:
    """How a model fared on one seed's instruction."""

    first_try: bool
    rounds: int
    usage: Usage
    policy: str | None
    """The last program that it wrote."""


@dataclass(frozen=True)
class Result:
    seed: int
    success: bool
    verdict: Verdict
    sim_seconds: float
    failure: Failure | None
    luck: tuple[str, ...] = ()
    """Why a pass is not to be relied on."""
    calls: dict[str, int] = field(default_factory=dict)
    failed_calls: dict[str, int] = field(default_factory=dict)
    """By skill, with the steps inside a skill, and those that a retry made good."""
    asking: Asking | None = None

    @property
    def passed(self) -> bool:
        return self.success and ran_to_its_end(self.failure)

    @property
    def is_error(self) -> bool:
        return self.failure is not None and self.failure.kind == "error"


def result_of(episode: Episode) -> Result:
    steps = list(episode.all_steps())
    luck = [mishap.message for mishap in episode.mishaps]
    luck += ["The goal held before the program began."] * episode.met_at_start
    return Result(
        episode.seed,
        bool(episode.success),
        episode.verdict,
        episode.sim_seconds,
        episode.failure,
        tuple(luck) if episode.passed else (),
        dict(Counter(step.skill for step in steps if step.line or step.error)),
        dict(Counter(step.skill for step in steps if step.error)),
    )


def cause_of(failure: Failure) -> tuple[str, int | None, str]:
    """The same for failures that differ only in their colours, spots and numbers, or in the details."""
    gist = re.split(r"(?<=\.) ", failure.message, maxsplit=1)[0]
    return failure.kind, failure.line, _PARTICULARS.sub("_", gist)


def grade(job: Job) -> Result:
    """A seed that cannot be laid out, or on which the goal makes no sense, costs only its own episode."""
    try:
        return result_of(rehearse(job.source, job.setup, job.seed))
    except (InputError, GoalError) as error:
        return lost(job, Crash(str(error)))


def lost(job: Job, crash: Crash) -> Result:
    return result_of(broken(job.setup, job.seed, crash.message))


def vet(job: Job) -> list[Diagnostic]:
    """The faults of a task's program. Those of its scene or goal are bad input."""
    try:
        vet_goal(job.setup, job.seed)
    except (InputError, GoalError) as error:
        raise InputError(f"The task {job.tag} cannot be used. {error}") from error
    return vet_for(job.source, job.setup)
