"""Repair without a model: a search over the literals that fed a failure."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import chain

from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.rehearsal.vetting import misspelt_in
from caprig.cap.repair.diagnosis.diagnose import Diagnosis, diagnose
from caprig.cap.repair.diagnosis.edits import Edit, Literals, Number
from caprig.cap.repair.diagnosis.experiments import UNITS

MOST_TRIALS = 60
"""Resumed episodes, for one failed program."""
_MOST_NUMBERS, _MOST_FAULTS = 12, 3
_NO_WORSE = 0.01


@dataclass(frozen=True)
class Tuned:
    source: str
    edits: tuple[Edit, ...]

    def __str__(self) -> str:
        return ", ".join(map(str, self.edits))


class Tuner:
    def __init__(self, numbers_only: bool = True) -> None:
        """Otherwise it also tries other names and variables, and two of them the other way round."""
        self.trials, self._numbers_only = 0, numbers_only
        self._tried: set[str] = set()

    def search(self, diagnosis: Diagnosis, earlier: tuple[Edit, ...] = (), depth: int = 1) -> Iterator[Tuned]:
        """Programs that differ only in literals and pass on the failing seed, likeliest first."""
        recording, experiments = diagnosis.recording, diagnosis.experiments
        original = experiments.executor.sketch(recording.source)
        explained = experiments.explanations(recording.source, diagnosis.fed_by, self._numbers_only)
        for edits in chain(explained, ([edit] for edit in _guesses(diagnosis))):
            source = reduce(lambda text, edit: edit.applied_to(text), edits, recording.source)
            if self.trials >= MOST_TRIALS:
                return
            if source in self._tried:
                continue
            self._tried.add(source)
            sketch = experiments.executor.sketch(source)
            asked = [(call.name, call.arguments) for call in sketch.calls]
            if sketch.crashed > original.crashed or sketch.wrongness > original.wrongness + _NO_WORSE:
                continue
            if (
                asked == [(call.name, call.arguments) for call in original.calls]
                and original.crashed == sketch.crashed
            ):
                continue
            self.trials += 1
            episode = recording.resume(source)
            if episode.passed:
                yield Tuned(source, (*earlier, *edits))
                continue
            is_halved = sketch.wrongness < original.wrongness / 2
            # It may have mended one fault, and shown the next.
            goes_on = depth < _MOST_FAULTS and (is_halved or _gets_further(episode, recording.episode, edits))
            if goes_on and (following := diagnose(source, recording.setup, episode)):
                yield from self.search(following, (*earlier, *edits), depth + 1)


def respelt(source: str, setup: Setup) -> Tuned | None:
    """With the names that the static check offers for those that it refuses."""
    if not (meant := misspelt_in(source, setup)):
        return None
    texts = Literals(source, with_checks=True).texts
    changes = tuple(
        (span, json.dumps(meant[text], ensure_ascii=False)) for span, text in texts if text in meant
    )
    return Tuned((edit := Edit(changes)).applied_to(source), (edit,)) if changes else None


def _gets_further(episode: Episode, before: Episode, edits: Sequence[Edit]) -> bool:
    def steps(of: Episode) -> int:
        return sum(bool(step.line) and not step.error for step in of.steps)

    return steps(episode) > steps(before) and all(edit.oddness == 0 for edit in edits)


def _guesses(diagnosis: Diagnosis) -> Iterator[Edit]:
    """For what a symbolic run cannot show, such as a speed, a force or a clearance. The boldest come last."""
    if diagnosis.cause and diagnosis.cause.is_of_sequence:
        return
    if not all(edit.is_of_numbers for edit in diagnosis.explanation):
        return
    numbers, source = _suspect_numbers(diagnosis), diagnosis.recording.source
    for unit in UNITS:
        yield from (n.set_to(n.value * unit) for n in numbers if n.may_be_in_other_units)
    yield from filter(None, (diagnosis.experiments.centred(source, number) for number in numbers))
    for factor in (2, 0.5, -1, 0, 5, 0.2, 20):
        yield from (number.set_to(number.value * float(factor), 1) for number in numbers)
    for shift in (0.02, -0.02, 0.05, -0.05, 0.1):
        yield from (number.set_to(number.value + shift, 1) for number in numbers if abs(number.value) < 1)


def _suspect_numbers(diagnosis: Diagnosis) -> list[Number]:
    """Those that fed the step that went wrong, then those that fed the steps before it, latest first."""
    recording, cause = diagnosis.recording, diagnosis.cause
    acts = [act for act in recording.acts if not cause or act.index <= cause.order]
    stacks = dict.fromkeys([recording.stopped_at, *(act.lines for act in reversed(acts))])
    fed = (
        line for stack in stacks for statement in diagnosis.flow.feeding(stack) for line in statement.lines
    )
    ranks = {line: rank for rank, line in enumerate(dict.fromkeys([*diagnosis.fed_by, *fed]))}
    numbers = [number for number in Literals(recording.source).numbers if number.spans[0].line in ranks]
    measures = (number for number in numbers if number.is_measure)
    return sorted(measures, key=lambda number: ranks[number.spans[0].line])[:_MOST_NUMBERS]
