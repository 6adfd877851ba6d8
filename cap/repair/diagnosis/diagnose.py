"""From a failing seed to its cause, and the lines to look at."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.goals import GoalError
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.repair.diagnosis.causes import Cause, find_cause, wanted_of
from caprig.cap.repair.diagnosis.divergence import Divergence, first_divergence
from caprig.cap.repair.diagnosis.edits import Edit
from caprig.cap.repair.diagnosis.experiments import Experiments
from caprig.cap.repair.diagnosis.flow import Flow
from caprig.cap.repair.diagnosis.perception import Miss, perception_miss
from caprig.cap.repair.diagnosis.recording import Moment, Recording
from caprig.cap.repair.diagnosis.symbolic import SymbolicExecutor
from caprig.robot.errors import InputError
from caprig.robot.io.documents import Record

_OTHER_SEEDS = range(2**32 + 100, 2**32 + 102)
"""For symbolic runs. No rate is measured on them."""


@dataclass(frozen=True)
class Diagnosis:
    recording: Recording
    cause: Cause | None
    divergence: Divergence | None
    experiments: Experiments

    @cached_property
    def flow(self) -> Flow:
        return Flow(self.recording.source)

    @cached_property
    def fed_by(self) -> list[int]:
        """The line of the step that went wrong, then those that fed it, nearest first."""
        return [
            line
            for statement in self.flow.feeding(self.cause.lines if self.cause else ())
            for line in statement.lines
            if self._ran(line)
        ]

    @cached_property
    def explanation(self) -> list[Edit]:
        """Edits with which the program would meet its goal symbolically, if a few small ones are enough."""
        found = self.experiments.explanations(self.recording.source, self.fed_by)
        if self.cause and self.cause.is_of_sequence:
            found = (edits for edits in found if all(edit.is_plain_slip for edit in edits))
        return next((edits for edits in found if all(map(self._ran, _lines_of(edits)))), [])

    @cached_property
    def suspects(self) -> list[int]:
        """Lines, likeliest first."""
        edited = _lines_of(self.explanation)
        stack = self.cause.lines if self.cause else ()
        turns = self.divergence.turns if self.divergence else ()
        branches = [branch for line in turns for branch in self.flow.branches_round(line)[:1]]
        lines = dict.fromkeys([*edited, *stack[:1], *branches, *self.fed_by, *stack])
        return list(filter(self._ran, lines))

    @property
    def helper(self) -> str | None:
        """The program's own function that holds the likeliest line."""
        return self.flow.function_at(self.suspects[0]) if self.suspects else None

    def _ran(self, line: int) -> bool:
        """Python reports only some lines of a statement that has several."""
        statement = self.flow.at(line)
        return not self.recording.reached.isdisjoint(statement.lines if statement else [line])


def _lines_of(edits: Sequence[Edit]) -> list[int]:
    return [span.line for edit in edits for span, _ in edit.changes]


def diagnose(source: str, setup: Setup, failing: Episode, passing: Episode | None = None) -> Diagnosis | None:
    """It plays the seed again. None if caprig itself broke, or the program ran away, which says enough."""
    failure = failing.failure
    if failure is None or failure.kind in ("error", "refused") or not failing.trace:
        return None
    if failure.kind == "limit" and not any(step.error for step in failing.trace.steps):
        return None
    recording = Recording(source, setup, failing.seed)
    executor = SymbolicExecutor(recording.runner, recording.start)
    words = {word for part in wanted_of(recording) for word in _words(part, recording.start)}
    if failure.kind == "exception":
        words |= set(_words(tuple(recording.start.objects), recording.start))
    experiments = Experiments(executor, lambda: list(_other_executors(setup)), words)
    divergence = first_divergence(failing, passing) if passing else None
    return Diagnosis(recording, find_cause(recording, executor.sketch(source)), divergence, experiments)


def diagnose_worst(
    source: str, setup: Setup, episodes: Sequence[Episode]
) -> tuple[Episode, Diagnosis | Miss | None]:
    """Of the first episode that failed, with those that missed the goal before those that only stopped.

    It is a `Miss` only if perception is the cause of every one that did not pass.
    """
    ranked = sorted(episodes, key=lambda one: (one.passed, one.failure is None, bool(one.success)))
    if setup.env:
        # Finding the cause takes the truth and snapshots, which a foreign simulator keeps to itself.
        return ranked[0], None
    passing = next((episode for episode in episodes if episode.passed and not episode.failure), None)
    misses = []
    for episode in [episode for episode in ranked if not episode.passed] or ranked[:1]:
        if (miss := perception_miss(source, setup, episode)) is None:
            return episode, diagnose(source, setup, episode, passing)
        misses.append(miss)
    return ranked[0], misses[0]


def _other_executors(setup: Setup) -> Iterator[SymbolicExecutor]:
    for seed in _OTHER_SEEDS:
        with suppress(InputError, GoalError):
            yield SymbolicExecutor.of(setup, seed)


def _words(value: object, start: Moment) -> Iterator[str]:
    """The names, kinds, colours, places and sides that a condition speaks of."""
    if isinstance(value, str):
        thing = start.objects.get(value)
        yield from (value, thing.kind, thing.color) if thing else (value,)
    elif isinstance(value, tuple):
        yield from (word for item in value for word in _words(item, start))
    elif isinstance(value, Record):
        fields = (item for name, item in value if name not in ("test", "relation", "description"))
        yield from (word for item in fields for word in _words(item, start))
