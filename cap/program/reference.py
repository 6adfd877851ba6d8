"""The program API as a compact stub, for a model's prompt and for the manual."""

import ast
import re
import textwrap
from functools import cache

from caprig.cap.program import declarations

_INDENT = "    "


@cache
def api_reference() -> str:
    """Every type and function that a program can use, with its signature and documentation."""
    blocks = [
        "\n".join(ast.unparse(alias) for alias in declarations.aliases()),
        *map(_class, declarations.classes()),
        *map(_function, declarations.functions()),
    ]
    return re.sub(r"NDArray\[[\w.]+\]", "np.ndarray", "\n\n".join(blocks)) + "\n"


def _class(node: ast.ClassDef) -> str:
    lines = [_docstring(node)]
    for member in node.body:
        if isinstance(member, ast.AnnAssign):
            lines.append(ast.unparse(member))
        elif isinstance(member, ast.FunctionDef) and member.decorator_list and member.returns:
            lines.append(f"{member.name}: {ast.unparse(member.returns)}  # {ast.get_docstring(member)}")
        elif isinstance(member, ast.FunctionDef) and member.name == "__init__":
            # The class's docstring explains its operators better than their signatures would.
            lines.append(_function(member))
    return f"class {node.name}:\n" + textwrap.indent("\n".join(lines), _INDENT)


def _function(node: ast.FunctionDef) -> str:
    parameters = ast.unparse(node.args).replace("=", " = ")
    returns = ast.unparse(node.returns) if node.returns else "None"
    body = "\n" + textwrap.indent(_docstring(node), _INDENT) if ast.get_docstring(node) else " ..."
    return f"def {node.name}({parameters}) -> {returns}:{body}"


def _docstring(node: ast.ClassDef | ast.FunctionDef) -> str:
    text = (ast.get_docstring(node) or "").replace("\n\n", "\n")
    return f'"""{text}"""'
