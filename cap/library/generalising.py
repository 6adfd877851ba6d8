"""A plain program and its goal, made into a skill over the objects that they name."""

import ast
import builtins
import json
import re
from collections import Counter
from collections.abc import Sequence
from keyword import iskeyword
from textwrap import indent

from caprig import skills
from caprig.cap.models.interface import Seen, Task
from caprig.cap.program.allowed import LIBRARY


def as_skill(program: str, task: Task, name: str) -> str:
    """The skill, whose promise is the task's goal, and the call that does what the program did."""
    assert task.goal
    tree, goal = ast.parse(program), ast.parse(task.goal.strip(), mode="eval")
    nodes = [*ast.walk(tree), *ast.walk(goal)]
    kinds = {id(kind) for node in nodes if _calls(node, "find_all") for kind in _kind_of(node)}
    texts = {node.value for node in nodes if isinstance(node, ast.Constant) and id(node) not in kinds}
    words = task.instruction.lower()
    named = sorted(
        (thing for thing in task.objects if thing.name in texts),
        key=lambda thing: (thing.name not in words, words.find(thing.name)),
    )
    taken = {name, *(node.id for node in nodes if isinstance(node, ast.Name))}
    parameters = _parameters(named, taken)
    rewriter = _Rewriter(parameters, kinds)
    imports = [ast.unparse(node) for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    body = [
        ast.unparse(rewriter.visit(n)) for n in tree.body if not isinstance(n, ast.Import | ast.ImportFrom)
    ]
    promise = ast.unparse(rewriter.visit(goal))
    imports += [f"from {LIBRARY} import {', '.join(sorted(rewriter.skills))}"] if rewriter.skills else []
    own = ", ".join(parameters.values())
    lines = [
        *([*dict.fromkeys(imports), "", ""] if imports else []),
        f"@skill(ensures={f'lambda {own}'.strip()}: {promise})",
        f"def {name}({', '.join(f'{one}: Object' for one in parameters.values())}) -> None:",
        indent("\n".join([_docstring(task.instruction, parameters), *body]), "    "),
        "",
        "",
        f"{name}({', '.join(f'find({json.dumps(one, ensure_ascii=False)})' for one in parameters)})",
    ]
    return "\n".join(lines) + "\n"


def _parameters(named: Sequence[Seen], taken: set[str]) -> dict[str, str]:
    """For each object's name, one made from its kind."""
    stems = [re.sub(r"[^a-z]+", "_", thing.kind.lower()).strip("_") or "thing" for thing in named]
    taken, counts = {*taken, *skills.__all__, *dir(builtins)}, Counter(stems)
    parameters = {}
    for thing, stem in zip(named, stems, strict=True):
        options = [stem] * (counts[stem] == 1) + [f"{stem}_{number}" for number in range(1, len(taken))]
        parameters[thing.name] = next(one for one in options if one not in taken and not iskeyword(one))
        taken.add(parameters[thing.name])
    return parameters


def _docstring(instruction: str, parameters: dict[str, str]) -> str:
    text = " ".join(instruction.encode(errors="replace").decode().split()).rstrip(".")
    if parameters:
        names = "|".join(map(re.escape, sorted(parameters, key=len, reverse=True)))
        lowered = {name.lower(): parameter for name, parameter in parameters.items()}
        text = re.sub(
            rf"(?:\bthe )?\b({names})\b", lambda m: lowered.get(m[1].lower(), m[0]), text, flags=re.IGNORECASE
        )
    return f'""{json.dumps(text[:1].upper() + text[1:] + ".", ensure_ascii=False)}""'


def _calls(node: ast.AST, function: str) -> bool:
    return isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == function


def _kind_of(call: ast.AST) -> list[ast.expr]:
    return call.args[:1] if isinstance(call, ast.Call) else []


class _Rewriter(ast.NodeTransformer):
    def __init__(self, parameters: dict[str, str], kinds: set[int]) -> None:
        self._parameters, self._kinds = parameters, kinds
        self.skills: set[str] = set()

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if isinstance(node.value, str) and node.value in self._parameters and id(node) not in self._kinds:
            return ast.Name(self._parameters[node.value])
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(ast.Name("find"), [ast.Constant(str(name))]) if name in self._parameters:
                return ast.Name(self._parameters[name])
        return self.generic_visit(node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        """A goal has `my_skills` without an import, and a program has not."""
        if isinstance(node.value, ast.Name) and node.value.id == LIBRARY:
            self.skills.add(node.attr)
            return ast.Name(node.attr)
        return self.generic_visit(node)
