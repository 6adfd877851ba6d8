"""YAML text as lists, dicts and strings, with the line of each. Its size and depth are bounded."""

import re
from typing import Any

import yaml

MAX_DEPTH = 16
MAX_VALUES = 50_000

Steps = tuple[str | int, ...]
"""The keys and indices that lead to a value."""
Lines = dict[Steps, int]

_TOO_MANY = f"there are more than {MAX_VALUES:,} values, counting each use of an alias"
_TOO_DEEP = f"this is nested more than {MAX_DEPTH} deep"
_FENCED = re.compile(r"\A(\s*)```\w* *$(.*)^```\s*\Z", re.DOTALL | re.MULTILINE)
_TYPESET_MINUS = re.compile(r"\A[\u2212\u2013](?=[\d.]+\Z)")
_COMMENT_LINE = re.compile(r"(?:^ *#| # ).*", re.MULTILINE)
_BARE_HEX = re.compile(
    r"""(?:\bcolor *: *(?:[\[{](?:[^#\]\n]|(?<=['"])#){0,200})?|^ *- +(?=#\w+ *$))"""
    r"""(?<!['"])(?P<code>#(?:[0-9a-f]{6}|[0-9a-f]{3}))\b""",
    re.IGNORECASE | re.MULTILINE,
)


class YamlError(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(line, cause)
        self.line, self.cause = line, cause


def plain_yaml(text: str) -> tuple[Any, Lines]:
    """Scalars stay text for a model to convert, so `1e-2` is a number and `on` a word. No lines if empty."""
    text = with_plain_spaces(without_fence(text))
    for bare in _BARE_HEX.finditer(_COMMENT_LINE.sub("", text)):
        cause = f"YAML takes {bare['code']} for a comment. Quote it: '{bare['code']}'"
        raise YamlError(bare.string.count("\n", 0, bare.end()) + 1, cause)
    lines: Lines = {}
    try:
        roots = [root for root in yaml.compose_all(text, _BoundedLoader) if root.value != ""]
    except yaml.MarkedYAMLError as error:
        raise YamlError(error.problem_mark.line + 1 if error.problem_mark else 1, _cause(error)) from error
    except yaml.reader.ReaderError as error:
        cause = f"the control character U+{error.character:04X} is not allowed. Save it as plain UTF-8 text"
        raise YamlError(text.count("\n", 0, error.position) + 1, cause) from error
    if len(roots) > 1:
        raise YamlError(_line(roots[1]), "a second document starts here, after ---. A file holds one")
    return _plain(roots[0], (), lines) if roots else None, lines


def with_plain_spaces(text: str) -> str:
    """Every character stays where it was. PyYAML takes no tab between words, though YAML does."""

    def plain(line: str) -> str:
        content = line.lstrip(" \t")
        indent = len(line) - len(content) if content.strip() and content[0] != "#" else 0
        return line[:indent] + line[indent:].replace("\t", " ")

    return "\n".join(map(plain, text.replace("\N{NO-BREAK SPACE}", " ").split("\n")))


class _BoundedLoader(yaml.SafeLoader):
    """Gives up at a limit, without reading the rest."""

    _depth = _values = 0

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        is_key = isinstance(parent, yaml.MappingNode) and index is None
        self._values += not is_key
        if self._depth > MAX_DEPTH or self._values > MAX_VALUES:
            raise YamlError(self.line + 1, _TOO_DEEP if self._depth > MAX_DEPTH else _TOO_MANY)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node


def _cause(error: yaml.MarkedYAMLError) -> str:
    problem, start = error.problem or "", error.context_mark
    if "'\\t'" in problem:
        return "this line is indented with a tab, which YAML forbids. Indent with spaces"
    if problem.startswith("mapping values"):
        return f"{problem}. Check the indentation, and put text that holds a colon in quotes"
    if not problem.startswith(("expected", "could not find", "found unexpected end")) or not start:
        return f"{error.context}, {problem}" if error.context else problem
    if error.context == "while parsing a flow sequence":
        return (
            f"{problem}. Close the [ of line {start.line + 1}. "
            "Text that starts with [, such as a goal, needs single quotes round it"
        )
    return f"{problem}, {error.context} that starts on line {start.line + 1}"


def _plain(node: yaml.Node, where: Steps, lines: Lines) -> Any:
    lines.setdefault(where, _line(node))
    # Aliases are expanded here, so the loader's counts are not enough.
    if len(where) > MAX_DEPTH or len(lines) > MAX_VALUES:
        raise YamlError(lines[where[:1]], _TOO_DEEP if len(where) > MAX_DEPTH else _TOO_MANY)
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, (*where, index), lines) for index, item in enumerate(node.value)]
    if not isinstance(node, yaml.MappingNode):
        return None if node.tag.endswith(":null") else _TYPESET_MINUS.sub("-", node.value)
    own: dict[str, Any] = {}
    for key_node, value in node.value:
        if not isinstance(key_node, yaml.ScalarNode):
            raise YamlError(_line(key_node), "a key must be a word")
        key = key_node.value.strip()
        # The keys under `slots` are the user's own names.
        key = key if where[-1:] == ("slots",) else re.sub(r"[ -]", "_", key.lower())
        if key in own:
            cause = f"the key {key!r:.60} is given twice, first on line {lines[(*where, key)]}"
            raise YamlError(_line(key_node), cause)
        lines[(*where, key)] = _line(key_node)
        own[key] = _plain(value, (*where, key), lines)
    merged = own.pop("<<", [])
    for inherited in merged if isinstance(merged, list) else [merged]:
        if not isinstance(inherited, dict):
            raise YamlError(lines[(*where, "<<")], "<< takes keys with values, or an alias of them")
        own = inherited | own
    return own


def _line(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1


def without_fence(text: str) -> str:
    """Without a Markdown code fence round it. Its lines keep their numbers."""
    return _FENCED.sub(r"\1\2", text)
