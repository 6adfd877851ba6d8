"""Answering a program's questions about objects. A goal is bound with the same answers, from the truth."""

from caprig.monitors.naming import ANY_KIND, matching, named
from caprig.monitors.places import Objects, lookup, point_of
from caprig.robot.cell import Area
from caprig.robot.geometry import quaternion
from caprig.robot.parts import ObjectState
from caprig.skills.channel import Json, NotFoundError
from caprig.skills.requests import Describe, Find, FindAll, Locate, Query


def answer(query: Query, objects: Objects, work_area: Area) -> Json:
    things = sorted(objects.values(), key=lambda thing: -thing.solid.position[1])
    match query:
        case Find():
            return _handle(_only(things, query.name, query.color))
        case FindAll():
            left_out = {thing.name for words in query.without for thing in named(things, words)}
            return [
                _handle(thing)
                for thing in matching(things, query.kind, query.color)
                if thing.name not in left_out
            ]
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


def _only(things: list[ObjectState], words: str, color: str | None) -> ObjectState:
    found = named(things, words, color)
    if len(found) == 1:
        return found[0]
    wanted = repr(f"{color} {words}" if color else words)
    if found:
        hint = "Give its full name or its colour, or choose from find_all()."
        raise NotFoundError(f"{wanted} matches {len(found)} objects: {_listing(found)}. {hint}")
    raise NotFoundError(f"No {wanted} is in view. Seen: {_listing(things) or f'no {ANY_KIND}'}.")


def _listing(things: list[ObjectState]) -> str:
    return ", ".join(t.name if t.color in t.name else f"{t.name} ({t.color})" for t in things)


def _handle(thing: ObjectState) -> Json:
    return {"name": thing.name, "kind": thing.kind, "color": thing.color}
