"""One line of a scene's `objects`."""

from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import (
    AfterValidator,
    Field,
    ModelWrapValidatorHandler,
    PositiveFloat,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from caprig.robot.assets.asset import Asset
from caprig.robot.assets.loading import AssetPath, load_asset, load_model
from caprig.robot.errors import suggest
from caprig.robot.geometry.transforms import Vec2, Vec3, rotation_from_rpy, vec3
from caprig.robot.io.documents import PartError, Record
from caprig.robot.io.units import ANGLE, LENGTH, Angles, InKilograms, InMetres, InRadians, metres, radians
from caprig.robot.model.cell import Area
from caprig.robot.objects.assembly import Assembly, as_assembly, links_of
from caprig.robot.objects.cabinet import SMALLEST_CABINET
from caprig.robot.objects.colors import css_names, css_rgb
from caprig.robot.objects.containers import WALL
from caprig.robot.objects.model import ObjectModel
from caprig.robot.objects.parts import COLORS, KIND_OF_SHAPE, Part, Shape, plain_words
from caprig.robot.objects.shapes import SHAPES
from caprig.robot.objects.slots import Slot
from caprig.robot.objects.solid import Solid
from caprig.sim.scene.draws import Draw
from caprig.sim.scene.kinds import kind_in

SMALLEST, LARGEST = 0.002, 1.5
SMALLEST_CONTAINER = (0.03, 0.03, 0.0075)
LIGHTEST, HEAVIEST = 0.001, 20.0
MAX_SLOTS = 400
_ROUND = ("cylinder", "sphere", "bowl")
_SHAPES = (*SHAPES, "mesh")
_AT_A_LIMIT = 0.002
"""A start that is typed to a few digits may be this far past a limit."""
_ONE = Draw(min=1, max=1)
_Side = Annotated[PositiveFloat, AfterValidator(lambda side: metres(side, LARGEST)), InMetres]


def _color_hint(color: str) -> str:
    for close in get_close_matches(color, [*COLORS, *css_names()], n=1, cutoff=0.75):
        return f"Did you mean {close!r}?"
    return f"Choose from: {', '.join(COLORS)}, any other CSS name, or a hex code such as '#ff8800'."


class SlotEntry(Record):
    position: Annotated[Vec2, InMetres]
    size: tuple[_Side, _Side] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_position(cls, value: Any) -> Any:
        return {"position": value} if isinstance(value, list) else value


class Entry(Record):
    name: Annotated[str, Field(max_length=80)]
    shape: Shape
    size: Annotated[tuple[Draw, ...], InMetres] = ()
    """Three extents, or one for all three axes."""
    color: tuple[str, ...] = ()
    kind: str | None = None
    position: Annotated[tuple[Draw, ...] | None, InMetres] = None
    yaw: Annotated[Draw | None, InRadians] = None
    rpy: Angles | Literal["any"] | None = None
    """With `any`, each seed draws a pose in which it rests."""
    on_top_of: str | None = None
    region: Area | None = None
    count: Draw = _ONE
    mass: Annotated[Draw | None, InKilograms] = None
    friction: Draw | None = None
    fixed: bool = False
    slots: dict[str, SlotEntry] = Field(default_factory=dict, max_length=MAX_SLOTS)
    file: AssetPath | None = None
    scale: Draw | None = None
    """Of a file's lengths."""
    open: Draw | None = None
    """The share of its travel that a drawer starts out by."""
    resistance: Draw | None = None
    """The force that it takes to move a joint, at the link's farthest point."""
    joints: dict[str, Draw] = Field(default_factory=dict)
    """Where they start, by their names in the file."""

    @model_validator(mode="wrap")
    @classmethod
    def _furniture_is_fixed(cls, data: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        entry = validate(data)
        stays = entry.asset and entry.asset.links and not entry.asset.is_free
        return (
            entry.model_copy(update={"fixed": True})
            if stays and "fixed" not in entry.model_fields_set
            else entry
        )

    @field_validator("joints", mode="before")
    @classmethod
    def _in_their_units(cls, given: Any, info: ValidationInfo) -> Any:
        if not (given and isinstance(given, dict) and "file" in info.data):
            return given
        links = load_asset(info.data["file"]).links if info.data["file"] else ()
        joints = {link.joint.name: link.joint for link in links if link.joint}
        if not joints:
            raise ValueError("it has no hinge or slide. Only an MJCF or URDF file gives those")
        for name in given:
            if name not in joints:
                raise ValueError(f"{name!r:.60} is not one of its joints. {suggest(str(name), joints)}")
        return {name: (ANGLE if joints[name].is_hinge else LENGTH)(value) for name, value in given.items()}

    @model_validator(mode="before")
    @classmethod
    def _a_file_is_a_mesh(cls, data: Any) -> Any:
        return {"shape": "mesh"} | data if isinstance(data, dict) and data.get("file") else data

    @field_validator("rpy", mode="before")
    @classmethod
    def _angles_or_any(cls, rpy: Any) -> Vec3 | str | None:
        if not isinstance(rpy, str):
            return rpy if rpy is None else TypeAdapter(Angles).validate_python(rpy)
        if rpy.strip().lower() != "any":
            raise ValueError(f"give [roll, pitch, yaw], or any, not {rpy!r:.60}")
        return "any"

    @field_validator("scale")
    @classmethod
    def _positive(cls, scale: Draw | None) -> Draw | None:
        if scale and scale.min <= 0:
            raise ValueError("it must be greater than 0")
        return scale

    @field_validator("name", "kind")
    @classmethod
    def _printable(cls, words: str | None) -> str | None:
        if words is not None and not (plain_words(words) and words.replace("\u200d", "").isprintable()):
            raise ValueError(f"{words!r} must be one line of text")
        return words and " ".join(words.split())

    @field_validator("shape", mode="before")
    @classmethod
    def _known_shape(cls, shape: Any) -> str:
        if (word := plain_words(str(shape))) not in _SHAPES:
            raise ValueError(f"{shape!r} is not a shape. {suggest(word, _SHAPES)}")
        return word

    @field_validator("color", mode="before")
    @classmethod
    def _known_colors(cls, given: Any) -> list[str]:
        given = given["choices"] if isinstance(given, dict) and set(given) == {"choices"} else given
        colors = [plain_words(str(color)) for color in (given if isinstance(given, list) else [given])]
        for color in colors:
            if color not in COLORS and css_rgb(color) is None:
                raise ValueError(f"{color!r:.60} is not a colour. {_color_hint(color)}")
        return colors

    @field_validator("size", mode="before")
    @classmethod
    def _per_axis(cls, size: Any) -> Any:
        if isinstance(size, dict) and all(isinstance(size.get(end), list) for end in ("min", "max")):
            size = [list(ends) for ends in zip(size["min"], size["max"], strict=False)]
        elif not isinstance(size, list):
            return [size]
        if len(size) != 3:
            raise ValueError("give the full extents [x, y, z], or one size, or {min: ..., max: ...}")
        return size

    @field_validator("size")
    @classmethod
    def _in_metres(cls, size: tuple[Draw, ...]) -> tuple[Draw, ...]:
        for extent in size:
            if extent.max > LARGEST:
                raise ValueError(
                    f"{extent.max:g} m is over {LARGEST} m. Sizes are in metres, or carry their unit: 40 mm"
                )
            if extent.min < SMALLEST:
                raise ValueError(f"{extent.min:g} m is under the smallest size, {SMALLEST} m")
        return size

    @field_validator("position")
    @classmethod
    def _on_the_table(cls, position: tuple[Draw, ...] | None) -> tuple[Draw, ...] | None:
        if position is not None and len(position) not in (2, 3):
            raise ValueError("give [x, y], or the centre's [x, y, z]")
        if any(max(-axis.min, axis.max) > LARGEST for axis in position or ()):
            raise ValueError(f"it is more than {LARGEST} m from the arm. Positions are in metres")
        return position

    @field_validator("region")
    @classmethod
    def _near_the_arm(cls, region: Area | None) -> Area | None:
        for edge in (*region.x, *region.y) if region else ():
            metres(edge, LARGEST)
        return region

    @field_validator("yaw")
    @classmethod
    def _in_radians(cls, yaw: Draw | None) -> Draw | None:
        if yaw:
            radians(max(yaw.min, yaw.max, key=abs))
        return yaw

    @field_validator("count")
    @classmethod
    def _whole(cls, count: Draw) -> Draw:
        if count.min < 0 or any(value % 1 for value in (count.min, count.max, *count.choices)):
            raise ValueError("it must be a whole number, 0 or more")
        return count

    @field_validator("mass")
    @classmethod
    def _in_kilograms(cls, mass: Draw | None) -> Draw | None:
        if mass and not LIGHTEST <= mass.min <= mass.max <= HEAVIEST:
            raise ValueError(f"it must be between {LIGHTEST:g} and {HEAVIEST:g} (kilograms)")
        return mass

    @field_validator("friction")
    @classmethod
    def _plausible(cls, friction: Draw | None) -> Draw | None:
        if friction and not 0 <= friction.min <= friction.max <= 5:
            raise ValueError("it must be between 0 and 5")
        return friction

    @field_validator("open", mode="before")
    @classmethod
    def _from_flag(cls, share: Any) -> Any:
        return int(share) if isinstance(share, bool) else share

    @field_validator("open")
    @classmethod
    def _a_share(cls, share: Draw | None) -> Draw | None:
        if share and not 0 <= share.min <= share.max <= 1:
            raise ValueError("it must be between 0 (shut) and 1 (all the way out)")
        return share

    @field_validator("resistance")
    @classmethod
    def _in_newtons(cls, force: Draw | None) -> Draw | None:
        if force and not 0.1 <= force.min <= force.max <= 1000:
            raise ValueError("it must be between 0.1 and 1000 (newtons)")
        return force

    def _check_drawer(self) -> None:
        if any(extent.min < least for extent, least in zip(self.extents, SMALLEST_CABINET, strict=True)):
            raise ValueError(f"a drawer's size is its cabinet's, and at least {list(SMALLEST_CABINET)}")
        if self.rpy or self.on_top_of or len(self.position or ()) == 3:
            raise ValueError(
                "a drawer's cabinet stands on the table: give position [x, y] and yaw, or neither"
            )

    def _check_joints(self) -> None:
        model = as_assembly(self.part().sized(self.part().largest))
        for joint in model.joints.values():
            (low, high), unit = joint.limits, "rad" if joint.is_hinge else "m"
            start = self.joints.get(joint.name)
            if start and not low - _AT_A_LIMIT <= start.min <= start.max <= high + _AT_A_LIMIT:
                raise PartError(
                    f"the joint {joint.name!r} goes only from {low:g} to {high:g} {unit}", "joints"
                )

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if (self.shape == "mesh") != (self.file is not None):
            raise ValueError("a mesh needs a file, and only a mesh takes one")
        if self.scale and (self.size or not self.file):
            raise ValueError("scale is for a file's own size, so it needs a file and no size")
        if self.asset and self.asset.lost and self.asset.is_mapped and not self._given_colors:
            raise ValueError(f"{self.asset.lost[0]}. Put it right, or give the object a color to do without")
        if not self.file and not self.size:
            raise ValueError("size is missing")
        extents = self.extents
        if self.shape in _ROUND and len(set(extents[: 3 if self.shape == "sphere" else 2])) > 1:
            raise ValueError(f"a {self.shape} is round, so its size must be the same across")
        if self.shape in ("bowl", "tray") and any(
            extent.min < least for extent, least in zip(extents, SMALLEST_CONTAINER, strict=True)
        ):
            raise ValueError(f"a {self.shape} must be at least 0.03 m across and 0.008 m high")
        if self.shape == "drawer":
            self._check_drawer()
        elif self.open:
            raise ValueError("only a drawer takes open. For a file's joints, give joints: {NAME: value}")
        elif self.has_joints:
            self._check_joints()
        elif self.resistance:
            raise ValueError("only an object with joints takes resistance")
        if self.yaw and self.rpy:
            raise ValueError("give yaw or rpy, not both")
        if self.region and (self.position or self.on_top_of):
            raise ValueError("region is for objects placed at random, so not with position or on_top_of")
        if self.slots and self.shape != "tray":
            raise ValueError("only a tray has slots")
        for name, slot in self.slots.items():
            if any(abs(slot.position[axis]) >= extents[axis].min / 2 - WALL for axis in (0, 1)):
                raise ValueError(f"slot {name!r} is outside the tray. Its position is from the tray's centre")
        return self

    @property
    def asset(self) -> Asset | None:
        return load_asset(self.file) if self.file else None

    @property
    def has_joints(self) -> bool:
        return self.shape == "drawer" or bool(self.asset and self.asset.links)

    @property
    def is_fixed(self) -> bool:
        return self.fixed or self.shape == "drawer"

    @property
    def part_names(self) -> list[str]:
        """What its links are called among the objects, if it has joints."""
        whole = Solid(self.part().sized(self.part().largest), np.eye(4)) if self.has_joints else None
        return [linkage.name for linkage, _ in links_of(self.name, whole) if linkage.is_part] if whole else []

    @property
    def extents(self) -> tuple[Draw, ...]:
        if self.size or not self.file:
            return self.size * (3 // len(self.size))
        own, scale = load_asset(self.file).extents, self.scale or _ONE
        if max(own) * scale.max > LARGEST:
            raise ValueError(
                f"{self.file.name} comes out {max(own) * scale.max:g} m long, so it is not in metres. "
                "If it is in millimetres, give scale: 0.001"
            )
        if min(own) * scale.min < SMALLEST:
            raise ValueError(
                f"{self.file.name} comes out {min(own) * scale.min:.2g} m thick, under the smallest size of "
                f"{SMALLEST} m. Give its scale or size"
            )
        return tuple(Draw(min=span * scale.min, max=span * scale.max) for span in own)

    @property
    def file_mass(self) -> float | None:
        """Not if it is past belief, as is one that MuJoCo worked out from lengths in millimetres."""
        mass = self.asset.mass if self.asset else None
        return mass if mass and LIGHTEST <= mass <= HEAVIEST else None

    @property
    def angles(self) -> Vec3 | None:
        """Its `rpy`, unless that is left to the seed."""
        return None if self.rpy == "any" else self.rpy

    @property
    def _given_colors(self) -> tuple[str, ...]:
        return self.color or tuple(word for word in plain_words(self.name).split() if word in COLORS)[:1]

    @property
    def _is_painted(self) -> bool:
        """The scene's colour covers a file's one colour, but of a pattern it is only the label."""
        return bool(self._given_colors and self.asset and self.asset.is_plain)

    @property
    def colors(self) -> tuple[str, ...]:
        """Those given, or else the one in its name, or else its file's, or else gray."""
        return self._given_colors or ((self.asset and self.asset.color) or "gray",)

    @property
    def is_counted(self) -> bool:
        return self.count.max > 1

    def essence(self) -> dict[str, Any]:
        """What is hashed of it. A newer key counts only where it is used, so that older hashes still hold."""
        unused = {key for key in ("scale", "joints") if not getattr(self, key)}
        return self.model_dump(mode="json", exclude={"file", *unused})

    def names(self, count: int) -> list[str]:
        return [f"{self.name} {n + 1}" if self.is_counted else self.name for n in range(count)]

    def draw_size(self, rng: np.random.Generator) -> Vec3:
        if self.scale and self.asset:
            return vec3(np.multiply(self.asset.extents, self.scale.draw(rng)))
        x, y, z = (extent.draw(rng) for extent in self.extents)
        if len(self.size) == 1 or self.shape == "sphere":
            return x, x, x
        return x, x if self.shape in _ROUND else y, z

    def draw_joints(self, model: ObjectModel, rng: np.random.Generator) -> ObjectModel:
        """The model with its joints where they start."""
        if not isinstance(model, Assembly):
            return model
        starts = {
            index: joint.value_at(self.open.draw(rng)) if self.open else self.joints[joint.name].draw(rng)
            for index, joint in model.joints.items()
            if self.open or joint.name in self.joints
        }
        return model.posed({index: model.joints[index].clip(value) for index, value in starts.items()})

    @property
    def _fixed_up(self) -> Vec3 | None:
        if not self.is_fixed or self.rpy == "any":
            return None
        return vec3(rotation_from_rpy(self.rpy or (0.0, 0.0, 0.0))[2])

    def part(self) -> Part:
        largest = vec3([extent.max for extent in self.extents])
        slots = tuple(Slot(name, s.position, s.size or self._room(s)) for name, s in self.slots.items())
        return Part(
            name=self.name,
            kind=plain_words(self.kind or kind_in(self.name) or KIND_OF_SHAPE[self.shape]),
            shape=self.shape,
            smallest=vec3([extent.min for extent in self.extents]),
            largest=largest,
            model=load_model(self.file, largest, self._is_painted) if self.file else None,
            colors=self.colors,
            is_uniform=len(self.size) == 1,
            count=(int(self.count.min), int(self.count.max)),
            slots=self.asset.slots(largest) if self.asset else slots,
            fixed_up=self._fixed_up,
        )

    def _room(self, slot: SlotEntry) -> Vec2:
        """The largest square round a slot that stays off the walls and its share of the way to others."""
        centre = np.array(slot.position)
        to_walls = np.array([extent.min for extent in self.extents[:2]]) / 2 - WALL - np.abs(centre)
        apart = [np.abs(centre - other.position).max() for other in self.slots.values() if other is not slot]
        side = float(min([2 * to_walls.min(), *apart]))
        return side, side


def joint_keys(model: ObjectModel) -> dict[str, Any]:
    """Those of an entry whose joints start as the model has them."""
    if not isinstance(model, Assembly):
        return {}
    values = {joint: joint.clip(model.values[index]) for index, joint in model.joints.items()}
    if model.shape == "drawer":
        return {"open": max(joint.share_of(value) for joint, value in values.items())}
    return {"joints": {joint.name: value for joint, value in values.items()}}
