"""Every step that an instruction's mentions can describe, as a line of a program and as part of a goal."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, pairwise, permutations

from caprig.cap.models.embedded.phrases import Phrase, Things, listed, phrase
from caprig.cap.models.embedded.places import fixed_places, one_place_each, onto, places_relative_to
from caprig.cap.models.embedded.vocabulary import Mention, Role

_EACH = Phrase("b", "b")
_MOST_TO_PERMUTE = 5
_SIZE_ORDERS = {"bottom=largest": "-", "top=smallest": "-", "bottom=smallest": "", "top=largest": ""}


@dataclass(frozen=True)
class Step:
    """An action and the state that it leaves. It moves `subject` onto or into `support`, where it has them.

    `outcome.code` is a condition, or a list of them if it starts with a bracket.
    """

    action: Phrase
    outcome: Phrase
    subject: str | None = None
    support: Phrase | None = None
    holds: bool = False
    skill: str | None = None
    """The user's skill that it calls."""
    moves: tuple[str, ...] = ()
    """The objects that this skill moves."""
    is_later: bool = field(default=False, compare=False)
    """The instruction says that it comes after the steps before it."""


def all_steps(things: Things) -> Iterator[Step]:
    places = list(fixed_places(things))
    yield from _single_moves(things, places)
    yield from _group_moves(things, places)
    yield from _towers(things, places)
    yield from _lines(things)


def _single_moves(things: Things, places: Sequence[Phrase]) -> Iterator[Step]:
    for subject in things.singles:
        others = [other for other in things.singles if other.text != subject.text]
        if subject.container:
            # A bowl balanced on a block is too odd to offer without a word such as "on".
            others = [other for other in others if other.container or things.mentioned(Role.ON)]
            others = [other for other in others if subject.text not in other.text]
        targets = [(onto(other, things), other) for other in others]
        elsewhere = [place for place in places if subject.text not in place.text]
        for place, support in [
            *targets,
            *((p, None) for p in [*elsewhere, *places_relative_to(subject, things)]),
        ]:
            action, outcome = phrase("put({}, {})", subject, place), phrase("is_at({}, {})", subject, place)
            yield Step(action, outcome, subject.text, support)
        for hold in things.mentioned(Role.HOLD):
            yield Step(
                phrase("pick({})", subject, hold), phrase("holding({})", subject), subject.text, holds=True
            )


def _group_moves(things: Things, places: Sequence[Phrase]) -> Iterator[Step]:
    roomy = [place for place in places if place.text.startswith('at("')]
    roomy += [onto(target, things) for target in things.singles if target.container]
    for group in things.groups:
        loops = [(phrase("b in {}", group), place) for place in [*roomy, *places_relative_to(_EACH, things)]]
        loops += [(phrase("i, b in enumerate({})", group), place) for place in one_place_each(things)]
        for loop, place in loops:
            if not (group.container and place.text.startswith("inside")):
                action = phrase("for {}: put(b, {})", loop, place, code="for {}:\n    put(b, {})")
                yield Step(action, phrase("[is_at(b, {1}) for {0}]", loop, place))


def _towers(things: Things, places: Sequence[Phrase]) -> Iterator[Step]:
    words, levels = things.mentioned(Role.TOWER), things.mentioned(Role.LEVEL)
    ends = {level.value for level in levels} - {"middle"}
    covers = [*words, *(line for line in things.mentioned(Role.LINE) if line.value in ("", "vertical"))]
    bases = [place for place in places if "free spot" not in place.text]
    bases += [onto(target, things) for target in things.singles if target.container]
    loose = [name for name in things.names if not name.container]
    for group in things.groups:
        yield from _towers_with_ends(group, loose, ends, [*covers, *levels])
        if words:
            yield Step(phrase("stack({})", group, covers=covers), phrase("stacked({})", group))
            for base in bases:
                outcome = phrase(
                    "stacked({}, base={})", group, base, code="stacked({0}) & is_at({0}[0], {1})"
                )
                yield Step(phrase("stack({}, base={})", group, base, covers=covers), outcome)
        if words and (sizes := things.mentioned(Role.SIZE)) and not things.mentioned(Role.EXCEPT):
            for text, sign in _SIZE_ORDERS.items():
                code = f"sorted({{}}, key=lambda b: {sign}b.size.prod())"
                yield _tower_of(phrase(f"{{}}, {text}", group, code=code, covers=[*covers, *sizes, *levels]))
    if words or len(ends) > 1:
        for names in _orders(loose):
            for place in [None, *bases]:
                yield from _named_tower(names, place, [*covers, *(levels if ends else [])])


