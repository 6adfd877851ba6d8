"""Faults strike meshes, however they are held."""

import math

import pytest
import trimesh
from driving import drive
from staging import scene_of

from caprig.robot.geometry.mesh import revolved
from caprig.robot.geometry.transforms import pointing_down, rotation_from_rpy
from caprig.sim.engines.open import open_world
from caprig.sim.faults.inject import inject
from caprig.sim.scene.layout import draw_layout

FORWARDS = rotation_from_rpy((0, -1.0, 0)) @ pointing_down(0)
# Its x, the tool's rotation, the way to the grasp, and the way to where it is let go.
GRASPS = {
    "banana": (
        0.5,
        None,
        [(0.5, 0.01, 0.15), (0.5, 0.01, 0.012)],
        [(0.5, 0, 0.15), (0.5, -0.1, 0.15), (0.5, -0.1, 0.013)],
    ),
    "mug": (
        0.514,
        None,
        [(0.5, 0.034, 0.2), (0.5, 0.034, 0.07)],
        [(0.5, 0.034, 0.2), (0.5, -0.1, 0.2), (0.5, -0.1, 0.072)],
    ),
    "bottle": (
        0.62,
        FORWARDS,
        [(0.6, 0, 0.35), (0.56, 0, 0.21), (0.62, 0, 0.148)],
        [(0.6, 0, 0.22), (0.6, -0.1, 0.22), (0.6, -0.1, 0.15)],
    ),
}


@pytest.mark.parametrize("fault", ["slip", "shove", "knock", "empty-grasp"])
@pytest.mark.parametrize("name", GRASPS)
def test_the_object_does_not_end_where_it_would_have(cell, name, fault):
    x, tool, there, away = GRASPS[name]
    layout = draw_layout(scene_of({"name": name, "file": f"builtin:{name}", "position": [x, 0]}), cell, 0)
    undisturbed, world = (open_world("mujoco", cell, layout) for _ in range(2))
    moves = [*there, "close", *away, "open", (0.52, -0.1, 0.3)]
    drive(undisturbed, moves, tool)
    stage = inject(fault, world, undisturbed)
    drive(world, moves, tool)
    closed, released = (motion.ticks for motion in world.motions if motion.kind != "arm")
    assert stage.story.carries[0].left.on_table and stage.onset is not None
    if fault in ("slip", "empty-grasp"):
        assert not world.truth(released.start if fault == "slip" else closed.stop)[name].held
    else:
        tick = closed.start if fault == "shove" else -1
        assert math.dist(*(own.truth(tick)[name].solid.position for own in (world, undisturbed))) > 0.015


def test_a_knock_clears_a_wide_base(cell):
    board = {
        "name": "board",
        "shape": "box",
        "size": [0.4, 0.32, 0.004],
        "position": [0.5, -0.12],
        "fixed": True,
    }
    layout = draw_layout(
        scene_of({"name": "can", "file": "builtin:can", "position": [0.5, 0.2]}, board), cell, 0
    )
    moves = [
        (0.5, 0.2, 0.2),
        (0.5, 0.2, 0.08),
        "close",
        (0.5, 0.2, 0.15),
        (0.5, -0.12, 0.15),
        (0.5, -0.12, 0.085),
    ]
    moves += ["open", (0.5, -0.12, 0.3)]
    drive(undisturbed := open_world("mujoco", cell, layout), moves)
    stage = inject("knock", world := open_world("mujoco", cell, layout), undisturbed)
    drive(world, moves)
    world.wait(0.5)
    assert stage.onset and math.dist(world.truth()["can"].solid.position[:2], (0.5, -0.12)) > 0.06


def test_a_slip_frees_what_hangs_by_its_lip(cell, tmp_path):
    spool = revolved([(0, 0), (0.015, 0), (0.015, 0.034), (0.02, 0.034), (0.02, 0.038), (0, 0.038)], 8)
    trimesh.Trimesh(spool.vertices, spool.faces).export(file := tmp_path / "spool.stl")
    layout = draw_layout(scene_of({"name": "spool", "file": file, "position": [0.5, 0]}), cell, 0)
    moves = [(0.5, 0, 0.15), (0.5, 0, 0.02), "close", (0.5, 0, 0.2)]
    drive(undisturbed := open_world("mujoco", cell, layout), moves)
    inject("slip", world := open_world("mujoco", cell, layout), undisturbed)
    drive(world, moves)
    world.wait(0.7)
    assert undisturbed.truth()["spool"].held and world.truth()["spool"].on_table
