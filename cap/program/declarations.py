"""The program API's declarations without their bodies, read from the source of `caprig.skills`."""

import ast
import inspect

from caprig import skills
from caprig.skills.api import functions as api
from caprig.skills.api import skill_calls, values

_OPERATORS = ("__and__", "__or__", "__invert__", "__bool__")
_BUILT_BY_PROGRAMS = ("Pose", "Condition")


def aliases() -> list[ast.Assign]:
    """The type aliases that the signatures use."""
    return [node for node in ast.parse(inspect.getsource(values)).body if isinstance(node, ast.Assign)]


def imports() -> list[ast.stmt]:
    """The imports from outside caprig that the signatures may need."""
    return [
        node
        for module in (values, api)
        for node in ast.parse(inspect.getsource(module)).body
        if isinstance(node, ast.Import | ast.ImportFrom) and "caprig" not in ast.unparse(node)
    ]


def classes() -> list[ast.ClassDef]:
    """The API's types, each with its docstring and the members that programs use."""
    found = [
        node
        for node in ast.parse(inspect.getsource(values)).body
        if isinstance(node, ast.ClassDef) and node.name in skills.__all__
    ]
    for node in found:
        node.body = [
            _without_body(member) if isinstance(member, ast.FunctionDef) else member
            for member in node.body
            if not isinstance(member, ast.FunctionDef) or _is_for_programs(node.name, member.name)
        ]
    return found


def functions() -> list[ast.FunctionDef]:
    """The API's functions with their docstrings, in the order of their declaration."""
    own, calls = (
        [
            _without_body(node)
            for node in ast.parse(inspect.getsource(module)).body
            if isinstance(node, ast.FunctionDef) and node.name in skills.__all__
        ]
        for module in (api, skill_calls)
    )
    # The skills come before the low-level moves, which programs should need less.
    first_move = [node.name for node in own].index("move_to")
    return [*own[:first_move], *calls, *own[first_move:]]


def _is_for_programs(owner: str, method: str) -> bool:
    if method == "__init__":
        return owner in _BUILT_BY_PROGRAMS
    return method in _OPERATORS or not method.startswith("_")


def _without_body(function: ast.FunctionDef) -> ast.FunctionDef:
    function.body = function.body[:1] if ast.get_docstring(function) else [ast.Expr(ast.Constant(...))]
    return function
