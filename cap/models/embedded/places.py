"""Every place that an instruction's mentions can describe."""

from collections.abc import Iterator
from itertools import combinations

from caprig.cap.models.embedded.phrases import Phrase, Things, handle, listed, literal, phrase, shared
from caprig.cap.models.embedded.vocabulary import Role
from caprig.monitors.conditions.directions import SIDES, SPOTS

CORNERS = [literal(spot) for spot in SPOTS if spot.endswith("corner")]

# Programs cannot ask where a named spot is, so the corners are told apart about the built-in cell's centre.
_CORNER_CODE = (
    'at(("top" if {0}.position[0] SIGN 0.5 else "bottom")'
    ' + (" left" if {0}.position[1] SIGN 0 else " right") + " corner")'
)
# The next colour in alphabetical order, wrapping round, so that each colour gets a container of its own.
_OTHER_COLOR_CODE = "inside(min(find_all({0}), key=lambda c: (c.color <= {1}.color, c.color)))"


def onto(target: Phrase, things: Things) -> Phrase:
    if target.container:
        return phrase("inside({})", target)
    return phrase("on({})", target, covers=things.mentioned(Role.TOWER))


def fixed_places(things: Things) -> Iterator[Phrase]:
    """Places that do not depend on what is put there, other than on or in an object."""
    yield from things.spots()
    yield from _beside(things)
    for between in things.mentioned(Role.BETWEEN):
        for first, second in combinations(map(handle, things.names), 2):
            middle = [level for level in things.mentioned(Role.LEVEL) if level.value == "middle"]
            code = "at(({}.position[:2] + {}.position[:2]) / 2)"
            yield phrase("between({}, {})", first, second, between, code=code, covers=middle)
    for slot in things.mentioned(Role.SLOT):
        for tray in trays(things, slot.value) if slot.value else []:
            yield phrase("{}.slots[{}]", tray, literal(slot.value, slot))
    for corner in things.mentioned(Role.CORNER):
        if not (corner.value or things.mentioned(Role.DISTANCE)):
            yield from (phrase("at({})", name, corner) for name in CORNERS)
    for table in things.mentioned(Role.TABLE):
        yield phrase('at("free spot")', table)


def places_relative_to(subject: Phrase, things: Things) -> Iterator[Phrase]:
    """Places that depend on the object that is put there."""
    itself = handle(shared(subject))
    containers = [
        group for group in things.mentioned(Role.ALL_OF, Role.ONE_OF) if things.all_of(group).container
    ]
    for match in things.mentioned(Role.COLOR_MATCH):
        kinds = [group.value for group in containers] or [one.kind for one in things.objects if one.container]
        for kind in map(literal, dict.fromkeys(kinds)):
            if match.value == "same":
                yield phrase("inside(find({}, color={}.color))", kind, itself, match, covers=containers)
            else:
                text = "inside(other_color({}, {}))"
                yield phrase(text, kind, itself, match, code=_OTHER_COLOR_CODE, covers=containers)
    for distance in things.mentioned(Role.DISTANCE):
        for group in containers if subject.text == "b" else []:
            yield phrase("inside({}({}, b))", distance, things.all_of(group))
        code = _CORNER_CODE.replace("SIGN", ">" if distance.value == "nearest" else "<")
        for corner in things.mentioned(Role.CORNER):
            for reference in [itself, *map(handle, things.names)]:
                yield phrase("{1}_corner({0})", reference, distance, corner, code=code)
    for gap in things.mentioned(Role.GAP):
        for side in things.sides():
            offset = tuple(sign * float(gap.value) for sign in SIDES[side.uses[0].value])
            yield phrase(
                "shifted({0}, {1}, {2})", itself, side, gap, code=f"at({{0}}.position[:2] + {offset})"
            )


def one_place_each(things: Things) -> Iterator[Phrase]:
    """A different place for the object numbered `i`."""
    for corner in things.mentioned(Role.CORNER):
        yield phrase("at(corners[i])", listed(CORNERS), corner, code="at({}[i])")
    for group in map(things.all_of, things.mentioned(Role.ALL_OF, Role.ONE_OF)):
        if group.container and not things.mentioned(Role.COLOR_MATCH):
            yield phrase("inside({}[i])", group)
    for slot in things.mentioned(Role.SLOT):
        for tray in [] if slot.value else trays(things, None):
            yield phrase("list({}.slots.values())[i]", tray, slot)


def trays(things: Things, slot: str | None) -> list[Phrase]:
    """The trays with that slot, or with any: those that are mentioned, or else the only one."""
    having = [thing for thing in things.objects if (slot in thing.slots if slot else thing.slots)]
    mentioned = [name for name in things.names if any(thing in having for thing in things.seen(name))]
    return [
        handle(name) for name in mentioned or [literal(thing.name) for thing in having if len(having) == 1]
    ]


def _beside(things: Things) -> Iterator[Phrase]:
    beside = things.mentioned(Role.BESIDE)
    any_side = [literal(side, word) for word in beside for side in ("left", "right", "top", "bottom")]
    sides = things.offsets() + (things.sides() if beside else [])
    for reference in things.singles:
        for side in sides or any_side:
            yield phrase("beside({}, {})", reference, side, covers=beside)
        for gap in things.mentioned(Role.GAP):
            for side in sides or any_side:
                yield phrase("beside({}, {}, gap={})", reference, side, gap, covers=beside)
