"""The shapes that a size alone describes, by the names that scene files give them."""

from caprig.robot.objects.cabinet import Cabinet
from caprig.robot.objects.containers import Bowl, Tray
from caprig.robot.objects.model import ObjectModel
from caprig.robot.objects.primitives import Box, Cylinder, Sphere

SHAPES: dict[str, type[ObjectModel]] = {
    model.shape: model for model in (Box, Cylinder, Sphere, Bowl, Tray, Cabinet)
}
