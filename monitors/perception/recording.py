"""Reading a recorded frame: a colour image, a depth image and a ROS camera_info file."""

import math
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError
from pydantic import BaseModel, ConfigDict, Field, model_validator

from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Frame, Intrinsics, Pixels
from caprig.robot.geometry.lens import RADIAL_MODELS, Lens
from caprig.robot.geometry.transforms import Mask
from caprig.robot.io.documents import read_yaml

MAX_PIXELS = 4096 * 2160
_NARROWEST, _WIDEST = 32, 960
_NEAREST, _FARTHEST = 0.05, 10.0


class _Matrix(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    data: list[float]

    @model_validator(mode="before")
    @classmethod
    def _from_list(cls, given: Any) -> Any:
        return {"data": given} if isinstance(given, list) else given


class _CameraInfo(BaseModel):
    """Calibration tools add keys of their own, so unknown ones are ignored."""

    image_width: Annotated[int, Field(gt=0)]
    image_height: Annotated[int, Field(gt=0)]
    camera_matrix: _Matrix
    distortion_model: str | None = None
    distortion_coefficients: _Matrix | None = None

    @property
    def distortion(self) -> list[float]:
        coefficients = self.distortion_coefficients.data if self.distortion_coefficients else []
        return coefficients if any(coefficients) else []

    @model_validator(mode="after")
    def _usable(self) -> Self:
        if len(matrix := self.camera_matrix.data) != 9:
            raise ValueError(f"camera_matrix needs 9 numbers, not {len(matrix)}")
        fx, _, cx, _, fy, cy = matrix[:6]
        centred = 0 < cx < self.image_width and 0 < cy < self.image_height
        if not centred or min(fx, fy) < self.image_width / 10:
            raise ValueError("camera_matrix must be [fx, 0, cx, 0, fy, cy, 0, 0, 1], in pixels of this image")
        if self.distortion and (self.distortion_model or "plumb_bob").strip().lower() not in RADIAL_MODELS:
            raise ValueError(
                f"distortion_model must be {' or '.join(RADIAL_MODELS)}: rectify the images first"
            )
        if len(self.distortion) not in (0, 4, 5, 8, 12, 14):
            raise ValueError(f"distortion_coefficients needs 5 or 8 numbers, not {len(self.distortion)}")
        return self


@dataclass(frozen=True, eq=False)
class RecordedFrame:
    frame: Frame
    """Free of lens distortion, and no wider than perception needs."""
    seen_at: Pixels
    """For each pixel (height, width) of the files, the frame's pixel that shows the same point."""

    def as_recorded(self, mask: Mask) -> Mask:
        """A mask of the frame, over the pixels of the files."""
        return mask.take(self.seen_at)


def read_recording(color: Path, depth: Path, camera: Path) -> RecordedFrame:
    info = read_yaml(camera, _CameraInfo)
    colors, depths = _read_color(color), _read_depth(depth)
    if colors.shape[:2] != depths.shape:
        raise InputError(
            f"{color} is {_size(colors)} but {depth} is {_size(depths)}. Depth must be aligned to colour."
        )
    if depths.shape != (info.image_height, info.image_width):
        raise InputError(
            f"{camera} is for {info.image_width}x{info.image_height} images, not {_size(depths)}."
        )
    return _rectified(colors, depths, info)


def _rectified(colors: NDArray[np.uint8], depths: NDArray[np.float32], info: _CameraInfo) -> RecordedFrame:
    shrink = math.ceil(max(depths.shape) / _WIDEST)
    if min(depths.shape) // shrink < _NARROWEST:
        raise InputError(f"Images of {_size(depths)} are too small or too narrow to find objects in.")
    fx, _, cx, _, fy, cy = info.camera_matrix.data[:6]
    lens = Lens(Intrinsics(info.image_width, info.image_height, fx, fy, cx, cy), info.distortion, shrink)
    return RecordedFrame(lens.rectified(colors, depths), lens.seen_at())


def _read_color(path: Path) -> NDArray[np.uint8]:
    image = _read_image(path)
    if image.mode.startswith(("I", "F")):
        raise InputError(f"{path} looks like a depth image. Give the colour image first, then the depth.")
    return np.asarray(image.convert("RGB"))


def _read_depth(path: Path) -> NDArray[np.float32]:
    values = np.squeeze(_read_array(path) if path.suffix.lower() == ".npy" else np.asarray(_read_image(path)))
    if values.ndim != 2 or values.dtype.kind not in "uif" or values.dtype.itemsize < 2:
        raise InputError(
            f"{path} is not a depth image: it needs one channel of 16-bit integers or of floats."
        )
    with np.errstate(over="ignore"):
        depth = values.astype(np.float32)
    depth[~np.isfinite(depth) | (depth < 0) | (values == 65535)] = 0
    if not depth.any():
        raise InputError(f"{path} holds no depth readings.")
    # No table is 10 m away, nor 5 cm, so the unit is never in doubt.
    typical = float(np.median(depth[depth > 0]))
    for per_metre in (1, 1000):
        if _NEAREST < typical / per_metre < _FARTHEST:
            return np.where(depth < 10 * _FARTHEST * per_metre, depth / np.float32(per_metre), np.float32(0))
    raise InputError(f"{path} has a median depth of {typical:g}, which is neither metres nor millimetres.")


def _read_image(path: Path) -> Image.Image:
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path) as image:
            _check_size(path, image.width * image.height)
            return image.copy()
    except UnidentifiedImageError as error:
        raise InputError(f"{path} is not an image in a known format, such as PNG or TIFF.") from error
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from error


def _read_array(path: Path) -> NDArray[Any]:
    try:
        values = np.lib.format.open_memmap(path, mode="r")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not a complete NumPy array of numbers.") from error
    _check_size(path, values.size)
    return np.array(values)


def _check_size(path: Path, pixels: int) -> None:
    if pixels > MAX_PIXELS:
        raise InputError(f"{path} has {pixels:,} pixels, over the limit of {MAX_PIXELS:,}.")


def _size(image: NDArray[Any]) -> str:
    return f"{image.shape[1]}x{image.shape[0]}"
