"""Taking a skill out of a program, with all that it needs."""

import ast

from caprig import skills
from caprig.cap.library.declaration import declarations_in
from caprig.cap.program.allowed import API_MODULE, LIBRARY
from caprig.cap.program.slicing import closed_up, narrowed, needs, skills_in, span, statements
from caprig.robot.errors import InputError, suggest


def chosen_skill(source: str, name: str | None) -> str:
    """By default the only one, or else the only one that no other uses."""
    names = list(declarations_in(source))
    if not names:
        raise InputError("There is no skill in it. Mark a top-level function with @skill(ensures=...).")
    if name is not None and name not in names:
        raise InputError(f"It defines no skill {name}. {suggest(name, names)}")
    outermost = outermost_of(source, names)
    if name is None and len(outermost) != 1:
        raise InputError(f"It defines several skills. Name one of: {', '.join(names)}.")
    return name or outermost[0]


def outermost_of(source: str, names: list[str]) -> list[str]:
    """Those of these skills that none of the others uses."""
    return [one for one in names if not any(one in skills_used(source, other) for other in names)]


def skills_used(source: str, name: str) -> list[str]:
    """The other skills of the same source that this one uses."""
    others = [other for other in skills_in(source) if other != name]
    read = needs(statements(source), [name], given=others)[1]
    return [other for other in others if other in read]


def extract(source: str, name: str) -> str:
    """A file for one skill, with the imports, constants and helpers that it needs."""
    others, lines = skills_used(source, name), source.split("\n")
    kept, read = needs(statements(source), [name], given=others)
    imports, blocks = [], []
    for node in kept:
        if isinstance(node, ast.Import | ast.ImportFrom):
            if isinstance(node, ast.ImportFrom) and node.module == API_MODULE:
                node.names = [alias for alias in node.names if alias.asname]
            elif isinstance(node, ast.ImportFrom) and node.module == LIBRARY:
                node.names = [alias for alias in node.names if alias.asname or alias.name != name]
            imports.append(narrowed(node, read))
        elif (
            node.col_offset
            or lines[(node.end_lineno or 1) - 1].encode()[node.end_col_offset :].strip()[:1] == b";"
        ):
            blocks.append(ast.unparse(node))
        else:
            text = "\n".join(lines[index] for index in span(node, lines))
            blocks.append(f"\n\n{text}\n\n" if isinstance(node, ast.FunctionDef | ast.ClassDef) else text)
    own = {node.name for node in kept if isinstance(node, ast.FunctionDef | ast.ClassDef)}
    for module, names in ((API_MODULE, sorted(read.intersection(skills.__all__) - own)), (LIBRARY, others)):
        imports += [f"from {module} import {', '.join(names)}"] if names else []
    return closed_up("\n".join([*filter(None, imports), "", *blocks]))
