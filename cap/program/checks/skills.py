"""Faults in how a skill is declared, and in what a library's file does when it is imported."""

import ast
from collections.abc import Iterator

from caprig.cap.program.checks.diagnostic import Diagnostic
from caprig.cap.program.checks.outline import Outline
from caprig.cap.program.slicing import is_main_block, skill_mark

_EXAMPLE = "@skill(ensures=lambda obj, bowl: is_at(obj, inside(bowl)))"
_NEED_NO_ROBOT = ("Pose", "at", "skill")


def ensures_of(function: ast.FunctionDef) -> ast.expr | None:
    mark = skill_mark(function)
    if not isinstance(mark, ast.Call):
        return None
    return next(iter([*mark.args, *(word.value for word in mark.keywords if word.arg == "ensures")]), None)


def parameters_of(arguments: ast.arguments) -> list[ast.arg]:
    rest = [one for one in (arguments.vararg, arguments.kwarg) if one]
    return [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs, *rest]


def check_declarations(outline: Outline) -> Iterator[Diagnostic]:
    for node in outline.nodes:
        if (
            isinstance(node, ast.FunctionDef)
            and (mark := skill_mark(node))
            and "skill" not in outline.bindings
        ):
            ensures = ensures_of(node)
            if ensures is None:
                yield Diagnostic(mark.lineno, f"Say what {node.name}() promises, as in {_EXAMPLE}.")
            for part in ensures.elts if isinstance(ensures, ast.List | ast.Tuple) else [ensures]:
                if part and (message := _wrong_promise(part, outline)):
                    yield Diagnostic(part.lineno, message)


def check_top_level(outline: Outline) -> Iterator[Diagnostic]:
    """Importing a skill must not look or move."""
    for node, call in outline.calls.items():
        is_deferred = any(
            isinstance(parent, ast.Lambda)
            or (isinstance(parent, ast.FunctionDef) and child in parent.body)
            or (isinstance(parent, ast.stmt) and is_main_block(parent))
            for parent, child in outline.ancestors(node)
        )
        if not is_deferred and call.function not in _NEED_NO_ROBOT:
            yield Diagnostic(
                call.node.lineno,
                f"{call.function}() would run when this file is imported. Call it in the skill, pass its "
                'result as an argument, or put it under `if __name__ == "__main__":`.',
            )


def _wrong_promise(ensures: ast.expr, outline: Outline) -> str | None:
    if isinstance(ensures, ast.Constant | ast.JoinedStr | ast.BinOp) or ensures in outline.calls:
        return f"`ensures` is a function of the skill's arguments, as in {_EXAMPLE}."
    if not isinstance(ensures, ast.Lambda):
        return None
    match ensures.body:
        case ast.BoolOp(values=parts) if any(part in outline.calls for part in parts):
            return "`and` and `or` drop one of the promise's conditions. Combine them with & and |."
        case ast.Constant() | ast.Compare() | ast.UnaryOp(op=ast.Not()) | ast.Call(ast.Name("all" | "any")):
            return (
                "A promise is a condition or a list of them, not True or False. Use is_at() and the like, "
                "or Condition(description, test, objects)."
            )
    return None
