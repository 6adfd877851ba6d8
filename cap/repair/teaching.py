"""Asking a model for a skill."""

import ast
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from keyword import iskeyword

from caprig import skills
from caprig.cap.library.declaration import declarations_in
from caprig.cap.library.extraction import extract
from caprig.cap.library.generalising import as_skill
from caprig.cap.models.embedded.model import EmbeddedModel
from caprig.cap.models.interface import Attempt, Model, Reply, Task
from caprig.cap.program.slicing import statements
from caprig.cap.program.source import names_in
from caprig.cap.repair.loop import Loop
from caprig.cap.repair.rewriting import Rewritten, Wrapper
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


class SkillWriter(Wrapper):
    """A model whose programs define a skill and call it. Its goals are as ever."""

    def __init__(self, model: Model, skill: str) -> None:
        super().__init__(model)
        self._skill, self._request = skill, f"\n\n{_REQUEST.format(name=skill)}"
        if isinstance(model, EmbeddedModel):
            self.inner = Rewritten(model, lambda source, task, _: as_skill(source, task, skill))
            self.caveat, self._request = f"{model.caveat} {_GENERALISED}", ""

    def write_goal(self, task: Task, rejected: Sequence[Attempt]) -> Reply:
        return self.inner.write_goal(self._afresh(task), rejected)

    def write_program(self, task: Task, failed: Sequence[Attempt]) -> Reply:
        asked = replace(self._afresh(task), instruction=task.instruction + self._request)
        return self.inner.write_program(asked, failed)

    def _afresh(self, task: Task) -> Task:
        """A saved skill of this name is being replaced, so it is not on offer."""
        offered = tuple(one for one in task.skills if one.name != self._skill)
        examples = tuple(one for one in task.examples if f"{self._skill}(" not in one.source)
        return replace(task, skills=offered, examples=examples)


class SkillLoop(Loop):
    """Also refuses a program that is not the skill that was asked for."""

    skill: str | None = None

    def _objection(self, source: str) -> Attempt | None:
        with suppress(InputError):  # The static check says more of a syntax error.
            if fault := self._not_the_skill(source):
                return Attempt(source, fault)
        return super()._objection(source)

    def _not_the_skill(self, source: str) -> str | None:
        if (name := self.skill) is None:
            return None
        if (declaration := declarations_in(source).get(name)) is None:
            return f"The program must define {name}() at the top level, marked @skill(ensures=...)."
        if shortcoming := declaration.shortcoming():
            return f"{name}() cannot be a skill. {shortcoming}"
        rest = [node for node in statements(source) if getattr(node, "name", None) != name]
        if name not in set().union(*map(names_in, rest)):
            return f"The program must call {name}()."
        texts = {n.value for n in ast.walk(ast.parse(extract(source, name))) if isinstance(n, ast.Constant)}
        # A name that is also a kind, as in find_all("bowl"), suits other scenes.
        fixed = (one.name for one in self._task.objects if one.name in texts and one.name != one.kind)
        if named := next(fixed, None):
            return f"{name}() has the name {named!r} written into it. Take that object as an argument."
        return None
