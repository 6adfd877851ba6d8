"""Which lines of a program feed a statement: a backward slice that follows the calls that led to it."""

import ast
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from caprig.cap.program.slicing import root_name
from caprig.cap.program.source import parse

_BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
_LOOPS = (ast.For, ast.While)


@dataclass(frozen=True, eq=False)
class Statement:
    node: ast.stmt
    lines: range
    """For a compound statement, those of its header."""
    within: tuple["Statement", ...]
    """The statements round it, outermost first."""
    reads: frozenset[str]
    sets: frozenset[str]
    changes: frozenset[str]
    """Names whose earlier value still counts, as in `x += 1`, `x[0] = 1` or `x.append(1)`."""

    @property
    def function(self) -> "Statement | None":
        return next((s for s in reversed(self.within) if isinstance(s.node, ast.FunctionDef)), None)


class Flow:
    def __init__(self, source: str) -> None:
        self._statements = list(_statements(parse(source), ()))

    def at(self, line: int) -> Statement | None:
        return next((statement for statement in reversed(self._statements) if line in statement.lines), None)

    def function_at(self, line: int) -> str | None:
        statement = self.at(line)
        function = statement and statement.function
        return function.node.name if function and isinstance(function.node, ast.FunctionDef) else None

    def branches_round(self, line: int) -> list[int]:
        """The `if` lines that decide whether it runs, innermost first."""
        within = statement.within if (statement := self.at(line)) else ()
        return [s.lines[0] for s in reversed(within) if isinstance(s.node, ast.If | ast.While | ast.Match)]

    def feeding(self, stack: Sequence[int]) -> list[Statement]:
        """The statement at `stack[0]`, then what feeds it, nearest first. The rest of `stack` called it."""
        frames = [statement for line in stack if (statement := self.at(line))]
        found, pending = dict.fromkeys(frames[:1]), deque(frames[:1])
        while pending:
            for source in self._sources(pending.popleft(), frames):
                if source not in found:
                    found[source] = None
                    pending.append(source)
        return list(found)

    def _sources(self, statement: Statement, frames: list[Statement]) -> Iterator[Statement]:
        function = statement.function
        for name in sorted(statement.reads):
            own = list(self._reaching(name, statement, function))
            if function and name in _parameters(function):
                callers = (b for a, b in pairwise(frames) if a.function is function)
                own += callers
            elif function and not own:
                outermost = frames[-1] if frames[-1].function is None else None
                own = list(self._reaching(name, outermost, None))
                own += [s for s in self._statements if s.function in function.within and name in s.sets]
            for source in own:
                if isinstance(source.node, ast.FunctionDef):
                    body = (s for s in self._statements if s.function is source)
                    yield from (s for s in body if isinstance(s.node, ast.Return))
                else:
                    yield source
        yield from (
            s for s in reversed(statement.within) if not isinstance(s.node, ast.FunctionDef | ast.ClassDef)
        )

    def _reaching(self, name: str, use: Statement | None, function: Statement | None) -> Iterator[Statement]:
        """The statements of one scope whose value of `name` can arrive at `use`, or at the scope's end."""
        writers = [s for s in self._statements if s.function is function and name in s.sets | s.changes]
        line, within = (use.lines[0], use.within) if use else (2**31, ())
        loops = [s for s in within if isinstance(s.node, _LOOPS)]
        for writer in reversed([s for s in writers if s.lines[0] < line]):
            yield writer
            if name in writer.sets and all(s in within for s in writer.within):
                loops = [loop for loop in loops if loop not in (*writer.within, writer)]
                break
        yield from (s for s in writers if s.lines[0] > line and any(loop in s.within for loop in loops))


def _statements(parent: ast.AST, within: tuple[Statement, ...]) -> Iterator[Statement]:
    for block in _BLOCKS:
        for node in getattr(parent, block, ()):
            if isinstance(node, ast.stmt):
                yield (statement := _statement(node, within))
                yield from _statements(node, (*within, statement))
            else:
                yield from _statements(node, within)


def _statement(node: ast.stmt, within: tuple[Statement, ...]) -> Statement:
    fields = (value for name, value in ast.iter_fields(node) if name not in _BLOCKS)
    parts = [part for value in fields for part in (value if isinstance(value, list) else [value])]
    nodes = [inner for part in parts if isinstance(part, ast.AST) for inner in ast.walk(part)]
    names = [inner for inner in nodes if isinstance(inner, ast.Name)]
    own = {
        name.id
        for inner in nodes
        if isinstance(inner, ast.comprehension)
        for name in ast.walk(inner.target)
        if isinstance(name, ast.Name)
    }
    reads = {name.id for name in names if isinstance(name.ctx, ast.Load)} - own
    sets = {name.id for name in names if isinstance(name.ctx, ast.Store)} - own
    changed = [
        n for n in nodes if isinstance(n, ast.Subscript | ast.Attribute) and isinstance(n.ctx, ast.Store)
    ]
    changes = {root_name(target) for target in changed}
    match node:
        case ast.AugAssign():
            sets, changes = set(), changes | sets
        case ast.Expr(ast.Call(ast.Attribute(value))):
            changes.add(root_name(value))
        case ast.FunctionDef(name) | ast.ClassDef(name):
            sets = {name}
    last = max((getattr(inner, "end_lineno", None) or 0 for inner in nodes), default=0)
    lines = range(node.lineno, max(node.lineno, last) + 1)
    return Statement(node, lines, within, frozenset(reads), frozenset(sets), frozenset(changes))


def _parameters(function: Statement) -> set[str]:
    assert isinstance(function.node, ast.FunctionDef)
    return {node.arg for node in ast.walk(function.node.args) if isinstance(node, ast.arg)}
