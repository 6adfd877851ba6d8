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

from caprig.robot.errors import InputError, suggest
from caprig.robot.io.documents import (
    Origin,
    PartError,
    Record,
    Version,
    built_in_or_file,
    explain,
    read_yaml_and_origin,
)
from caprig.robot.objects.parts import Part, plain_words
from caprig.robot.objects.shapes import SHAPES
from caprig.sim.scene.catalogue import catalogue_of
from caprig.sim.scene.entry import Entry
from caprig.sim.scene.variables import (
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
_TOO_MANY = f"a scene holds at most {MAX_OBJECTS} objects"
_TEXTS = ("instruction", "goal", "given")
SCENES = Path(__file__).parents[1] / "scenes"


def _stripped(text: str) -> str:
    if not text.strip():
        raise ValueError("it is empty")
    return text.strip()


Text = Annotated[str, Field(max_length=10_000), AfterValidator(_stripped)]


def _require_variables(data: Any, drawn: Drawn, *steps: str | int) -> None:
    try:
        fill_data(data, drawn)
    except ValueError as error:
        raise PartError(str(error), *steps) from error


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
    _origin: Origin = PrivateAttr(Origin())

    @model_validator(mode="before")
    @classmethod
    def _goal_from_list(cls, data: Any) -> Any:
        """A YAML list of conditions is the same as a Python one."""
        for key in ("goal", "given"):
            if isinstance(data, dict) and isinstance(pieces := data.get(key), list):
                if not all(isinstance(piece, str) for piece in pieces):
                    raise PartError(f"{key} must be one expression: put it in single quotes", key)
                data = data | {key: f"[{', '.join(pieces)}]"}
        return data

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        most, names = 0, set()
        for index, entry in enumerate(self.objects):
            if (most := most + int(entry.count.max)) > MAX_OBJECTS:
                raise PartError(
                    f"{_TOO_MANY}, not {sum(e.count.max for e in self.objects):g}", "objects", index
                )
            for name in map(plain_words, [*entry.names(int(entry.count.max)), *entry.part_names]):
                if name in names:
                    raise PartError(
                        f"two objects are named {name!r}: number them, or use count", "objects", index, "name"
                    )
                names.add(name)
        for entry in self.objects:
            self.beneath(entry)
        return self

    @model_validator(mode="wrap")
    @classmethod
    def _as_template(cls, data: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        """Each choice is tried, so that a bad one is found now and not on some seed."""
        if not isinstance(data, dict) or "objects" not in data:
            return validate(data)
        if isinstance(data["objects"], list) and (count := len(data["objects"])) > MAX_OBJECTS:
            raise PartError(f"{_TOO_MANY}, not {count}", "objects", MAX_OBJECTS)
        if not (variables := _Head(variables=data.get("variables")).variables):
            return validate(data | {"variables": None})
        for drawn in every_choice(variables):
            for index, line in enumerate(data["objects"] if isinstance(data["objects"], list) else ()):
                _require_variables(line, drawn, "objects", index)
            scene = validate(data | {"objects": fill_data(data["objects"], drawn)})
        for key in _TEXTS:
            _require_variables(getattr(scene, key), drawn, key)
        if any("$" in str(line.get("file")) for line in data["objects"]):
            raise ValueError("a mesh's file cannot be a variable")
        scene._template = data["objects"]
        return scene

    @property
    def template(self) -> list[dict[str, Any]]:
        """The objects of a scene with variables as they were written, but with the meshes' full paths."""
        lines = zip(self._template, self.objects, strict=True)
        return [line | ({"file": str(entry.file)} if entry.file else {}) for line, entry in lines]

    def lead(self, part: Entry | str) -> str:
        """The start of a message about an entry or a key: its file and line, if it came from a file."""
        return self._origin.lead(*self._steps(part)) if isinstance(part, Entry) else self._origin.lead(part)

    def _steps(self, entry: Entry) -> tuple[str, int]:
        return "objects", self.objects.index(entry)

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
            for key in _TEXTS
            if (text := getattr(self, key))
        }
        try:
            scene = Scene.model_validate({**texts, "objects": fill_data(self.template, drawn)})
        except ValidationError as error:
            values = ", ".join(f"{name} = {choice.value}" for name, choice in drawn.items())
            problem = error.errors()[0]
            lead = self._origin.lead(*problem["loc"])
            raise InputError(f"{lead}The scene fails with {values}: {explain(problem, Scene)}") from error
        scene._origin = self._origin
        return scene

    def beneath(self, entry: Entry) -> list[Entry]:
        """What an entry starts on, what that starts on, and so on down to the table."""
        by_name = {plain_words(name): e for e in self.objects for name in (e.name, *e.part_names)}
        chain = [entry]
        while (name := chain[-1].on_top_of) is not None:
            if (base := by_name.get(plain_words(name))) is None:
                cause = f"is on_top_of {name!r}. {suggest(name, by_name)}"
            elif base in chain:
                cause = "ends up on_top_of itself"
            elif base.is_counted:
                cause = f"cannot be on_top_of {name!r}, which has a count"
            elif not base.file and SHAPES[base.shape].round_axes == 3:
                cause = f"cannot rest on_top_of the sphere {name!r}"
            else:
                chain.append(base)
                continue
            raise PartError(f"{chain[-1].name!r} {cause}", *self._steps(chain[-1]), "on_top_of")
        return chain[1:]

    def catalogue(self) -> tuple[Part, ...]:
        """What a lab would know of these parts without looking: never a pose."""
        if self.variables and any(scene.objects != self.objects for scene in self.variants()):
            raise InputError("This scene's objects depend on its variables. Give one that names its objects.")
        return catalogue_of(self.objects)


def load_scene(name: str | Path) -> Scene:
    """A built-in scene, or a scene file."""
    scene, origin = read_yaml_and_origin(built_in_or_file(str(name), SCENES, "scene"), Scene)
    scene._origin = origin
    return scene
