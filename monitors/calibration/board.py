"""The ChArUco board: printing it, and finding it in a frame.

Its frame is at its centre, with x to the right, y down and z into the paper.
"""

from dataclasses import dataclass
from io import BytesIO
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

from caprig.robot.errors import InputError, suggest
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import Array, apply, rotation_from_vector, transform

SQUARE = 0.03
_COLUMNS, _ROWS = 6, 5
_MARKER = 0.7
"""As a share of a square."""
_PER_METRE = 10_000
_MARGIN, _TAB = 0.005, 0.03
PICTURE_SIZE = (_COLUMNS * SQUARE + 2 * _MARGIN, _ROWS * SQUARE + 2 * _MARGIN)
_PAGE = (0.21, 0.279)
"""It fits on both A4 and Letter."""
_FORMATS = {".pdf": "PDF", ".png": "PNG"}
_FEWEST_CORNERS = 8


@dataclass(frozen=True, eq=False)
class Found:
    points: Array
    """(n, 3): the corners that were seen, in the board's frame."""
    pixels: Array
    """(n, 2), column first."""
    T_camera_board: Array
    depth_ratio: float | None
    """Its distance by the depth image over that by its size in the picture, if it has depth readings."""


def board_picture() -> NDArray[np.uint8]:
    """Gray, with a white margin: `PICTURE_SIZE` metres across and down."""
    size = tuple(round(extent * _PER_METRE) for extent in PICTURE_SIZE)
    return np.asarray(_pattern(SQUARE).generateImage(size, marginSize=round(_MARGIN * _PER_METRE)), np.uint8)


def printable_board(suffix: str) -> bytes:
    """A page at true scale, for a file that ends in `suffix`."""
    if suffix.lower() not in _FORMATS:
        raise InputError(f"The board cannot be written as {suffix!r}. {suggest(suffix, _FORMATS)}")
    page = Image.new("L", (round(_PAGE[0] * _PER_METRE), round(_PAGE[1] * _PER_METRE)), 255)
    picture = Image.fromarray(board_picture())
    left, top = (page.width - picture.width) // 2, 300
    page.paste(picture, (left, top))
    draw, font = ImageDraw.Draw(page), ImageFont.load_default(42)
    bottom = top + picture.height + round(_TAB * _PER_METRE)
    draw.rectangle((left - 20, top - 20, left + picture.width + 20, bottom), outline=0, width=2)
    draw.text((page.width / 2, bottom - 130), "grip here", fill=0, font=font, anchor="mm")
    advice = (
        f"Print at 100%, not fitted to the page: the {_COLUMNS} squares across must measure "
        f"{1000 * _COLUMNS * SQUARE:g} mm.\nCut along the line and glue it to something flat and stiff.\n"
        "For a fixed camera, the gripper holds it facing the camera.\n"
        "For a wrist camera, it lies on the table."
    )
    draw.multiline_text((left, bottom + 100), advice, fill=0, font=font, spacing=20)
    file, dpi = BytesIO(), _PER_METRE * 0.0254
    # In a PDF, a gray picture would be stored as a JPEG.
    page.convert("1", dither=Image.Dither.NONE).save(file, _FORMATS[suffix.lower()], dpi=(dpi, dpi))
    return file.getvalue()


def find_board(frame: Frame, square: float = SQUARE) -> Found | None:
    """None unless enough of it is in view to give a pose. `square` is a square's side as printed."""
    pattern, gray = _pattern(square), cv2.cvtColor(frame.color, cv2.COLOR_RGB2GRAY)
    detector = cv2.aruco.CharucoDetector(pattern)
    corners, ids, _, _ = detector.detectBoard(gray)
    if ids is None or len(ids) < len(pattern.getChessboardCorners()):
        # Far away, a marker's cells are too few pixels wide to be read.
        larger, more, _, _ = detector.detectBoard(
            cv2.resize(gray, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        )
        if more is not None and (ids is None or len(more) > len(ids)):
            corners, ids = (larger + 0.5) / 2 - 0.5, more
    if ids is None or len(ids) < _FEWEST_CORNERS:
        return None
    # Versions of the detector differ by half a pixel in where they put a pixel's centre.
    until = (cv2.TERM_CRITERIA_EPS | cv2.TERM_CRITERIA_COUNT, 40, 0.005)
    refined = cv2.cornerSubPix(gray, corners.astype(np.float32).reshape(-1, 1, 2), (3, 3), (-1, -1), until)
    pixels = np.asarray(refined, float).reshape(-1, 2)
    middle = np.array([_COLUMNS, _ROWS, 0]) * square / 2
    points = np.asarray(pattern.getChessboardCorners(), float)[ids.ravel().astype(int)] - middle
    matrix = frame.intrinsics.matrix
    solved, turn, shift = cv2.solvePnP(points, pixels, matrix, np.zeros(5), flags=cv2.SOLVEPNP_IPPE)
    if not solved or not np.isfinite([turn, shift]).all():
        return None
    turn, shift = cv2.solvePnPRefineLM(points, pixels, matrix, np.zeros(5), turn, shift)
    T_camera_board = transform(shift.ravel(), rotation_from_vector(turn.ravel()))
    return Found(points, pixels, T_camera_board, _depth_ratio(frame, apply(T_camera_board, points), pixels))


def _depth_ratio(frame: Frame, points_camera: Array, pixels: Array) -> float | None:
    height, width = frame.depth.shape
    columns, rows = np.rint(pixels).astype(int).clip(0, (width - 1, height - 1)).T
    ratios = frame.depth[rows, columns] / points_camera[:, 2]
    read = ratios[ratios > 0]
    return float(np.median(read)) if 2 * len(read) >= len(ratios) else None


def _pattern(square: float) -> Any:
    markers = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    return cv2.aruco.CharucoBoard((_COLUMNS, _ROWS), square, _MARKER * square, markers)
