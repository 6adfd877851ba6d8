"""The gate node's plans, and every stretch and tail that it would send, against an independent sampler."""

from dataclasses import replace

import numpy as np
import pytest
from dense import Dense
from gate_bench import goal_of
from hypothesis import given, settings
from hypothesis import strategies as st
from live_rig import cell_file
from scipy.interpolate import CubicHermiteSpline

from caprig.robot.interface import State
from caprig.robot.model.cell import Box, load_cell
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.ros.gate.admission import Admission, Point, TrajectoryGoal
from caprig.robot.ros.gate.stretches import BACKDATING, JOINING, LEAD, stretch
from caprig.robot.safety.gate import GateError

PANE = Box(name="pane", size=(0.4, 0.004, 0.5), position=(0.5, 0.22, 0.25))


def cell_of(name, **changes):
    return load_cell(cell_file(name)).model_copy(update={"max_tool_speed": 1.0, **changes})


def at(positions):
    return State(0.0, np.array(positions), np.zeros(len(positions)), None, 0.078)


def random_goal(cell, rng):
    """From easy to wild: several knots, uneven times, velocities or none, and a start a little off."""
    count, home = int(rng.integers(2, 7)), np.array(cell.arm.home)
    steps = rng.normal(0, rng.choice([0.05, 0.2, 0.6]), (count, len(home)))
    steps[0] *= rng.choice([0, 0.02])
    times = np.append(0, np.cumsum(rng.uniform(0.1, 1, count - 1))) * rng.choice([0.5, 1, 2])
    velocities = rng.normal(0, rng.choice([0.0, 0.3, 1.0]), steps.shape)
    velocities[[0, -1]] = 0
    trajectory = Trajectory(times, home + np.cumsum(steps, axis=0), velocities)
    goal = goal_of(trajectory.refined(0.002) if rng.random() < 0.15 else trajectory, cell.joint_names)
    return (
        replace(goal, points=[replace(p, velocities=()) for p in goal.points]) if rng.random() < 0.3 else goal
    )


@pytest.mark.parametrize("name", ["fr3", "ur5e", "xarm6"])
def test_nothing_that_is_sent_breaks_a_limit(name):
    cell, rng = cell_of(name, keep_out=(PANE,), max_tool_speed=0.5), np.random.default_rng(4)
    admission, dense, accepted, rules = Admission(cell, full_speed=True), Dense(cell), 0, set()
    for _ in range(220):
        try:
            plan = admission.plan(random_goal(cell, rng), at(cell.arm.home)).trajectory
        except GateError as error:
            rules.add(error.refusal.rule)
            continue
        accepted += 1
        assert np.abs(plan.positions[0] - cell.arm.home).max() <= 1e-4
        assert dense.broken_limits(plan, step=0.004) <= {"jerk"}
        for start in rng.uniform(0, plan.duration, 2):
            for lead in (LEAD, JOINING):
                part = stretch(plan, start, lead, np.array(cell.arm.max_acceleration))
                assert part.duration <= 0.53 + BACKDATING
                assert dense.broken_limits(part, step=min(0.004, part.duration / 3)) <= {"jerk"}
    assert accepted >= 25
    assert {"joint speed", "joint acceleration", "tool speed", "keep-out"} <= rules


@pytest.mark.parametrize("name", ["fr3", "ur5e", "xarm6"])
def test_valid_moves_near_each_limit_are_accepted_and_those_just_over_are_not(name):
    cell, rng, home = cell_of(name), np.random.default_rng(5), np.array(cell_of(name).arm.home)
    admission, dense, kinematics, tried = Admission(cell, False), Dense(cell), Kinematics(cell), 0
    for _ in range(25):
        end = home + rng.normal(0, rng.choice([0.05, 0.3]), len(home)) * (rng.random(len(home)) < 0.5)
        end[-1] += rng.choice([0.1, 1.5])
        slow = Trajectory(np.array([0.0, 5.0]), np.array([home, end]), np.zeros((2, len(home))))
        times, spline = (
            np.linspace(0, 5, 1001),
            CubicHermiteSpline(slow.times, slow.positions, slow.velocities),
        )
        tool = kinematics.tool_positions(spline(times))
        if dense.broken_limits(slow, step=0.02):
            continue
        at_limit = min(
            1 / (np.abs(spline(times, 1)) / cell.arm.max_velocity).max(),
            1 / np.sqrt((np.abs(spline(times, 2)) / cell.arm.max_acceleration).max()),
            cell.max_tool_speed / max(np.linalg.norm(np.diff(tool, axis=0), axis=1).max() / 0.005, 1e-9),
        )
        assert admission.plan(goal_of(slow.slowed(0.98 * at_limit), cell.joint_names), at(home)).rate < 1
        with pytest.raises(GateError):
            admission.plan(goal_of(slow.slowed(1.02 * at_limit), cell.joint_names), at(home))
        tried += 1
    assert tried >= 15


def test_a_goal_as_people_write_it_is_completed(fr3):
    target = np.array(fr3.arm.home) + np.arange(7) / 50
    goal = TrajectoryGoal(fr3.joint_names[::-1], [Point(3.0, target[::-1].tolist())])
    plan = Admission(fr3, False).plan(goal, at(fr3.arm.home)).trajectory
    assert np.allclose(plan.positions[[0, -1]], [fr3.arm.home, target])
    assert plan.duration == 3.0


CELL = cell_of("fr3")
ADMISSION = Admission(CELL, False)
values = st.lists(st.floats() | st.floats(-2, 2), min_size=7, max_size=7) | st.sampled_from(
    [CELL.arm.home, (), (1.0,)]
)
points = st.builds(Point, st.floats(-2e9, 2e9) | st.floats(0, 3), values, values | st.just(()))


@settings(max_examples=300)
@given(st.lists(points, max_size=3), st.sampled_from([CELL.joint_names, CELL.joint_names[1:], ()]))
def test_any_goal_gives_a_plan_or_a_refusal(points, names):
    try:
        plan = ADMISSION.plan(TrajectoryGoal(names, points), at(CELL.arm.home))
    except GateError as error:
        assert error.refusal.rule in str(error)
    else:
        assert np.isfinite(plan.trajectory.positions).all()
