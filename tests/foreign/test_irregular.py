"""Shapes that are made of several parts, in no catalogue, and wider than the gripper opens."""

from itertools import product

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import ConvexHull
from staging import block, episode_of, scene_of, world_of

from caprig.monitors.tracking.belief import Belief
from caprig.robot.assets.loading import load_asset
from caprig.robot.geometry.transforms import rotation_z, transform
from caprig.sim.engines.open import open_world
from caprig.sim.scene.layout import draw_layout

CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))
TEE = [((0, 0.045, 0), (0.1, 0.03, 0.03)), ((0, -0.015, 0), (0.03, 0.09, 0.03))]
CROSS = [
    ((0, 0, 0), (0.11, 0.028, 0.028)),
    ((0, 0, 0), (0.028, 0.11, 0.028)),
    ((0, 0, 0.025), (0.02, 0.02, 0.03)),
]
PLACE = "at((0.5, -0.15))"


def obj_file(folder, boxes):
    """An object for each (centre, size)."""
    hull, lines = ConvexHull(CORNERS), []
    outward = [
        face if np.cross(*(CORNERS[face[1:]] - CORNERS[face[0]])) @ plane[:3] > 0 else face[::-1]
        for face, plane in zip(hull.simplices, hull.equations, strict=True)
    ]
    for index, (centre, size) in enumerate(boxes):
        lines += [f"o {index}", *("v {} {} {}".format(*corner) for corner in CORNERS * size + centre)]
        lines += ["f {}/1 {}/1 {}/1".format(*face + 8 * index + 1) for face in outward]
    (file := folder / "shape.obj").write_text("\r\n".join(lines))
    return file


def shape(folder, boxes, **keys):
    return {"name": "shape", "shape": "mesh", "file": obj_file(folder, boxes), "color": "green", **keys}


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
def test_a_block_in_the_crook_of_a_tee_rests_on_the_table(cell, tmp_path, engine):
    tee = shape(tmp_path, TEE, position=[0.5, 0.0], yaw=0.0)
    scene = scene_of(tee, block("red", 0.015, position=[0.53, 0.015, 0.045], yaw=0.0))
    world = open_world(engine, cell, draw_layout(scene, cell, 0))
    world.wait(0.5)
    truth = world.truth()
    assert truth["shape"].solid.size == pytest.approx((0.1, 0.12, 0.03))
    assert truth["red block"].on_table and not truth["red block"].rests_on


@settings(max_examples=40)
@given(
    st.integers(0, 41),
    st.sampled_from(["", "o", "v 1", "v a b c", "v nan 0 0", "f 1 2 99", "f -99 1 2", "f 1", "f"]),
)
def test_a_damaged_obj_is_read_or_refused_by_name(tmp_path_factory, line, text):
    file = obj_file(tmp_path_factory.mktemp("obj"), TEE)
    lines = file.read_text().splitlines()
    file.write_text("\n".join([*lines[:line], text, *lines[line + 1 :]]))
    try:
        assert np.isfinite(load_asset(file).extents).all()
    except ValueError as error:
        assert str(file) in str(error)


@pytest.mark.parametrize("boxes", [TEE, CROSS], ids=["tee", "cross"])
@pytest.mark.sample(1)
def test_it_is_moved_as_one_object(tmp_path, boxes):
    scene, it = scene_of(shape(tmp_path, boxes, position=[0.5, 0.15], yaw=0.5)), 'largest(find_all("object"))'
    episode = episode_of(f"put({it}, {PLACE})", scene, f"is_at({it}, {PLACE})", use_catalogue=False)
    assert episode.passed and episode.verdict != "fail" and len(episode.trace.seen_last) == 1


def test_a_lopsided_shape_does_not_pass_by_a_centre_that_its_file_does_not_have(tmp_path):
    file = obj_file(tmp_path, TEE)
    mesh = trimesh.load(file, force="mesh").apply_transform(transform(rotation=rotation_z(0.5)))
    mesh.export(askew := tmp_path / "askew.stl")
    scene = scene_of({"name": "shape", "file": askew, "color": "green", "position": [0.5, 0.1], "yaw": 0})
    (seen,) = episode_of("wait(0.1)", scene, use_catalogue=False).trace.seen_first.values()
    off = np.subtract(seen.position[:2], (0.5, 0.1))
    point = (seen.position[:2] + 0.004 * off / np.linalg.norm(off)).tolist()
    goal = f'is_at(largest(find_all("object")), at({point}))'
    episode = episode_of("wait(0.1)", scene, goal, use_catalogue=False)
    assert (episode.success, episode.verdict) == (False, "unknown")


@pytest.mark.parametrize("yaw", [0.0, 0.5, 1.3, 2.4])
def test_a_tee_has_the_same_centre_however_it_is_turned(cell, tmp_path, yaw):
    world, belief = world_of(scene_of(shape(tmp_path, TEE, position=[0.5, 0.1], yaw=yaw))), Belief(cell)
    belief.see(world.frame(), world.state())
    (track,) = belief.tracks.values()
    assert track.solid.position[:2] == pytest.approx((0.5, 0.1), abs=0.008)


def test_a_centre_that_the_far_side_may_shift_over_the_limit_is_unknown(tmp_path):
    scene, it = scene_of(shape(tmp_path, CROSS, position=[0.5, 0.15], yaw=0.5)), 'largest(find_all("object"))'
    loose, tight = (
        episode_of("wait(0.1)", scene, f"is_at({it}, at((0.5, 0.15)), tol={tol})", use_catalogue=False)
        for tol in (0.03, 0.013)
    )
    assert (loose.verdict, tight.verdict) == (
        "pass",
        "unknown",
    ) and "without its model" in tight.failure.message


def test_loose_blocks_of_one_colour_that_touch_stay_two(cell):
    small = block("green", 0.03, name="small block", position=[0.5, 0.0405], yaw=0.0)
    world, belief = (
        world_of(scene_of(block("green", 0.05, position=[0.5, 0.0], yaw=0.0), small)),
        Belief(cell),
    )
    belief.see(world.frame(), world.state())
    assert sorted(round(max(track.solid.size), 2) for track in belief.tracks.values()) == [0.03, 0.05]
