"""Asking a model for a skill, and keeping a skill's promise through its repairs."""

import ast
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from keyword import iskeyword

from caprig import skills
from caprig.cap.library.declaration import declarations_in, extract
from caprig.cap.library.generalising import as_skill
from caprig.cap.models.embedded.model import EmbeddedModel
from caprig.cap.models.interface import Attempt, Model, Reply, Task
from caprig.cap.program.check_skills import ensures_of
from caprig.cap.program.slicing import needs, statements
from caprig.cap.program.source import fingerprint
from caprig.cap.repair.loop import Loop
from caprig.cap.repair.tasks import refusal_in
from caprig.robot.errors import InputError

_REQUEST = (
    "Write this as a new skill, {name}: a top-level function with typed parameters and a docstring, marked "
    "@skill(ensures=...), followed by one call of it that carries out the instruction. It will be tried on "
    "other objects, sizes and layouts, so it takes the objects as arguments and has none of their names in "
    "it. `ensures` says for any arguments what the goal says for these, and cannot be changed afterwards."
)
_GENERALISED = (
    "It cannot write functions, so caprig makes the skill from its program: the objects that it names become "
    "parameters, and the goal becomes the promise."
)


def require_skill_name(name: object) -> str:
    if not isinstance(name, str) or not (name.isidentifier() and name.isascii()) or iskeyword(name):
        raise InputError(f"A skill's name is a Python name, such as load_rack, not {name!r}.")
    if name in skills.__all__ or name.startswith("_"):
        raise InputError(f"The name {name} is private or belongs to the API. Choose another.")
    return name


class SkillWriter:
    """A model whose programs define a skill and call it. Its goals are as ever."""

    def __init__(self, model: Model, skill: str) -> None:
        self._model, self._skill = model, skill
        self._is_embedded = isinstance(model, EmbeddedModel)
        self.name = model.name
        self.caveat = f"{model.caveat} {_GENERALISED}" if self._is_embedded else model.caveat
        self._as_written: dict[str, str] = {}

    def write_goal(self, task: Task, rejected: Sequence[Attempt]) -> Reply:
        return self._model.write_goal(self._afresh(task), rejected)

    def write_program(self, task: Task, failed: Sequence[Attempt]) -> Reply:
        task = self._afresh(task)
        if not self._is_embedded:
            asked = f"{task.instruction}\n\n{_REQUEST.format(name=self._skill)}"
            return self._model.write_program(replace(task, instruction=asked), failed)
        own = [replace(a, source=self._as_written.get(fingerprint(a.source), a.source)) for a in failed]
        reply = self._model.write_program(task, own)
        if refusal_in(reply.source) is not None:
            return reply
        source = as_skill(reply.source, task, self._skill)
        self._as_written[fingerprint(source)] = reply.source
        return replace(reply, source=source)

    def _afresh(self, task: Task) -> Task:
        """A saved skill of this name is being replaced, so it is not on offer."""
        offered = tuple(one for one in task.skills if one.name != self._skill)
        examples = tuple(one for one in task.examples if f"{self._skill}(" not in one.source)
        return replace(task, skills=offered, examples=examples)


class SkillLoop(Loop):
    """Also refuses a program that is not the skill that was asked for, or that changes a promise."""

    skill: str | None = None
    _promised: dict[str, list[str]] | None = None

    def _objection(self, source: str) -> Attempt | None:
        with suppress(InputError):  # The static check says more of a syntax error.
            if fault := self._not_the_skill(source) or self._changed_promise(source):
                return Attempt(source, fault)
        if (attempt := super()._objection(source)) is None:
            self._promised = (self._promised or {}) | _promises(source)
        return attempt

    def _not_the_skill(self, source: str) -> str | None:
        if (name := self.skill) is None:
            return None
        if (declaration := declarations_in(source).get(name)) is None:
            return f"The program must define {name}() at the top level, marked @skill(ensures=...)."
        if shortcoming := declaration.shortcoming():
            return f"{name}() cannot be a skill. {shortcoming}"
        rest = [node for node in statements(source) if getattr(node, "name", None) != name]
        if name not in set().union(*map(_names_in, rest)):
            return f"The program must call {name}()."
        texts = {n.value for n in ast.walk(ast.parse(extract(source, name))) if isinstance(n, ast.Constant)}
        # A name that is also a kind, as in find_all("bowl"), suits other scenes.
        fixed = (one.name for one in self._task.objects if one.name in texts and one.name != one.kind)
        if named := next(fixed, None):
            return f"{name}() has the name {named!r} written into it. Take that object as an argument."
        return None

    def _changed_promise(self, source: str) -> str | None:
        promises = _promises(source)
        for name, parts in (self._promised or {}).items():
            if lost := [part for part in parts if part not in promises.get(name, [])]:
                return f"The program must keep the checkpoint {name}()'s {lost[0]}. It is gone, or weaker."
        return None


def _promises(source: str) -> dict[str, list[str]]:
    """Each skill's `ensures`, with the constants and helpers that it reads."""
    promises = {}
    for name, declaration in declarations_in(source).items():
        if ensures := ensures_of(declaration.function):
            own = {node.arg for node in ast.walk(ensures) if isinstance(node, ast.arg)}
            read = needs(statements(source), sorted(_names_in(ensures) - own))[0]
            definitions = (node for node in read if not isinstance(node, ast.Import | ast.ImportFrom))
            promises[name] = [f"ensures={declaration.ensures}", *map(ast.unparse, definitions)]
    return promises


def _names_in(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
