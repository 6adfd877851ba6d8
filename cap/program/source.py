"""A program's text: reading it as people and models write it, and telling two programs apart."""

import ast
import hashlib
import re
import textwrap
import warnings
from contextlib import suppress
from pathlib import Path

from caprig import skills
from caprig.robot.errors import InputError
from caprig.robot.io.documents import read_text

_FENCE = re.compile(r"\s*(?:`{3,}|~{3,})\s*([\w+-]*)[^`]*")
_PYTHON_LABELS = ("python", "python3", "py")
# What web pages and word processors put in place of a space.
_WIDE_SPACES = str.maketrans(dict.fromkeys("\u00a0\u2007\u2009\u202f", " ") | {"\u200b": ""})
_TYPESET = str.maketrans("\u201c\u201d\u2018\u2019\u2212", "\"\"''-")
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)
_TAB_WIDTHS = (2, 4, 8)


def parse(source: str, mode: str = "exec") -> ast.AST:
    """Like `ast.parse`, but silent, and whatever is wrong with the text is a SyntaxError."""
    try:
        with warnings.catch_warnings(action="ignore"):
            # Compiling finds more than parsing does, such as a `return` outside a function.
            compile(source, "<program>", mode, dont_inherit=True)
            return ast.parse(source, "<program>", mode)
    except (RecursionError, MemoryError) as error:
        raise SyntaxError("the code is nested too deeply") from error
    except ValueError as error:
        raise SyntaxError("the text holds characters that Python cannot read") from error


def nodes_of(source: str) -> list[ast.AST]:
    """None, if it cannot be parsed."""
    try:
        return list(ast.walk(parse(source)))
    except SyntaxError:
        return []


def names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}


def refusal_in(source: str) -> str | None:
    """The reason, if the code does nothing but refuse."""
    try:
        tree = parse(source)
    except SyntaxError:
        return None
    match [node for node in ast.iter_child_nodes(tree) if not isinstance(node, ast.Import | ast.ImportFrom)]:
        case [ast.Expr(ast.Call(ast.Name("refuse"), [ast.Constant(str(reason))]))]:
            return reason
    return None


def clean_source(text: str) -> str:
    """The code in `text`, with every line where it was: fences and the prose round them become blank."""
    text = text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if not _parses(text):
        text = _retyped(textwrap.dedent(_fenced_code(text.translate(_WIDE_SPACES))))
    return text.rstrip() + "\n" if text.strip() else ""


def read_program(path: Path) -> str:
    text = read_text(path)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(f"{path}, line {line}: this holds NUL characters. Save it as plain UTF-8 text.")
    return clean_source(text)


def fingerprint(source: str) -> str:
    """The same for programs that differ only in comments, docstrings, layout or the caprig import."""
    source = clean_source(source)
    try:
        essence = ast.dump(_WithoutRemarks().visit(parse(source)))
    except (SyntaxError, RecursionError, ValueError):
        # Indentation stays: mending it makes another program.
        lines = (re.sub(r"#[^'\"]*$", "", line).rstrip() for line in source.split("\n"))
        essence = "\n".join(line for line in lines if line and not line.startswith("from caprig.skills "))
    return hashlib.sha256(essence.encode(errors="replace")).hexdigest()[:16]


class _WithoutRemarks(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if isinstance(node.value, ast.Constant) else node

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        if node.module == "caprig.skills":
            # A renamed or misspelt import changes what the program does.
            node.names = [
                name for name in node.names if name.asname or name.name not in ("*", *skills.__all__)
            ]
        return node if node.names else None


def _parses(text: str) -> bool:
    try:
        parse(text)
    except SyntaxError:
        return False
    return True


def _retyped(text: str) -> str:
    """With straight quotes, and spaces for tabs, if that leaves just one way to read it."""
    for candidate in dict.fromkeys((text, text.translate(_TYPESET))):
        if _parses(candidate):
            return candidate
        spaced = filter(_parses, dict.fromkeys(_with_spaces(candidate, width) for width in _TAB_WIDTHS))
        with suppress(RecursionError):
            if len(readings := {ast.dump(parse(reading)): reading for reading in spaced}) == 1:
                return readings.popitem()[1]
    return text


def _with_spaces(text: str, tab_width: int) -> str:
    return _INDENT.sub(lambda indent: indent[0].expandtabs(tab_width), text)


def _fenced_code(text: str) -> str:
    """The blocks labelled as Python, or else the unlabelled ones. Text without fences stays as it is."""
    lines = text.split("\n")
    fences = [
        (number, match[1].lower()) for number, line in enumerate(lines) if (match := _FENCE.fullmatch(line))
    ]
    if len(fences) == 1 and not "".join(lines[fences[0][0] + 1 :]).strip() and not fences[0][1]:
        # A completion that began inside its block has only the closing fence.
        return "\n".join(lines[: fences[0][0]])
    ends = [number for number, _ in fences[1::2]] + [len(lines)]
    blocks = [(label, range(start + 1, end)) for (start, label), end in zip(fences[::2], ends, strict=False)]
    for labels in (_PYTHON_LABELS, ("",)):
        if kept := {number for label, block in blocks if label in labels for number in block}:
            return "\n".join(line if number in kept else "" for number, line in enumerate(lines))
    return text
