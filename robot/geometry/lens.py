"""From a real camera's images to the smaller, undistorted frames that perception takes."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from caprig.robot.geometry.camera import Frame, Intrinsics, Pixels

RADIAL_MODELS = ("plumb_bob", "rational_polynomial")


class Lens:
    def __init__(self, real: Intrinsics, distortion: Sequence[float], shrink: int) -> None:
        self._real, self._shrink = real, shrink
        optics = (value / shrink for value in (real.fx, real.fy, real.cx, real.cy))
        self.intrinsics = ideal = Intrinsics(real.width // shrink, real.height // shrink, *optics)
        self._model = real.matrix, np.array(distortion or [0.0] * 5), np.eye(3), ideal.matrix
        self._x, self._y = cv2.initUndistortRectifyMap(
            *self._model, (ideal.width, ideal.height), cv2.CV_32FC1
        )

    def rectified(self, color: NDArray[np.uint8], depth: NDArray[np.float32]) -> Frame:
        """Depth is never averaged, which would make points between an edge and what lies behind it."""
        smooth = cv2.blur(color, (self._shrink, self._shrink))
        return Frame(
            np.asarray(cv2.remap(smooth, self._x, self._y, cv2.INTER_LINEAR), np.uint8),
            np.asarray(cv2.remap(depth, self._x, self._y, cv2.INTER_NEAREST), np.float32),
            self.intrinsics,
        )

    def seen_at(self) -> Pixels:
        """For each pixel (height, width) of the real image, the frame's pixel that shows the same point."""
        width, height = self.intrinsics.width, self.intrinsics.height
        back = cv2.initInverseRectificationMap(
            *self._model, (self._real.width, self._real.height), cv2.CV_32FC1
        )
        columns, rows = (
            np.rint(np.nan_to_num(axis).clip(0, end - 1))
            for axis, end in zip(back, (width, height), strict=True)
        )
        return np.asarray(rows * width + columns).astype(np.intp)
