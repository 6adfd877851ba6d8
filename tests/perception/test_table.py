from dataclasses import replace

import numpy as np
import pytest

from caprig.monitors.perception import table
from caprig.monitors.perception.table import level
from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Frame, Intrinsics, pixel_rays
from caprig.robot.geometry.transforms import apply, looking_at, rotation_from_vector, transform

CAMERA = Intrinsics(160, 120, 150.0, 150.0, 80.0, 60.0)
T_TRUE = looking_at((1.0, 0.1, 0.7), (0.5, 0.0, 0.0))


def frame_of(heights, T_base_camera):
    """A frame in which each pixel sees a level plane at its height."""
    descent = -(pixel_rays(CAMERA) @ T_TRUE[2, :3])
    depth = (T_TRUE[2, 3] - heights) / descent + np.random.default_rng(0).normal(0, 0.001, descent.shape)
    return Frame(np.zeros((120, 160, 3), np.uint8), depth.astype(np.float32), CAMERA, T_base_camera)


def heights_in(frame):
    return apply(frame.T_base_camera, pixel_rays(CAMERA) * frame.depth[..., None])[..., 2]


def test_errors_of_height_and_tilt_are_taken_out_of_a_calibration():
    heights = np.zeros((120, 160))
    heights[20:70, 30:90] = 0.02
    T_off = transform(T_TRUE[:3, 3] + (0, 0, 0.006), rotation_from_vector((0.01, -0.015, 0)) @ T_TRUE[:3, :3])
    assert level(frame_of(heights, T_off)).T_base_camera == pytest.approx(T_TRUE, abs=5e-4)


def test_ignored_pixels_do_not_count():
    heights = np.zeros((120, 160))
    heights[:, :110] = 0.02
    assert level(frame_of(heights, T_TRUE), heights > 0).T_base_camera == pytest.approx(T_TRUE, abs=1e-3)


def test_without_extrinsics_the_table_wins_over_a_larger_floor():
    heights = np.full((120, 160), -0.7)
    heights[30:110, 35:125] = 0.0
    frame = level(frame_of(heights, None))
    assert np.abs(heights_in(frame) - heights).mean() < 0.002
    assert frame.T_base_camera[:3, 3] == pytest.approx((0, 0, 0.7), abs=0.001)
    assert frame.T_base_camera[0, 2] > 0.5, "x points the way the camera looks"


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (replace(frame_of(0.0, None), depth=np.zeros((120, 160), np.float32)), "almost no readings"),
        (frame_of(np.random.default_rng(1).uniform(-1, 0.5, (120, 160)), None), "no plane"),
        (frame_of(-0.2, T_TRUE), "calibration"),
    ],
)
def test_no_table_is_bad_input(frame, message):
    with pytest.raises(InputError, match=message):
        level(frame)


def test_a_plane_through_the_camera_is_never_the_table(monkeypatch):
    """Three points of one row of the image span one, and its offset has no sign."""
    draw = table._random_planes

    def with_a_row(points, count):
        normals, offsets = draw(points, count)
        return np.vstack([normals, (0, 1, 0)]), np.append(offsets, 0.0)

    monkeypatch.setattr(table, "_random_planes", with_a_row)
    heights = np.full((120, 160), -0.7)
    heights[30:110, 35:125] = 0.0
    assert level(frame_of(heights, None)).T_base_camera[2, 3] == pytest.approx(0.7, abs=0.001)
