"""Every plan that accounts for all of an instruction's words, clause by clause."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from caprig.cap.models.embedded.grammar import MOST_STEPS, Grammar, Plan, in_building_order, makes_sense
from caprig.cap.models.embedded.guard.clauses import Clauses
from caprig.cap.models.embedded.guard.phrasebook import compiled, known_words, said
from caprig.cap.models.embedded.guard.skill_clauses import skill_clause
from caprig.cap.models.embedded.guard.wording import Wording
from caprig.cap.models.embedded.steps import Step
from caprig.cap.models.embedded.vocabulary import NUMBERS, ORDINALS, Role
from caprig.cap.models.interface import Offered, Seen
from caprig.monitors.conditions.naming import named

_MOST_READINGS = 64
"""Only open choices, such as the side of "next to", give more than a few."""
_JOINTS = ("before", "after")


class Readings:
    def __init__(
        self, instruction: str, objects: Sequence[Seen], skills: Sequence[Offered], grammar: Grammar
    ) -> None:
        self._wording, self._skills = Wording(objects), {skill.name: skill for skill in skills}
        self._text = self._wording.marked(instruction) if grammar.mentions else ""
        self._instruction, self._steps = instruction, grammar.steps
        self._matches: dict[str, list[Step]] = {}

    @cached_property
    def plans(self) -> list[Plan]:
        """With their steps in the order in which they are to be done."""
        found: dict[tuple[str, ...], Plan] = {}
        for plan in islice(self._sentences(), _MOST_READINGS):
            if _can_be_obeyed(plan):
                found.setdefault(tuple(step.action.text for step in plan), plan)
        return list(found.values())

    @property
    def unknown_words(self) -> list[str]:
        known = {*known_words(), *NUMBERS, *"|".join(ORDINALS).split("|"), *_JOINTS}
        known.update(
            *(self._wording.marked(f"{one.name} {one.doc}").split() for one in self._skills.values())
        )
        words = self._wording.marked(self._instruction).split()
        return list(dict.fromkeys(w for w in words if w not in known and w[0] != "@" and not w.isdecimal()))

    def _sentences(self) -> Iterator[Plan]:
        opening = compiled(said("first")).match(self._text)
        yield from self._sequences(self._text[opening.end() if opening else 0 :], (), False, bool(opening))
        for earlier, later in _before_and_after(self._text):
            for first in self._clause(earlier, ()):
                yield from (first + _as_later(second) for second in self._clause(later, ()))

    def _sequences(self, text: str, done: Plan, is_later: bool, is_first: bool = False) -> Iterator[Plan]:
        """`is_later` and `is_first` are what the words say of the first clause in `text`."""
        if len(done) >= MOST_STEPS:
            return

        def with_clause(clause: str) -> Iterator[Plan]:
            return (done + (_as_later(steps) if is_later else steps) for steps in self._clause(clause, done))

        yield from with_clause(text)
        for end in (space.end() for space in re.finditer(" ", text)):
            for joint in ("then", "and"):
                if found := compiled(said(joint)).match(text, end):
                    for plan in with_clause(text[:end]):
                        yield from self._sequences(text[found.end() :], plan, is_first or joint == "then")

    def _clause(self, text: str, done: Plan) -> Iterator[Plan]:
        text = self._spelled_out(text, done)
        yield from ((step,) for step in self._steps_saying(text))
        # "Put A and B in the bowl" is a step for each.
        if listed := re.fullmatch(r"((?:[a-z]+ )+?)(@\d+ (?:(?:, )?(?:and |, )@\d+ )+)(.*)", text):
            verb, names, rest = listed.groups()
            plans: list[Plan] = [()]
            for name in re.findall(r"@\d+ ", names):
                steps = [step for step in self._steps_saying(verb + name + rest) if step.subject]
                plans = [(*plan, step) for plan in plans for step in steps][:_MOST_READINGS]
            yield from plans

    def _spelled_out(self, text: str, done: Plan) -> str:
        """With what it leaves to the clauses before it: the verb, "it", and "the other blocks"."""
        if not done or done[-1].skill or done[-1].action.text.startswith(("stack", "line_up", "pick")):
            return text
        if re.match(r"(?:all |other |remaining |rest of )*@", text) and not self._steps_saying(text):
            text = f"put {text}"
        last = done[-1]
        subject = self._token(last.subject)
        support = self._token(last.support.text) if last.support else None
        is_alone = len(re.findall(r'"[^"]*"', re.sub(r'at\("[^"]*"\)', "", last.action.text))) == 1
        if subject and is_alone:
            text = re.sub(r"^([a-z]+) it ", rf"\1 {subject} ", text)
        if subject and (is_alone or (last.support and not last.support.container)):
            text = re.sub(r"\bon(?:to)? (?:(?:top of )?(?:it|that)|top) $", f"on {subject} ", text)
        if support and last.support and last.support.container:
            text = re.sub(r"\bin(?:to)? it $", f"in {support} ", text)
        moved = [self._token(step.subject) for step in done]
        if all(moved):
            text = re.sub(
                rf"\b{compiled(said('others')).pattern}(@\d+) ",
                rf"\1 except {' and '.join(map(str, moved))} ",
                text,
            )
        return text

    def _token(self, code: str | None) -> str | None:
        """Of an object that is given by its name."""
        return self._wording.object_token(json.loads(code)) if code and code.startswith('"') else None

    def _steps_saying(self, clause: str) -> list[Step]:
        if clause not in self._matches:
            named_here = {thing.name for thing in self._wording.objects_in(clause)}
            steps = (step for step, names in self._needs if step.skill or names <= named_here)
            self._matches[clause] = [
                step for step in steps if compiled(self._pattern(step)).fullmatch(clause)
            ]
        return self._matches[clause]

    @cached_property
    def _needs(self) -> list[tuple[Step, set[str]]]:
        """The objects that a clause must name to be that step, which spares most steps their pattern."""

        def names(step: Step) -> set[str]:
            # The only tray with slots need not be named.
            uses = () if ".slots" in step.action.text else step.action.uses
            spoken = (one.value for one in uses if one.role is Role.OBJECT)
            return {thing.name for name in spoken for thing in named(self._wording.objects, name)}

        return [(step, names(step)) for step in self._steps]

    def _pattern(self, step: Step) -> str:
        if step.skill:
            return skill_clause(step.action.text, self._skills[step.skill], self._wording, self._text)
        return Clauses(self._wording).of(step.action.text)


def _as_later(steps: Plan) -> Plan:
    return (replace(steps[0], is_later=True), *steps[1:])


def _before_and_after(text: str) -> Iterator[tuple[str, str]]:
    """The two clauses of a sentence with one "before" or "after", the earlier one first."""
    joints = list(re.finditer(rf"(?:, )?\b({'|'.join(_JOINTS)}) {compiled(said('you')).pattern}", text))
    if len(joints) != 1:
        return
    (joint,), rest = joints, text[joints[0].end() :]
    # Each pair is the main clause, then the one that the word leads.
    pairs = [(text[: joint.start()], rest)]
    if joint.start() == 0:
        pairs = [(rest[comma.end() :], rest[: comma.start()]) for comma in re.finditer(", ", rest)]
    yield from (pair if joint[1] == "before" else (pair[1], pair[0]) for pair in pairs)


def _can_be_obeyed(plan: Plan) -> bool:
    is_ordered = any(step.is_later for step in plan)
    if any(step.holds for step in plan[:-1]) or not all(makes_sense(plan[: n + 1]) for n in range(len(plan))):
        return False
    subjects = [step.subject for step in plan if step.subject]
    # "A block" twice means two blocks, and only "then" says that one object is moved twice.
    repeated = {subject for subject in subjects if subjects.count(subject) > 1}
    if repeated and not (is_ordered and all(subject.startswith('"') for subject in repeated)):
        return False
    return not is_ordered or in_building_order(plan) == plan
