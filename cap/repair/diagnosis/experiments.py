"""Small edits, tried symbolically. One that makes the program meet its goal shows where the fault is."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby, islice

import numpy as np

from caprig.cap.repair.diagnosis.edits import Edit, Literals, Number, combined
from caprig.cap.repair.diagnosis.symbolic import Sketch, SymbolicExecutor
from caprig.robot.geometry.transforms import Array

UNITS = (0.001, 0.01, math.pi / 180, 0.1)
"""From millimetres, centimetres and degrees, and a slipped decimal point."""
_MOST_NUMBERS, _MOST_OTHER_EDITS, _SHORTLIST, _MOST_FAULTS = 30, 60, 4, 4
_EXPLAINED, _IMPROVED = 0.1, 0.85
"""Shares of the wrongness that an edit may leave."""
_NUDGE, _SNAP, _ODDNESS_COST = 0.002, 0.003, 0.0006


class Experiments:
    def __init__(
        self, executor: SymbolicExecutor, others: Callable[[], list[SymbolicExecutor]], words: Collection[str]
    ) -> None:
        """`others` gives more layouts, on which an edit must work too. `words` are those of the goal."""
        self.executor, self._others, self._words = executor, cache(others), sorted(words)

    def explanations(
        self, source: str, lines: Sequence[int], numbers_only: bool = False
    ) -> Iterator[list[Edit]]:
        """Edits that together leave nothing wrong symbolically, likeliest first. `lines` are tried first.

        Each edit of a list is for the text that those before it leave.
        """
        if self.executor.sketch(source).wrongness == 0:
            return
        before = self._wrongness(source)
        shortlist = self._shortlist(source, lines, numbers_only)
        left = {edit: self._wrongness(edit.applied_to(source)) for edit in shortlist}
        yield from ([edit] for edit in shortlist if left[edit] <= _EXPLAINED * before)
        chain: list[Edit] = []
        for _ in range(_MOST_FAULTS):
            now = self._wrongness(source)
            better = (e for e in shortlist if self._wrongness(e.applied_to(source)) < _IMPROVED * now)
            if (edit := next(better, None)) is None:
                break
            chain, source = [*chain, edit], edit.applied_to(source)
            if self._wrongness(source) <= _EXPLAINED * before:
                break
            # Enough other names would make any program into any other.
            numbers_only = numbers_only or not edit.is_of_numbers
            shortlist = self._shortlist(source, lines, numbers_only)
        if len(chain) > 1 and self._wrongness(source) <= _EXPLAINED * before:
            yield chain

    def centred(self, source: str, number: Number) -> Edit | None:
        """With the value that leaves the program's aims the most room, if it moves any of them."""
        return self._solved(source, number, self._executors)

    @property
    def _executors(self) -> list[SymbolicExecutor]:
        return [self.executor, *self._others()]

    def _wrongness(self, source: str) -> float:
        return sum(executor.sketch(source).wrongness for executor in self._executors)

    def _shortlist(self, source: str, lines: Sequence[int], numbers_only: bool) -> list[Edit]:
        literals, before = Literals(source), self.executor.sketch(source).wrongness
        numbers = sorted(literals.numbers, key=lambda n: n.spans[0].line not in lines)[:_MOST_NUMBERS]
        solved = {edit: n for n in numbers if (edit := self._solved(source, n, [self.executor]))}
        edits = [*solved, *_slips(numbers)]
        if not numbers_only:
            others = sorted([*self._renamings(literals), *literals.swaps], key=lambda e: e.line not in lines)
            edits += others[:_MOST_OTHER_EDITS]
            edits += sorted(literals.mix_ups, key=lambda e: e.line not in lines)[:_MOST_OTHER_EDITS]

        def score(edit: Edit, executors: list[SymbolicExecutor]) -> float:
            cost = sum(executor.sketch(edit.applied_to(source)).cost for executor in executors) / len(
                executors
            )
            remoteness = lines.index(edit.line) / len(lines) / 2 if edit.line in lines else 1
            return cost + _ODDNESS_COST * (edit.oddness + remoteness)

        edits = [
            e for e in edits if self.executor.sketch(e.applied_to(source)).wrongness < _IMPROVED * before
        ]
        best = islice(sorted(dict.fromkeys(edits), key=lambda edit: score(edit, [self.executor])), _SHORTLIST)
        # Sizes differ between layouts, so a value is fitted to all of them in the end.
        refined = ((e in solved and self._solved(source, solved[e], self._executors)) or e for e in best)
        return sorted(dict.fromkeys(refined), key=lambda edit: score(edit, self._executors))

    def _solved(self, source: str, number: Number, executors: list[SymbolicExecutor]) -> Edit | None:
        """By Gauss-Newton steps on the misses that are too large or, if none is, on all of them."""

        def sketches(value: float) -> list[Sketch]:
            edited = number.set_to(value).applied_to(source) if value != number.value else source
            return [executor.sketch(edited) for executor in executors]

        value = number.value
        for _ in range(3):
            nudge = max(_NUDGE, abs(value) / 100)
            now, nudged = sketches(value), sketches(value + nudge)
            offsets, moved = _offsets(now), _offsets(nudged)
            if len(offsets) != len(moved) or any(sketch.crashed for sketch in nudged):
                break
            slope, wrong = (moved - offsets) / nudge, _wrong(now)
            # A miss that leaps, as when an object slips off an edge, says nothing of the slope.
            slope[np.abs(moved - offsets) > 10 * nudge] = 0.0
            weights = slope * wrong if np.abs(slope * wrong).max(initial=0) > 1e-3 else slope
            if (steepness := float(weights @ slope)) < 1e-6:
                break
            step = -float(weights @ offsets) / steepness
            value = round(value + step, 3)
            if abs(step) < 0.001:
                break
        if abs(value - number.value) < 0.001:
            return None
        plain = (0.0, -number.value, *(number.value * unit for unit in UNITS))
        if abs((nearest := min(plain, key=lambda other: abs(other - value))) - value) <= _SNAP:
            return number.set_to(nearest, number.is_whole * (nearest == 0))
        return number.set_to(value, 1 + 2 * number.is_whole + (abs(value) > abs(number.value)))

    def _renamings(self, literals: Literals) -> Iterator[Edit]:
        for span, text in literals.texts:
            quote = span.text[-1]
            for word in self._words:
                if word != text and word.count(" ") == text.count(" ") and word.replace(" ", "").isalnum():
                    yield Edit(((span, f"{quote}{word}{quote}"),))


def _slips(numbers: Sequence[Number]) -> Iterator[Edit]:
    """Counts that are one off, and other units: for one number, and for all on a line."""
    for number in numbers:
        if number.is_whole:
            yield from (number.set_to(number.value + step) for step in (1, -1))
    large = [number for number in numbers if number.may_be_in_other_units]
    for unit in UNITS:
        yield from (number.set_to(number.value * unit, unit == 0.1) for number in large)
        singles = sorted((n for n in large if len(n.spans) == 1), key=lambda number: number.spans)
        for _, group in groupby(singles, key=lambda number: number.spans[0].line):
            if len(edits := [number.set_to(number.value * unit) for number in group]) > 1:
                yield replace(combined(edits), oddness=1)


def _offsets(sketches: list[Sketch]) -> Array:
    return np.array([x for sketch in sketches for miss in sketch.misses for x in miss.offset], float)


def _wrong(sketches: list[Sketch]) -> Array:
    return np.array(
        [miss.is_wrong for sketch in sketches for miss in sketch.misses for _ in miss.offset], float
    )
