"""A program's literals and variables, and small changes to them that leave the rest of its text as it is."""

import ast
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby, pairwise

from caprig.cap.program.source import nodes_of, parse


@dataclass(frozen=True, order=True)
class Span:
    """Text within one line. Columns count bytes, as `ast` does."""

    line: int
    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Edit:
    changes: tuple[tuple[Span, str], ...]
    oddness: int = 0
    """How unlike a slip of the pen it is. Of two edits that do as well, the less odd is the likelier."""

    @property
    def line(self) -> int:
        return self.changes[0][0].line

    @property
    def is_plain_slip(self) -> bool:
        """Of units, a count, a sign or a name. Setting a length to zero can stand in for a missing move."""
        return self.oddness == 0 and all(text != "0.0" for _, text in self.changes)

    @property
    def is_of_numbers(self) -> bool:
        return all(text.lstrip("-")[:1].isdigit() for _, text in self.changes)

    def applied_to(self, source: str) -> str:
        lines = [line.encode(errors="surrogatepass") for line in source.split("\n")]
        for span, text in sorted(self.changes, reverse=True):
            line = lines[span.line - 1]
            lines[span.line - 1] = line[: span.start] + text.encode() + line[span.end :]
        return b"\n".join(lines).decode(errors="surrogatepass")

    def __str__(self) -> str:
        match self.changes:
            case [(first, text), (second, other)] if (text, other) == (second.text, first.text):
                return f"{first.text} and {second.text} exchanged on line {first.line}"
        return " and ".join(f"{text} for {span.text} on line {span.line}" for span, text in self.changes)


@dataclass(frozen=True)
class Number:
    """One literal, or several that are written alike and change together."""

    spans: tuple[Span, ...]
    value: float

    @property
    def is_whole(self) -> bool:
        return isinstance(self.value, int)

    @property
    def is_measure(self) -> bool:
        """A small whole number is a count or an index."""
        return not self.is_whole or abs(self.value) > 2

    @property
    def may_be_in_other_units(self) -> bool:
        return self.is_measure and abs(self.value) > 0.7

    def set_to(self, value: float, oddness: int = 0) -> Edit:
        text = repr(value if isinstance(value, int) else float(f"{value:.4g}") + 0.0)
        return Edit(tuple((span, text) for span in self.spans), oddness + (len(self.spans) > 1))


class Literals:
    """Those inside an f-string are left out, and by default those inside a `check(...)`."""

    def __init__(self, source: str, with_checks: bool = False) -> None:
        self._lines = [line.encode(errors="surrogatepass") for line in source.split("\n")]
        self._nodes = [node for node in _walk(parse(source), with_checks) if node.lineno == node.end_lineno]
        self._variables = {
            node.arg if isinstance(node, ast.arg) else node.id
            for node in nodes_of(source)
            if isinstance(node, ast.arg) or (isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
        }

    @property
    def numbers(self) -> list[Number]:
        found = []
        for node in self._nodes:
            if (value := _number(node)) is not None and abs(value) < 1e9:
                found.append(Number((self._span(node),), value))
        repeated = {number.value for number in found if not number.is_whole and number.value}
        groups = ([n for n in found if n.value == value and not n.is_whole] for value in sorted(repeated))
        return found + [Number(tuple(n.spans[0] for n in g), g[0].value) for g in groups if len(g) > 1]

    @property
    def texts(self) -> list[tuple[Span, str]]:
        constants = (node for node in self._nodes if isinstance(node, ast.Constant))
        return [(self._span(node), node.value) for node in constants if isinstance(node.value, str)]

    @property
    def swaps(self) -> Iterator[Edit]:
        """Of two neighbours in a list or a tuple."""
        for node in self._nodes:
            if isinstance(node, ast.List | ast.Tuple) and isinstance(node.ctx, ast.Load):
                for first, second in pairwise(map(self._span, node.elts)):
                    if first.text != second.text:
                        yield Edit(((first, second.text), (second, first.text)), 1)

    @property
    def mix_ups(self) -> Iterator[Edit]:
        """Two subjects on one line the other way round, then one variable for another."""
        subjects = sorted(self._subjects())
        for _, on_line in groupby(subjects, key=lambda span: span.line):
            for first, second in combinations(on_line, 2):
                if first.text != second.text:
                    yield Edit(((first, second.text), (second, first.text)), 1)
        variables = [span for span in subjects if span.text in self._variables]
        for span in variables:
            others = dict.fromkeys(
                other.text for other in sorted(variables, key=lambda s: abs(s.line - span.line))
            )
            yield from (Edit(((span, other),), 1) for other in others if other != span.text)

    def _subjects(self) -> Iterator[Span]:
        """The names and variables that are handed to a call, or asked for an attribute."""
        for node in self._nodes:
            match node:
                case ast.Call(args=operands):
                    pass
                case ast.Attribute(value=ast.Name() as owner):
                    operands = [owner]
                case _:
                    continue
            for operand in operands:
                is_text = isinstance(operand, ast.Constant) and isinstance(operand.value, str)
                if is_text or (isinstance(operand, ast.Name) and operand.id in self._variables):
                    yield self._span(operand)

    def _span(self, node: ast.expr) -> Span:
        start, end = node.col_offset, node.end_col_offset or 0
        return Span(node.lineno, start, end, self._lines[node.lineno - 1][start:end].decode(errors="replace"))


def combined(edits: Sequence[Edit]) -> Edit:
    return Edit(
        tuple(change for edit in edits for change in edit.changes), max(edit.oddness for edit in edits)
    )


def _walk(node: ast.AST, with_checks: bool) -> Iterator[ast.expr]:
    match node:
        case ast.Call(ast.Name("check") | ast.Attribute(_, "check")) if not with_checks:
            return
        case ast.JoinedStr() | ast.Expr(ast.Constant()):
            return
        case ast.FunctionDef():
            # A decorator holds what a skill promises.
            children: list[ast.AST] = [*node.args.defaults, *filter(None, node.args.kw_defaults), *node.body]
        case _:
            children = [] if _number(node) is not None else list(ast.iter_child_nodes(node))
    if isinstance(node, ast.expr):
        yield node
    for child in children:
        yield from _walk(child, with_checks)


def _number(node: ast.AST) -> float | None:
    match node:
        case ast.Constant(int() | float() as value) if not isinstance(value, bool):
            return value
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
            return -value
    return None
