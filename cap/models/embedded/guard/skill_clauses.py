"""The ways to ask for one of the user's skills. Its name and docstring are all the English there is of it."""

import ast
import re

from caprig.cap.models.embedded.guard.paraphrase import Paraphrase, number, spot
from caprig.cap.models.embedded.guard.phrasebook import NEVER, any_of, said
from caprig.cap.models.embedded.guard.wording import Wording
from caprig.cap.models.embedded.vocabulary import Role
from caprig.cap.models.interface import Offered, Takes
from caprig.monitors.conditions.directions import SPOTS
from caprig.monitors.conditions.naming import ANY_KIND
from caprig.robot.objects.parts import plain_words

_IN, _ON = {"in", "into", "inside", "to"}, {"on", "onto", "atop"}
_EXCEPT, _EVERY = {"but", "except"}, {"all", "every", "each"}
_ALIKE = (_IN, _ON, _EXCEPT, _EVERY)
_ROLE_WORDS = (_IN, _ON, _EXCEPT, {"from"}, {"with"}, {"under"}, {"beside"}, {"behind"}, {"between"})
"""Each says which role the object after it has."""
_NEGATIONS = {"not", "no", "never", "without", "don't"}
"""A docstring's "do not push it" must not let an instruction's "not" pass."""
_OBJECT_SORTS = ("object", "name", "objects")


def skill_clause(line: str, skill: Offered, wording: Wording, text: str) -> str:
    """The verb, then the arguments in order, among words of the skill's own. `text` is the instruction."""
    call = ast.parse(line, mode="eval").body
    assert isinstance(call, ast.Call)
    given = dict(zip(skill.takes, call.args, strict=False))
    given |= {takes: one.value for one in call.keywords for takes in skill.takes if takes.name == one.arg}
    summary = plain_words(skill.doc.partition("\n\n")[0])
    objects = [takes for takes in given if takes.sort in _OBJECT_SORTS]
    own, spoken = _own_words(skill, summary, wording), re.findall(r"\w+", summary)
    # A parameter `a` cannot be told from the article.
    places = {takes: spoken.index(takes.name) for takes in given if takes.name in set(spoken) - {"a"}}
    roles: dict[Takes, set[str]] = {}
    if all(takes in places for takes in objects):
        order = sorted(given, key=lambda takes: places.get(takes, len(spoken)))
        for takes in objects:
            before = [word for word in spoken[: places[takes]] if word not in ("the", "for")][-1:]
            roles[takes] = next((words for words in _ROLE_WORDS if words.intersection(before)), set())
    else:
        # The signature's order stands, but only where English agrees: what moves is named first.
        order, moved = list(given), [takes.is_moved for takes in objects]
        own = own - {"with"} if len(set(moved)) > 1 else own
        if moved != sorted(moved, reverse=True):
            return NEVER
        if not any(moved) and _EXCEPT.intersection(spoken):
            roles[objects[0]] = _EXCEPT
        elif not any(moved) and not _takes_containers(objects[0], wording):
            return NEVER
    spelled = [(takes, _argument(given[takes], takes, wording, text)) for takes in order]
    if any(not words and roles.get(takes) == _EXCEPT for takes, words in spelled):
        return NEVER
    arguments = [
        f"{any_of(sorted(roles[takes]))} [for] {words}" if roles.get(takes) else words
        for takes, words in spelled
        if words
    ]
    # Any other role word before the first would give it another role: "mount on the block the can".
    lead = any_of(sorted(own.difference(*_ROLE_WORDS) | set(wording.marked(skill.name).split())))
    between = f"{any_of(sorted(own - _EXCEPT))}*"
    verb = wording.marked(plain_words(skill.name).split()[0])
    return f"{verb} {lead}* {f' {between} '.join(arguments)} {between}"


def _takes_containers(takes: Takes, wording: Wording) -> bool:
    """As `fill(bowl)` does, whose object stays put and is still what the verb is done to."""
    return any(thing.container and thing.kind in takes.kinds for thing in wording.objects)


def _own_words(skill: Offered, summary: str, wording: Wording) -> set[str]:
    words = set(wording.marked(summary).split()) - {wording.object_token(one.name) for one in wording.objects}
    words |= {*wording.marked(skill.name).split(), "and", ",", "with", "to"}
    words |= {f"{word}s" for word in words if word.isalpha()}
    if words & _EVERY:
        # "Every loose object" lets an instruction say "everything", and "one object" does not.
        for kind in {thing.kind for thing in wording.objects} | {ANY_KIND}:
            if wording.token(Role.ONE_OF, kind, None) in words:
                words.add(wording.token(Role.ALL_OF, kind, None))
    words = words.union(*(alike for alike in _ALIKE if alike & words - {"to"}))
    return {word for word in words - _NEGATIONS if re.fullmatch(r"[@\w']+|,", word)}


def _argument(node: ast.expr, takes: Takes, wording: Wording, text: str) -> str:
    say, value = Paraphrase(wording), getattr(node, "value", None)
    match takes.sort:
        case "object" | "name":
            names = (one.value for one in ast.walk(node) if isinstance(one, ast.Constant))
            is_plain = isinstance(node, ast.Constant) or ast.unparse(node).startswith("find(")
            # The only object of its kind need not be named.
            return (
                ""
                if is_plain and wording.object_token(str(next(names))) not in text.split()
                else say.one(node)
            )
        case "objects":
            return say.several(node.value if isinstance(node, ast.Starred) else node)
        case "place":
            return say.place(node, "")
        case "spot" if value in SPOTS:
            return spot(str(value))
        case "side":
            return f"([to|on|at] {said(f'{value}_end')} [of])"
        case "direction":
            return said(str(value))
        case "number":
            return say.gap(ast.literal_eval(node))
        case "whole":
            return number(ast.literal_eval(node))
        case "point":
            return wording.token(Role.POINT, str(ast.literal_eval(node)))
    return NEVER
