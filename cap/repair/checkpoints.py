"""Whether a repair keeps a program's checkpoints, judged by what both programs check in a symbolic run."""

import ast
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass

from caprig.cap.program.allowed import API_MODULE
from caprig.cap.program.slicing import needs, statements
from caprig.cap.program.source import nodes_of
from caprig.cap.rehearsal.goals import has_own_test
from caprig.cap.repair.diagnosis.flow import Flow
from caprig.cap.repair.diagnosis.symbolic import Sketch, SymbolicExecutor
from caprig.cap.repair.promises import lost_promise
from caprig.monitors.conditions import terms as c
from caprig.monitors.conditions.places import POINT_TOLERANCE, SPOT_TOLERANCE
from caprig.skills.api import requests as r
from caprig.skills.runtime.parsing import parse_request

_MOVES_NO_OBJECT = (
    "check",
    "holds",
    "observe",
    "say",
    "wait",
    "home",
    "find",
    "find_all",
    "describe",
    "locate",
)


@dataclass(frozen=True)
class _Checked:
    part: c.Condition
    line: int | None
    is_final: bool
    """No step that could move an object follows it."""


def lost_checkpoint(
    old: str, new: str, get_executor: Callable[[], SymbolicExecutor], broken_lines: Collection[int] = ()
) -> str | None:
    """The text of a checkpoint that `new` removes or weakens. `broken_lines` failed the static check."""
    if lost := lost_promise(old, new, broken_lines):
        return lost
    if not (checks := list(_checks(old))):
        return None
    executor = get_executor()
    before = Sketch(crashed=True) if broken_lines else executor.sketch(old)
    after = executor.sketch(new)
    were, are = list(_checked(before)), list(_checked(after))
    # A program may crash symbolically alone, so the checks that it did not get to must at least be written.
    made = [
        other
        for other in _checks(new)
        if after.crashed or any(checked.line in _lines(other) for checked in are)
    ]
    for check in checks:
        lines = _lines(check)
        twins = [other for other in _checks(new) if ast.unparse(other) == ast.unparse(check)]
        if due := [checked for checked in were if checked.line in lines]:
            by_twin = [checked for checked in are if any(checked.line in _lines(twin) for twin in twins)]
            same_test = any(_inputs(old, check) == _inputs(new, twin) for twin in twins)
            kept = all(_is_kept(checked, are, by_twin, same_test, executor, after) for checked in due)
        elif not before.crashed:
            kept = bool(twins)  # It is on a branch that this layout does not take.
        elif set(lines) & {*broken_lines, before.crashed_at}:
            kept = len(made) >= len(checks)
        else:
            kept = ast.unparse(check) in map(ast.unparse, made) or bool(
                executor.goal and _outline(check) in map(_outline, made)
            )
        if not kept:
            return ast.unparse(check)
    return None


def with_checkpoints_of(old: str, new: str) -> str:
    """For a model that cannot write checks: `new`, between the top-level ones of `old` and what they need."""
    if not list(_checks(old)):
        return new
    flow, body = Flow(old), statements(old)
    checks = [node for node in body if isinstance(node, ast.Expr) and _is_check(node.value)]
    needed = {statement.node.lineno for check in checks for statement in flow.feeding([check.lineno])}
    inputs = [node for node in body if isinstance(node, ast.Assign) and node.lineno in needed]
    usable = [node for node in body if node in (*inputs, *checks) or _is_own_definition(node)]
    before = [node for node in needs(usable, (), always=[*inputs, *checks])[0] if node not in checks]
    return "".join(
        f"{text}\n" for text in (*map(ast.unparse, before), new.rstrip(), *map(ast.unparse, checks))
    )


def _is_own_definition(node: ast.stmt) -> bool:
    """The API needs no import, unless that renames it."""
    if isinstance(node, ast.ImportFrom) and node.module == API_MODULE:
        return any(alias.asname for alias in node.names)
    return isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef)


