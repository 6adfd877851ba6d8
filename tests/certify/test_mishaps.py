"""The arm is driven directly, so that no planner or monitor prevents what is to be found."""

import numpy as np
import pytest
import trimesh
from driving import drive
from staging import ON, PUT, block, bowl, episode_of, scene_of

from caprig.monitors.temporal.signals import Monitoring
from caprig.robot.geometry.transforms import pointing_down, rotation_from_rpy
from caprig.robot.model.cell import Area, Box, built_in_cell
from caprig.sim.engines.open import open_world
from caprig.sim.grading.mishaps import Intent, find_mishaps
from caprig.sim.scene.layout import draw_layout

RED, BLUE = block("red", position=[0.5, 0]), block("blue", position=[0.5, 0.15])
GRASP = [(0.5, 0, 0.15), (0.5, 0, 0.02), "close"]
FAST, SLOW = 0.5, 0.1


def mishaps_of(moves, objects=(RED, BLUE), engine="mujoco", cell=None, asked=(), turned=(), tool=None):
    cell = cell or built_in_cell()
    world = open_world(engine, cell, draw_layout(scene_of(*objects), cell, 5000))
    drive(world, moves, tool)
    return find_mishaps(world, Intent(frozenset(asked), frozenset(turned)))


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
    assert mishaps_of([*ready, (0.5, 0.03, 0.02, SLOW)], asked=["red block"]) == []
    assert ("moved", "red block") in kinds(mishaps_of([*ready, (0.5, 0.03, 0.02, SLOW)]))
    assert ("collision", "red block") in kinds(
        mishaps_of([*ready, (0.5, 0.03, 0.02, FAST)], asked=["red block"])
    )
    row = RED, block("blue", position=[0.5, 0.06])
    assert kinds(mishaps_of([*ready, (0.5, 0.02, 0.02, SLOW)], row, asked=["red block"])) == [
        ("moved", "blue block")
    ]


def test_the_palm_may_touch_nothing_and_the_fingers_may_not_hit_the_table():
    post = Box(name="post", size=(0.03, 0.03, 0.2), position=(0.4, 0.09, 0.1))
    cell = built_in_cell().model_copy(update={"fixed": (post,)})
    (touch,) = mishaps_of([(0.4, 0, 0.2), (0.4, 0, 0.16, 0.03)], cell=cell)
    assert touch.message.startswith("The palm struck the post")
    assert kinds(mishaps_of([(0.4, -0.2, 0.15), (0.4, -0.2, -0.02)])) == [("collision", "table")]


def test_what_rides_in_a_carried_bowl_is_handled():
    objects = [bowl("blue", (0.07, 0.07, 0.03), position=[0.5, 0]), block("red", 0.02, on_top_of="blue bowl")]
    assert mishaps_of([*GRASP, (0.5, 0, 0.1, SLOW)], objects) == []


def built_in(name, **keys):
    return {"name": name, "file": f"builtin:{name}", "position": [0.5, 0], **keys}


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
def test_toppling_is_one_even_for_what_may_be_moved_unless_the_goal_turns_it(engine):
    moves = ["close", (0.5, -0.08, 0.25), (0.5, -0.08, 0.15), (0.5, 0.08, 0.15, 0.04)]
    bottle = [built_in("bottle", friction=1.0)]
    (toppled,) = mishaps_of(moves, bottle, engine, asked=["bottle"])
    assert toppled.message == "The bottle was toppled."
    assert mishaps_of(moves, bottle, engine, asked=["bottle"], turned=["bottle"]) == []


def test_pushing_anything_off_the_table_is_a_drop():
    cell = built_in_cell().model_copy(update={"table": Area(x=(-0.2, 0.8), y=(-0.3, 0.3))})
    moves = ["close", (0.5, 0.2, 0.15), (0.5, 0.2, 0.02), (0.5, 0.3, 0.02, SLOW)]
    (fall,) = mishaps_of(moves, [block("red", position=[0.5, 0.27])], cell=cell, asked=["red block"])
    assert (fall.kind, fall.message) == ("drop", "The red block fell off the table.")


def test_a_held_tool_may_sweep_only_what_is_asked():
    moves = [*GRASP, (0.5, 0, 0.022, SLOW), (0.5, 0.15, 0.022, 0.08)]
    objects = RED, block("blue", 0.012, position=[0.5, 0.08])
    assert mishaps_of(moves, objects, asked=["blue block"]) == []
    assert ("moved", "blue block") in kinds(mishaps_of(moves, objects))


def test_what_the_fingertips_only_reach_down_to_is_not_dropped():
    objects = (
        block("green", [0.06, 0.06, 0.02], position=[0.5, 0]),
        block("red", 0.02, on_top_of="green block", yaw=0),
    )
    height = 0.021 + built_in_cell().arm.gripper.tip
    assert mishaps_of([(0.5, 0, 0.15), (0.5, 0, height, SLOW), "close", (0.5, 0, 0.15)], objects) == []


@pytest.mark.parametrize(("y", "expected"), [(0.15, []), (-0.15, [("drop", "ring")])])
def test_a_ring_may_slide_down_its_peg_but_not_fall_elsewhere(tmp_path, y, expected):
    trimesh.creation.annulus(0.018, 0.03, 0.016, sections=8).export(file := tmp_path / "ring.stl")
    ring = {"name": "ring", "file": file, "position": [0.5, 0], "yaw": np.pi / 8}
    peg = {
        "name": "peg",
        "shape": "cylinder",
        "size": [0.012, 0.012, 0.08],
        "position": [0.5, 0.15],
        "fixed": True,
    }
    moves = [
        (0.5, 0, 0.15),
        (0.5, 0, 0.012),
        "close",
        (0.5, 0, 0.13),
        (0.5, y, 0.13),
        (0.5, y, 0.08, 0.04),
        "open",
    ]
    assert kinds(mishaps_of(moves, [ring, peg])) == expected


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
def test_a_rim_pinch_carries_a_mug_and_what_is_in_it(engine):
    objects = built_in("mug"), block("red", 0.02, on_top_of="mug")
    moves = [(0.486, 0.034, 0.2), (0.486, 0.034, 0.07), "close", (0.486, 0.034, 0.16)]
    assert mishaps_of([*moves, (0.486, 0.034, 0.072, SLOW), "open"], objects, engine) == []
    assert kinds(mishaps_of([*moves, "open"], objects, engine))[0] == ("drop", "mug")


def test_a_grasp_from_the_side_is_none():
    forwards = rotation_from_rpy((0, -1.0, 0)) @ pointing_down(0)
    moves = [(0.6, 0, 0.35), (0.6, 0, 0.21), (0.7, 0, 0.148), "close", (0.6, 0, 0.21)]
    bottle = [built_in("bottle", position=[0.7, 0])]
    assert mishaps_of([*moves, (0.7, 0, 0.149, SLOW), "open"], bottle, tool=forwards) == []
    assert kinds(mishaps_of([*moves, "open"], bottle, tool=forwards))[0] == ("drop", "bottle")


def test_the_goal_and_the_skill_that_is_called_tell_a_push_from_a_mishap():
    raw = "close_gripper()\nmove_to((0.5, -0.23, 0.02), yaw=0)\nmove_straight((0.5, -0.13, 0.02), speed=0.05)"
    off = {"monitoring": Monitoring("off")}
    assert episode_of(raw, goal='is_at("red block", at((0.5, -0.1)))', **off).mishaps == []
    assert ("moved", "red block") in kinds(
        episode_of(raw, goal='is_at("blue block", on("red block"))', **off).mishaps
    )
    assert episode_of('push("red block", at((0.5, -0.08)))').mishaps == []
