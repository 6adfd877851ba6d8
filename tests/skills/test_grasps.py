"""The samplers, on exact models and with no camera."""

import math
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import nnls
from staging import scene_of

from caprig.monitors.tracking.grip import pose_in_hand
from caprig.robot.geometry.transforms import apply, pointing_down, rotation_from_rpy, rotation_z, transform
from caprig.robot.motion.collisions import Collider
from caprig.robot.motion.envelopes import envelope
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.objects.mesh_model import MeshModel
from caprig.robot.objects.primitives import Box, Cylinder
from caprig.robot.objects.solid import Solid
from caprig.skills.planning.grasps import can_be_held, grasps, grip_force
from caprig.skills.planning.hand_model import hand_of, hand_parts
from caprig.skills.planning.obstacles import UP, Obstacles
from caprig.skills.planning.ways_out import way_out

UPSIDE_DOWN, LYING = (math.pi, 0, 0), (0, math.pi / 2, 0)


def household(name):
    (part,) = scene_of({"name": name, "file": f"builtin:{name}"}).catalogue()
    return part.sized(part.largest)


def resting(model, x=0.5, y=0.0, rpy=(0, 0, 0), floor=0.0):
    solid = Solid(model, transform((x, y, 0), rotation_from_rpy(rpy)))
    return solid.at(transform((0, 0, floor - solid.bottom)) @ solid.T_base_solid)


def best(cell, solid, *others):
    return next(grasps(solid, Obstacles(others), hand_of(cell)), None)


@settings(max_examples=60)
@given(st.integers(0, 10_000))
def test_gaps_and_casts_agree_with_least_squares(seed):
    rng = np.random.default_rng(seed)
    body = rng.normal(0, 0.02, (rng.integers(1, 12), 3))
    box = Solid(
        Box(tuple(rng.uniform(0.004, 0.1, 3))), transform(rotation=rotation_from_rpy(rng.normal(size=3)))
    )
    pose = transform(rng.normal(0, 0.06, 3), rotation_from_rpy(rng.normal(size=3)))

    def exact(T):
        """The nearest point to the origin of all their differences' mixtures."""
        differences = (apply(T, body)[:, None] - apply(box.T_base_solid, box.model.corners)).reshape(-1, 3)
        weights = nnls(np.vstack([differences.T, np.ones(len(differences))]), [0, 0, 0, 1])[0]
        return np.linalg.norm(weights @ differences / weights.sum())

    obstacles, shift = Obstacles([box]), -pose[:3, 3]
    assert obstacles.gaps(body, pose[None], 1.0)[0] == pytest.approx(exact(pose), abs=1e-4)
    (share,), (struck,) = obstacles.cast(body, pose[None], shift, 0.003)
    if 0 < share < 1:
        assert struck == 0 and exact(transform(share * shift) @ pose) == pytest.approx(0.003, abs=2e-4)
    else:
        assert (exact(pose) < 0.0032) == (share == 0)


def test_a_block_is_taken_from_above_across_its_narrow_side(cell):
    bar = resting(Box((0.07, 0.03, 0.04)), rpy=(0, 0, 0.4))
    grasp = best(cell, bar)
    assert grasp.T_base_tool[:3, 2] == pytest.approx(-UP) and grasp.width == pytest.approx(0.03, abs=1e-4)
    assert grasp.T_base_tool[:2, 3] == pytest.approx(bar.position[:2], abs=0.001)


@pytest.mark.parametrize("name", ["mug", "bowl", "banana", "bottle"])
def test_no_part_of_the_hand_is_in_the_object_a_neighbour_or_the_table(cell, name):
    solid, wall = resting(household(name)), resting(Box((0.02, 0.3, 0.12)), x=0.61)
    found = list(islice(grasps(solid, Obstacles([wall]), hand_of(cell)), 40))
    points = np.vstack([solid.surface[0], wall.surface[0]])
    assert len(found) > 10
    for grasp in found:
        for part in hand_parts(cell.arm.gripper, grasp.T_base_tool, grasp.opening):
            assert part.bottom > 0.001 and part.distance(points).min() > 0.0005


def test_a_bowl_is_taken_by_its_wall_and_a_wide_mug_that_is_upside_down_by_its_handle(cell):
    assert best(cell, resting(household("bowl"))).width < 0.01
    mug = household("mug")
    wide = resting(mug.resized(tuple(1.2 * np.array(mug.size))), rpy=UPSIDE_DOWN)
    grasp = best(cell, wide)
    assert grasp.width < 0.015 and grasp.T_base_tool[0, 3] > wide.position[0] + 0.025


