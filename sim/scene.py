"""Scene files: which objects are on the table, and what each seed may vary."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    Field,
    ModelWrapValidatorHandler,
    PrivateAttr,
    ValidationError,
    model_validator,
)

from caprig.robot.documents import Record, Version, built_in_or_file, explain, read_yaml
from caprig.robot.errors import InputError, suggest
from caprig.robot.parts import Part, plain_words
from caprig.sim.entry import Entry
from caprig.sim.variables import (
    Drawn,
    Value,
    Variables,
    draw_variables,
    every_choice,
    fill,
    fill_data,
    names_in,
)

MAX_OBJECTS = 60
SCENES = Path(__file__).with_name("scenes")


def _stripped(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text.strip()


Text = Annotated[str, Field(max_length=10_000), AfterValidator(_stripped)]


class _Head(Record):
    variables: Variables | None = None


class Scene(Record):
    """With `variables` it is a template, and `objects` only one example: `for_seed` gives a plain scene."""

    version: Version = 1
    variables: Variables | None = None
    instruction: Text | None = None
    goal: Text | None = None
    given: Text | None = None
    """A condition, written like a goal, that a layout must meet or be drawn again."""
    objects: Annotated[tuple[Entry, ...], Field(min_length=1)]
    _template: Any = PrivateAttr(None)

    @model_validator(mode="before")
    @classmethod
    def _goal_from_list(cls, data: Any) -> Any:
        """A YAML list of conditions is the same as a Python one."""
        for key in ("goal", "given"):
            if isinstance(data, dict) and isinstance(pieces := data.get(key), list):
                if not all(isinstance(piece, str) for piece in pieces):
                    raise ValueError(f"{key} must be one expression: put it in single quotes")
                data = data | {key: f"[{', '.join(pieces)}]"}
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

    @model_validator(mode="wrap")
    @classmethod
    def _as_template(cls, data: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """Each choice is tried, so that a bad one is found now and not on some seed."""
        if not isinstance(data, dict) or "objects" not in data:
            return validate(data)
        if not (variables := _Head(variables=data.get("variables")).variables):
            return validate(data | {"variables": None})
        for drawn in every_choice(variables):
            scene = validate(data | {"objects": fill_data(data["objects"], drawn)})
        for text in (scene.instruction, scene.goal, scene.given):
            fill(text or "", drawn)
        if any("$" in str(line.get("file")) for line in data["objects"]):
            raise ValueError("a mesh's file cannot be a variable")
        scene._template = data["objects"]
        return scene

    @property
    def template(self) -> list[dict[str, Any]]:
        """The objects of a scene with variables as they were written, but with the meshes' full paths."""
        lines = zip(self._template, self.objects, strict=True)
        return [line | ({"file": str(entry.file)} if entry.file else {}) for line, entry in lines]

    def draw(self, seed: int) -> Drawn:
        return draw_variables(self.variables or {}, seed)

    def constants(self, seed: int) -> dict[str, Value]:
        """The seed's variables as a program sees them."""
        types = self.constant_types
        return {name.upper(): types[name.upper()](choice.value) for name, choice in self.draw(seed).items()}

    @property
    def constant_types(self) -> dict[str, type[Value]]:
        pools = (self.variables or {}).items()
        return {name.upper(): pool.type for key, pool in pools for name in names_in(key)}

    def for_seed(self, seed: int) -> "Scene":
        return self._filled(self.draw(seed)) if self.variables else self

    def variants(self) -> Iterator["Scene"]:
        """Plain scenes, among which each variable takes each of its choices."""
        return map(self._filled, every_choice(self.variables)) if self.variables else iter([self])

    def _filled(self, drawn: Drawn) -> "Scene":
        texts = {
            key: fill(text, drawn, in_words=key == "instruction")
            for key in ("instruction", "goal", "given")
            if (text := getattr(self, key))
        }
        try:
            return Scene.model_validate({**texts, "objects": fill_data(self.template, drawn)})
        except ValidationError as error:
            values = ", ".join(f"{name} = {choice.value}" for name, choice in drawn.items())
            raise InputError(f"The scene fails with {values}: {explain(error.errors()[0], Scene)}") from error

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
        if self.variables and any(scene.objects != self.objects for scene in self.variants()):
            raise InputError("This scene's objects depend on its variables. Give one that names its objects.")
        return tuple(entry.part() for entry in self.objects)


def load_scene(name: str | Path) -> Scene:
    """A built-in scene, or a scene file."""
    return read_yaml(built_in_or_file(str(name), SCENES, "scene"), Scene)
