"""The pixels of sensor_msgs/Image, and the optics of sensor_msgs/CameraInfo."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Intrinsics
from caprig.robot.geometry.lens import RADIAL_MODELS, Lens

_CHANNELS = {"rgb8": [0, 1, 2], "bgr8": [2, 1, 0], "rgba8": [0, 1, 2, 3], "bgra8": [2, 1, 0, 3]}
_DEPTHS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}
_NO_RETURN = 65535


def color_of(image: Any) -> NDArray[np.uint8]:
    if (order := _CHANNELS.get(image.encoding)) is None:
        raise InputError(
            f"The colour image's encoding is {image.encoding!r:.40}, not one of {', '.join(_CHANNELS)}."
        )
    pixels = _rows(image, len(order)).reshape(image.height, image.width, len(order))
    return np.ascontiguousarray(pixels if image.encoding == "rgb8" else pixels[..., order[:3]])


def depth_of(image: Any) -> NDArray[np.float32]:
    """In metres, and 0 where there is no reading."""
    if image.encoding not in _DEPTHS:
        raise InputError(
            f"The depth image's encoding is {image.encoding!r:.40}, not 16UC1 (mm) or 32FC1 (m)."
        )
    code, unit = _DEPTHS[image.encoding]
    kind = np.dtype((">" if image.is_bigendian else "<") + code)
    values = np.ascontiguousarray(_rows(image, kind.itemsize)).view(kind)
    depth = values.astype(np.float32)
    depth[~np.isfinite(depth) | (depth < 0) | (depth == _NO_RETURN)] = 0
    return depth * np.float32(unit)


def lens_of(info: Any, width: int | None) -> Lens:
    """Shrinking by the whole number that comes nearest to `width`."""
    fx, _, cx, _, fy, cy = map(float, info.k[:6])
    if not (0 < min(fx, fy) < np.inf and 0 < cx < info.width and 0 < cy < info.height):
        raise InputError(
            "The camera's camera_info holds no calibration: its k is empty or not for this image."
        )
    distortion = [float(value) for value in info.d] if any(info.d) else []
    if distortion and (
        info.distortion_model not in RADIAL_MODELS or len(distortion) not in (4, 5, 8, 12, 14)
    ):
        raise InputError(
            f"The camera's distortion model is {info.distortion_model!r:.40}: use its rectified topics."
        )
    shrink = max(1, round(info.width / width)) if width else 1
    return Lens(Intrinsics(info.width, info.height, fx, fy, cx, cy), distortion, shrink)


def _rows(image: Any, pixel_bytes: int) -> NDArray[np.uint8]:
    data, used = np.frombuffer(image.data, np.uint8), image.width * pixel_bytes
    if not 0 < used <= image.step or not 0 < len(data) == image.height * image.step:
        raise InputError(
            f"A {image.width}x{image.height} {image.encoding} image came with {len(data)} bytes."
        )
    return data.reshape(image.height, image.step)[:, :used]
