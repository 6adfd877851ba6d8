"""A camera's pose on its mount, from views of the board at known poses of the gripper.

The camera is on one of the base and the gripper (its mount) and the board on the other (its holder). Every
view then says `T_holder_mount @ T_mount_camera @ T_camera_board = T_holder_board`, with two unknowns.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from caprig.monitors.calibration.board import SQUARE, Found, find_board
from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Frame, Intrinsics
from caprig.robot.geometry.transforms import Array, apply, invert, rotation_from_vector, transform

FEWEST_VIEWS = 8
_LEAST_TURN = math.radians(4)
"""The views' standard deviation, about the second of the axes that they turn about most."""
_DEPTH_ERROR = 0.025
_SCALE_ERROR = 0.015
_OUTLIER_FACTOR, _OUTLIER_PIXELS = 3.0, 1.0
_WORST_RESIDUAL = 0.004
_SUBSETS = 40


class CalibrationError(InputError):
    """These views cannot give a pose that can be trusted."""


@dataclass(frozen=True, eq=False)
class Calibration:
    T_mount_camera: Array
    """In the base frame or, on the wrist, in the gripper's frame."""
    intrinsics: Intrinsics
    """Those of the frames."""
    residual_mm: float
    residual_pixels: float
    """With `residual_mm`: the root mean square, over the corners, from where the fit expects them."""
    used: tuple[int, ...]
    dropped: tuple[int, ...]
    """Indices of views that disagreed with the rest. Those in neither list did not show the board."""
    depth_ratio: float | None
    """The board's distance by the depth images over that by its size."""


@dataclass(frozen=True, eq=False)
class _View:
    index: int
    found: Found
    T_holder_mount: Array
    intrinsics: Intrinsics

    def expected(self, poses: Array, scale: float = 1.0) -> Array:
        """Its corners in the camera's frame, given `T_mount_camera` and `T_holder_board`."""
        return apply(invert(self.T_holder_mount @ poses[0]) @ poses[1], self.found.points * scale)

    def misses(self, poses: Array, scale: float = 1.0) -> Array:
        return self.intrinsics.project(self.expected(poses, scale)) - self.found.pixels


def calibrate(views: Sequence[tuple[Frame, Array]], on_wrist: bool, square: float = SQUARE) -> Calibration:
    """Each view is a frame and `T_base_gripper` at its time, taken with the arm at rest."""
    seen = [
        _View(index, found, T_base_gripper if on_wrist else invert(T_base_gripper), frame.intrinsics)
        for index, (frame, T_base_gripper) in enumerate(views)
        if (found := find_board(frame, square))
    ]
    _require_variety(seen, f"The board was found in {len(seen)} of {len(views)} views")
    ratios = [view.found.depth_ratio for view in seen if view.found.depth_ratio]
    depth_ratio = float(np.median(ratios)) if ratios else None
    if depth_ratio and abs(depth_ratio - 1) > _DEPTH_ERROR:
        raise CalibrationError(_wrong_scale("the depth images", square, depth_ratio))
    poses, kept = _first_guess(seen), seen
    for _ in range(3):
        poses = _refined(kept, poses)[0]
        misses = [_rms(view.misses(poses)) for view in seen]
        limit = max(_OUTLIER_FACTOR * float(np.median(misses)), _OUTLIER_PIXELS)
        kept = [view for view, miss in zip(seen, misses, strict=True) if miss <= limit]
    _require_variety(kept, f"Only {len(kept)} of the {len(seen)} views of the board agree with each other")
    poses = _refined(kept, poses)[0]
    rescaled, scale, deviation = _refined(kept, poses, free_scale=True)
    if (
        abs(scale - 1) > max(_SCALE_ERROR, 4 * deviation)
        and _residual(kept, rescaled, scale) < _WORST_RESIDUAL
    ):
        raise CalibrationError(_wrong_scale("the arm's own moves", square, scale))
    if (residual := _residual(kept, poses)) > _WORST_RESIDUAL:
        raise CalibrationError(
            f"The views disagree by {1000 * residual:.1f} mm, over the limit of {1000 * _WORST_RESIDUAL:g}. "
            "Check the camera's mount in the cell file, that the board cannot slip or bend, and that the arm "
            "is at rest for each view."
        )
    pixels = _rms(np.concatenate([view.misses(poses) for view in kept]))
    used, dropped = (tuple(view.index for view in seen if (view in kept) == keep) for keep in (True, False))
    return Calibration(poses[0], kept[0].intrinsics, 1000 * residual, pixels, used, dropped, depth_ratio)


