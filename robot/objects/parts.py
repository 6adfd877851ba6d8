"""Objects as a catalogue describes them."""

from dataclasses import dataclass

from caprig.robot.geometry.transforms import Vec3
from caprig.robot.objects.colors import css_rgb
from caprig.robot.objects.model import ObjectModel
from caprig.robot.objects.shapes import SHAPES
from caprig.robot.objects.slots import Slot

Shape = str
"""A name in `SHAPES`, or "mesh" for what a file or a camera gave."""

COLORS: dict[str, Vec3] = {
    "blue": (0.10, 0.28, 0.85),
    "red": (0.85, 0.10, 0.10),
    "green": (0.12, 0.65, 0.20),
    "orange": (0.98, 0.50, 0.06),
    "yellow": (0.95, 0.85, 0.10),
    "pink": (0.98, 0.52, 0.72),
    "cyan": (0.10, 0.80, 0.85),
    "brown": (0.40, 0.24, 0.12),
    "gray": (0.45, 0.45, 0.45),
    "purple": (0.50, 0.18, 0.72),
    "white": (0.96, 0.96, 0.96),
    "black": (0.07, 0.07, 0.07),
}
"""Colour names and their RGB reflectance in simulation."""

PART = "part"
"""The kind of a link that does not stand for its object."""

KIND_OF_SHAPE: dict[Shape, str] = {
    "box": "block",
    "cylinder": "cylinder",
    "sphere": "ball",
    "bowl": "bowl",
    "tray": "tray",
    "drawer": "drawer",
    "mesh": "object",
}
"""What perception calls an object that is in no catalogue."""


@dataclass(frozen=True)
class Part:
    """A catalogue entry: looks and number, never a pose. Its size lies between `smallest` and `largest`."""

    name: str
    kind: str
    shape: Shape
    smallest: Vec3
    largest: Vec3
    colors: tuple[str, ...]
    slots: tuple[Slot, ...] = ()
    model: ObjectModel | None = None
    """What its file gives, at the size `largest`."""
    count: tuple[int, int] = (0, 60)
    """The fewest and the most of it that the scene declares."""
    is_uniform: bool = False
    """Its extents grow together, as a cube's do."""
    rank: tuple[int, int] | None = None
    """Among entries that look alike and always stand in one order: the axis, and its place along it."""
    fixed_up: Vec3 | None = None
    """Of one that is fixed, and so needs no support and cannot tumble: upwards, in its own frame."""

    @property
    def is_furniture(self) -> bool:
        """It is fixed, and a file gives its shape."""
        return bool(self.fixed_up and self.model)

    def sized(self, size: Vec3) -> ObjectModel:
        return self.model.resized(size) if self.model else SHAPES[self.shape](size)


def rgb_of(color: str) -> Vec3:
    """The reflectance of a colour that a scene names."""
    rgb = COLORS.get(color) or css_rgb(color)
    if rgb is None:
        raise KeyError(color)
    return rgb


def plain_words(text: str) -> str:
    """A name as it is compared: lower case, single spaces, one spelling of gray."""
    return " ".join("gray" if word == "grey" else word for word in text.lower().replace("_", " ").split())
