"""A parsed program, with the look-ups that the static checks share."""

import ast
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache

from caprig.cap.program import declarations
from caprig.cap.program.allowed import API_MODULE


@dataclass(frozen=True)
class Signature:
    """An API function's annotations as text."""

    parameters: dict[str, str]
    returns: str


@dataclass(frozen=True)
class ApiCall:
    function: str
    signature: Signature
    node: ast.Call
    arguments: dict[str, ast.expr]
    """By parameter name, however they were passed."""


@cache
def signatures() -> dict[str, Signature]:
    """The API's functions and constructors."""
    found = {node.name: _signature(node, node.args.args) for node in declarations.functions()}
    for owner in declarations.classes():
        for node in owner.body:
            if isinstance(node, ast.FunctionDef) and node.name == "__init__":
                found[owner.name] = Signature(_signature(node, node.args.args[1:]).parameters, owner.name)
    return found


class Outline:
    """Scopes are ignored: a name that the program binds anywhere counts as its own everywhere."""

    def __init__(
        self, tree: ast.AST, constants: Mapping[str, type] | None = None, is_library_file: bool = False
    ) -> None:
        self.tree, self.is_library_file = tree, is_library_file
        self.constants = constants or {}
        """The types of the names that the scene predefines."""
        self.nodes = list(ast.walk(tree))
        self.parent = {child: node for node in self.nodes for child in ast.iter_child_nodes(node)}
        self.imported: dict[str, str] = {}
        """Each imported name's full dotted name."""
        self.bindings: dict[str, list[ast.AST]] = defaultdict(list)
        """The nodes that bind each name, imports aside."""
        self.own_attributes: set[str] = set()
        self.changed: set[str] = set()
        """Names whose methods are used or whose items are set, so that their value may change."""
        for node in self.nodes:
            self._note_bindings(node)
        self.calls: dict[ast.AST, ApiCall] = {
            node: call for node in self.nodes if (call := self._api_call(node))
        }

    def ancestors(self, node: ast.AST) -> Iterator[tuple[ast.AST, ast.AST]]:
        """Each enclosing node, innermost first, with its child that holds `node`."""
        while node in self.parent:
            yield self.parent[node], node
            node = self.parent[node]

    def dotted_name(self, node: ast.AST) -> str | None:
        """The full name of something imported or of the API: `np.linalg` gives "numpy.linalg"."""
        if isinstance(node, ast.Attribute):
            owner = self.dotted_name(node.value)
            return owner and f"{owner}.{node.attr}"
        if not isinstance(node, ast.Name) or node.id in self.bindings:
            return None
        return self.imported.get(node.id, f"{API_MODULE}.{node.id}" if node.id in signatures() else None)

    def api_function(self, node: ast.AST) -> str | None:
        module, _, name = (self.dotted_name(node) or "").rpartition(".")
        return name if module == API_MODULE and name in signatures() else None

    def _api_call(self, node: ast.AST) -> ApiCall | None:
        if not isinstance(node, ast.Call) or not (function := self.api_function(node.func)):
            return None
        signature = signatures()[function]
        arguments = {word.arg: word.value for word in node.keywords if word.arg in signature.parameters}
        for parameter, argument in zip(signature.parameters, node.args, strict=False):
            if isinstance(argument, ast.Starred):
                break
            arguments[parameter] = argument
        return ApiCall(function, signature, node, arguments)

    def _note_bindings(self, node: ast.AST) -> None:
        match node:
            case ast.Import():
                for alias in node.names:
                    package = alias.name.partition(".")[0]
                    self.imported[alias.asname or package] = alias.name if alias.asname else package
            case ast.ImportFrom():
                self.imported |= {
                    alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names
                }
            case ast.Attribute(ctx=ast.Store()):
                self.own_attributes.add(node.attr)
            case (
                ast.Attribute(value=ast.Name(id=name))
                | ast.Subscript(value=ast.Name(id=name), ctx=ast.Store() | ast.Del())
            ):
                self.changed.add(name)
            case (
                ast.Name(id=name, ctx=ast.Store())
                | ast.arg(arg=name)
                | ast.FunctionDef(name=name)
                | ast.ClassDef(name=name)
                | ast.ExceptHandler(name=str(name))
                | ast.MatchAs(name=str(name))
            ):
                self.bindings[name].append(node)
                statement = node if isinstance(node, ast.stmt) else self.parent[node]
                if isinstance(self.parent.get(statement), ast.ClassDef):
                    self.own_attributes.add(name)


def _signature(node: ast.FunctionDef, parameters: list[ast.arg]) -> Signature:
    return Signature({arg.arg: _text(arg.annotation) for arg in parameters}, _text(node.returns))


def _text(annotation: ast.expr | None) -> str:
    return ast.unparse(annotation) if annotation else ""
