"""Write, check, rehearse and repair, until a program passes on seeds that repair has never seen."""

import ast
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from typing import Protocol

from caprig.cap.models.interface import Attempt, Model, NoAnswer, Task, Usage
from caprig.cap.program.source import clean_source, fingerprint, parse
from caprig.cap.rehearsal.batch import Rehearser
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.vetting import vet_for
from caprig.cap.repair.briefs import episode_brief, static_brief
from caprig.cap.repair.tasks import refusal_in

PRACTICE_SEEDS = range(2**32, 2**32 + 10)
"""Above every seed that a user can ask for."""


class Observer(Protocol):
    def writing(self, number: int) -> None: ...
    def trying(self, number: int, source: str) -> None: ...
    def rehearsing(self, episodes: Iterable[Episode], count: int, label: str) -> Iterable[Episode]: ...
    def failed(self, report: str) -> None: ...


@dataclass(frozen=True)
class Demands:
    seeds: int
    first_seed: int
    min_success: float
    rounds: int
    """How often the model may be asked for a program."""


@dataclass
class Outcome:
    policy: str | None = None
    """The program that passed, if one did."""
    reason: str = ""
    """Why none did."""
    failed: list[Attempt] = field(default_factory=list)
    last_rehearsed: str = ""
    episodes: list[Episode] = field(default_factory=list)
    """Those of the last rehearsal. If a program passed, no report to the model had used their seeds."""
    usage: Usage = field(default_factory=Usage)


class Loop:
    def __init__(
        self, task: Task, model: Model, rehearser: Rehearser, demands: Demands, observer: Observer
    ) -> None:
        self._task, self._model, self._rehearser = task, model, rehearser
        self._demands, self._observer = demands, observer
        self.outcome = Outcome()
        self._practice, self._next_fresh = list(PRACTICE_SEEDS), demands.first_seed
        self._checkpoints: set[str] = set()

    def run(self, given: str | None = None) -> Outcome:
        """Start from the `given` program, or else from the model's first."""
        outcome = self.outcome
        if given is not None:
            if self._passes(given):
                return outcome
            # Without a goal they are all that says what the program is for.
            self._checkpoints = set() if self._task.goal else _checkpoints(given)
        for rounds_left in reversed(range(self._demands.rounds)):
            self._observer.writing(len(outcome.failed) + 1)
            try:
                reply = self._model.write_program(self._task, outcome.failed)
            except NoAnswer as error:
                outcome.usage += error.usage
                if error.ask_again and rounds_left:
                    self._observer.failed(str(error))
                    continue
                outcome.reason = f"The model gave no program: {error}"
                return outcome
            outcome.usage += reply.usage
            if (refusal := refusal_in(reply.source)) is not None:
                outcome.reason = f"The model refused the instruction: {refusal}"
                return outcome
            if self._passes(clean_source(reply.source).strip("\n") + "\n"):
                return outcome
        tried = len(outcome.failed)
        outcome.reason = (
            f"No program reached {self._demands.min_success:.0%} in {tried} attempt{'s' * (tried != 1)}."
        )
        return outcome

    def _passes(self, source: str) -> bool:
        self._observer.trying(len(self.outcome.failed) + 1, source)
        if (report := self._objection(source) or self._rehearse(source)) is None:
            self.outcome.policy = source
            return True
        self._observer.failed(report)
        self.outcome.failed.append(Attempt(source, report))
        return False

    def _objection(self, source: str) -> str | None:
        """What can be said against it without running it."""
        for number, attempt in enumerate(self.outcome.failed, 1):
            if fingerprint(attempt.source) == fingerprint(source):
                return (
                    f"This is attempt {number} again, which failed, so it was not run. Change what it does."
                )
        if diagnostics := vet_for(source, self._rehearser.setup):
            return static_brief(source, diagnostics)
        if dropped := sorted(self._checkpoints - _checkpoints(source)):
            return f"The program must keep the checkpoint {dropped[0]}."
        return None

    def _rehearse(self, source: str) -> str | None:
        """First on the seeds that repair may learn from, hardest first; then on fresh ones."""
        if report := self._report(source, self._practice, "Rehearsing", stop_early=True):
            return report
        fresh = range(self._next_fresh, self._next_fresh + self._demands.seeds)
        self._next_fresh = fresh.stop
        return self._report(source, fresh, "Confirming on fresh seeds", stop_early=False)

    def _report(self, source: str, seeds: Sequence[int], label: str, stop_early: bool) -> str | None:
        allowed = int((1 - self._demands.min_success) * len(seeds) + 1e-9)
        episodes, failures = [], []
        with closing(self._rehearser.episodes(source, seeds)) as played:
            for episode in self._observer.rehearsing(played, len(seeds), label):
                episodes.append(episode)
                failures += [] if episode.is_clean else [episode]
                if stop_early and len(failures) > allowed:
                    break
        self.outcome.last_rehearsed, self.outcome.episodes = source, episodes
        if len(failures) <= allowed:
            return None
        hardest = [episode.seed for episode in failures[:3]]
        self._practice = list(dict.fromkeys([*hardest, *self._practice]))[: len(PRACTICE_SEEDS)]
        return f"{len(failures)} of {len(episodes)} rehearsals failed. {episode_brief(source, failures[0])}"


def _checkpoints(source: str) -> set[str]:
    try:
        nodes = ast.walk(parse(source))
    except SyntaxError:
        return set()
    return {
        ast.unparse(n) for n in nodes if isinstance(n, ast.Call) and ast.unparse(n.func).endswith("check")
    }
