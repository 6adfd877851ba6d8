"""Reading a recorded frame: a colour image, a depth image and a camera file."""

import math
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from caprig.monitors.perception.alignment import misalignment
from caprig.monitors.perception.camera_files import read_camera_file
from caprig.monitors.perception.table import level
from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Frame, Pixels
from caprig.robot.geometry.lens import Lens
from caprig.robot.geometry.transforms import Mask

MAX_PIXELS = 4096 * 2160
_NARROWEST, _WIDEST = 32, 960
_NEAREST, _FARTHEST, _HORIZON = 0.1, 2.0, 100.0
_LIKELY = (0.3, 1.5)
_USUAL_UNITS, _FINEST_UNIT = (1.0, 0.001, 0.00025, 0.0002, 0.0001), 1e-9
_SATURATED = 65535


@dataclass(frozen=True, eq=False)
class RecordedFrame:
    frame: Frame
    """Free of lens distortion, and no wider than perception needs."""
    seen_at: Pixels
    """For each pixel (height, width) of the files, the frame's pixel that shows the same point."""

    def as_recorded(self, mask: Mask) -> Mask:
        """A mask of the frame, over the pixels of the files."""
        return mask.take(self.seen_at)


def read_recording(color: Path, depth: Path, camera: Path, depth_unit: float | None = None) -> RecordedFrame:
    """`depth_unit` is in metres. Without one, integers are millimetres and floats metres (REP 118)."""
    if depth_unit is not None and not _FINEST_UNIT <= depth_unit <= 1:
        raise InputError(f"--depth-unit is in metres, such as 0.001 for millimetres, and not {depth_unit:g}.")
    colors, values = _read_color(color), _read_depth(depth)
    if colors.shape[:2] != values.shape:
        raise InputError(
            f"{color} is {_size(colors)} but {depth} is {_size(values)}. Depth must be aligned to colour."
        )
    info = read_camera_file(camera, color, (values.shape[1], values.shape[0]))
    real = info.intrinsics
    if values.shape != (real.height, real.width):
        raise InputError(f"{camera} is for {real.width}x{real.height} images, not {_size(values)}.")
    shrink = math.ceil(max(values.shape) / _WIDEST)
    if min(values.shape) // shrink < _NARROWEST:
        raise InputError(f"Images of {_size(values)} are too small or too narrow to find objects in.")
    stated = depth_unit or (1.0 if values.dtype.kind == "f" else info.depth_unit)
    lens = Lens(real, info.distortion, shrink)
    frame = lens.rectified(colors, _in_metres(depth, values, stated))
    how = misalignment(level(frame))
    if how:
        raise InputError(
            f"Colour and depth disagree: {depth} would fit {color} if it were {how}. "
            "Give the depth of the same frame, aligned to colour."
        )
    return RecordedFrame(frame, lens.seen_at())


def _read_color(path: Path) -> NDArray[np.uint8]:
    image = _read_image(path)
    if image.mode.startswith(("I", "F")):
        raise InputError(f"{path} looks like a depth image. Give the colour image first, then the depth.")
    return np.asarray(image.convert("RGB"))


def _read_depth(path: Path) -> NDArray[Any]:
    values = np.squeeze(_read_array(path) if path.suffix.lower() == ".npy" else np.asarray(_read_image(path)))
    if values.ndim != 2 or values.dtype.kind not in "uif" or values.dtype.itemsize < 2:
        raise InputError(
            f"{path} is not a depth image: it needs one channel of 16-bit integers or of floats."
        )
    return values


def _in_metres(path: Path, values: NDArray[Any], stated: float | None) -> NDArray[np.float32]:
    # A near table in a finer unit reads as a far one in millimetres.
    unit, farthest = stated or 0.001, _FARTHEST if stated else _LIKELY[1]
    with np.errstate(over="ignore"):
        depth = (values.astype(float) * unit).astype(np.float32)
    depth[~np.isfinite(depth) | (depth < 0) | (values == _SATURATED)] = 0
    if not depth.any():
        raise InputError(f"{path} holds no depth readings.")
    # The room behind the table may fill most of the picture.
    typical = float(np.percentile(depth[depth > 0], 25))
    if not _NEAREST <= typical <= farthest:
        likely = [f"{one:g}" for one in _USUAL_UNITS if _LIKELY[0] < typical / unit * one < _FARTHEST]
        raise InputError(
            f"With a depth unit of {unit:g} m, {path} shows a scene {typical:.3g} m away, and a table "
            f"should be {_NEAREST:g} to {farthest:g} m away. Give the unit in metres with --depth-unit"
            + (f", perhaps {' or '.join(likely)}." if likely else ".")
        )
    return np.where(depth < _HORIZON, depth, np.float32(0))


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
