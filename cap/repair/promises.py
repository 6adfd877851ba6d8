"""Whether a repair keeps what a program's own skills promise."""

import ast
from collections.abc import Collection

from caprig.cap.program.checks.skills import ensures_of
from caprig.cap.program.slicing import needs, statements
from caprig.cap.program.source import names_in, nodes_of


def lost_promise(old: str, new: str, broken_lines: Collection[int] = ()) -> str | None:
    """Each skill must still be in use, with its `ensures` and all that this reads word for word the same."""
    kept, used = _promises(new), {node.id for node in nodes_of(new) if isinstance(node, ast.Name)}
    for name, parts in _promises(old).items():
        wordings = [_wording(part) for part in kept.get(name, [])] if name in used else []
        for part in parts:
            is_broken = any(part.lineno <= line <= (part.end_lineno or 0) for line in broken_lines)
            if not is_broken and _wording(part) not in wordings:
                return f"{name}()'s {_wording(part)}"
    return None


def _promises(source: str) -> dict[str, list[ast.expr | ast.stmt]]:
    """Each skill's `ensures`, then the constants and helpers that it reads."""
    promises: dict[str, list[ast.expr | ast.stmt]] = {}
    for function in nodes_of(source):
        if isinstance(function, ast.FunctionDef) and (ensures := ensures_of(function)):
            own = {node.arg for node in ast.walk(ensures) if isinstance(node, ast.arg)}
            read = needs(statements(source), sorted(names_in(ensures) - own))[0]
            definitions = (node for node in read if not isinstance(node, ast.Import | ast.ImportFrom))
            promises[function.name] = [ensures, *definitions]
    return promises


def _wording(part: ast.expr | ast.stmt) -> str:
    return "ensures=" * isinstance(part, ast.expr) + ast.unparse(part)