@pytest.mark.parametrize(("name", "rpy"), [("plate", (0, 0, 0)), ("bowl", UPSIDE_DOWN)])
def test_what_offers_the_fingers_nothing_cannot_be_held(cell, name, rpy):
    assert not can_be_held(resting(household(name), rpy=rpy), hand_of(cell))


def test_a_flat_box_can_be_held_only_on_its_edge(cell):
    box, hand = Box((0.1, 0.16, 0.04)), hand_of(cell)
    assert can_be_held(resting(box, rpy=LYING), hand) and not can_be_held(resting(box), hand)


def test_under_a_roof_the_hand_comes_and_goes_from_the_side(cell):
    can, roof = resting(Cylinder((0.05, 0.05, 0.13))), resting(Box((0.3, 0.2, 0.012)), floor=0.2)
    grasp = best(cell, can, roof)
    assert grasp.T_base_tool[2, 2] > -0.75
    lift, end = way_out(hand_of(cell), Obstacles([roof]), grasp.T_base_tool, grasp.width, can)
    assert lift[2] == end[2] < 0.02 and math.hypot(*end[:2]) > 0.1


def test_a_neighbour_is_never_gripped_along_with_the_object(cell):
    peg = resting(Cylinder((0.02, 0.02, 0.03)))
    corners = [resting(Box((0.025, 0.025, 0.03)), 0.5 + x, 0.0, (0, 0, math.pi / 4)) for x in (-0.032, 0.032)]
    grasp = best(cell, peg, *corners)
    for finger in hand_parts(cell.arm.gripper, grasp.T_base_tool, grasp.width)[:2]:
        assert min(finger.distance(other.surface[0]).min() for other in corners) > 0


def test_the_grip_grows_with_the_weight_and_with_the_lever(cell):
    gripper, bottle = cell.arm.gripper, resting(Cylinder((0.05, 0.05, 0.15)), rpy=LYING)
    small, middle = resting(Box((0.02, 0.02, 0.02))), transform(bottle.position, pointing_down(0))
    forces = [
        grip_force(solid, gripper, T, turns=False)
        for solid, T in ((small, middle), (bottle, middle), (bottle, transform((0.06, 0, 0)) @ middle))
    ]
    assert forces == pytest.approx([gripper.force / 3, gripper.force, gripper.max_force])


def test_closing_fingers_centre_a_mesh_and_turn_it_square(cell):
    carton, T_base_tool = (
        resting(household("carton"), y=0.004, rpy=(0, 0, 0.2)),
        transform((0.5, 0, 0.095), pointing_down(0)),
    )
    T_base_carton = T_base_tool @ pose_in_hand(carton, cell.arm.gripper, T_base_tool, 0.048)
    assert T_base_carton[1, 3] == pytest.approx(0, abs=0.001) and abs(T_base_carton[1, 0]) < 0.03


def test_a_mesh_that_lies_askew_in_its_own_axes_has_a_snug_envelope():
    bar = MeshModel.centred(Box((0.16, 0.02, 0.02)).mesh.moved(transform(rotation=rotation_z(0.7))))
    assert envelope(Solid(bar, np.eye(4))).model.volume < 1.1 * bar.volume < math.prod(bar.size) / 3


@pytest.mark.parametrize(("bottom", "collides"), [(0.001, False), (-0.006, True)])
def test_a_rolled_load_meets_the_table_with_its_surface_and_not_its_envelope(cell, bottom, collides):
    kinematics, collider, can = Kinematics(cell), Collider(cell), household("can")
    solid = Solid(can, transform((0.5, 0, 0), rotation_from_rpy(LYING) @ rotation_z(math.pi / 4)))
    solid = solid.at(transform((bottom - solid.bottom) * UP) @ solid.T_base_solid)
    T_base_tool = transform(solid.position + 0.01 * UP, pointing_down(0))
    collider.surround([], solid.at(np.linalg.inv(T_base_tool) @ solid.T_base_solid))
    positions = next(kinematics.solutions(T_base_tool, kinematics.home))
    assert (collider.collision_at(positions, 0.062, 0.001) is not None) == collides
