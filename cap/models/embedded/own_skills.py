"""The user's verified skills as steps: when an instruction calls for one, and what it can be given."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, permutations, product

from caprig.cap.models.embedded.mentions import find_mentions
from caprig.cap.models.embedded.phrases import Phrase, Things, listed, literal, phrase
from caprig.cap.models.embedded.places import fixed_places, onto
from caprig.cap.models.embedded.steps import Step
from caprig.cap.models.embedded.vocabulary import FILLER, Mention, Role
from caprig.cap.models.interface import Offered, Seen, Takes
from caprig.cap.program.allowed import LIBRARY
from caprig.monitors.conditions.naming import matching
from caprig.robot.objects.parts import plain_words

_COMMON_VERBS = {
    "put",
    "place",
    "move",
    "pick",
    "stack",
    "line",
    "set",
    "take",
    "get",
    "drop",
    "bring",
    "make",
}
_CLAUSE_BREAK = (
    rf"\bthen\b|[;.]\s|(?:,|\band|\bafter that|\bfinally) (?=(?:{'|'.join(sorted(_COMMON_VERBS))})\b)"
)
_MOST_CALLS, _MOST_TO_PERMUTE = 2000, 4
_THINGS = (Role.OBJECT, Role.ABSENT)


def take_skills(instruction: str, skills: Sequence[Offered]) -> tuple[str, list[Mention]]:
    """The instruction without the verbs that name a skill, and a mention of each such skill.

    A skill is called for by its name's first word. If the API has that verb too, all of the name's words must
    be there, and even then the skill is only on offer.
    """
    text, mentions = plain_words(instruction.replace("_", " ")), []
    by_verb: dict[str, list[Offered]] = {}
    for skill in skills:
        verb = skill.name.lower().split("_")[0]
        if re.search(_forms(verb), text):
            by_verb.setdefault(verb, []).append(skill)
    for verb, rivals in by_verb.items():
        whole = [skill for skill in rivals if all(re.search(_forms(word), text) for word in _nouns(skill))]
        if verb in _COMMON_VERBS or verb in FILLER:
            mentions += [Mention(Role.SKILL, skill.name, optional=True) for skill in whole]
            continue
        # Of `load_rack` and `load_bin`, the instruction names one, or else leaves the choice to the model.
        chosen = whole or rivals
        mentions += [Mention(Role.SKILL, skill.name, optional=len(chosen) > 1) for skill in chosen]
        text = re.sub(_forms(verb), "do", text)
    return (text if mentions else instruction), mentions


def skill_steps(things: Things, skills: Sequence[Offered]) -> Iterator[Step]:
    for skill in skills:
        for mention in (one for one in things.mentioned(Role.SKILL) if one.value == skill.name):
            covers = _explained(skill, things)
            choices = [_arguments(takes, things) for takes in skill.takes]
            for given in islice(product(*choices), _MOST_CALLS):
                texts = [part.text for part in given if part and not part.text[0].isdigit()]
                if len(set(texts)) == len(texts):
                    yield _step(skill, mention, given, covers)


def keeping_to_clauses(
    steps: list[Step], instruction: str, objects: Sequence[Seen], skills: Sequence[Offered]
) -> list[Step]:
    """A skill takes its objects from the clause that calls for it, and no other step takes those that
    only such a clause names. The model has never seen the skill, so it cannot be left to tell."""
    own: dict[str, list[set[Mention]]] = {}
    elsewhere: set[Mention] = set()
    for clause in re.split(_CLAUSE_BREAK, instruction.lower()):
        rest, called = take_skills(clause, skills)
        named = {one for one in find_mentions(rest, objects) if one.role is Role.OBJECT}
        if re.search(r"\b(?:it|them|that|those|one|ones)\b", rest):
            named |= elsewhere.union(*(earlier for each in own.values() for earlier in each))
        for mention in called:
            own.setdefault(mention.value, []).append(named)
        if all(mention.optional for mention in called):
            elsewhere |= named
    reserved = set[Mention]().union(*(named for each in own.values() for named in each)) - elsewhere

    def keeps(step: Step) -> bool:
        used = {one for one in step.action.uses if one.role is Role.OBJECT}
        return (
            any(used <= named for named in own.get(step.skill, [used])) if step.skill else not used & reserved
        )

    kept = list(filter(keeps, steps))
    # The clauses may have been misjudged.
    return kept if {step.skill for step in kept} >= {step.skill for step in steps if step.skill} else steps


def as_calls(goal: str) -> str:
    """A goal with each promise spelled as the call that keeps it, for the model to copy."""
    calls = re.sub(rf"promised\({LIBRARY}\.(\w+)(?:, )?", r"\1(", goal)
    return goal if calls == goal else re.sub(r'find\(("[^"]*")\)(?!\.)', r"\1", calls)


def demonstration(skill: Offered) -> list[str]:
    """Two lines for the model's page: what the skill does, and how it is called."""
    summary = skill.doc.partition("\n")[0].lower().rstrip(". ")
    return [summary, f"{skill.name}({', '.join(one.name for one in skill.takes if not one.is_optional)})"]


