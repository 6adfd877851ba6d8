"""What the belief knows of each of the cell's cameras."""

from collections.abc import Sequence
from contextlib import suppress

from caprig.monitors.perception.fitting.background import TableLook
from caprig.monitors.perception.levelling import FixedLevelling, WristLevelling
from caprig.monitors.perception.noise import USUAL_NOISE
from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Frame
from caprig.robot.model.mount import Camera

_BETWEEN_CAMERAS = 0.004
"""How far two calibrations disagree."""


class View:
    """The first camera measures all that it can see. The others fill in what it cannot."""

    def __init__(self, camera: Camera, index: int) -> None:
        self.camera, self.index = camera, index
        self.levelled = WristLevelling() if camera.on_wrist else FixedLevelling()
        """Gives a frame with its pose corrected, so that the table is at z = 0."""
        self.noise_at_1m, self.table = USUAL_NOISE, TableLook()
        """As its last look measured them."""
        self.error = _BETWEEN_CAMERAS * bool(index)
        """How far from where it would see them the belief may have things."""


def level_wrist_views(views: Sequence[View], frames: Sequence[Frame]) -> None:
    """Beside a fixed camera, one on the wrist makes no survey, so its first frame must do."""
    for view, frame in zip(views, frames, strict=True):
        if view.index and isinstance(view.levelled, WristLevelling):
            with suppress(InputError):
                view.levelled.fit([frame])
