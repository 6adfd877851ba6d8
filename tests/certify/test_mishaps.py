"""The arm is driven directly, so that no planner or monitor prevents what is to be found."""

import numpy as np
import pytest
from staging import ON, PUT, block, bowl, episode_of, scene_of, world_of

from caprig.robot.geometry.transforms import pointing_down, transform
from caprig.robot.model.cell import Box, built_in_cell
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.motion.trajectory import Trajectory
from caprig.sim.engines.open import open_world
from caprig.sim.grading.mishaps import find_mishaps

RED, BLUE = block("red", position=[0.5, 0]), block("blue", position=[0.5, 0.15])
GRASP = [(0.5, 0, 0.15), (0.5, 0, 0.02), "close"]
FAST, SLOW = 0.5, 0.1


def mishaps_of(moves, objects=(RED, BLUE), engine="mujoco", cell=None):
    cell = cell or built_in_cell()
    world, arm = open_world(engine, cell, world_of(scene_of(*objects), 5000).layout), Kinematics(cell)
    for move in moves:
        if isinstance(move, str):
            world.move_gripper(0.08 * (move == "open"), 0.01 if move == "weakly" else 30)
            continue
        start = world.state().positions
        end = next(arm.solutions(transform(move[:3], pointing_down(0)), start))
        seconds = np.linalg.norm(move[:3] - arm.tool_pose(start)[:3, 3]) / (move[3:] or [0.25])[0]
        world.follow(Trajectory(np.array([0, seconds]), np.array([start, end]), np.zeros((2, len(end)))))
    world.wait(0.5)
    return find_mishaps(world)


def kinds(mishaps):
    return [(mishap.kind, mishap.subject) for mishap in mishaps]


def test_a_good_program_has_none():
    episode = episode_of(PUT, goal=ON)
    assert episode.success and episode.mishaps == []


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
def test_the_held_object_sweeps_another_away(engine):
    found = mishaps_of([*GRASP, (0.5, 0, 0.045), (0.5, 0.3, 0.045, FAST)], engine=engine)
    assert {("collision", "blue block"), ("moved", "blue block")} <= set(kinds(found))
    assert any(mishap.message.startswith("The red block struck the blue block") for mishap in found)


def test_a_release_from_a_height_and_a_slip_are_drops():
    assert kinds(mishaps_of([*GRASP, (0.5, 0, 0.15), "open"])) == [("drop", "red block")]
    (slip,) = mishaps_of([*GRASP, (0.5, 0, 0.15), "weakly"])
    assert slip.kind == "drop" and "slipped" in slip.message


def test_shut_fingers_may_push_gently_but_not_strike_nor_push_a_second_object():
    ready = ["close", (0.5, -0.1, 0.15), (0.5, -0.1, 0.02)]
    assert mishaps_of([*ready, (0.5, 0.03, 0.02, SLOW)]) == []
    assert ("collision", "red block") in kinds(mishaps_of([*ready, (0.5, 0.03, 0.02, FAST)]))
    row = RED, block("blue", position=[0.5, 0.06])
    assert kinds(mishaps_of([*ready, (0.5, 0.02, 0.02, SLOW)], row)) == [("moved", "blue block")]


def test_the_palm_may_touch_nothing_and_the_fingers_may_not_hit_the_table():
    post = Box(name="post", size=(0.03, 0.03, 0.2), position=(0.4, 0.09, 0.1))
    cell = built_in_cell().model_copy(update={"fixed": (post,)})
    (touch,) = mishaps_of([(0.4, 0, 0.2), (0.4, 0, 0.16, 0.03)], cell=cell)
    assert touch.message.startswith("The palm struck the post")
    assert kinds(mishaps_of([(0.4, -0.2, 0.15), (0.4, -0.2, -0.02)])) == [("collision", "table")]


def test_what_rides_in_a_carried_bowl_is_handled():
    objects = [bowl("blue", (0.07, 0.07, 0.03), position=[0.5, 0]), block("red", 0.02, on_top_of="blue bowl")]
    assert mishaps_of([*GRASP, (0.5, 0, 0.1, SLOW)], objects) == []
