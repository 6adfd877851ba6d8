"""The parts of a step, each tagged with the mentions that it accounts for."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from caprig.cap.models.embedded.vocabulary import Mention, Role
from caprig.cap.models.interface import Seen
from caprig.monitors.conditions.naming import ANY_KIND, matching, named


@dataclass(frozen=True)
class Phrase:
    """An expression. The model writes `text`, which is `code` but for a few abbreviations.

    A step spends a mention in `uses` as often as it lists it, and may share one in `covers` among its parts.
    """

    text: str
    code: str
    uses: tuple[Mention, ...] = ()
    covers: frozenset[Mention] = frozenset()
    container: bool = False


Part = Phrase | Mention


def phrase(template: str, *parts: Part, code: str | None = None, covers: Sequence[Mention] = ()) -> Phrase:
    """Fill a template with phrases, and with the values of mentions. Unused parts are spent too."""
    pieces = [part if isinstance(part, Phrase) else Phrase(part.value, part.value, (part,)) for part in parts]
    return Phrase(
        template.format(*(piece.text for piece in pieces)),
        (code or template).format(*(piece.code for piece in pieces)),
        tuple(mention for piece in pieces for mention in piece.uses),
        frozenset(covers).union(*(piece.covers for piece in pieces)),
    )


def literal(text: str, *uses: Mention) -> Phrase:
    quoted = json.dumps(text, ensure_ascii=False)
    return Phrase(quoted, quoted, uses)


def listed(parts: Sequence[Phrase]) -> Phrase:
    return phrase("[" + ", ".join(["{}"] * len(parts)) + "]", *parts)


def shared(part: Phrase) -> Phrase:
    """The same phrase, leaving its mentions free for another part of the step."""
    return replace(part, uses=(), covers=part.covers | set(part.uses))


def handle(part: Phrase) -> Phrase:
    """An expression whose attributes can be read, which a bare name is not."""
    return phrase("find({})", part) if part.code.startswith('"') else part


class Things:
    """Every way to refer to an object, or to several, with what an instruction mentions."""

    def __init__(self, mentions: Sequence[Mention], objects: Sequence[Seen]) -> None:
        self.objects = objects
        self._mentions = list(dict.fromkeys(mentions))
        self.names = list(self._names())
        self.singles = [*self.names, *self._selections()]
        self.groups = list(self._groups())

    def mentioned(self, *roles: Role) -> list[Mention]:
        return [mention for mention in self._mentions if mention.role in roles]

    def sides(self) -> list[Phrase]:
        return [literal(side.value, side) for side in self._directions() if side.value != "middle"]

    def offsets(self) -> list[Phrase]:
        """Sides of an object, rather than of the table."""
        return [literal(side.value, side) for side in self.mentioned(Role.OFFSET)]

    def spots(self) -> Iterator[Phrase]:
        for spot in self.mentioned(Role.SPOT):
            yield phrase("at({})", literal(spot.value, spot))
        for side in self._directions():
            name = "center" if side.value == "middle" else f"{side.value} side"
            yield phrase("at({})", literal(name, side))
        for point in self.mentioned(Role.POINT):
            yield phrase("at({})", point)

    def all_of(self, group: Mention, without: Sequence[Phrase] = ()) -> Phrase:
        members = matching(self.objects, group.value, group.color)
        if group.value == ANY_KIND:
            without = [*without, *(literal(thing.name) for thing in members if thing.container)]
        arguments = [literal(group.value)]
        if group.color:
            arguments.append(phrase("color={}", literal(group.color)))
        if without:
            arguments.append(phrase("without={}", without[0] if len(without) == 1 else listed(without)))
        found = phrase("find_all(" + ", ".join(["{}"] * len(arguments)) + ")", *arguments, covers=[group])
        return replace(found, container=all(thing.container for thing in members))

    def seen(self, name: Phrase) -> list[Seen]:
        return named(self.objects, json.loads(name.text)) if name.text.startswith('"') else []

    def _directions(self) -> list[Mention]:
        """Top, middle and bottom are parts of the table, unless they are about the order of a tower."""
        levels = [level for level in self.mentioned(Role.LEVEL) if not level.optional]
        ends = [level for level in self.mentioned(Role.LEVEL) if level.value != "middle"]
        loose = [name for name in self.names if not name.container]
        ordering = ends and self.mentioned(Role.TOWER) and (loose or self.mentioned(Role.SIZE))
        return self.mentioned(Role.SIDE) + ([] if ordering else levels)

    def _names(self) -> Iterator[Phrase]:
        for mention in self.mentioned(Role.OBJECT):
            if len(found := named(self.objects, mention.value)) == 1:
                yield replace(literal(mention.value, mention), container=found[0].container)
        for mention in self.mentioned(Role.UNKNOWN):
            if mention.optional:
                yield literal(mention.value, mention)

    def _selections(self) -> Iterator[Phrase]:
        for mention in self.mentioned(Role.ONE_OF, Role.ALL_OF):
            group = self.all_of(mention)
            for selection in self._one_from(group, singular=mention.role is Role.ONE_OF):
                by_position = not any(used.role is Role.SIZE for used in selection.uses)
                noun = (mention,) if by_position and mention.role is Role.ONE_OF else ()
                yield replace(selection, uses=selection.uses + noun, container=group.container)

    def _one_from(self, group: Phrase, singular: bool) -> Iterator[Phrase]:
        for size in self.mentioned(Role.SIZE):
            if size.value:
                yield phrase("{}({})", size, group)
        for distance in self.mentioned(Role.DISTANCE):
            for reference in [*map(shared, self.names), *self.spots()]:
                yield phrase("{}({}, {})", distance, group, reference)
            if distance.value == "farthest":
                yield from (phrase("nth({}, 1, {})", group, side, distance) for side in self.sides())
        for side in self.sides():
            for ordinal in self.mentioned(Role.ORDINAL):
                yield phrase("nth({}, {}, {})", group, ordinal, side)
            if singular and not self.mentioned(Role.ORDINAL, Role.DISTANCE, Role.SIZE):
                yield phrase("nth({}, 1, {})", group, side)
        for side in self.offsets() if singular else []:
            yield from (phrase("nearest({}, beside({}, {}))", group, name, side) for name in self.names)
        for beside in self.mentioned(Role.BESIDE) if singular else []:
            yield from (phrase("nearest({}, {})", group, name, beside) for name in self.names)
        for count in self.mentioned(Role.COUNT):
            if count.value == "1" and not self.mentioned(Role.COLOR_MATCH):
                yield phrase("{}[0]", group, count)

    def _groups(self) -> Iterator[Phrase]:
        for mention in self.mentioned(Role.ALL_OF):
            for without in self._exceptions(mention):
                yield (group := self.all_of(mention, without))
                for count in self.mentioned(Role.COUNT):
                    if count.value != "1":
                        yield phrase("{}[:{}]", group, count)

    def _exceptions(self, group: Mention) -> list[list[Phrase]]:
        """The choices of what to leave out of a group."""
        members = matching(self.objects, group.value, group.color)
        names = [mention.value for mention in self.mentioned(Role.LEFT_OUT)]
        if self.mentioned(Role.OTHERS):
            names += [mention.value for mention in self.mentioned(Role.OBJECT)]
        left_out = [
            literal(name) for name in names if any(one in members for one in named(self.objects, name))
        ]
        if left_out or not self.mentioned(Role.EXCEPT, Role.OTHERS):
            return [left_out]
        parts = [one for one in self.singles if one not in self.names and not one.container]
        for other in self.mentioned(Role.ALL_OF):
            if other != group and all(
                one in members for one in matching(self.objects, other.value, other.color)
            ):
                parts.append(self.all_of(other))
        return [[part] for part in parts] or [[]]