def _require_variety(views: list[_View], count: str) -> None:
    if len(views) < FEWEST_VIEWS:
        raise CalibrationError(f"{count}, and it takes {FEWEST_VIEWS}. Keep it near, still and well lit.")
    rotations = Rotation.from_matrix([view.T_holder_mount[:3, :3] for view in views])
    turns = (rotations.mean().inv() * rotations).as_rotvec()
    if (spread := np.linalg.svd(turns, compute_uv=False)[1] / math.sqrt(len(views))) < _LEAST_TURN:
        raise CalibrationError(
            f"The gripper turned too little between the views: {math.degrees(spread):.1f}° about its second "
            f"axis, where it takes {math.degrees(_LEAST_TURN):g}°. Tilt it both ways as well as twisting it."
        )


def _wrong_scale(witness: str, square: float, ratio: float) -> str:
    return (
        f"By {witness}, the board's squares are {1000 * square * ratio:.1f} mm, not {1000 * square:g} mm. "
        "Print it at 100% and measure it. If it is right, the camera's focal length or depth scale is wrong."
    )


def _first_guess(views: list[_View]) -> Array:
    """The closed form, on whichever few views suit most of the others, so that a bad one cannot spoil it."""
    rng, guesses = np.random.default_rng(0), []
    for size in (len(views), *[4] * _SUBSETS):
        some = [views[index] for index in rng.permutation(len(views))[:size]]
        arm, board = np.array([(view.T_holder_mount, view.found.T_camera_board) for view in some]).swapaxes(
            0, 1
        )
        try:
            rotation, shift = cv2.calibrateHandEye(
                list(arm[:, :3, :3]),
                list(arm[:, :3, 3]),
                list(board[:, :3, :3]),
                list(board[:, :3, 3]),
                method=cv2.CALIB_HAND_EYE_PARK,
            )
        except cv2.error:
            continue
        T_mount_camera = transform(shift.ravel(), np.asarray(rotation, float))
        if np.isfinite(T_mount_camera).all() and np.linalg.det(T_mount_camera) > 0:
            guesses.append(np.array([T_mount_camera, arm[0] @ T_mount_camera @ board[0]]))
    if not guesses:
        raise CalibrationError(
            "No pose of the camera explains these views. Check its mount in the cell file."
        )
    return min(guesses, key=lambda poses: float(np.median([_rms(view.misses(poses)) for view in views])))


def _refined(views: list[_View], poses: Array, free_scale: bool = False) -> tuple[Array, float, float]:
    """The poses that miss the corners least, and the board's scale with its standard deviation."""

    def unpacked(values: Array) -> tuple[Array, float]:
        steps = [transform(step[:3], rotation_from_vector(step[3:])) for step in values[:12].reshape(2, 6)]
        return poses @ np.array(steps), 1 + float(values[12:].sum())

    def misses(values: Array) -> Array:
        guess = unpacked(values)
        return np.concatenate([view.misses(*guess) for view in views]).ravel()

    fit = least_squares(misses, np.zeros(12 + free_scale), loss="cauchy", x_scale="jac", max_nfev=60)
    # The corners of one view share the arm's error, so it is the views that count as independent.
    variance = np.linalg.pinv(fit.jac.T @ fit.jac)[-1, -1] * float(fit.fun @ fit.fun) / (6 * len(views))
    return *unpacked(fit.x), math.sqrt(variance)


def _residual(views: list[_View], poses: Array, scale: float = 1.0) -> float:
    gaps = [
        view.expected(poses, scale) - scale * apply(view.found.T_camera_board, view.found.points)
        for view in views
    ]
    return _rms(np.concatenate(gaps))


def _rms(vectors: Array) -> float:
    return math.sqrt(float((vectors**2).sum(axis=1).mean()))
