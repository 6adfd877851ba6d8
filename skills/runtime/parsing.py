"""A program's call as validated data."""

from functools import reduce
from operator import or_
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from caprig.robot.io.documents import Record, explain
from caprig.skills.api.channel import Json
from caprig.skills.api.requests import Command, Query
from caprig.skills.api.spec import SkillSpec
from caprig.skills.builtin.registry import SKILLS

Action = Command | SkillSpec

_ANY: Any = reduce(or_, SKILLS, Query | Command)
_REQUEST: TypeAdapter[Query | Action] = TypeAdapter(Annotated[_ANY, Field(discriminator="call")])


def parse_request(call: str, arguments: dict[str, Json]) -> Query | Action:
    """Raises ValueError, which the program sees at the line of its call."""
    try:
        return _REQUEST.validate_python({**arguments, "call": call})
    except ValidationError as error:
        raise ValueError(f"{call:.40}(): {explain(error.errors()[0], Record)}") from error
