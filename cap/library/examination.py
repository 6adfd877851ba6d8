"""Trying a skill until it has earned its place or lost it. The simulator's truth is the judge."""

import math
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from itertools import count

from caprig.cap.certify.ledger import timestamp
from caprig.cap.library.declaration import Declaration
from caprig.cap.library.records import Evidence, Role, Trial, Usage
from caprig.cap.library.trials import Case, draw_case
from caprig.cap.rehearsal.batch import broken, rehearse
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.goals import GoalError
from caprig.cap.rehearsal.pool import Crash, Job, Processes
from caprig.cap.rehearsal.setup import Setup
from caprig.monitors.temporal.signals import Monitoring
from caprig.robot.errors import InputError
from caprig.sim.scene.text import scene_text
from caprig.sim.seeds import LAST_FIRST_SEED

FEWEST_TRIALS, MIN_SUCCESS = 5, 0.9
_SPARE_SKIPS, _MOVED = 4, 0.01
_STILL = ("check", "holds", "observe", "wait", "say", "settle", "verdict", "look", "survey")


@dataclass(frozen=True)
class Rules:
    trials: int = 20
    first_seed: int | None = None
    """By default a fresh one, which `caprig run --first-seed` accepts too."""
    jobs: int = 1
    progress: Callable[[Iterable[Trial], int, str], Iterable[Trial]] = lambda trials, *_: trials


@dataclass
class Examination:
    skill: str
    evidence: Evidence | None = None
    """None if it was refused before any trial."""
    reason: str | None = None
    """Why it is refused."""
    case: Case | None = None
    episode: Episode | None = None
    """With `case`, the trial that shows why."""
    path: str | None = None
    """Its file, once it is in the library."""
    replaced: str | None = None
    """Where the version that it replaced is kept."""
    before: list["Examination"] = field(default_factory=list)
    """Of the skills that it uses, where they came with it."""

    @property
    def passed(self) -> bool:
        return self.reason is None

    @property
    def seed(self) -> int | None:
        return self.case.seed if self.case else None


def trial_setup(setup: Setup, seed: int) -> Setup:
    """One plain scene, with the monitors on and nothing in it that only one program would know."""
    drawn = replace(setup, goal=None).for_seed(seed)
    scene = drawn.scene.model_copy(update={"goal": None, "instruction": None})
    monitoring = Monitoring("on", setup.monitoring.thresholds)
    return replace(drawn, scene=scene, use_catalogue=True, monitoring=monitoring, fault=None)


def examine(skill: Declaration, setup: Setup, usages: Sequence[Usage], rules: Rules) -> Examination:
    if rules.trials < FEWEST_TRIALS:
        raise InputError(f"A skill needs at least {FEWEST_TRIALS} trials, not {rules.trials}.")
    examiner = _Examiner(skill, setup, usages, rules)
    trials = tuple(rules.progress(examiner.trials(), rules.trials, f"Trying {skill.name}"))
    examiner.result.evidence = Evidence(
        time=timestamp(),
        caprig=version("caprig"),
        arm=setup.cell.arm.urdf.stem,
        engine=setup.engine,
        scene=scene_text(setup.scene),
        usages=tuple(usages),
        trials=trials,
        roles=examiner.roles,
    )
    return examiner.result


def play_case(case: Case) -> Episode | GoalError:
    return _play(Job(case.program, case.setup, case.seed))


def objection(episode: Episode | GoalError) -> str | None:
    """Why a trial is no pass."""
    if isinstance(episode, GoalError):
        return f"Its promise cannot be evaluated. {str(episode).partition(': ')[2]}"
    if episode.met_at_start:
        return "Its promise already held before it ran, on every layout drawn, so keeping it shows nothing."
    failure, steps = episode.failure, episode.steps
    if not any(step.line and step.skill not in _STILL for step in steps) and (
        failure is None or failure.kind in ("checkpoint", "goal")
    ):
        return f"It does nothing: it never moved the arm. {failure.message if failure else ''}".strip()
    if episode.passed:
        return None
    return failure.message if failure else "Its promise was not kept."


