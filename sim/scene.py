"""Scene files: which objects are on the table, and what each seed may vary."""

from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from caprig.robot.documents import Record, Version, built_in_or_file, read_yaml
from caprig.robot.errors import suggest
from caprig.robot.parts import Part, plain_words
from caprig.sim.entry import Entry

MAX_OBJECTS = 60
SCENES = Path(__file__).with_name("scenes")


def _stripped(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text.strip()


Text = Annotated[str, Field(max_length=10_000), AfterValidator(_stripped)]


class Scene(Record):
    version: Version = 1
    instruction: Text | None = None
    goal: Text | None = None
    objects: Annotated[tuple[Entry, ...], Field(min_length=1)]

    @model_validator(mode="before")
    @classmethod
    def _goal_from_list(cls, data: Any) -> Any:
        """A YAML list of conditions is the same as a Python one."""
        if isinstance(data, dict) and isinstance(goal := data.get("goal"), list):
            if not all(isinstance(piece, str) for piece in goal):
                raise ValueError("goal must be one expression: put it in single quotes")
            return data | {"goal": f"[{', '.join(goal)}]"}
        return data

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (most := sum(entry.count.max for entry in self.objects)) > MAX_OBJECTS:
            raise ValueError(f"a scene holds at most {MAX_OBJECTS} objects, not {most:g}")
        names = [plain_words(name) for entry in self.objects for name in entry.names(int(entry.count.max))]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two objects are named {repeated[0]!r}: number them, or use count")
        for entry in self.objects:
            self.beneath(entry)
        return self

    def beneath(self, entry: Entry) -> list[Entry]:
        """What an entry starts on, what that starts on, and so on down to the table."""
        by_name = {plain_words(other.name): other for other in self.objects}
        chain = [entry]
        while (name := chain[-1].on_top_of) is not None:
            if (base := by_name.get(plain_words(name))) is None:
                raise ValueError(f"{chain[-1].name!r} is on_top_of {name!r}. {suggest(name, by_name)}")
            if base in chain:
                raise ValueError(f"{base.name!r} ends up on_top_of itself")
            if base.is_counted:
                raise ValueError(f"{chain[-1].name!r} cannot be on_top_of {name!r}, which has a count")
            if base.shape == "sphere":
                raise ValueError(f"{chain[-1].name!r} cannot rest on_top_of the sphere {name!r}")
            chain.append(base)
        return chain[1:]

    def catalogue(self) -> tuple[Part, ...]:
        """What a lab would know of these parts without looking: no counts and no poses."""
        return tuple(entry.part() for entry in self.objects)


def load_scene(name: str | Path) -> Scene:
    """A built-in scene, or a scene file."""
    return read_yaml(built_in_or_file(str(name), SCENES, "scene"), Scene)