def _towers_with_ends(
    group: Phrase, names: Sequence[Phrase], ends: set[str], covers: Sequence[Mention]
) -> Iterator[Step]:
    """A group can only go on one object by becoming a tower, so this needs no word such as "stack"."""
    others = "*(b for b in {0} if b != find({1}))"
    for name in names:
        yield _tower_of(phrase("{}, bottom={}", group, name, code=f"[{{1}}, {others}]", covers=covers))
        if "top" in ends:
            yield _tower_of(phrase("{}, top={}", group, name, code=f"[{others}, {{1}}]", covers=covers))
    code = "[{1}, *(b for b in {0} if b not in (find({1}), find({2}))), {2}]"
    for bottom, top in permutations(names, 2) if len(ends) == len(names) == 2 else []:
        for text in ("{0}, bottom={1}, top={2}", "{0}, top={2}, bottom={1}"):
            yield _tower_of(phrase(text, group, bottom, top, code=code, covers=covers))


def _tower_of(lowest_first: Phrase) -> Step:
    code = "[is_at(upper, on(lower)) for tower in [{}] for lower, upper in zip(tower, tower[1:])]"
    return Step(phrase("stack({})", lowest_first), phrase("stacked({})", lowest_first, code=code))


def _named_tower(
    lowest_first: Sequence[Phrase], base: Phrase | None, covers: Sequence[Mention]
) -> Iterator[Step]:
    """The tower spelled from the bottom and from the top, so that the model can follow the wording."""
    count = len(lowest_first)
    parts = [*lowest_first, *([base] if base else [])]
    covers = [*covers, *(mention for name in lowest_first for mention in name.uses)]
    labels = ["bottom", *["middle"] * (count - 2), "top"]
    arguments = [f"{label}={{{index}}}" for index, label in enumerate(labels)]
    ending = f", base={{{count}}})" if base else ")"
    program = "stack([" + ", ".join(f"{{{index}}}" for index in range(count)) + "]" + ending
    conditions = [f"is_at({{0}}, {{{count}}})"] if base else []
    conditions += [f"is_at({{{upper}}}, on({{{lower}}}))" for lower, upper in pairwise(range(count))]
    for spelled in (", ".join(arguments), ", ".join(reversed(arguments))):
        yield Step(
            phrase(f"stack({spelled}{ending}", *parts, code=program, covers=covers),
            phrase(f"stacked({spelled}{ending}", *parts, code=" & ".join(conditions)),
        )


def _orders(names: Sequence[Phrase]) -> Iterator[Sequence[Phrase]]:
    if len(names) > _MOST_TO_PERMUTE:
        yield from (names, names[::-1])
        return
    for count in range(max(2, len(names) - 1), len(names) + 1):
        yield from permutations(names, count)


def _lines(things: Things) -> Iterator[Step]:
    if not (words := things.mentioned(Role.LINE)):
        return
    ends = [level for level in things.mentioned(Role.LEVEL) if level.value != "middle"]
    covers = [*words, *(ends if len(ends) > 1 else [])]
    directions = [word.value for word in words if word.value] or [
        "vertical" if len(ends) > 1 else "horizontal"
    ]
    loose = [name for name in things.names if not name.container]
    lists = [
        listed(names)
        for size in {len(loose), len(loose) - 1}
        if size > 1
        for names in combinations(loose, size)
    ]
    for group in [*things.groups, *lists]:
        for direction in directions:
            arguments = phrase(f'{{}}, "{direction}"', group, covers=covers)
            yield Step(phrase("line_up({})", arguments), phrase("lined_up({})", arguments))
