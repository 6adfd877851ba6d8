import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from caprig.robot.geometry import transforms as geometry
from caprig.robot.motion.kinematics import Kinematics

# The Panda's published modified Denavit-Hartenberg rows: a, d, alpha.
QUARTER = np.pi / 2
ROWS = [
    (0, 0.333, 0),
    (0, 0, -QUARTER),
    (0, 0.316, QUARTER),
    (0.0825, 0, QUARTER),
    (-0.0825, 0.384, -QUARTER),
    (0, 0, QUARTER),
    (0.088, 0, QUARTER),
    (0, 0.107 + 0.1034, 0),
]


def by_the_book(positions):
    T = np.eye(4)
    for (a, d, alpha), angle in zip(ROWS, [*positions, -np.pi / 4], strict=True):
        T = T @ geometry.transform((a, 0, 0), Rotation.from_euler("x", alpha).as_matrix())
        T = T @ geometry.transform((0, 0, d), Rotation.from_euler("z", angle).as_matrix())
    return T


def test_the_tool_pose_matches_the_published_parameters(cell):
    kinematics, rng = Kinematics(cell), np.random.default_rng(0)
    for positions in rng.uniform(kinematics.lower, kinematics.upper, (20, 7)):
        assert kinematics.tool_pose(positions) == pytest.approx(by_the_book(positions), abs=1e-6)


def test_the_work_area_is_in_reach_at_every_yaw_within_the_limits(cell):
    kinematics, rng = Kinematics(cell), np.random.default_rng(1)
    for *position, yaw in rng.uniform((0.35, -0.3, 0.01, -np.pi), (0.65, 0.3, 0.25, np.pi), (100, 4)):
        target = geometry.transform(position, geometry.pointing_down(yaw))
        positions = next(kinematics.solutions(target, kinematics.home))
        assert by_the_book(positions) == pytest.approx(target, abs=1e-4)
        assert (kinematics.lower < positions).all() and (positions < kinematics.upper).all()


def test_a_pose_beyond_reach_has_no_solution(cell):
    kinematics = Kinematics(cell)
    assert not list(kinematics.solutions(geometry.transform((1.2, 0, 0.1)), kinematics.home))


def test_rotations_agree_with_scipy():
    for rotation in Rotation.random(50, rng=2):
        R = rotation.as_matrix()
        assert geometry.quaternion(R) == pytest.approx(rotation.as_quat(canonical=True))
        assert geometry.rotation_vector(R) == pytest.approx(rotation.as_rotvec())
        assert geometry.rotation_from_vector(rotation.as_rotvec()) == pytest.approx(R)
        assert geometry.rotation_from_rpy(rotation.as_euler("xyz")) == pytest.approx(R)
