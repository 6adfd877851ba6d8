"""The shapes that a size alone describes, by the names that scene files give them."""

from caprig.robot.objects.containers import Bowl, DrawerBox, Tray
from caprig.robot.objects.model import ConvexPart, ObjectModel
from caprig.robot.objects.primitives import Box, Cylinder, Sphere


class BoundingBox(Box):
    """Stands for any other shape, of which only the extents are known."""

    shape, kind, is_exact, is_symmetric, ends_alike = "mesh", "object", False, False, False

    @property
    def bounds(self) -> ObjectModel:
        return Box(self.size)

    @property
    def convex_parts(self) -> list[ConvexPart]:
        return self.bounds.convex_parts


SHAPES: dict[str, type[ObjectModel]] = {
    model.shape: model for model in (Box, Cylinder, Sphere, Bowl, Tray, DrawerBox, BoundingBox)
}
