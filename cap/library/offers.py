"""The verified skills, as a model is told of them."""

import ast
from collections.abc import Collection
from copy import deepcopy

from caprig.cap.library.declaration import Parameter
from caprig.cap.library.records import Role, SkillRecord
from caprig.cap.library.saved import list_skills
from caprig.cap.models.interface import Offered, Takes
from caprig.cap.program.library import Library
from caprig.monitors.conditions.directions import LINES, SIDES, SPOTS
from caprig.robot.objects.parts import COLORS


def offered_skills(library: Library) -> tuple[Offered, ...]:
    found = []
    for skill in list_skills(library):
        if skill.status == "verified" and skill.declaration and skill.record:
            stub = deepcopy(skill.declaration.function)
            stub.body = stub.body[:1] if skill.declaration.doc else [ast.Expr(ast.Constant(...))]
            takes = tuple(_takes(parameter, skill.record) for parameter in skill.declaration.parameters)
            found.append(Offered(skill.name, ast.unparse(stub), skill.declaration.doc, takes))
    return tuple(found)


def _takes(parameter: Parameter, record: SkillRecord) -> Takes:
    roles = [evidence.roles.get(parameter.name, Role()) for evidence in record.scenes]
    kinds, sort = tuple(sorted({kind for role in roles for kind in role.kinds})), str(parameter.sort)
    if sort == "text":
        given = [
            usage.arguments.get(parameter.name) for evidence in record.scenes for usage in evidence.usages
        ]
        word = next((value for value in given if isinstance(value, str)), "")
        families: dict[str, Collection[str]] = {
            "side": SIDES,
            "direction": LINES,
            "spot": SPOTS,
            "color": COLORS,
        }
        sort = "name" if kinds else next((name for name, words in families.items() if word in words), "text")
    is_optional = parameter.default is not None or parameter.passing == "**"
    return Takes(
        parameter.name, sort, parameter.passing, is_optional, kinds, any(role.moved for role in roles)
    )
