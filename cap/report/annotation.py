"""A camera frame with each object's outline and name, and arrows for the directions that programs use."""

from collections.abc import Mapping
from io import BytesIO

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import Array, apply, invert
from caprig.robot.model.cell import Area
from caprig.robot.objects.solid import Solid

Box = tuple[float, float, float, float]
"""Left, top, right and bottom, in pixels."""
_WIDTH, _FONT_SIZE, _PADDING, _ARROW = 800, 17, 3, 46
"""In pixels. A model reads text of this size reliably, and pays about 800 tokens for the picture."""
_LEGEND_HEIGHT = 2 * (_ARROW + _FONT_SIZE) + 4 * _PADDING
_DIRECTIONS = {"far (+x)": (1.0, 0.0, 0.0), "left (+y)": (0.0, 1.0, 0.0)}
_MOST_RINGS = 12
"""How many label heights from its object a label may go to find room."""


def annotated(frame: Frame, solids: Mapping[str, Solid], work_area: Area) -> bytes:
    """A PNG."""
    annotated_image(frame, solids, work_area).save(file := BytesIO(), "PNG")
    return file.getvalue()


def annotated_image(frame: Frame, solids: Mapping[str, Solid], work_area: Area) -> Image.Image:
    """The arrows get a strip of their own below the frame, where they hide nothing."""
    image = Image.fromarray(frame.color)
    # A wrist camera's panorama has a black border.
    left, top, right, bottom = image.getbbox() or (0, 0, *image.size)
    scale = _WIDTH / (right - left)
    height = round((bottom - top) * scale)
    picture = Image.new("RGB", (_WIDTH, height + _LEGEND_HEIGHT))
    picture.paste(image.crop((left, top, right, bottom)).resize((_WIDTH, height)))
    draw = ImageDraw.Draw(picture)
    draw.font = ImageFont.load_default(_FONT_SIZE)

    def pixels_of(points: Array) -> Array | None:
        assert frame.T_base_camera is not None
        ahead = apply(invert(frame.T_base_camera), points)
        return (
            (frame.intrinsics.project(ahead) + 0.5 - (left, top)) * scale if ahead[:, 2].min() > 0 else None
        )

    outlines = {}
    for name, solid in solids.items():
        pixels = pixels_of(apply(solid.T_base_solid, solid.model.mesh.vertices))
        if pixels is not None and _overlap(
            (*pixels.min(axis=0), *pixels.max(axis=0)), (0, 0, _WIDTH, height)
        ):
            outlines[name] = cv2.convexHull(pixels.astype(np.float32))[:, 0].astype(float)
            draw.polygon(outlines[name].ravel().tolist(), outline="white", width=2)
    _add_labels(draw, outlines, height)
    draw.rectangle((0, height, *picture.size), "black")
    centre, hub = np.append(work_area.centre, 0.0), np.array([_WIDTH / 2, height + _LEGEND_HEIGHT / 2])
    for label, direction in _DIRECTIONS.items():
        if (ends := pixels_of(np.array([centre, centre + np.multiply(direction, 0.01)]))) is not None:
            _add_arrow(draw, hub, ends[1] - ends[0], label)
    return picture


def _add_labels(draw: ImageDraw.ImageDraw, outlines: Mapping[str, Array], height: int) -> None:
    """Each goes as near its object as it can without covering a label or, given room, an object."""
    objects: list[Box] = [(*points.min(axis=0), *points.max(axis=0)) for points in outlines.values()]
    labels: dict[str, Box] = {}
    for name, own in zip(outlines, objects, strict=True):
        size = draw.textlength(name) + 2 * _PADDING, _FONT_SIZE + 2 * _PADDING
        places = [box for box in _places_round(own, size) if _is_within(box, (0, 0, _WIDTH, height))]
        free = [box for box in places if not any(_overlap(box, other) for other in labels.values())]
        clear = [box for box in free if not any(_overlap(box, other) for other in objects)]
        labels[name] = next(iter(clear or free or places), (0, 0, *size))
        middle = np.reshape(labels[name], (2, 2)).mean(axis=0)
        draw.line([*middle, *outlines[name].mean(axis=0)], "white")
    for name, box in labels.items():
        draw.rectangle(box, "black")
        draw.text((box[0] + _PADDING, (box[1] + box[3]) / 2), name, "white", anchor="lm")


def _places_round(own: Box, size: tuple[float, float]) -> list[Box]:
    """Nearest first: above, below, right and left."""
    (left, top, right, bottom), (width, height) = own, size
    x, y = (left + right - width) / 2, (top + bottom - height) / 2
    gaps = (_PADDING + ring * height for ring in range(_MOST_RINGS))
    corners = (
        corner
        for gap in gaps
        for corner in ((x, top - gap - height), (x, bottom + gap), (right + gap, y), (left - gap - width, y))
    )
    return [(u, v, u + width, v + height) for u, v in corners]


def _overlap(one: Box, other: Box) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


def _is_within(box: Box, bounds: Box) -> bool:
    return bounds[0] <= box[0] and bounds[1] <= box[1] and box[2] <= bounds[2] and box[3] <= bounds[3]


def _add_arrow(draw: ImageDraw.ImageDraw, start: Array, towards: Array, label: str) -> None:
    along = towards / (np.linalg.norm(towards) or 1)
    across, tip, head = along[::-1] * (1, -1), start + _ARROW * along, _ARROW / 4
    draw.line([*start, *(tip - head * along)], "yellow", 3)
    draw.polygon([*tip, *(tip - head * (along + across / 2)), *(tip - head * (along - across / 2))], "yellow")
    reach = np.array([draw.textlength(label), _FONT_SIZE]) / 2 + _PADDING
    draw.text(tuple(tip + along * reach), label, "yellow", anchor="mm")
