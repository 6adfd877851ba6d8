"""Named places on an object."""

from dataclasses import dataclass

from caprig.robot.geometry.transforms import Vec2, Vec3


@dataclass(frozen=True)
class Slot:
    """A rectangle on a tray's floor, or an MJCF file's box site, in the object's own axes from its centre."""

    name: str
    position: Vec2
    size: Vec2
    heights: Vec2 | None = None
    """A site's underside and top."""
    up: Vec3 | None = None
    """The normal of a flat site that is tilted, as the stop of a slanted rack is. Things stand on that."""