def _is_kept(
    old: _Checked,
    are: list[_Checked],
    by_twin: list[_Checked],
    same_test: bool,
    executor: SymbolicExecutor,
    after: Sketch,
) -> bool:
    def in_time(among: list[_Checked]) -> list[c.Condition]:
        return [
            new.part for new in among if new.is_final or not old.is_final or isinstance(old.part, c.Holding)
        ]

    if has_own_test(old.part):
        return same_test and bool(in_time(by_twin))
    if any(_implies(part, old.part) for part in in_time(are)):
        return True
    if executor.goal is None:
        return False
    # A wrong object or position often feeds the check too. Then the goal says what it should have been.
    wanted = list(c.conjuncts(executor.goal.condition))
    if any(_implies(old.part, part) or _implies(part, old.part) for part in wanted):
        return False
    if any(_is_as_strict(part, old.part) and _aim(part) != _aim(old.part) for part in in_time(by_twin)):
        return True
    contradicts = old.is_final and after.table is not None and not after.table.holds(old.part)
    return contradicts and any(part in wanted and _aim(part) != _aim(old.part) for part in in_time(are))


def _implies(new: c.Condition, old: c.Condition) -> bool:
    if isinstance(old, c.Combined) and old.test == "any" and new != old:
        options = new.parts if isinstance(new, c.Combined) and new.test == "any" else (new,)
        return all(any(_implies(option, part) for part in old.parts) for option in options)
    if isinstance(old, c.Stacked) and isinstance(new, c.Stacked):
        return set(old.objs) == set(new.objs)
    return _aim(new) == _aim(old) and _is_as_strict(new, old)


def _is_as_strict(new: c.Condition, old: c.Condition) -> bool:
    if isinstance(old, c.Combined):
        same_form = isinstance(new, c.Combined) and (new.test, len(new.parts)) == (old.test, len(old.parts))
        return same_form and (new == old or _aim(new) != _aim(old))
    return new.test == old.test and _tolerance(new) <= _tolerance(old)


def _aim(condition: c.Condition) -> object:
    """What it asks for, apart from how closely."""
    if isinstance(condition, c.Combined):
        return condition.test, [_aim(part) for part in condition.parts]
    return condition.model_dump(exclude={"tol"})


def _tolerance(condition: c.Condition) -> float:
    match condition:
        case c.IsAt(tol=float(tol)):
            return tol
        case c.IsAt(place=c.At(where=str())):
            return SPOT_TOLERANCE
        case c.IsAt(place=c.At() | c.Beside()):
            return POINT_TOLERANCE
    return float("inf")


def _checked(sketch: Sketch) -> Iterator[_Checked]:
    last = max((i for i, call in enumerate(sketch.calls) if call.name not in _MOVES_NO_OBJECT), default=-1)
    for index, call in enumerate(sketch.calls):
        if call.name == "check" and isinstance(
            request := parse_request(call.name, call.arguments), r.Examine
        ):
            yield from (_Checked(part, call.line, index > last) for part in c.conjuncts(request.condition))


def _checks(source: str) -> Iterator[ast.Call]:
    return (node for node in nodes_of(source) if isinstance(node, ast.Call) and _is_check(node))


def _is_check(node: ast.expr) -> bool:
    return isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] == "check"


def _lines(check: ast.Call) -> range:
    return range(check.lineno, (check.end_lineno or check.lineno) + 1)


def _inputs(source: str, check: ast.Call) -> set[str]:
    simple = (s.node for s in Flow(source).feeding([check.lineno]) if not hasattr(s.node, "body"))
    return set(map(ast.unparse, simple))


def _outline(node: ast.AST) -> object:
    """A check's form and numbers, without the names of its objects."""
    match node:
        case ast.Name() | ast.Constant(str()) | ast.Subscript() | ast.Call(ast.Name("find")):
            return None
        case ast.Constant(value):
            return value
        case ast.Call(function, arguments, keywords):
            return ast.unparse(function), [_outline(part) for part in (*arguments, *keywords)]
    return type(node).__name__, [_outline(child) for child in ast.iter_child_nodes(node)]
