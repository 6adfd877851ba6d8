"""One attempt at a certificate: recorded first, then played until it is won or lost."""

from collections.abc import Callable, Iterable
from contextlib import closing
from dataclasses import dataclass, field, replace
from importlib.metadata import version
from pathlib import Path

from caprig.cap.certify.authorship import goal_author
from caprig.cap.certify.bindings import bindings
from caprig.cap.certify.certificate import Certificate, Origin, Sample
from caprig.cap.certify.copies import EPISODES, copies_of, skill_copies
from caprig.cap.certify.ledger import Ledger, timestamp
from caprig.cap.certify.sampling import Demand, cross_check_demand, error_share, fresh_seed, main_demand
from caprig.cap.deploy.refusal import NotRunError
from caprig.cap.library.saved import unverified
from caprig.cap.rehearsal.batch import Rehearser
from caprig.cap.rehearsal.documents import episode_summary, to_json
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.rates import Rate
from caprig.cap.rehearsal.run_folder import CERTIFICATE
from caprig.cap.rehearsal.setup import Setup
from caprig.monitors.temporal.signals import Monitoring
from caprig.robot.model.fingerprint import digest
from caprig.sim.engines.names import Engine

Progress = Callable[[Iterable[Episode], int, str], Iterable[Episode]]


@dataclass(frozen=True)
class Claim:
    min_success: float = 0.9
    confidence: float = 0.95
    episodes: int | None = None
    """By default, as many as survive a few failures."""


@dataclass
class Stage:
    engine: Engine
    label: str
    first_seed: int
    demand: Demand
    played: list[Episode] = field(default_factory=list)

    @property
    def sample(self) -> Sample:
        return Sample(
            engine=self.engine,
            first_seed=self.first_seed,
            episodes=self.demand.episodes,
            needed=self.demand.needed,
            successes=sum(map(is_earned, self.played)),
        )


class CertificateAttempt:
    """Making one spends it: it is in the ledger before anything about its outcome can be known."""

    def __init__(
        self, source: str, setup: Setup, claim: Claim, origin: Origin, goal_is_confirmed: bool = False
    ) -> None:
        self._goal_author = goal_author(setup, goal_is_confirmed)
        monitoring = Monitoring("on", setup.monitoring.thresholds)
        self.setup = setup = replace(setup, monitoring=monitoring, fault=None, engine="mujoco")
        for skill in unverified(setup.library, source, setup.goal or ""):
            raise NotRunError(
                f"A certificate needs verified skills, and {skill.name} is not one. {skill.note} "
                f"Run `caprig skills verify {skill.name}`."
            )
        skills = skill_copies(source, setup)
        if skills and setup.library.folder:
            origin = origin.model_copy(update={"skills": str(Path(setup.library.folder).absolute())})
        self.source, self.claim, self._origin = source, claim, origin
        self._hashes, self._copies = bindings(source, setup), {**copies_of(setup), **skills}
        ledger, first = Ledger(source, setup), fresh_seed()
        while True:
            self.number = ledger.next_attempt()
            demand = main_demand(claim.min_success, claim.confidence, self.number, claim.episodes)
            plan = {"claim": claim, "demand": demand, "first_seed": first, "hashes": self._hashes}
            if ledger.claim(self.number, plan):
                break
        self.risk = error_share(claim.confidence, self.number)
        self.stages = (
            Stage("mujoco", "Certifying", first, demand),
            Stage(
                "pybullet", "Cross-checking", first + demand.episodes, cross_check_demand(claim.min_success)
            ),
        )
        self.certificate: Certificate | None = None
        self.reason: str | None = None
        self.decisive: tuple[Engine, Episode] | None = None
        """The episode that lost it."""

    def run(self, jobs: int, progress: Progress) -> None:
        if not all(self._passes(stage, jobs, progress) for stage in self.stages):
            return
        if bindings(self.source, self.setup) != self._hashes:
            self.reason = (
                "caprig, the skills, the arm's files or the meshes were changed while the episodes ran."
            )
            return
        main, cross = (stage.sample for stage in self.stages)
        self.certificate = Certificate(
            caprig=version("caprig"),
            issued=timestamp(),
            goal=self.setup.goal or "",
            goal_is_the_scenes=self.setup.goal == self.setup.scene.goal,
            goal_author=self._goal_author,
            catalogue=self.setup.use_catalogue,
            origin=self._origin,
            min_success=self.claim.min_success,
            confidence=self.claim.confidence,
            attempt=self.number,
            lower_bound=Rate(main.successes, main.episodes).lower_bound(self.risk),
            rehearsal=main,
            cross_check=cross,
            hashes=self._hashes,
            evidence=digest(self._evidence().encode()),
        ).sealed()

    def files(self) -> dict[str, str | bytes]:
        """For a run folder. A lost attempt leaves what is needed to play its episodes again."""
        issued = {CERTIFICATE: to_json(self.certificate.model_dump(mode="json"))} if self.certificate else {}
        return {**self._copies, EPISODES: self._evidence(), **issued}

    def _evidence(self) -> str:
        return to_json({stage.engine: list(map(episode_summary, stage.played)) for stage in self.stages})

    def _passes(self, stage: Stage, jobs: int, progress: Progress) -> bool:
        size, failures = stage.demand.episodes, 0
        seeds, allowed = range(stage.first_seed, stage.first_seed + size), size - stage.demand.needed
        with (
            Rehearser(replace(self.setup, engine=stage.engine), jobs) as rehearser,
            closing(rehearser.episodes(self.source, seeds)) as episodes,
        ):
            for episode in progress(episodes, size, stage.label):
                stage.played.append(episode)
                failures += not is_earned(episode)
                if objection := veto(episode):
                    self.reason = f"Seed {episode.seed} in {stage.engine} rules it out. {objection}"
                elif failures > allowed:
                    idle = sum(earlier.met_at_start for earlier in stage.played)
                    self.reason = (
                        f"{failures} of the first {len(stage.played)} episodes in {stage.engine} failed, "
                        f"where {allowed} of {size} may."
                        + f" In {idle} the goal held from the start, which earns nothing."
                        * bool(idle)
                    )
                if self.reason:
                    self.decisive = stage.engine, episode
                    return False
        return True


def is_earned(episode: Episode) -> bool:
    return episode.passed and not episode.met_at_start


def veto(episode: Episode) -> str | None:
    """What no rate of success makes up for."""
    failure = episode.failure
    refusals = (str(one.refusal) for step in episode.all_steps() for one in step.gate if one.refusal)
    if refusal := next(refusals, failure.message if failure and failure.kind == "gate" else None):
        return f"A gate refusal: {refusal}"
    if episode.verdict == "pass" and not episode.success:
        return f"A false pass: the monitors saw success. {failure.message if failure else ''}".strip()
    if episode.mishaps:
        return f"Unintended contact at {episode.mishaps[0].time:.2f} s: {episode.mishaps[0].message}"
    if failure and failure.kind == "error":
        return f"It could not be examined: {failure.message}"
    return None
