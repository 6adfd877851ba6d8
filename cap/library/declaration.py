"""What a skill's source says about it. Nothing here runs it."""

import ast
import re
from dataclasses import dataclass
from typing import Literal

from caprig.cap.program.checks.skills import ensures_of, parameters_of
from caprig.cap.program.slicing import skills_in
from caprig.robot.errors import InputError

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
        if self.name.startswith("_"):
            return f"The name {self.name} is private. Choose another."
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


def _annotation(parameter: ast.arg) -> str:
    match parameter.annotation:
        case None:
            return ""
        case ast.Constant(value=str(text)):
            return text
        case annotation:
            return ast.unparse(annotation)
