"""Whatever is not a plain simple solid."""

from caprig.monitors.perception.primitives import Piece
from caprig.monitors.perception.view import View
from caprig.robot.geometry import Mask


def cluttered_objects(view: View, free: Mask) -> list[Piece]:
    return []
