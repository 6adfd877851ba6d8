"""What a cell that others built may have, and the built-in one has not."""

from dataclasses import replace

import numpy as np
import pytest
from staging import block, played, scene_of, world_of

from caprig.monitors.temporal.sensors import Freshness
from caprig.monitors.tracking.belief import Belief
from caprig.robot.geometry.transforms import rotation_z
from caprig.robot.model.fingerprint import cell_fingerprints, digest
from caprig.robot.model.mount import Camera
from caprig.robot.motion.kinematics import Kinematics


def test_a_pedestal_raises_the_arm(cell):
    low, high = Kinematics(cell), Kinematics(cell.model_copy(update={"base_height": 0.1}))
    assert high.tool_pose(high.home)[:3, 3] - low.tool_pose(low.home)[:3, 3] == pytest.approx((0, 0, 0.1))


def test_a_pedestal_and_a_noiseless_camera_are_in_a_fingerprint_only_where_used(cell):
    plain = cell_fingerprints(cell)
    assert plain["geometry"] == digest(
        cell.model_dump(mode="json", include={"work_area", "fixed", "keep_out"})
    )
    assert plain["calibration"] == digest(
        {"camera": cell.camera.model_dump(mode="json", exclude={"noiseless", "name"})}
    )
    camera = cell.camera.model_copy(update={"noiseless": True})
    other = cell_fingerprints(cell.model_copy(update={"base_height": 0.1, "camera": camera}))
    assert {part for part in plain if plain[part] != other[part]} == {"geometry", "calibration"}


@pytest.mark.parametrize(
    ("noiseless", "stamp", "age"), [(False, 1.0, 1.0), (True, 1.0, 0.0), (True, 0.0, 1.0)]
)
def test_a_repeated_picture_is_fresh_only_from_a_noiseless_camera_with_a_new_stamp(noiseless, stamp, age):
    assert Freshness(np.ones(9), 0.0, noiseless).read(np.ones(9), stamp, 1.0).score == age


def test_the_hand_leans_to_reach_further_than_it_can_upright(cell):
    camera = Camera(position=(1.4, 0, 0.9), look_at=(0.65, 0, 0), width=320, height=240, focal_length=400)
    raised = cell.model_copy(update={"base_height": 0.1, "camera": camera})
    scene, place = scene_of(block("red", position=[0.55, -0.1], yaw=0.0)), "at((0.82, 0.1))"
    episode, _ = played(f'put("red block", {place})', scene, f'is_at("red block", {place})', cell=raised)
    assert episode.success and episode.verdict == "pass" and not episode.alarms


def painted(frame, where, color):
    """`where` takes coordinates along the block's axes, from the middle of its foot."""
    points = frame.points_at(np.arange(frame.depth.size))
    points, colors = (points - (0.5, 0, 0)) @ rotation_z(0.5), frame.color.copy()
    colors.reshape(-1, 3)[where(*points.T) & (points[:, 2] > 0.004) & (frame.depth.ravel() > 0)] = color
    return replace(frame, color=colors)


@pytest.mark.parametrize(
    ("where", "color"),
    [
        (lambda x, y, z: (y < -0.026) & (z < 0.055), (12, 16, 12)),
        (lambda x, y, z: (x > 0.026) & (abs(z - 0.03) < 0.015) & (abs(y) < 0.024), (200, 200, 200)),
    ],
    ids=["shaded side", "label"],
)
def test_a_side_of_another_colour_is_neither_an_object_nor_a_sign_that_one_has_gone(cell, where, color):
    scene = scene_of(block("green", 0.06, position=[0.5, 0.0], yaw=0.5))
    world, belief = world_of(scene), Belief(cell, scene.catalogue())
    world.wait(0.2)
    frame = painted(world.frame(), where, color)
    for _ in range(2):
        belief.see(frame, world.state())
        assert {name: track.status for name, track in belief.tracks.items()} == {"green block": "seen"}
    belief.see(painted(frame, lambda x, y, z: x > -0.1, (200, 30, 30)), world.state())
    assert belief.tracks["green block"].status == "lost"
