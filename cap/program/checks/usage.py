"""Uses of the API that have the right types but cannot be what was meant."""

import ast
from collections.abc import Iterator

from caprig.cap.program.checks.diagnostic import Diagnostic
from caprig.cap.program.checks.outline import ApiCall, Outline, signatures
from caprig.monitors.conditions.directions import FREE_SPOT, LINES, SIDES, SPOTS, spot_name
from caprig.robot.errors import suggest

_VECTORS = {"where": "(x, y)", "target": "(x, y, z)", "position": "(x, y, z)", "quaternion": "(x, y, z, w)"}
_DEFINITIONS = (ast.Import, ast.ImportFrom, ast.FunctionDef, ast.ClassDef)


def check_arguments(outline: Outline) -> Iterator[Diagnostic]:
    """Literal sides, spots, directions, points and lists."""
    for call in outline.calls.values():
        for parameter, value in call.arguments.items():
            if message := _wrong_literal(call, parameter, value):
                yield Diagnostic(value.lineno, message)


def check_statements(outline: Outline) -> Iterator[Diagnostic]:
    """Statements, and whole programs, that do nothing."""
    for node in outline.nodes:
        if isinstance(node, ast.Expr) and (message := _thrown_away(node.value, outline)):
            yield Diagnostic(node.lineno, message)
    body = list(ast.iter_child_nodes(outline.tree))
    if not outline.is_library_file and all(
        isinstance(node, _DEFINITIONS) or _is_remark(node) for node in body
    ):
        if functions := [node for node in body if isinstance(node, ast.FunctionDef)]:
            last = functions[-1]
            yield Diagnostic(last.lineno, f"Nothing runs: {last.name}() is never called. Call it at the end.")
        else:
            yield Diagnostic(
                1, "The program is empty. Call a skill such as put(obj, place), or refuse(reason)."
            )


def check_goal_usage(outline: Outline) -> Iterator[Diagnostic]:
    """A goal only describes; it neither acts nor looks at the starting scene to combine conditions."""
    for node in outline.nodes:
        if not isinstance(node, ast.expr):
            continue
        function = outline.api_function(node)
        if function and signatures()[function].returns in ("None", "NoReturn"):
            message = f"A goal cannot call {function}(). Describe the end state, as in is_at(obj, place)."
            yield Diagnostic(node.lineno, message)
        elif not _is_part_of_result(node, outline):
            continue
        elif isinstance(node, ast.BoolOp) and any(
            _gives(part, outline) == "Condition" for part in node.values
        ):
            yield Diagnostic(
                node.lineno, "`and` and `or` drop one of the conditions. Combine them with & and |."
            )
        elif (
            isinstance(node, ast.List | ast.Tuple) and not node.elts and outline.parent[node] is outline.tree
        ):
            yield Diagnostic(node.lineno, "The goal is an empty list. Give at least one condition.")


def _is_part_of_result(node: ast.AST, outline: Outline) -> bool:
    """False inside a lambda, a filter or the test of a conditional, where looking is meant."""
    return not any(
        isinstance(parent, ast.Lambda | ast.comprehension)
        or (isinstance(parent, ast.IfExp) and child is parent.test)
        for parent, child in outline.ancestors(node)
    )


def _wrong_literal(call: ApiCall, parameter: str, value: ast.expr) -> str | None:
    if isinstance(value, ast.Tuple | ast.List) and parameter in _VECTORS:
        form = _VECTORS[parameter]
        is_counted = not any(isinstance(item, ast.Starred) for item in value.elts)
        if is_counted and len(value.elts) != len(form.split(",")):
            return f"{call.function}() got {len(value.elts)} numbers. Give it {form}."
    if not isinstance(value, ast.Constant):
        return None
    text, annotation = value.value, call.signature.parameters[parameter]
    if text is None and not annotation.endswith(("None", "object")):
        return f"{call.function}() cannot take None as `{parameter}`. Give it a value of type {annotation}."
    if not isinstance(text, str):
        return None
    if parameter == "objs":
        return f"{call.function}() takes a list of objects, not one name. Use find_all({text!r}) or a list."
    if parameter == "side":
        return _wrong_word(text.strip().lower(), list(SIDES), "side")
    if parameter == "direction":
        return _wrong_word(text.strip().lower(), list(LINES), "direction")
    if parameter == "where":
        return _wrong_word(spot_name(text), [*SPOTS, FREE_SPOT], "spot")
    return None


def _wrong_word(word: str, choices: list[str], what: str) -> str | None:
    return None if word in choices else f"{word!r} is not a {what}. {suggest(word, choices)}"


def _thrown_away(value: ast.expr, outline: Outline) -> str | None:
    if function := outline.api_function(value):
        return f"{function} is named but not called. Write {function}(...)."
    match _gives(value, outline):
        case "Condition":
            return "This condition is thrown away, so nothing is checked. Wrap it in check(...)."
        case "Place":
            return "This place is thrown away, so nothing moves. Pass it to put(obj, ...) or place(...)."
    return None


def _gives(node: ast.expr, outline: Outline) -> str | None:
    """The API type of an expression or of its items, where that is plain to see."""
    match node:
        case ast.Call() if node in outline.calls:
            return outline.calls[node].signature.returns
        case ast.BinOp(left=part) | ast.UnaryOp(operand=part) | ast.ListComp(elt=part):
            return _gives(part, outline)
        case ast.BoolOp(values=[*_, part]) | ast.List(elts=[part, *_]) | ast.Tuple(elts=[part, *_]):
            return _gives(part, outline)
    return None


def _is_remark(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
