"""Object names and colours that a program spells out but that the scene cannot hold."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from caprig.cap.program.checks.diagnostic import Diagnostic
from caprig.cap.program.checks.outline import ApiCall, Outline
from caprig.cap.program.source import names_in
from caprig.monitors.conditions.directions import FREE_SPOT, SPOTS, spot_name
from caprig.monitors.conditions.naming import ANY_KIND, Named, matching, without_number
from caprig.robot.objects.parts import plain_words

_CATCHES_A_MISSING_NAME = {"LookupError", "Exception", "BaseException"}
_MAX_LISTED = 24


@dataclass(frozen=True)
class _Mention:
    line: int
    words: str
    color: str | None
    is_probe: bool
    """The program is ready for there to be no such object."""


def check_names(outline: Outline, known: Sequence[Named]) -> Iterator[Diagnostic]:
    return (Diagnostic(one.line, _absence(one, known)) for one in _absent(outline, known))


def misspellings(outline: Outline, known: Sequence[Named]) -> dict[str, str]:
    """What was probably meant by each name or colour that the check refuses."""
    guesses = (_guess(mention, known) for mention in _absent(outline, known))
    return {written: meant for written, meant in guesses if meant}


def _absent(outline: Outline, known: Sequence[Named]) -> Iterator[_Mention]:
    mentions = [mention for call in outline.calls.values() for mention in _mentions(call, outline)]
    probed = {_phrase(mention) for mention in mentions if mention.is_probe} | _compared_words(outline)
    for mention in mentions:
        if matching(known, mention.words, mention.color):
            continue
        # A plural is a slip even in a probe: it would never find anything.
        if _singular(mention, known) or not (_phrase(mention) in probed or mention.color in probed):
            yield mention


def _mentions(call: ApiCall, outline: Outline) -> Iterator[_Mention]:
    is_guarded = _is_guarded(call.node, outline)
    if call.function in ("find", "find_all"):
        yield from _searches(call, is_guarded, outline)
    for parameter, value in call.arguments.items():
        annotation = call.signature.parameters[parameter]
        if "ObjectLike" not in annotation or (parameter == "objs" and isinstance(value, ast.Constant)):
            continue
        for line, words in _literals(value, outline):
            if not ("Place" in annotation and spot_name(words) in (*SPOTS, FREE_SPOT)):
                yield _Mention(line, words, None, is_guarded)


def _searches(call: ApiCall, is_guarded: bool, outline: Outline) -> Iterator[_Mention]:
    subject = call.arguments.get("name") or call.arguments.get("kind")
    given = call.arguments.get("color")
    color = given.value if isinstance(given, ast.Constant) and isinstance(given.value, str) else None
    # An empty list is no error, so a search in a loop over names may well expect some.
    may_be_empty = call.function == "find_all" and (
        not isinstance(subject, ast.Constant) or _is_tested(call.node, outline)
    )
    for line, words in (_literals(subject, outline) if subject else []) or [(call.node.lineno, ANY_KIND)]:
        if color or words != ANY_KIND:
            yield _Mention(line, words, color, is_guarded or may_be_empty)


def _literals(node: ast.expr, outline: Outline, *, follow: bool = True) -> list[tuple[int, str]]:
    """The strings that an expression is or lists, with their lines."""
    match node:
        case ast.Constant(value=str(words)):
            return [(node.lineno, words)]
        case ast.List(elts=items) | ast.Tuple(elts=items) | ast.Set(elts=items):
            return [found for item in items for found in _literals(item, outline, follow=follow)]
        case ast.Name() if follow and (value := _only_value(node, outline)):
            return _literals(value, outline, follow=False)
    return []


def _only_value(variable: ast.Name, outline: Outline) -> ast.expr | None:
    """What a variable is set to or loops over, if it is bound once and nothing may filter its use."""
    bindings = outline.bindings.get(variable.id, [])
    if len(bindings) != 1 or variable.id in outline.changed:
        return None
    if any(isinstance(parent, ast.If | ast.IfExp) for parent, _ in outline.ancestors(variable)):
        return None
    match outline.parent[bindings[0]]:
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
            return value
        case ast.For(iter=ast.List() | ast.Tuple() as value) as loop:
            return None if any(isinstance(node, ast.If) for node in ast.walk(loop)) else value
    return None


def _is_guarded(node: ast.AST, outline: Outline) -> bool:
    """Whether the error for a missing name would be caught."""
    for parent, child in outline.ancestors(node):
        caught: list[ast.expr | None] = []
        if isinstance(parent, ast.Try) and child in parent.body:
            caught = [handler.type for handler in parent.handlers]
        elif isinstance(parent, ast.With):
            caught = [item.context_expr for item in parent.items]
        for kinds in caught:
            if kinds is None or _CATCHES_A_MISSING_NAME & names_in(kinds):
                return True
    return False


def _is_tested(search: ast.AST, outline: Outline) -> bool:
    """Whether the list is tested for being empty, or joined to another, at once or through a variable."""
    uses = [search]
    match outline.parent[search]:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            uses = [node for node in outline.nodes if isinstance(node, ast.Name) and node.id == name]
        case ast.NamedExpr() as assignment:
            uses = [assignment]
    for use in uses:
        match outline.parent[use]:
            case ast.If() | ast.IfExp() | ast.While() | ast.Assert() | ast.BoolOp() | ast.UnaryOp():
                return True
            case ast.Compare() | ast.BinOp() | ast.AugAssign() | ast.Starred():
                return True
            case ast.Call(func=ast.Name(id="len" | "bool" | "any") | ast.Attribute(attr="extend")):
                return True
    return False


def _compared_words(outline: Outline) -> set[str]:
    """Strings as in `"cup" in kinds`: a program that asks this may then name what it asked about."""
    return {
        plain_words(words)
        for node in outline.nodes
        if isinstance(node, ast.Compare)
        for side in (node.left, *node.comparators)
        for _, words in _literals(side, outline, follow=False)
    }


def _phrase(mention: _Mention) -> str:
    return plain_words(f"{mention.color or ''} {mention.words}")


def _singular(mention: _Mention, known: Sequence[Named]) -> str | None:
    stems = (mention.words.removesuffix("s"), mention.words.removesuffix("es"))
    return next((stem for stem in stems if matching(known, stem, mention.color)), None)


def _other_colors(mention: _Mention, known: Sequence[Named]) -> list[str]:
    """If only the colour is wrong."""
    return sorted({thing.color for thing in matching(known, mention.words)}) if mention.color else []


def _guess(mention: _Mention, known: Sequence[Named]) -> tuple[str, str | None]:
    """The words that are wrong, and the closest right ones."""
    if mention.color and (colors := _other_colors(mention, known)):
        written, words, choices = mention.color, mention.color, colors
    else:
        names = {thing.name for thing in known}
        kinds = {thing.kind for thing in known} | {f"{thing.color} {thing.kind}" for thing in known}
        written, words = mention.words, _singular(mention, known) or mention.words
        choices = sorted({*names, *map(without_number, names), *kinds})
    return written, next(iter(get_close_matches(plain_words(words), choices, n=1, cutoff=0.8)), None)


def _absence(mention: _Mention, known: Sequence[Named]) -> str:
    hint = f" Did you mean {meant!r}?" if (meant := _guess(mention, known)[1]) else ""
    if colors := _other_colors(mention, known):
        problem = f"No {mention.words} in this scene is {mention.color!r}."
        return f"{problem}{hint} The colours are: {_listing(colors)}."
    if spot_name(mention.words) in (*SPOTS, FREE_SPOT):
        hint = f" For a spot on the table, use at({mention.words!r})."
    names = sorted({thing.name for thing in known})
    return f"There is no {mention.words!r} in this scene.{hint} It holds: {_listing(names) or 'nothing'}."


def _listing(words: list[str]) -> str:
    rest = len(words) - _MAX_LISTED
    return ", ".join(words[:_MAX_LISTED]) + (f" and {rest} more" if rest > 0 else "")
