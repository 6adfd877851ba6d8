import math

import numpy as np
import pytest

from caprig.monitors.perception.fit import refine
from caprig.robot.geometry.transforms import rotation_from_vector, rotation_vector, transform
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid

SIZES = {
    "box": [0.03, 0.05, 0.04],
    "cylinder": [0.03, 0.03, 0.05],
    "sphere": 0.04,
    "bowl": [0.14, 0.14, 0.04],
    "tray": [0.12, 0.16, 0.03],
}


def seen(shoot, shape, **more):
    shot = shoot({"name": "it", "shape": shape, "size": SIZES[shape], "position": [0.5, 0.0]} | more)
    return shot.solids["it"], shot.points[shot.showing("it")], shot.frame.T_base_camera[:3, 3]


def nudged(solid, shift, turn):
    return solid.at(transform(solid.position + shift, rotation_from_vector(turn) @ solid.rotation))


def angle_between(first, second):
    return np.linalg.norm(rotation_vector(first.rotation.T @ second.rotation))


@pytest.mark.parametrize("shape", SIZES)
def test_it_comes_back_from_any_side_despite_outliers(shoot, shape):
    true, points, eye = seen(shoot, shape, yaw=0.6)
    strays = true.position + np.random.default_rng(0).uniform(-0.08, 0.08, (len(points) // 8, 3))
    for heading in range(6):
        shift = 0.013 * math.cos(heading), 0.013 * math.sin(heading), 0.004 * (-1) ** heading
        start = nudged(true, shift, (0, 0, 0.3 * (-1) ** (heading // 2)))
        fitted, _ = refine(start, np.concatenate([points, strays]), eye)
        assert math.dist(fitted.position, true.position) < 0.0015
        assert fitted.size == true.size
        assert shape not in ("box", "tray") or angle_between(fitted, true) < 0.04


def test_tilt_changes_only_when_it_is_free(shoot):
    true, points, eye = seen(shoot, "box", rpy=[0.25, -0.15, 0.6], fixed=True)
    start = nudged(true, (0.005, 0.005, 0.0), (-0.25, 0.0, 0.1))
    (held, worse), (free, better) = refine(start, points, eye), refine(start, points, eye, free_tilt=True)
    assert held.tilt == pytest.approx(start.tilt)
    assert angle_between(free, true) < 0.05
    assert better < 0.0015 < worse


def test_what_the_points_do_not_show_stays_as_it_was():
    start = Solid(
        Box((0.04, 0.04, 0.04)), transform((0.503, -0.002, 0.026), rotation_from_vector((0, 0, 0.2)))
    )
    middle_of_top = np.array([(0.5 + x / 500, y / 500, 0.04) for x in range(-3, 4) for y in range(-3, 4)])
    fitted, residual = refine(start, middle_of_top, np.array([1.0, 0.0, 0.7]))
    assert fitted.position == pytest.approx((0.503, -0.002, 0.02), abs=1e-4)
    assert fitted.yaw == pytest.approx(0.2)
    assert residual < 1e-4


def test_without_points_nothing_moves():
    start = Solid(Box((0.04, 0.04, 0.04)), np.eye(4))
    assert refine(start, np.empty((0, 3)), np.ones(3)) == (start, math.inf)