def _step(skill: Offered, mention: Mention, given: Sequence[Phrase | None], covers: list[Mention]) -> Step:
    parts, slots, moves, by_position = [], [], [], True
    for takes, part in zip(skill.takes, given, strict=True):
        by_position = by_position and part is not None and takes.passing != "keyword"
        if part is not None:
            slots.append(("*" if takes.passing == "*" else "" if by_position else f"{takes.name}=") + "{}")
            parts.append(part)
            moves += re.findall(r'"[^"]*"', part.text) if takes.is_moved else []
    text, goal = (
        f"{skill.name}({', '.join(slots)})",
        f"promised({', '.join([f'{LIBRARY}.{skill.name}', *slots])})",
    )
    action, outcome = phrase(text, *parts, mention, covers=covers), phrase(text, *parts, code=goal)
    return Step(action, outcome, skill=skill.name, moves=tuple(moves))


def _arguments(takes: Takes, things: Things) -> list[Phrase | None]:
    """None leaves it to its default."""
    found: Sequence[Phrase] = []
    match takes.sort:
        case "object" | "name":
            singles = things.names if takes.sort == "name" else things.singles
            found = [one for one in singles if _fits(one, takes, things)] or _unspoken(takes, things)
            # A parameter that is typed `Object` gets one, so that editors and the type checker agree.
            found = [
                replace(one, code=f"find({one.code})")
                if takes.sort == "object" and one.code[0] == '"'
                else one
                for one in found
            ]
        case "objects":
            names = [name for name in things.names if _fits(name, takes, things)]
            sizes = range(max(1, len(names) - 2), len(names) + 1)
            orders = (
                [order for size in sizes for order in permutations(names, size)]
                if len(names) <= _MOST_TO_PERMUTE
                else [tuple(names)]
            )
            found = [*(group for group in things.groups if _fits(group, takes, things)), *map(listed, orders)]
            found = found or [
                things.all_of(Mention(Role.ALL_OF, kind))
                for kind in takes.kinds
                if matching(things.objects, kind)
            ]
        case "place":
            found = [*fixed_places(things), *(onto(one, things) for one in things.singles)]
        case "side":
            found = [*things.sides(), *things.offsets()]
        case "direction":
            found = [literal(line.value or "horizontal", line) for line in things.mentioned(Role.LINE)]
        case "spot":
            found = [phrase('"{} side"', side.uses[0]) for side in things.sides()]
            found += [literal(spot.value, spot) for spot in things.mentioned(Role.SPOT)]
        case "color":
            groups = things.mentioned(Role.ALL_OF, Role.ONE_OF)
            found = [literal(group.color, group) for group in groups if group.color]
            found += [literal(seen.color, *name.uses) for name in things.names for seen in things.seen(name)]
        case "number" | "whole" | "point":
            role = {"number": Role.GAP, "whole": Role.COUNT, "point": Role.POINT}[takes.sort]
            found = [phrase("{}", mention) for mention in things.mentioned(role)]
    return [*found, *([None] if takes.is_optional else [])]


def _fits(part: Phrase, takes: Takes, things: Things) -> bool:
    """A skill that was verified on blocks may do for cans, but not for bowls."""
    known = [thing.container for thing in things.objects if thing.kind in takes.kinds]
    is_unknown = part.text[0] == '"' and not things.seen(part)
    return not is_unknown and (not known or part.container in known)


def _unspoken(takes: Takes, things: Things) -> list[Phrase]:
    """The only object of its kind need not be named."""
    fitting = [thing for thing in things.objects if thing.kind in takes.kinds]
    return [literal(fitting[0].name)] if len(fitting) == 1 else []


def _explained(skill: Offered, things: Things) -> list[Mention]:
    """What the instruction mentions only because it describes the skill, as "corner" does for `to_corner`."""
    words = f"{skill.name.replace('_', ' ')}. {skill.doc[:300]}"
    own = find_mentions(words, things.objects)
    unknown = [
        one for one in things.mentioned(Role.UNKNOWN) if re.search(_forms(one.value), plain_words(words))
    ]
    in_name = find_mentions(skill.name.replace("_", " "), things.objects)
    has_group = any(takes.sort == "objects" for takes in skill.takes)
    return [
        *(
            one
            for one in own
            if one.role not in (*_THINGS, Role.UNSUPPORTED) and not (has_group and one.role is Role.ALL_OF)
        ),
        *(one for one in in_name if one.role is Role.OBJECT),
        *unknown,
    ]


def _nouns(skill: Offered) -> list[str]:
    return [word for word in skill.name.lower().split("_")[1:] if word and word not in FILLER]


def _forms(word: str) -> str:
    """A pattern for "swap", "swaps", "swapped" and "swapping"."""
    stem = re.escape(word.removesuffix("s").removesuffix("e") if len(word) > 3 else word)
    return rf"\b{stem}(?:e|e?s|{re.escape(word[-1:])}?(?:ed|ing))?\b"
