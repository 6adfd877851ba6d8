import numpy as np
import pytest
from dense import Dense
from scipy.interpolate import CubicHermiteSpline

from caprig.robot.geometry.transforms import pointing_down, transform
from caprig.robot.motion.planner import PlanError, Planner
from caprig.robot.motion.rrt import find_path
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid


def down(x, y, z, yaw=0.0):
    return transform((x, y, z), pointing_down(yaw))


def reach(planner, *pose):
    return planner.reach(down(*pose), planner.kinematics.home, 0.08)


def test_free_moves_are_smooth_and_within_every_limit(cell):
    planner, dense, rng = Planner(cell), Dense(cell), np.random.default_rng(0)
    start = planner.kinematics.home
    for pose in rng.uniform((0.35, -0.3, 0.02, -2), (0.65, 0.3, 0.3, 2), (12, 4)):
        for trajectory in planner.free(start, goal := reach(planner, *pose), 0.08, cell.max_tool_speed):
            assert dense.broken_limits(trajectory) == set()
            first, last = trajectory.accelerations()
            assert first[1:] == pytest.approx(last[:-1], abs=1e-6)
        assert trajectory.positions[-1] == pytest.approx(goal)
        start = goal


def test_a_straight_move_stays_on_its_line_at_the_asked_speed(cell):
    planner = Planner(cell)
    trajectory = planner.straight(reach(planner, 0.4, -0.25, 0.1), down(0.6, 0.25, 0.1, 1.0), 0.08, 0.2)
    points, _ = Dense(cell).tool_path(trajectory)
    direction = np.array([0.2, 0.5, 0]) / np.hypot(0.2, 0.5)
    assert np.linalg.norm(np.cross(points - (0.4, -0.25, 0.1), direction), axis=1).max() < 3e-4
    assert np.linalg.norm(np.diff(points, axis=0), axis=1).max() / 0.002 == pytest.approx(0.195, abs=0.005)


@pytest.mark.parametrize("height", [0.15, 0.3, 0.45])
def test_a_free_move_goes_over_a_thin_wall(cell, height):
    planner, wall = Planner(cell), Solid(Box((0.3, 0.004, height)), transform((0.55, 0, height / 2)))
    planner.collider.surround([("wall", wall)])
    start, goal = reach(planner, 0.5, -0.28, 0.05), reach(planner, 0.5, 0.28, 0.05)
    assert planner.collider.first_collision(np.array([start, goal]), 0.08, 0.001).second == "wall"
    for trajectory in planner.free(start, goal, 0.08, 0.8):
        assert Dense(cell, [wall]).broken_limits(trajectory) == set()


@pytest.mark.parametrize("height", [0.55, 0.6])
def test_a_searched_detour_keeps_to_the_workspace(cell, height):
    planner, wall = Planner(cell), Solid(Box((0.4, 0.004, height)), transform((0.62, 0, height / 2)))
    planner.collider.surround([("wall", wall)])
    moves = planner.free(reach(planner, 0.5, -0.28, 0.05), reach(planner, 0.5, 0.28, 0.05), 0.08, 0.8)
    assert len(moves) > 1
    assert min(cell.workspace.room(Dense(cell).tool_path(move)[0]).min() for move in moves) > 0


def test_the_held_object_is_kept_clear_too(cell):
    planner, wall = Planner(cell), Solid(Box((0.3, 0.01, 0.1)), transform((0.55, 0, 0.05)))
    start, goal = reach(planner, 0.5, -0.2, 0.17), reach(planner, 0.5, 0.2, 0.17)
    planner.collider.surround([("wall", wall)], Solid(Box((0.02, 0.02, 0.12)), transform((0, 0, 0.06))))
    with pytest.raises(PlanError, match="held object would hit the wall"):
        planner.straight(start, down(0.5, 0.2, 0.17), 0.02, 0.3)
    points = np.concatenate([Dense(cell).tool_path(move)[0] for move in planner.free(start, goal, 0.02, 0.8)])
    assert points[np.abs(points[:, 1]) < 0.01, 2].min() > 0.1 + 0.12


def test_self_collision_is_found(cell):
    folded = np.array([0, 0.3, 0, -3.05, 0, 0.3, 0])
    collision = Planner(cell).collider.collision_at(folded, 0.08, 0.0)
    assert "panda_link" in collision.second and collision.distance < 0


def test_errors_say_why(cell):
    planner = Planner(cell)
    with pytest.raises(PlanError, match="out of reach"):
        reach(planner, 0.84, 0.5, 0.1)
    with pytest.raises(PlanError, match="finger would hit the table"):
        reach(planner, 0.5, 0, 0.002)


def test_the_search_finds_a_detour_and_gives_up_on_none():
    def outside(radius):
        return lambda a, b: np.linalg.norm(np.linspace(a, b, 50), axis=1).min() > radius

    start, goal, limits = np.array([-1.0, 0]), np.array([1.0, 0]), (np.full(2, -1.2), np.full(2, 1.2))
    route = find_path(start, goal, limits, outside(0.7))
    assert route[0] is start and route[-1] is goal and all(map(outside(0.7), route, route[1:]))
    assert find_path(start, goal, limits, lambda a, b: a[0] * b[0] > 0) is None


def test_braking_is_smooth_and_stays_on_the_path(cell):
    planner = Planner(cell)
    (move,) = planner.free(reach(planner, 0.4, -0.3, 0.1), reach(planner, 0.6, 0.3, 0.2, 2.0), 0.08, 1.0)
    path = move.refined(0.0005).positions
    for time in np.linspace(0.05, move.duration, 12):
        brake = move.braking_from(time, np.array(cell.arm.max_acceleration))
        spline = CubicHermiteSpline(brake.times, brake.positions, brake.velocities)
        assert brake.velocities[0] == pytest.approx(move.at(np.array([time])).velocities[0])
        assert not brake.velocities[-1].any()
        assert (np.abs(spline(np.linspace(0, brake.duration, 200), 2)) <= cell.arm.max_acceleration).all()
        assert np.linalg.norm(path - brake.positions[:, None], axis=2).min(axis=1).max() < 1e-3
