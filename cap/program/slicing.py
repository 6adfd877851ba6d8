"""The part of a file that some of its names need. Nothing here runs the file."""

import ast
import re
import symtable
from collections.abc import Collection, Iterable
from copy import copy
from functools import lru_cache

from caprig.cap.program.source import parse


def statements(source: str) -> list[ast.stmt]:
    """Raises SyntaxError."""
    tree = parse(source)
    assert isinstance(tree, ast.Module)
    return tree.body


def skill_mark(function: ast.AST) -> ast.expr | None:
    """Its `@skill` decorator, called or bare."""
    for mark in function.decorator_list if isinstance(function, ast.FunctionDef) else []:
        match mark.func if isinstance(mark, ast.Call) else mark:
            case ast.Name(id="skill") | ast.Attribute(attr="skill"):
                return mark
    return None


def skills_in(source: str) -> dict[str, ast.FunctionDef]:
    """Those at the top level, by name. Raises SyntaxError."""
    functions = (node for node in statements(source) if isinstance(node, ast.FunctionDef))
    return {node.name: node for node in functions if skill_mark(node)}


def span(node: ast.stmt, lines: list[str]) -> range:
    """The indices of its lines, with its decorators and the comments right above it."""
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ()))) - 1
    while first and lines[first - 1].startswith("#"):
        first -= 1
    return range(first, node.end_lineno or node.lineno)


def is_main_block(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and ast.unparse(node.test) == "__name__ == '__main__'" and not node.orelse


def needs(
    body: list[ast.stmt], names: Iterable[str], always: Collection[ast.stmt] = (), given: Collection[str] = ()
) -> tuple[list[ast.stmt], set[str]]:
    """The statements that set or change `names`, those that they need in turn, and all the names read.

    The names in `given` come from elsewhere.
    """
    wanted, kept = set(names), set[ast.stmt]()
    facts = {node: _globals(node) for node in body if not is_main_block(node)}
    while more := [
        node
        for node, (sets, _) in facts.items()
        if node not in kept and (node in always or "*" in sets or sets & wanted.difference(given))
    ]:
        kept.update(more)
        wanted.update(*(facts[node][1] for node in more))
    return [node for node in body if node in kept], wanted


def narrowed(node: ast.Import | ast.ImportFrom, wanted: Collection[str]) -> str:
    """An import of the wanted names alone."""
    own = copy(node)
    own.names = [alias for alias in node.names if _bound_by(alias, node) in ("*", *wanted)]
    return ast.unparse(own) if own.names else ""


@lru_cache(256)
def needed_part(source: str, names: frozenset[str] | None) -> str:
    """`source` with blank lines in place of the definitions that `names` do without. None is every name.

    This part alone is checked, run and hashed, so that skills can share a file but not a fate.
    """
    try:
        body, lines = statements(source), source.split("\n")
        always = [node for node in body if names is None or not _is_definition(node)]
        kept, wanted = needs(body, names or (), always)
    except (SyntaxError, RecursionError):
        return source
    own = {node: range(node.lineno - 1, node.end_lineno or node.lineno) for node in body}
    if sum(map(len, own.values())) > len(set().union(*own.values())):
        return source  # Some statements share a line.
    part = list(lines)
    for node in body:
        if node not in kept:
            for index in span(node, lines):
                part[index] = ""
        elif isinstance(node, ast.Import | ast.ImportFrom) and names is not None:
            part[own[node].start : own[node].stop] = [narrowed(node, wanted), *[""] * (len(own[node]) - 1)]
    return "\n".join(part)


def closed_up(source: str) -> str:
    """With at most two blank lines between its definitions, and none at its ends."""
    return re.sub(r"\n{4,}(?=\S)", "\n\n\n", source).strip("\n") + "\n"


def root_name(node: ast.AST) -> str:
    """The `a` of `a.b[0]`. Empty if it starts with no name."""
    while isinstance(node, ast.Subscript | ast.Attribute):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def only_defines(source: str) -> bool:
    """Whether it has no statement but imports, definitions, plain constants and docstrings."""
    try:
        body = statements(source)
    except SyntaxError:
        return False
    rest = [node for node in body if not isinstance(node, ast.FunctionDef | ast.ClassDef)]
    return not any(isinstance(part, ast.Call) for node in rest for part in ast.walk(node))


def _is_definition(node: ast.stmt) -> bool:
    if isinstance(node, ast.Assign | ast.AnnAssign):
        return not _changed(node)
    return isinstance(node, ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom)


def _bound_by(alias: ast.alias, node: ast.stmt) -> str:
    is_future = isinstance(node, ast.ImportFrom) and node.module == "__future__"
    return "*" if is_future else alias.asname or alias.name.partition(".")[0]


def _globals(node: ast.stmt) -> tuple[set[str], set[str]]:
    """The global names that a statement sets or changes, and those that it reads."""
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {_bound_by(alias, node) for alias in node.names}, set()
    top = symtable.symtable(ast.unparse(node), "<skill>", "exec")
    sets = {one.get_name() for one in top.get_symbols() if one.is_assigned() or one.is_imported()}
    reads, tables = set(), [top]
    for table in tables:
        tables += table.get_children()
        # `is_global` takes the locals of a function named "top" for globals, which only keeps more.
        reads |= {one.get_name() for one in table.get_symbols() if one.is_referenced() and one.is_global()}
    # To symtable, `count += 1` and `del count` do not read the name.
    is_rebinding = any(isinstance(part, ast.AugAssign | ast.Delete) for part in ast.walk(node))
    return sets | _changed(node), reads | sets if is_rebinding else reads


def _changed(node: ast.stmt) -> set[str]:
    """As by `table[key] = value` or `items.append(item)`."""
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return set()
    names = set()
    for part in ast.walk(node):
        match part:
            case (
                ast.Subscript(value=root, ctx=ast.Store())
                | ast.Attribute(value=root, ctx=ast.Store())
                | ast.Expr(value=ast.Call(func=ast.Attribute(value=root)))
            ):
                names.add(root_name(root))
    return names - {""}
