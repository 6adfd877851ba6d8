"""Which line may come next: any step after which everything mentioned can still be accounted for."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice

from caprig.cap.models.embedded.mentions import find_mentions, most_steps
from caprig.cap.models.embedded.own_skills import keeping_to_clauses, skill_steps, take_skills
from caprig.cap.models.embedded.phrases import Things
from caprig.cap.models.embedded.steps import Step, all_steps
from caprig.cap.models.embedded.vocabulary import Mention, Role
from caprig.cap.models.interface import Offered, Seen
from caprig.cap.program.allowed import LIBRARY

Plan = tuple[Step, ...]

_MOST_CHARACTERS = 600
_MOST_MENTIONS = 16
MOST_STEPS = 6
_MOST_CANDIDATES = 20_000
_LANDMARK = re.compile(r'(?:nearest|farthest)\(find_all\([^)]*\), (?:beside\()?("[^"]*")')
_IN_TOWER = re.compile(r'(?:middle|top)=("[^"]*")')


class Grammar:
    """The plans open to a model for one instruction in one scene. Word order plays no part in it,
    but for which clause a user's skill is in.
    """

    def __init__(self, instruction: str, objects: Sequence[Seen], skills: Sequence[Offered] = ()) -> None:
        rest, called = take_skills(instruction, skills)
        self.mentions = find_mentions(rest, objects) + called if len(instruction) <= _MOST_CHARACTERS else []
        self._objects, self._skills = objects, skills
        self._counts = Counter(self.mentions)
        self._required = frozenset(mention for mention in self.mentions if not mention.optional)
        self._most_steps = min(most_steps(instruction), MOST_STEPS)
        self.steps = self._usable_steps() if len(self._counts) <= _MOST_MENTIONS else []
        if called:
            self.steps = keeping_to_clauses(self.steps, instruction, objects, skills)
        self._reaches = {self._accounts_for(step) & self._required for step in self.steps if not step.holds}
        self._last_reaches = {self._accounts_for(step) & self._required for step in self.steps}
        self._known: dict[tuple[frozenset[Mention], int], bool] = {}

    def next_steps(self, plan: Plan) -> list[Step]:
        if len(plan) == self._most_steps or (plan and plan[-1].holds):
            return []
        missing = self._missing(plan)
        spent = Counter(mention for step in plan for mention in step.action.uses)
        # Only an object that is named again can call for a step beyond those that the mentions need.
        repeated = {mention for mention in self._counts - spent if mention.role is Role.OBJECT}
        repeated.difference_update(*(step.action.covers for step in plan))
        wanted = missing | repeated if plan else set(self._counts)
        steps_left = self._most_steps - len(plan) - 1
        found: dict[str, Step] = {}
        for step in self.steps:
            accounted = self._accounts_for(step)
            if (
                accounted & wanted
                and self._can_cover(missing - accounted, 0 if step.holds else steps_left)
                and makes_sense((*plan, step))
            ):
                found.setdefault(step.action.text, step)
        return list(found.values())

    def is_complete(self, plan: Plan) -> bool:
        return bool(plan) and not self._missing(plan)

    def missing_object(self, plan: Plan = ()) -> str | None:
        """What a plan needs and the scene lacks. With no plan, the same of the whole instruction."""
        used = [mention for step in plan for mention in (*step.action.uses, *step.action.covers)]
        explained = {mention for step in plan if step.skill for mention in step.action.covers}
        for mention in sorted(used or self.mentions, key=lambda one: (one.optional, one.value)):
            if mention.role in (Role.ABSENT, Role.UNKNOWN) and mention not in explained:
                seen = ", ".join(thing.name for thing in self._objects) or "nothing"
                return f"I see nothing called '{mention.value}'; I see {seen}"
        usable = frozenset().union(*self._last_reaches)
        for mention in () if plan else self.mentions:
            if mention.role is Role.ONE_OF and mention not in usable:
                return f"there is more than one {mention.color + ' ' if mention.color else ''}{mention.value}"
        return None

    def _usable_steps(self) -> list[Step]:
        things = Things(self.mentions, self._objects)
        steps = islice(chain(skill_steps(things, self._skills), all_steps(things)), _MOST_CANDIDATES)
        usable = [step for step in steps if Counter(step.action.uses) <= self._counts]
        return sorted(usable, key=lambda step: -len(self._accounts_for(step)))

    @staticmethod
    def _accounts_for(step: Step) -> frozenset[Mention]:
        return step.action.covers.union(step.action.uses)

    def _missing(self, plan: Plan) -> frozenset[Mention]:
        return self._required.difference(*map(self._accounts_for, plan))

    def _can_cover(self, missing: frozenset[Mention], steps_left: int) -> bool:
        if not missing or steps_left == 0:
            return not missing
        if (missing, steps_left) not in self._known:
            self._known[missing, steps_left] = any(missing <= reach for reach in self._last_reaches) or any(
                self._can_cover(missing - reach, steps_left - 1) for reach in self._reaches if reach & missing
            )
        return self._known[missing, steps_left]


def makes_sense(plan: Plan) -> bool:
    *earlier, last = plan
    moved = {name for step in earlier for name in (step.subject, *step.moves)}
    # A goal picks its objects before anything moves, so an object that has moved is no landmark for that.
    if last in earlier or moved.intersection(_LANDMARK.findall(last.action.text)):
        return False
    if any(f"bottom={last.subject}" in step.action.text for step in earlier):
        return False
    in_towers = {name for step in plan for name in _IN_TOWER.findall(step.action.text)}
    return not in_towers & {*moved, last.subject} and in_building_order(plan) is not None


def in_building_order(plan: Plan) -> Plan | None:
    """The steps with each support moved before what goes on it, or None if no order can work."""
    occupied = [step.support.text for step in _lasting(plan) if step.support and not step.support.container]
    if len(set(occupied)) < len(occupied):
        return None
    if any(step.skill for step in plan):
        return plan  # There is no telling what a skill depends on, so the model's order stands.
    pending, ordered = list(plan), []
    while pending:
        for index, step in enumerate(pending):
            support_moves = step.support and any(other.subject == step.support.text for other in pending)
            overtakes = step.subject and any(other.subject == step.subject for other in pending[:index])
            if not (support_moves or overtakes or (step.holds and len(pending) > 1)):
                ordered.append(pending.pop(index))
                break
        else:
            return None
    return tuple(ordered)


def program_source(plan: Plan) -> str:
    names = ", ".join(sorted({step.skill for step in plan if step.skill}))
    imports = f"from {LIBRARY} import {names}\n\n" if names else ""
    return imports + "".join(f"{step.action.code}\n" for step in in_building_order(plan) or plan)


def goal_source(plan: Plan) -> str:
    parts = [step.outcome.code for step in _lasting(plan)]
    lists = [part for part in parts if part.startswith("[")]
    stages: list[list[str]] = []
    for step in _lasting(plan):
        stages += [[]] if step.is_later or not stages else []
        stages[-1].append(step.outcome.code)
    # `in_order` takes no list, nor a skill's own test. For those the program alone keeps the order.
    if len(stages) > 1 and not lists and not any(step.skill for step in plan):
        return f"in_order({', '.join(' & '.join(stage) for stage in stages)})"
    conditions = " & ".join(part for part in parts if part not in lists)
    return " + ".join([*lists, *([f"[{conditions}]"] if conditions else [])]) if lists else conditions


def refusal_source(reason: str) -> str:
    return f"refuse({json.dumps(reason, ensure_ascii=False)})"


def _lasting(plan: Plan) -> list[Step]:
    """The steps whose object is not moved again."""
    return [
        step
        for index, step in enumerate(plan)
        if not any(_moved_by(step) & _moved_by(later) for later in plan[index + 1 :])
    ]


def _moved_by(step: Step) -> set[str]:
    return {step.subject} if step.subject else set(step.moves)
