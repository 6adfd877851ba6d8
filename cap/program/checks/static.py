"""The static check: what can be found wrong with a program or a goal without running it."""

import ast
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from keyword import iskeyword

from caprig.cap.program.allowed import LIBRARY
from caprig.cap.program.checks.allow_list import check_allowed, check_comments
from caprig.cap.program.checks.diagnostic import Diagnostic
from caprig.cap.program.checks.names import check_names, misspellings
from caprig.cap.program.checks.outline import Outline
from caprig.cap.program.checks.skills import check_declarations, check_top_level
from caprig.cap.program.checks.type_errors import check_goal_types, check_types
from caprig.cap.program.checks.usage import check_arguments, check_goal_usage, check_statements
from caprig.cap.program.library import NO_LIBRARY, Bundle, Library
from caprig.cap.program.source import parse
from caprig.monitors.conditions.naming import Named

__all__ = ["Diagnostic", "check_file", "check_goal", "check_program", "find_misspellings"]

MAX_CHARACTERS = 100_000
MAX_NESTING = 150
MAX_DIAGNOSTICS = 20

_Outlines = dict[str | None, Outline]
_TypeCheck = Callable[[_Outlines], Iterable[tuple[str | None, Diagnostic]]]


def check_program(
    source: str,
    known: Sequence[Named] | None,
    constants: Mapping[str, type] | None = None,
    library: Library = NO_LIBRARY,
) -> list[Diagnostic]:
    """The program's faults by line. `known` is all that the scene can hold; None leaves names unchecked.

    A fault in a library's file is given at the line that imports it, and names the file and its line.
    """
    outline = _outline(source, "exec", "A program is plain Python.", constants)
    if isinstance(outline, Diagnostic):
        return [outline]
    bundle = library.bundle(source)
    linked = _linked(outline, bundle, known, lambda all_: check_types(source, all_, bundle, library.homes))
    return _report(_common(source, outline, known), check_statements(outline), linked)


def find_misspellings(source: str, known: Sequence[Named]) -> dict[str, str]:
    outline = _outline(source, "exec", "")
    return {} if isinstance(outline, Diagnostic) else misspellings(outline, known)


def check_file(stem: str, library: Library) -> list[Diagnostic]:
    """The faults of a library's file, by its own lines."""
    if not stem.isidentifier() or iskeyword(stem):
        names = [name for name, stems in library.homes.items() if stem in stems]
        source = "\n".join(f"from {LIBRARY} import {name}" for name in names)
    else:
        source = f"import {LIBRARY}.{stem}"
    bundle, lead = (
        library.bundle(source),
        re.compile(rf"{re.escape(library.path(stem))}:(\d+): (.*)", re.DOTALL),
    )
    found = _linked(Outline(parse(source)), bundle, None, lambda all_: check_types(source, all_, bundle))
    return _report(
        Diagnostic(int(own[1]), own[2]) if (own := lead.fullmatch(one.message)) else one for one in found
    )


def check_goal(
    expression: str, known: Sequence[Named] | None, library: Library = NO_LIBRARY
) -> list[Diagnostic]:
    """The faults of a goal: one expression that gives a condition or a list of them, and moves nothing."""
    expression = expression.strip()
    outline = _outline(
        expression, "eval", 'A goal is one expression, such as is_at("block", inside("bowl")).'
    )
    if isinstance(outline, Diagnostic):
        return [outline]
    bundle = library.bundle(expression)
    linked = _linked(outline, bundle, known, lambda all_: check_goal_types(expression, all_, bundle))
    return _report(_common(expression, outline, known), check_goal_usage(outline), linked)


def _linked(
    outline: Outline, bundle: Bundle, known: Sequence[Named] | None, types: _TypeCheck
) -> Iterator[Diagnostic]:
    """The faults of the imported files, and the type errors of them all."""
    outlines: _Outlines = {None: outline}
    found: list[tuple[str | None, Diagnostic]] = [(None, problem) for problem in bundle.problems]
    for stem, source in bundle.modules.items():
        own = _outline(source, "exec", "A skill's file is plain Python.", is_library_file=True)
        if isinstance(own, Diagnostic):
            found.append((stem, own))
        else:
            outlines[stem] = own
            faults = chain(_common(source, own, known), check_top_level(own), check_statements(own))
            found += [(stem, fault) for fault in faults]
    if len(outlines) > len(bundle.modules) and not bundle.problems:
        found += types(outlines)
    for file, fault in found:
        yield (
            Diagnostic(bundle.lines[file], f"{bundle.path(file)}:{fault.line}: {fault.message}")
            if file
            else fault
        )


def _outline(
    source: str,
    mode: str,
    hint: str,
    constants: Mapping[str, type] | None = None,
    is_library_file: bool = False,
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
    return Outline(tree, constants, is_library_file)


def _common(source: str, outline: Outline, known: Sequence[Named] | None) -> Iterable[Diagnostic]:
    names = () if known is None else check_names(outline, known)
    return chain(
        check_allowed(outline),
        check_comments(source),
        check_arguments(outline),
        check_declarations(outline),
        names,
    )


def _report(*findings: Iterable[Diagnostic]) -> list[Diagnostic]:
    return sorted(set(chain(*findings)))[:MAX_DIAGNOSTICS]
