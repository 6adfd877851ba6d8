"""What a skill's source says about it, and taking a skill out of a program. Nothing here runs it."""

import ast
import re
from dataclasses import dataclass
from typing import Literal

from caprig import skills
from caprig.cap.program.allowed import API_MODULE, LIBRARY
from caprig.cap.program.check_skills import ensures_of, parameters_of
from caprig.cap.program.slicing import closed_up, narrowed, needs, skills_in, span, statements
from caprig.robot.errors import InputError, suggest

Sort = Literal[
    "object", "objects", "place", "places", "pose", "point", "text", "whole", "number", "flag", "other"
]

_SEVERAL = r"\b(?:list|List|Sequence|Iterable|Collection|tuple|Tuple|set)\["
_SORTS: list[tuple[str, Sort]] = [
    (r"\b(?:dict|Dict|Mapping|Callable|Condition)\b", "other"),
    (_SEVERAL + r".*\bLiteral\[", "other"),
    (r"\bLiteral\[", "text"),
    (_SEVERAL + r".*\bObject(?:Like)?\b", "objects"),
    (_SEVERAL + r".*\bPlace\b", "places"),
    (r"\bPlace\b", "place"),
    (r"\bObject(?:Like)?\b", "object"),
    (r"\bPose\b", "pose"),
    (_SEVERAL + r"float|\b(?:Vector|ndarray|NDArray)\b", "point"),
    (_SEVERAL + "str", "objects"),
    (_SEVERAL, "other"),
    (r"\bstr\b", "text"),
    (r"\bfloat\b", "number"),
    (r"\bint\b", "whole"),
    (r"\bbool\b", "flag"),
]


@dataclass(frozen=True)
class Parameter:
    name: str
    annotation: str
    default: ast.expr | None
    passing: Literal["position", "keyword", "*", "**"]

    @property
    def sort(self) -> Sort:
        annotation = {"*": "list[{}]", "**": "dict"}.get(self.passing, "{}").format(self.annotation)
        return next((sort for pattern, sort in _SORTS if re.search(pattern, annotation)), "other")

    @property
    def choices(self) -> list[object]:
        """Those of a `Literal`, unless it takes several of them."""
        if self.sort != "text":
            return []
        try:
            options = [
                ast.literal_eval(node.slice)
                for node in ast.walk(ast.parse(self.annotation))
                if isinstance(node, ast.Subscript) and ast.unparse(node.value).endswith("Literal")
            ]
        except (SyntaxError, ValueError):
            return []
        if options and "None" in map(str.strip, self.annotation.split("|")):
            options.append(None)
        return [one for option in options for one in (option if isinstance(option, tuple) else [option])]


@dataclass(frozen=True)
class Declaration:
    function: ast.FunctionDef

    @property
    def name(self) -> str:
        return self.function.name

    @property
    def doc(self) -> str:
        return ast.get_docstring(self.function) or ""

    @property
    def ensures(self) -> str:
        return ast.unparse(ensures) if (ensures := ensures_of(self.function)) else ""

    @property
    def signature(self) -> str:
        returns = f" -> {ast.unparse(self.function.returns)}" if self.function.returns else ""
        return f"{self.name}({ast.unparse(self.function.args)}){returns}"

    @property
    def parameters(self) -> list[Parameter]:
        given = self.function.args
        ordered = [*given.posonlyargs, *given.args]
        defaults: dict[ast.arg, ast.expr | None] = dict(
            zip(ordered[::-1], given.defaults[::-1], strict=False)
        )
        defaults |= zip(given.kwonlyargs, given.kw_defaults, strict=True)
        return [
            Parameter(
                one.arg,
                _annotation(one),
                defaults.get(one),
                "position"
                if one in ordered
                else "*"
                if one is given.vararg
                else "**"
                if one is given.kwarg
                else "keyword",
            )
            for one in parameters_of(given)
        ]

    def shortcoming(self) -> str | None:
        """What keeps it out of a library, however well it runs."""
        if self.name in skills.__all__ or self.name.startswith("_"):
            return f"The name {self.name} is private or belongs to the API. Choose another."
        if untyped := [one.name for one in self.parameters if not one.annotation]:
            return f"Give {', '.join(untyped)} a type, such as Object, list[Object], Place or float."
        if not self.doc:
            return "It has no docstring. Say what it does: that is what a model chooses it by."
        return None

    def ignored(self) -> list[str]:
        """The objects and places that it is given and never reads."""
        read = {
            node.id for part in self.function.body for node in ast.walk(part) if isinstance(node, ast.Name)
        }
        things = ("object", "objects", "place", "places")
        return [one.name for one in self.parameters if one.sort in things and one.name not in read]


def declarations_in(source: str) -> dict[str, Declaration]:
    try:
        return {name: Declaration(function) for name, function in skills_in(source).items()}
    except SyntaxError as error:
        raise InputError(f"Line {error.lineno or 1} has a syntax error: {error.msg}.") from error


def chosen_skill(source: str, name: str | None) -> str:
    """By default the only one, or else the only one that no other uses."""
    names = list(declarations_in(source))
    if not names:
        raise InputError("There is no skill in it. Mark a top-level function with @skill(ensures=...).")
    if name is not None and name not in names:
        raise InputError(f"It defines no skill {name}. {suggest(name, names)}")
    outermost = outermost_of(source, names)
    if name is None and len(outermost) != 1:
        raise InputError(f"It defines several skills. Name one of: {', '.join(names)}.")
    return name or outermost[0]


def outermost_of(source: str, names: list[str]) -> list[str]:
    """Those of these skills that none of the others uses."""
    return [one for one in names if not any(one in skills_used(source, other) for other in names)]


def skills_used(source: str, name: str) -> list[str]:
    """The other skills of the same source that this one uses."""
    others = [other for other in skills_in(source) if other != name]
    read = needs(statements(source), [name], given=others)[1]
    return [other for other in others if other in read]


def extract(source: str, name: str) -> str:
    """A file for one skill, with the imports, constants and helpers that it needs."""
    others, lines = skills_used(source, name), source.split("\n")
    kept, read = needs(statements(source), [name], given=others)
    imports, blocks = [], []
    for node in kept:
        if isinstance(node, ast.Import | ast.ImportFrom):
            if isinstance(node, ast.ImportFrom) and node.module == API_MODULE:
                node.names = [alias for alias in node.names if alias.asname]
            elif isinstance(node, ast.ImportFrom) and node.module == LIBRARY:
                node.names = [alias for alias in node.names if alias.asname or alias.name != name]
            imports.append(narrowed(node, read))
        elif (
            node.col_offset
            or lines[(node.end_lineno or 1) - 1].encode()[node.end_col_offset :].strip()[:1] == b";"
        ):
            blocks.append(ast.unparse(node))
        else:
            text = "\n".join(lines[index] for index in span(node, lines))
            blocks.append(f"\n\n{text}\n\n" if isinstance(node, ast.FunctionDef | ast.ClassDef) else text)
    own = {node.name for node in kept if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    for module, names in ((API_MODULE, sorted(read.intersection(skills.__all__) - own)), (LIBRARY, others)):
        imports += [f"from {module} import {', '.join(names)}"] if names else []
    return closed_up("\n".join([*filter(None, imports), "", *blocks]))


def _annotation(parameter: ast.arg) -> str:
    match parameter.annotation:
        case None:
            return ""
        case ast.Constant(value=str(text)):
            return text
        case annotation:
            return ast.unparse(annotation)
