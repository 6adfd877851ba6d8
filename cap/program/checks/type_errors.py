"""Type errors: those of ty's findings that point at a real fault, each with a hint.

ty also objects to much that runs well: a variable that starts as None, a numpy number given as a float, a
helper annotated `Object` and given a name. Refusing such a program would cost a round of repair for
nothing, so those findings are dropped. The host validates every call at run time anyway.
"""

import ast
import re
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches

from caprig import skills
from caprig.cap.program import declarations
from caprig.cap.program.allowed import BUILTINS, LIBRARY
from caprig.cap.program.checks.diagnostic import Diagnostic
from caprig.cap.program.checks.outline import Outline, signatures
from caprig.cap.program.checks.type_checker import CheckerGaveUp, TypeFault, run_ty
from caprig.cap.program.library import Bundle

_GOAL = "caprig_goal"
_GOAL_PRELUDE = f"""\
import math, typing, numpy as np, {LIBRARY}
def {_GOAL}(goal: Condition | typing.Sequence[Condition]) -> None: ...
{_GOAL}((
"""

_API_TYPE = re.compile(r"\b(Object|Place|Pose|Condition)\b")
_NUMPY_NUMBER = re.compile(r"floating|integer|inexact|number\[|\bu?(int|float)(p|_|\d+)\b|numpy\.bool")
_UNCERTAIN = re.compile(r"[|&]|\bobject\b")
# Types within one family can stand in for each other in a helper that only passes them on.
_FAMILIES = [
    re.compile(r"\b(Object|str|LiteralString)\b|Literal\[\""),
    re.compile(r"\b(int|float|bool|Pose|ndarray)\b|Literal\[[-\d]"),
    re.compile(r"\b(Condition|bool|True|False)\b"),
    re.compile(r"\bPlace\b"),
]
_MISMATCHES = [
    re.compile(r"[Ee]xpected `(?P<expected>[^`]*)`, found `(?P<found>.*)`"),
    re.compile(r"^Object of type `(?P<found>.*)` is not assignable to `(?P<expected>[^`]*)`$"),
]
_NAME_HINTS = {
    "np": "Add `import numpy as np`.",
    "math": "Add `import math`.",
    "random": "Add `import random`.",
    "NotFoundError": "To catch a missing object, use `except LookupError`.",
}
_ARGUMENT_HINTS = {
    "Place": "Make a place with on(obj), inside(obj), beside(obj, side) or at(where).",
    "Condition": "Use is_at() and the like, combined with &, | and ~, not with and, or, not or all().",
}


def check_types(
    source: str, outlines: Mapping[str | None, Outline], bundle: Bundle, saved: Collection[str] = ()
) -> Iterator[tuple[str | None, Diagnostic]]:
    """Outlines and faults go by the stem of a library's file, or None for the program.

    `saved` are the skills that could be imported.
    """
    try:
        findings = run_ty(source, outlines[None].constants, bundle)
    except CheckerGaveUp as error:
        yield None, Diagnostic(1, f"The type checker gave up: {error}. Simplify the program.")
        return
    for finding in findings:
        if finding.stem in outlines and (message := _explain(finding, outlines[finding.stem], saved)):
            yield finding.stem, Diagnostic(finding.line, message)


def check_goal_types(
    expression: str, outlines: Mapping[str | None, Outline], bundle: Bundle
) -> Iterator[tuple[str | None, Diagnostic]]:
    for stem, found in check_types(f"{_GOAL_PRELUDE}{expression}\n))\n", outlines, bundle):
        skipped = 0 if stem else _GOAL_PRELUDE.count("\n")
        yield stem, Diagnostic(max(1, found.line - skipped), found.message)


def _explain(finding: TypeFault, outline: Outline, saved: Collection[str]) -> str | None:
    """The message for a finding, or None if the program may well be right."""
    text = re.sub(r"ndarray\[.*?dtype\[\w+\]\]", "ndarray", finding.text).replace("float*", "float")
    quoted = re.findall(r"`([^`]*)`", text)
    match finding.rule:
        case "invalid-argument-type" | "invalid-explicit-return" | "invalid-assignment":
            return _mismatch(text, outline)
        case (
            "missing-argument"
            | "unknown-argument"
            | "too-many-positional-arguments"
            | "parameter-already-assigned"
        ):
            return f"{text}. {_usage(_callee(text), outline)}"
        case "unresolved-reference" if quoted[0] in saved and quoted[0] not in outline.bindings:
            return f"`{quoted[0]}` is not defined. Add `from {LIBRARY} import {quoted[0]}`."
        case "unresolved-reference":
            return _undefined(quoted[0], outline)
        case "missing-module-member":
            return f"{text}. {_choose(quoted[-1], skills.__all__ if 'caprig' in quoted[0] else [])}"
        case "missing-attribute" if " has no " in text and _is_certain(quoted[0]):
            return (
                None if quoted[-1] in outline.own_attributes else f"{text}. {_members(quoted[0], quoted[-1])}"
            )
        case "not-iterable" if _API_TYPE.fullmatch(quoted[0]):
            return f"One `{quoted[0]}` is used as if it were a list. Use find_all() or an attribute of it."
        case "not-callable" if _calls_a_known_name(finding.line, outline):
            return f"{text}. Drop the brackets, or rename the variable if it hides a function."
        case "unsupported-operator" if all(map(_is_certain, quoted[1:])):
            if _API_TYPE.search(" ".join(quoted)):
                return f"{text}. Compute with .position or .size; combine conditions with &, | and ~."
            if not ("ndarray" in text or _NUMPY_NUMBER.search(text)):
                return f"{text}. Convert one side: np.array() for a vector, str() for text."
    return None


