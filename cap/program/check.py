"""The static check: what can be found wrong with a program or a goal without running it."""

import ast
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain

from caprig.cap.program.check_allowed import check_allowed, check_comments
from caprig.cap.program.check_names import check_names
from caprig.cap.program.check_types import check_goal_types, check_types
from caprig.cap.program.check_usage import check_arguments, check_goal_usage, check_statements
from caprig.cap.program.diagnostic import Diagnostic
from caprig.cap.program.outline import Outline
from caprig.cap.program.source import parse
from caprig.monitors.naming import Named

__all__ = ["Diagnostic", "check_goal", "check_program"]

MAX_CHARACTERS = 100_000
MAX_NESTING = 150
MAX_DIAGNOSTICS = 20


def check_program(
    source: str, known: Sequence[Named] | None, constants: Mapping[str, type] | None = None
) -> list[Diagnostic]:
    """The program's faults by line. `known` is all that the scene can hold; None leaves names unchecked."""
    outline = _outline(source, "exec", "A program is plain Python.", constants)
    if isinstance(outline, Diagnostic):
        return [outline]
    return _report(_common(source, outline, known), check_statements(outline), check_types(source, outline))


def check_goal(expression: str, known: Sequence[Named] | None) -> list[Diagnostic]:
    """The faults of a goal: one expression that gives a condition or a list of them, and moves nothing."""
    expression = expression.strip()
    outline = _outline(
        expression, "eval", 'A goal is one expression, such as is_at("block", inside("bowl")).'
    )
    if isinstance(outline, Diagnostic):
        return [outline]
    return _report(
        _common(expression, outline, known), check_goal_usage(outline), check_goal_types(expression, outline)
    )


def _outline(
    source: str, mode: str, hint: str, constants: Mapping[str, type] | None = None
) -> Outline | Diagnostic:
    if len(source) > MAX_CHARACTERS:
        return Diagnostic(1, f"This is longer than {MAX_CHARACTERS} characters. Use loops and functions.")
    try:
        tree = parse(source, mode)
    except SyntaxError as error:
        if isinstance(error, IndentationError) and mode == "exec":
            hint = "Indent each block by four spaces."
        return Diagnostic(max(1, error.lineno or 1), f"Syntax error: {error.msg.rstrip('.')}. {hint}")
    level = [tree]
    for _ in range(MAX_NESTING):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        line = max(getattr(node, "lineno", 1) for node in level)
        return Diagnostic(line, f"This is nested more than {MAX_NESTING} deep. Split it into steps.")
    return Outline(tree, constants)


def _common(source: str, outline: Outline, known: Sequence[Named] | None) -> Iterable[Diagnostic]:
    names = () if known is None else check_names(outline, known)
    return chain(check_allowed(outline), check_comments(source), check_arguments(outline), names)


def _report(*findings: Iterable[Diagnostic]) -> list[Diagnostic]:
    return sorted(set(chain(*findings)))[:MAX_DIAGNOSTICS]
