"""Write, check, rehearse and repair, until a program passes on seeds that repair has never seen.

Remedies go from cheap to dear: other numbers, a local patch, a new plan, a stronger model.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Protocol

from caprig.cap.models.interface import Attempt, Model, NoAnswer, Task, Usage
from caprig.cap.program.source import clean_source, fingerprint, refusal_in
from caprig.cap.rehearsal.batch import Rehearser
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.vetting import vet_for
from caprig.cap.repair.briefs import episode_brief, static_brief
from caprig.cap.repair.checkpoints import lost_checkpoint
from caprig.cap.repair.diagnosis.diagnose import Diagnosis, diagnose_worst
from caprig.cap.repair.diagnosis.perception import Miss
from caprig.cap.repair.diagnosis.symbolic import SymbolicExecutor
from caprig.cap.repair.key_frames import key_frames
from caprig.cap.repair.rewriting import is_embedded, keeping_checkpoints
from caprig.cap.repair.tuning import Tuner, respelt

PRACTICE_SEEDS = range(2**32, 2**32 + 10)
"""Above every seed that a user can ask for."""
_MOST_TUNED, _MOST_PATCH_LINES = 4, 3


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
    """How often each model may be asked for a program."""
    tunes: bool = False
    """Whether other numbers are tried before a model is asked for a repair."""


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
    remedies: list[str] = field(default_factory=list)
    """Where each attempt came from, the one that passed included."""
    suspects: list[int] = field(default_factory=list)
    """The lines to look at in the program that was rehearsed last, if it failed."""


class Loop:
    def __init__(
        self,
        task: Task,
        model: Model,
        rehearser: Rehearser,
        demands: Demands,
        observer: Observer,
        stronger: Model | None = None,
        note: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._task, self._rehearser = task, rehearser
        self._models = [keeping_checkpoints(each) for each in (model, stronger) if each]
        self._demands, self._observer, self._note = demands, observer, note
        self.outcome = Outcome()
        self._practice, self._next_fresh = list(PRACTICE_SEEDS), demands.first_seed
        self._told: list[Attempt] = []
        """The failures that a model is shown, which leave out the search's."""
        self._to_keep: dict[str, list[int]] = {}
        """The first and the latest program whose checkpoints must stay, each with its refused lines."""
        self._diagnosis: Diagnosis | None = None
        self._miss: Miss | None = None
        """No other program would mend it, so it ends the loop."""

    def run(self, given: str | None = None) -> Outcome:
        """Start from the `given` program, or else from the model's first."""
        outcome = self.outcome
        if given is not None and self._settles(given, "given"):
            return outcome
        for model in self._models:
            if model is not self._models[0]:
                self._note(f"Turning to {model.name}.")
            outcome.reason = ""
            if self._ask(model):
                return outcome
        tried = len(outcome.failed)
        outcome.reason = outcome.reason or (
            f"No program reached {self._demands.min_success:.0%} in {tried} attempt{'s' * (tried != 1)}."
        )
        return outcome

    def _ask(self, model: Model) -> bool:
        """True if that settles it, one way or the other."""
        outcome = self.outcome
        for rounds_left in reversed(range(self._demands.rounds)):
            self._observer.writing(len(outcome.failed) + 1)
            try:
                reply = model.write_program(self._task, self._told)
            except NoAnswer as error:
                outcome.usage += error.usage
                if error.ask_again and rounds_left:
                    self._observer.failed(str(error))
                    continue
                outcome.reason = f"The model gave no program: {error}"
                return False
            outcome.usage += reply.usage
            if (refusal := refusal_in(reply.source)) is not None:
                outcome.reason = f"The model refused the instruction: {refusal}"
                return True
            remedy = "written" if not self._told else "patch" if self._told[-1].patch_lines else "new plan"
            remedy = remedy if model is self._models[0] else "stronger model"
            if self._settles(clean_source(reply.source).strip("\n") + "\n", remedy):
                return True
        return False

    def _settles(self, source: str, remedy: str) -> bool:
        """True if it passes, as it is or tuned, or if perception is why it fails."""
        if self._passes(source, remedy) or self._miss:
            return True
        attempt, diagnosis = self.outcome.failed[-1], self._diagnosis
        # A plan gets one patch.
        was_patched = bool(diagnosis and self._told and self._told[-1].patch_lines and self._told[-1].frames)
        self._told.append(replace(attempt, patch_lines=()) if was_patched else attempt)
        if not self._demands.tunes:
            return False
        # The embedded model cannot patch a line. Without a goal, nothing says which name is meant.
        can_patch = self._demands.rounds > 0 and not is_embedded(self._models[0])
        numbers_only = can_patch or not self._task.goal
        if diagnosis is None:
            mended = None if numbers_only else respelt(source, self._rehearser.setup)
            if mended is None or any(mended.source == earlier.source for earlier in self.outcome.failed):
                return False
            self._note(f"With no model: {mended}.")
            return self._settles(mended.source, "names")
        for tuned in islice(Tuner(numbers_only).search(diagnosis), _MOST_TUNED):
            self._note(f"With no model: {tuned}.")
            remedy = "numbers" if all(edit.is_of_numbers for edit in tuned.edits) else "names"
            if self._passes(tuned.source, remedy) or self._miss:
                return True
        return False

    def _passes(self, source: str, remedy: str) -> bool:
        self._observer.trying(len(self.outcome.failed) + 1, source)
        self._diagnosis = None
        self.outcome.remedies.append(remedy)
        if (attempt := self._objection(source) or self._rehearse(source)) is None:
            self.outcome.policy = source
            return True
        self._observer.failed(attempt.report)
        self.outcome.failed.append(attempt)
        return False

    def _objection(self, source: str) -> Attempt | None:
        """What can be said against it without running it."""
        for number, attempt in enumerate(self.outcome.failed, 1):
            if fingerprint(attempt.source) == fingerprint(source):
                again = (
                    f"This is attempt {number} again, which failed, so it was not run. Change what it does."
                )
                return Attempt(source, again)
        if diagnostics := vet_for(source, self._rehearser.setup):
            lines = sorted({diagnostic.line for diagnostic in diagnostics})
            self._to_keep = self._to_keep or {source: lines}
            return Attempt(source, static_brief(source, diagnostics), patch_lines=tuple(lines))
        for old, refused_lines in self._to_keep.items():
            if lost := lost_checkpoint(old, source, lambda: self._executor, refused_lines):
                return Attempt(source, f"The program must keep the checkpoint {lost}. It is gone, or weaker.")
        self._to_keep = dict([*islice(self._to_keep.items(), 1), (source, [])])
        return None

    @cached_property
    def _executor(self) -> SymbolicExecutor:
        return SymbolicExecutor.of(self._rehearser.setup, PRACTICE_SEEDS.start)

    def _rehearse(self, source: str) -> Attempt | None:
        """First on the seeds that repair may learn from, hardest first; then on fresh ones."""
        if attempt := self._report(source, self._practice, "Rehearsing", stop_early=True):
            return attempt
        fresh = range(self._next_fresh, self._next_fresh + self._demands.seeds)
        self._next_fresh = fresh.stop
        return self._report(source, fresh, "Confirming on fresh seeds", stop_early=False)

    def _report(self, source: str, seeds: Sequence[int], label: str, stop_early: bool) -> Attempt | None:
        outcome, allowed = self.outcome, int((1 - self._demands.min_success) * len(seeds) + 1e-9)
        episodes, failures = [], []
        with closing(self._rehearser.episodes(source, seeds)) as played:
            for episode in self._observer.rehearsing(played, len(seeds), label):
                episodes.append(episode)
                failures += [] if episode.passed else [episode]
                if stop_early and len(failures) > allowed:
                    break
        outcome.last_rehearsed, outcome.episodes, outcome.suspects = source, episodes, []
        if len(failures) <= allowed:
            return None
        hardest = [episode.seed for episode in failures[:3]]
        self._practice = list(dict.fromkeys([*hardest, *self._practice]))[: len(PRACTICE_SEEDS)]
        worst, diagnosis = diagnose_worst(source, self._rehearser.setup, episodes)
        report = (
            f"{len(failures)} of {len(episodes)} rehearsals failed. {episode_brief(source, worst, diagnosis)}"
        )
        if isinstance(diagnosis, Miss):
            self._miss, outcome.reason = diagnosis, str(diagnosis)
        if not isinstance(diagnosis, Diagnosis):
            return Attempt(source, report)
        self._diagnosis, outcome.suspects = diagnosis, diagnosis.suspects
        return Attempt(source, report, key_frames(diagnosis), tuple(diagnosis.suspects[:_MOST_PATCH_LINES]))