class _Examiner:
    def __init__(self, skill: Declaration, setup: Setup, usages: Sequence[Usage], rules: Rules) -> None:
        self._skill, self._setup, self._usages, self._rules = skill, setup, usages, rules
        self.result = Examination(skill.name)
        self.roles: dict[str, Role] = {}

    def trials(self) -> Iterator[Trial]:
        wanted, played, failures, skipped = self._rules.trials, 0, 0, 0
        allowed = wanted - math.ceil(MIN_SUCCESS * wanted - 1e-9)
        for case, outcome in self._outcomes():
            problem, episode = objection(outcome), outcome if isinstance(outcome, Episode) else None
            if problem and not self._is_a_bug(outcome) and _does_not_apply(outcome):
                skipped += 1
                if skipped >= _SPARE_SKIPS + 2 * played:
                    self._refuse(
                        f"{skipped} of {skipped + played} trials could not test it.", problem, case, episode
                    )
                    return
                continue
            played, failures = played + 1, failures + bool(problem)
            names = tuple(body.name for body in episode.layout.objects) if episode and episode.layout else ()
            yield Trial(seed=case.seed, call=case.call, objects=names, passed=not problem, failure=problem)
            if problem and self._is_a_bug(outcome):
                self._refuse(
                    "It fails on arguments or a scene that it was not written for.", problem, case, episode
                )
            elif problem and failures > allowed:
                lead = f"{failures} of the first {played} trials failed, where {allowed} of {wanted} may."
                self._refuse(lead, problem, case, episode)
            elif episode and not problem:
                self._note_roles(case, episode)
            if self.result.reason or played == wanted:
                break
        if self.result.passed and (ignored := self._skill.ignored()):
            lead = f"It never reads `{ignored[0]}`, so it passed by luck or by a name of its own."
            self._refuse(lead, "Use the argument, or drop it.", case, episode)

    def _outcomes(self) -> Iterator[tuple[Case, Episode | GoalError]]:
        """In the order of their seeds, whatever the number of processes."""
        first, jobs = self._rules.first_seed, self._rules.jobs
        first = LAST_FIRST_SEED // 2 + secrets.randbelow(LAST_FIRST_SEED // 4) if first is None else first
        cases = (draw_case(self._skill, self._setup, self._usages, seed) for seed in count(first))
        if jobs == 1:
            yield from ((case, play_case(case)) for case in cases)
        with closing(Processes(jobs)) as pool:
            while True:
                batch = [next(cases) for _ in range(jobs)]
                work = [Job(case.program, case.setup, case.seed) for case in batch]
                ended = {job.seed: result for job, result in pool.run(_play_boxed, work)}
                for case in batch:
                    result = ended[case.seed]
                    yield (
                        case,
                        broken(case.setup, case.seed, result.message)
                        if isinstance(result, Crash)
                        else result[0],
                    )

    def _is_a_bug(self, outcome: Episode | GoalError) -> bool:
        """No matter of luck: an error in its code, or a name from the scene that it was written in."""
        if isinstance(outcome, GoalError):
            return bool(self._fixed_name(str(outcome)))
        failure = None if outcome.met_at_start else outcome.failure
        return failure is not None and failure.kind == "exception" and failure.message.startswith("In ")

    def _fixed_name(self, message: str) -> str | None:
        names = (name for entry in self._setup.scene.objects for name in entry.names(int(entry.count.max)))
        code = "\n".join(self._setup.library.bundle_of(self._skill.name).modules.values()).replace("'", '"')
        return next((name for name in names if repr(name) in message and f'"{name}"' in code), None)

    def _refuse(self, lead: str, problem: str, case: Case, episode: Episode | None) -> None:
        name = self._fixed_name(problem)
        hint = f" It has the name {name!r} written into it: take that object as an argument." if name else ""
        self.result.reason = f"{lead} Seed {case.seed}, {case.call}: {problem}{hint}"
        self.result.case, self.result.episode = case, episode

    def _note_roles(self, case: Case, episode: Episode) -> None:
        for name, bodies in case.objects.items():
            role, travels = self.roles.get(name, Role()), [episode.objects.get(body.name) for body in bodies]
            moved = any(travel and math.dist(travel.start, travel.end) > _MOVED for travel in travels)
            kinds = tuple(sorted({*role.kinds, *(body.kind for body in bodies)}))
            self.roles[name] = Role(kinds=kinds, moved=role.moved or moved)


def _does_not_apply(outcome: Episode | GoalError) -> bool:
    """The promise means nothing for these arguments or holds already, or the skill declined them unmoved."""
    if isinstance(outcome, GoalError) or outcome.met_at_start:
        return True
    steps = [step.skill for step in outcome.steps if step.line]
    return [skill for skill in steps if skill not in _STILL] == ["refuse"]


def _play(job: Job) -> Episode | GoalError:
    try:
        return rehearse(job.source, job.setup, job.seed)
    except GoalError as error:
        return error
    except InputError as error:
        return GoalError(f"The scene: {error}")


def _play_boxed(job: Job) -> tuple[Episode | GoalError]:
    """A pool would raise a bare exception."""
    return (_play(job),)