def _is_certain(kind: str) -> bool:
    """False for a union, and for a placeholder that other code may have replaced."""
    return kind != "None" and not _UNCERTAIN.search(kind)


def _calls_a_known_name(line: int, outline: Outline) -> bool:
    """As in `obj.pose()`, or `place(...)` after `place = ...`. Other callees may be of several types."""
    callees = [node.func for node in outline.nodes if isinstance(node, ast.Call) and node.lineno == line]
    return any(
        (isinstance(callee, ast.Attribute) and callee.attr in _attributes_of("Object"))
        or (isinstance(callee, ast.Name) and callee.id in signatures() and callee.id in outline.bindings)
        for callee in callees
    )


def _mismatch(text: str, outline: Outline) -> str | None:
    if "read-only property" in text:
        return f"{text.partition(':')[0]}. To move an object, use put(obj, place)."
    types = next(filter(None, (pattern.search(text) for pattern in _MISMATCHES)), None)
    if types is None or not _is_certain(types["found"]):
        return None
    expected, found, callee = types["expected"], types["found"], _callee(text)
    if callee == _GOAL:
        return f"A goal is a condition or a list of them, not `{found}`. {_ARGUMENT_HINTS['Condition']}"
    if callee in signatures() and callee not in outline.bindings:
        if re.search(r"\b(float|int)\b", expected) and _NUMPY_NUMBER.search(found):
            return None
        hint = _ARGUMENT_HINTS.get(expected) or _usage(callee, outline)
        return f"{callee}() expects `{expected}` here, not `{found}`. {hint}"
    wanted = [family for family in _FAMILIES if family.search(expected)]
    given = [family for family in _FAMILIES if family.search(found)]
    if (wanted and given and not set(wanted) & set(given)) or (
        expected == "Sized" and _API_TYPE.fullmatch(found)
    ):
        return (
            f"Expected `{expected}`, found `{found}`. Change the value, or the annotation if that is wrong."
        )
    return None


def _callee(text: str) -> str:
    match = re.search(r"(?:function|method|to|of) `([\w.]+)`", text.partition(": ")[0])
    return match[1].removesuffix(".__init__") if match else ""


def _usage(function: str, outline: Outline) -> str:
    if function not in signatures() or function in outline.bindings:
        return "Compare the call with the function's definition."
    parameters = ", ".join(f"{name}: {kind}" for name, kind in signatures()[function].parameters.items())
    return f"It is {function}({parameters})."


def _undefined(name: str, outline: Outline) -> str | None:
    if any(isinstance(node, ast.Global) and name in node.names for node in outline.nodes):
        return None
    if name in outline.bindings:
        return (
            f"`{name}` is not defined at this point. Define it before this line, where this line can see it."
        )
    if outline.constants and name.upper() in (name, *outline.constants):
        return f"`{name}` is not defined. The scene's constants are: {', '.join(outline.constants)}."
    close = get_close_matches(name, [*skills.__all__, *outline.bindings, *sorted(BUILTINS)], n=1, cutoff=0.75)
    hint = f"Did you mean `{close[0]}`?" if close else f"The API has: {', '.join(skills.__all__)}."
    return f"`{name}` is not defined. {_NAME_HINTS.get(name, hint)}"


def _members(kind: str, attribute: str) -> str:
    if kind == "ndarray":
        return "A vector is a numpy array: x, y and z are [0], [1] and [2]."
    if kind.startswith(("str", 'Literal["')) and attribute in _attributes_of("Object"):
        return "A name is only text: find(name) gives the object."
    if kind.startswith("list[Object]"):
        return "This is a list of objects: loop over it, or choose one."
    return _choose(attribute, _attributes_of(kind))


def _attributes_of(kind: str) -> list[str]:
    members = [member for owner in declarations.classes() if owner.name == kind for member in owner.body]
    names = [ast.unparse(member.target) for member in members if isinstance(member, ast.AnnAssign)]
    names += [member.name for member in members if isinstance(member, ast.FunctionDef)]
    return [name for name in names if not name.startswith("_")]


def _choose(name: str, choices: list[str]) -> str:
    if close := get_close_matches(name, choices, n=1, cutoff=0.75):
        return f"Did you mean `{close[0]}`?"
    return f"It has: {', '.join(choices)}." if choices else "Check the spelling, and what the value is."
