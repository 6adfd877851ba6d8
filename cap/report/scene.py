"""The camera's frame, with what perception found in it."""

from io import BytesIO
from itertools import product

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from caprig.cap.rehearsal.episode import Setup, start_episode
from caprig.robot.geometry.transforms import Array, apply, invert
from caprig.robot.objects.solid import Solid

_WIDTH = 800


def scene_picture(setup: Setup, seed: int) -> bytes:
    """A PNG of the table as a program first finds it."""
    runner = start_episode("", setup, seed)
    runner.execution.look_round()
    frame = runner.robot.frame()
    assert frame.T_base_camera is not None
    scale = _WIDTH / frame.intrinsics.width
    picture = Image.fromarray(frame.color).resize((_WIDTH, round(frame.intrinsics.height * scale)))
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(14)
    for name, thing in runner.execution.objects.items():
        points = apply(invert(frame.T_base_camera) @ thing.solid.T_base_solid, _surface(thing.solid))
        if points[:, 2].min() > 0:
            pixels = (frame.intrinsics.project(points) + 0.5) * scale
            outline = cv2.convexHull(pixels.astype(np.float32))[:, 0]
            draw.polygon(outline.ravel().tolist(), outline="white", width=2)
            above = float(outline[:, 0].mean()), max(float(outline[:, 1].min()) - 3, 16)
            draw.text(above, name, "white", font, "md", stroke_width=2, stroke_fill="black")
    picture.save(file := BytesIO(), "PNG")
    return file.getvalue()


def _surface(solid: Solid) -> Array:
    """Points in its own frame whose hull is its outline."""
    turns = np.linspace(0, 2 * np.pi, 24, endpoint=False)
    if solid.shape == "sphere":
        rings = [(np.cos(turn), np.sin(turn)) for turn in turns]
    elif solid.is_round:
        rings = [(1.0, -1.0), (1.0, 1.0)]
    else:
        return np.asarray(np.array(list(product((-0.5, 0.5), repeat=3))) * solid.size)
    return np.asarray(
        np.array([(r * np.cos(t), r * np.sin(t), z) for r, z in rings for t in turns]) / 2 * solid.size
    )
