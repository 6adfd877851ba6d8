"""Painting a printed board into a frame, as the ray-cast camera has no textures."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from caprig.robot.geometry.camera import Frame, Intrinsics, pixel_rays
from caprig.robot.geometry.transforms import Array, Vec2, invert
from caprig.sim.scene.draws import generator

_SAMPLES = 4
"""Along each side of a pixel."""
_INK, _PAPER = 25, 225
_LENS_BLUR = 0.6
_COLOR_NOISE, _DEPTH_NOISE = 2.0, 0.0015
_IN_FRONT = 0.003
"""What is nearer than the board by less than this and the noise, such as the table, hides nothing."""


def paint_board(frame: Frame, picture: NDArray[np.uint8], size: Vec2, T_camera_board: Array) -> Frame:
    """`picture` is gray and `size` metres across and down. The board's back is blank.

    Its frame is at its centre, with x to the right, y down and z into the paper. The pose is from where the
    camera truly is, which the frame does not know.
    """
    T_board_camera, shape = invert(T_camera_board), frame.depth.shape
    eye = T_board_camera[:3, 3]
    rays = pixel_rays(frame.intrinsics) @ T_board_camera[:3, :3].T.astype(np.float32)
    with np.errstate(divide="ignore", invalid="ignore"):
        depth = np.nan_to_num(np.float32(-eye[2]) / rays[..., 2], posinf=0, neginf=0)
    x, y = (rays[..., axis] * depth + eye[axis] for axis in (0, 1))
    shown = (depth > 0) & (np.abs(x) < size[0] / 2) & (np.abs(y) < size[1] / 2)
    # A pixel without a reading shows what its neighbours do.
    scene = np.where(frame.depth > 0, frame.depth, cv2.medianBlur(np.ascontiguousarray(frame.depth), 3))
    shown &= (scene == 0) | (scene > depth - _IN_FRONT - 6 * _DEPTH_NOISE * depth**2)
    if not shown.any():
        return frame
    left, top, width, height = cv2.boundingRect(cv2.dilate(shown.view(np.uint8), np.ones((7, 7), np.uint8)))
    optics = frame.intrinsics
    window = replace(optics, width=width, height=height, cx=optics.cx - left, cy=optics.cy - top)
    within = shown[top : top + height, left : left + width]
    gray = _seen(window, picture, size, T_camera_board)[within] if eye[2] < 0 else np.full(shown.sum(), 255)
    rng = generator(0, f"board {frame.time:.3f}")
    levels = _INK + (_PAPER - _INK) / 255 * gray[:, None] + rng.normal(0, _COLOR_NOISE, (len(gray), 3))
    color, depths = np.array(np.broadcast_to(frame.color, (*shape, 3))), np.array(frame.depth)
    color[shown] = levels.clip(0, 255)
    depths[shown] = rng.normal(depth[shown], _DEPTH_NOISE * depth[shown] ** 2).round(3)
    return replace(frame, color=color, depth=depths)


def _seen(lens: Intrinsics, picture: NDArray[np.uint8], size: Vec2, T_camera_board: Array) -> Array:
    """Each pixel's mean of the picture. Pixel centres are at whole coordinates in both."""
    rows, columns = picture.shape
    across, down = size[0] / columns, size[1] / rows
    to_board = np.array([[across, 0, (across - size[0]) / 2], [0, down, (down - size[1]) / 2], [0, 0, 1]])
    to_samples = np.array([[_SAMPLES, 0, (_SAMPLES - 1) / 2], [0, _SAMPLES, (_SAMPLES - 1) / 2], [0, 0, 1]])
    homography = to_samples @ lens.matrix @ T_camera_board[:3][:, [0, 1, 3]] @ to_board
    samples = cv2.warpPerspective(
        picture, homography, (_SAMPLES * lens.width, _SAMPLES * lens.height), borderValue=(255,)
    )
    means = cv2.resize(samples, (lens.width, lens.height), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.GaussianBlur(means.astype(np.float32), (0, 0), _LENS_BLUR), np.float32)
