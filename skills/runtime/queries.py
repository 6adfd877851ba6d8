"""Answering a program's questions about objects. A goal is bound with the same answers, from the truth."""

from collections.abc import Collection

from caprig.monitors.conditions.findings import YES, Finding
from caprig.monitors.conditions.joints import parts_of
from caprig.monitors.conditions.naming import ANY_KIND, could_match, matching, named, without_article
from caprig.monitors.conditions.places import lookup, point_of
from caprig.monitors.detectors.overview import Overview
from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import quaternion
from caprig.robot.model.cell import Area
from caprig.robot.objects.world_state import ObjectState, WorldState
from caprig.skills.api.channel import Json, NotFoundError
from caprig.skills.api.requests import Describe, Find, FindAll, Locate, Query


class LookAlikeError(NotFoundError):
    """The words fit only some of the things that an object may be."""


def answer(query: Query, objects: WorldState, work_area: Area, overview: Overview | None = None) -> Json:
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
            _require_told_apart(things, query.kind, query.color)
            return [_handle(thing) for thing in found if thing.name not in left_out]
        case Describe():
            thing = lookup(objects, query.obj)
            parts = parts_of(thing, objects)
            return {
                "position": thing.solid.position.tolist(),
                "quaternion": list(quaternion(thing.solid.rotation)),
                "size": list(thing.solid.size),
                "errors": _errors(thing, objects.error),
                "slots": {slot.name: one.name for one in (*parts, thing) for slot in one.slots},
                "parts": {one.linkage.link.name: _handle(one) for one in parts if one.linkage},
            }
        case Locate():
            return point_of(query.place, objects, work_area).tolist()


def was_complete(query: FindAll, objects: WorldState, given: Collection[str] | None = None) -> Finding:
    """Whether nothing of the kind can have been missed, and all of it was among the names `given`."""
    for part in objects.unaccounted:
        is_left_out = any(could_match(part, words) for words in query.without)
        if could_match(part, query.kind, query.color) and not is_left_out:
            return Finding(
                None, f"the scene may have another {part.name}, hidden or too small for the camera"
            )
    left_out = {thing.name for words in query.without for thing in named(objects.values(), words)}
    names = [thing.name for thing in matching(objects.values(), query.kind, query.color)]
    late = [] if given is None else [name for name in names if name not in left_out and name not in given]
    return Finding(None, f"the {late[0]} came into view only after find_all()") if late else YES


def _require_told_apart(things: list[ObjectState], words: str, color: str | None) -> None:
    for thing in things:
        for rival in thing.rivals:
            if could_match(rival, words, color) != bool(matching([thing], words, color)):
                raise LookAlikeError(f"The camera cannot tell the {thing.name} from the {rival.name}.")


def _errors(thing: ObjectState, error: float) -> Json:
    """For a user's own test: of its own place, of all places together, of its yaw, and of its up."""
    own = max(thing.error, thing.centre_error, error)
    return [own, 2 * error, 0.7 * own / thing.solid.radius, not thing.knows_up]


def _only(things: list[ObjectState], words: str, color: str | None, overview: Overview | None) -> ObjectState:
    found = named(things, words, color) or _described(things, words, color, overview)
    if len(found) == 1:
        _require_told_apart(found, words, color)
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
    return ", ".join(
        t.name if t.color in t.name else f"{t.name} ({t.color})" for t in things if not t.is_part
    )


def _handle(thing: ObjectState) -> Json:
    return {"name": thing.name, "kind": thing.kind, "color": thing.color}
