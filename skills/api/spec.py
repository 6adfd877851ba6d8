"""One declaration for each skill, from which all that the rest of caprig knows of it is derived."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from caprig.monitors.conditions import terms
from caprig.monitors.conditions.places import Objects
from caprig.robot.io.documents import Record
from caprig.skills.api.requests import Target

if TYPE_CHECKING:
    from caprig.skills.builtin.pick_and_place import PickAndPlace
    from caprig.skills.runtime.context import SkillContext


@dataclass(frozen=True)
class Argument:
    """How a program gives one of a skill's fields."""

    hint: str
    """Its type in the program's API."""
    encoder: str
    """The function in `caprig.skills.api.encoding` that turns it into plain data."""
    name: str | None = None
    """What programs call it, if not what the field is called."""


ObjectArgument = Annotated[terms.Name, Argument("ObjectLike", "name_of")]
ObjectsArgument = Annotated[terms.Names, Argument("Iterable[ObjectLike]", "names_of")]
PlaceArgument = Annotated[terms.Place, Argument("Place", "encode_place")]
DirectionArgument = Annotated[terms.Direction, Argument("str", "direction")]
OptionalNumber = Annotated[terms.Coordinate | None, Argument("float | None", "optional_number")]
OptionalPose = Annotated[Target | None, Argument("Pose | None", "optional_pose")]
OptionalAxis = Annotated[
    Literal["+x", "-x", "+y", "-y", "+z", "-z"] | None, Argument("str | None", "optional_axis")
]


class SkillSpec(Record):
    """A call of a skill, validated. Its fields are the skill's signature, and its docstring the manual's.

    A skill works from the latest belief, so that after an alarm it is enough to run it again.
    """

    call: str
    """Its name. Each skill narrows this to a `Literal`."""

    def precondition(self, objects: Objects) -> str | None:
        """Why it cannot begin, if it cannot. It is asked in an episode and in symbolic execution alike."""
        return None

    @abstractmethod
    def effects(self, objects: Objects) -> list[terms.Condition]:
        """What it makes so, in order. Symbolic execution applies these, and recovery and blame read them."""

    @abstractmethod
    def run(self, context: "SkillContext", pick_place: "PickAndPlace") -> None:
        """Raises SkillError unless its effects are seen to hold."""

    @property
    def load(self) -> str | None:
        """The object that it carries. Recovery leaves that one in the hand, and sets any other aside."""
        return None

    @property
    def turns_its_load(self) -> bool:
        """If so, recovery does not take a load that lies on its side to have been knocked over."""
        return False

    def resumed(self, held: str | None) -> "SkillSpec":
        """What to run after an alarm, given what the hand held when it began."""
        return self


def held_in(objects: Objects) -> str | None:
    return next((thing.name for thing in objects.values() if thing.held), None)
