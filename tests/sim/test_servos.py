"""Each arm's own servo and friction, and what the skills and the planner make of them."""

import numpy as np
import pytest
from live_rig import cell_file
from staging import assert_clean, block, episode_of, example

from caprig.cap.rehearsal.episode import play
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.suite.catalogue import find_scene
from caprig.robot.geometry.transforms import transform
from caprig.robot.interface import State
from caprig.robot.model.cell import built_in_cell, load_cell
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.motion.planner import Planner
from caprig.robot.motion.timing import PROGRESS, retraced, rounding, timed
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.safety.rules import Rules
from caprig.sim.engines.open import open_world
from caprig.sim.scene.layout import Layout
from caprig.sim.scene.scene import Scene
from caprig.sim.sensors.sensing import draw_sensing

FR3 = load_cell(cell_file("fr3"))


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
@pytest.mark.parametrize(("name", "least", "most"), [("fr3", 0.001, 0.008), ("ur5e", 0.0, 0.001)])
def test_only_a_soft_servo_ends_millimetres_off(engine, name, least, most):
    cell = load_cell(cell_file(name))
    world, planner = open_world(engine, cell, Layout(0, (), draw_sensing(0))), Planner(cell)
    target = transform((0.1, 0.1, -0.1)) @ planner.kinematics.tool_pose(world.state().positions)
    world.follow(planner.straight(world.state().positions, target, 0.07, 0.1))
    assert (
        least
        <= np.linalg.norm((planner.kinematics.tool_pose(world.state().positions) - target)[:3, 3])
        < most
    )


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
def test_a_heavy_block_is_placed_accurately_under_the_soft_one(engine):
    scene = Scene.model_validate({"objects": [block("red") | {"mass": 0.9, "position": [0.6, -0.2]}]})
    episode, _ = play('put("red block", at((0.6, 0.2)))', Setup(scene, FR3, engine=engine), 0)
    assert (episode.failure, episode.alarms, episode.mishaps) == (None, [], [])
    assert episode.objects["red block"].end[:2] == pytest.approx((0.6, 0.2), abs=0.006)


def test_the_fr3_slows_down_near_a_joint_limit():
    kinematics, start = Kinematics(FR3), np.array(FR3.arm.home)
    end, cell = (
        np.append(start[:-1], kinematics.upper[-1] - 0.02),
        FR3.model_copy(update={"max_tool_speed": 1.0}),
    )
    path = timed(rounding(np.array([start, end])), FR3.arm, kinematics, 1.0)
    assert Rules(cell).against_trajectory(path, State(0.0, start, 0 * start, None, 0.07)) is None
    # libfranka's own formula for joint 7.
    fine = path.refined(0.002)
    assert (fine.velocities[:, 6] <= np.sqrt(34 * (3.0196 - fine.positions[:, 6])) - 0.35).all()
    # Joint 2 may move at 2.62 rad/s, but at only 0.5 rad/s a tenth of a radian from its limit.
    near = np.array([0.0, -1.2, 0.0, -2.9, 0.0, 1.75, 0.785])
    ends = np.array([near, near - 0.56 * np.eye(7)[1]])
    refusal = Rules(cell).against_trajectory(
        Trajectory(np.array([0, 0.7]), ends, 0 * ends), State(0, near, 0 * near, None, 0.07)
    )
    assert (refusal.rule, refusal.limit < 1.5) == ("joint speed", True)


@pytest.mark.parametrize("seed", [401, 414])
def test_a_soft_servo_does_not_swing_the_fingers_into_the_table_beside_a_low_block(seed):
    assert_clean(episode_of(*example("block_on_block"), seed, built_in_cell().with_arm("fr3")))


def test_a_way_out_from_near_a_joints_limit_is_retraced_slowly_enough_for_the_gate():
    kinematics, start = Kinematics(FR3), np.array(FR3.arm.home)
    start[1] = kinematics.lower[1] + 0.02
    out = timed(start + np.outer(PROGRESS, 0.3 * np.eye(7)[1]), FR3.arm, kinematics, 1.0)

    def is_within_limits(way):
        return (way.speed_bound() <= kinematics.speed_limits(way)).all()

    assert is_within_limits(out) and not is_within_limits(out.backwards())
    assert is_within_limits(retraced(out, kinematics))


def test_a_ring_that_a_soft_servo_has_gripped_a_little_low_is_still_hung():
    fr3, goal = built_in_cell().with_arm("fr3"), 'hanging("ring", "peg")'
    assert_clean(episode_of('hang("ring", "peg")', find_scene("ring_on_peg"), goal, 18000, fr3))
