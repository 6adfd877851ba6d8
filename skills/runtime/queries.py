"""Answering a program's questions about objects. A goal is bound with the same answers, from the truth."""

from caprig.monitors.conditions.naming import ANY_KIND, matching, named, without_article
from caprig.monitors.conditions.places import Objects, lookup, point_of
from caprig.monitors.detectors.overview import Overview
from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import quaternion
from caprig.robot.model.cell import Area
from caprig.robot.objects.parts import ObjectState
from caprig.skills.api.channel import Json, NotFoundError
from caprig.skills.api.requests import Describe, Find, FindAll, Locate, Query


def answer(query: Query, objects: Objects, work_area: Area, overview: Overview | None = None) -> Json:
    """With an `overview`, words that fit no name or kind go to the detector."""
    things = sorted(objects.values(), key=lambda thing: -thing.solid.position[1])
    match query:
        case Find():
            return _handle(_only(things, query.name, query.color, overview))
        case FindAll():
            left_out = {
                thing.name
                for words in query.without
                for thing in named(things, words) or _described(things, words, None, overview)
            }
            found = matching(things, query.kind, query.color)
            found = found or _described(things, query.kind, query.color, overview, every=True)
            return [_handle(thing) for thing in found if thing.name not in left_out]
        case Describe():
            thing = lookup(objects, query.obj)
            return {
                "position": thing.solid.position.tolist(),
                "quaternion": list(quaternion(thing.solid.rotation)),
                "size": list(thing.solid.size),
                "slots": [slot.name for slot in thing.slots],
            }
        case Locate():
            return point_of(query.place, objects, work_area).tolist()


def _only(things: list[ObjectState], words: str, color: str | None, overview: Overview | None) -> ObjectState:
    found = named(things, words, color) or _described(things, words, color, overview)
    if len(found) == 1:
        return found[0]
    wanted = repr(f"{color} {words}" if color else words)
    if found:
        hint = "Give its full name or its colour, or choose from find_all()."
        raise NotFoundError(f"{wanted} matches {len(found)} objects: {_listing(found)}. {hint}")
    raise NotFoundError(f"No {wanted} is in view. Seen: {_listing(things) or f'no {ANY_KIND}'}.")


def _described(
    things: list[ObjectState], words: str, color: str | None, overview: Overview | None, every: bool = False
) -> list[ObjectState]:
    # Where the words name a kind that is in view, only its colour was wrong, and the detector has no say.
    if overview is None or named(things, words):
        return []
    try:
        found = overview.finder.find(f"{color or ''} {without_article(words)}")
    except InputError as error:
        raise NotFoundError(str(error)) from error
    return [thing for thing in things if thing.name in (found.candidates if every else found.matches)]


def _listing(things: list[ObjectState]) -> str:
    return ", ".join(t.name if t.color in t.name else f"{t.name} ({t.color})" for t in things)


def _handle(thing: ObjectState) -> Json:
    return {"name": thing.name, "kind": thing.kind, "color": thing.color}
