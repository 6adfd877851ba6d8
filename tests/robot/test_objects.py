import math

import numpy as np
import pytest

from caprig.robot.geometry.camera import Intrinsics, pixel_rays
from caprig.robot.geometry.mesh import revolved
from caprig.robot.geometry.raster import project, rasterise
from caprig.robot.geometry.transforms import rotation_from_rpy, transform
from caprig.robot.objects.mesh_model import MeshModel
from caprig.robot.objects.shapes import SHAPES
from caprig.robot.objects.solid import Solid

CUP = [(0, 0), (0.04, 0), (0.04, 0.08), (0.035, 0.08), (0.035, 0.006), (0, 0.006)]
RING = [(0.02, 0), (0.04, 0), (0.04, 0.02), (0.02, 0.02), (0.02, 0)]
LENS = Intrinsics(160, 120, 150.0, 150.0, 79.5, 59.5)


def sized(shape):
    return SHAPES[shape]((0.1, 0.1, 0.1 if shape == "sphere" else 0.04))


@pytest.mark.parametrize("shape", [shape for shape in SHAPES if shape != "drawer"])
def test_what_the_camera_sees_of_a_shape_is_where_its_distance_is_zero(shape):
    points, normals = sized(shape).surface
    assert np.abs(sized(shape).distance(points)).max() < 0.001
    assert (sized(shape).distance(points + 0.0015 * normals) > 0).all()


@pytest.mark.parametrize("shape", ["box", "cylinder", "sphere"])
def test_a_mesh_gives_the_distances_of_the_shape_that_it_shows(shape):
    exact, points = sized(shape), np.random.default_rng(0).uniform(-0.056, 0.056, (2000, 3))
    near = exact.distance(points) < 0.005
    errors = np.abs(MeshModel.centred(exact.mesh).distance(points[near]) - exact.distance(points[near]))
    assert np.percentile(errors, 99) < 0.0015 and errors.max() < 0.003


@pytest.mark.parametrize("roll", [0, math.pi / 2], ids=["z up", "y up"])
def test_a_cup_has_a_cavity_whichever_way_its_file_has_it(roll):
    R_file_cup = rotation_from_rpy((roll, 0, 0))
    model = MeshModel.centred(revolved(CUP).moved(transform(rotation=R_file_cup)))
    cup = Solid(model, transform((0, 0, 0.04), R_file_cup.T))
    assert cup.opens_upwards and cup.floor == pytest.approx(0.006, abs=0.001)
    assert cup.opening_centre == pytest.approx((0, 0, 0.08), abs=0.002)
    assert cup.depth_inside(np.array([(0.02, 0, 0), (0.05, 0, 0)])) == pytest.approx(
        (0.015, -0.015), abs=0.003
    )
    assert not cup.at(transform(rotation=rotation_from_rpy((math.pi, 0, 0))) @ cup.T_base_solid).opens_upwards


def test_a_ring_and_a_block_hold_nothing():
    assert MeshModel.centred(revolved(RING)).interior is None
    assert MeshModel.centred(sized("box").mesh).interior is None


@pytest.mark.parametrize(("height", "holds"), [(0.02, True), (0.1, False)], ids=["dish", "can"])
def test_a_recessed_lid_is_no_cavity(height, holds):
    profile = [(0, 0), (0.04, 0), (0.04, height), (0.035, height), (0.035, height - 0.01), (0, height - 0.01)]
    assert (MeshModel.centred(revolved(profile)).interior is not None) == holds


def test_a_brick_rests_on_its_faces_and_most_often_on_the_largest():
    model = MeshModel.centred(SHAPES["box"]((0.1, 0.06, 0.03)).mesh)
    heights = [round(2 * model.reach(pose.rotation[2]), 4) for pose in model.resting_poses]
    assert heights == [0.03, 0.03, 0.06, 0.06, 0.1, 0.1]


def drawn(model, T_camera_model, closed):
    projected, mesh = np.empty((len(model.mesh.vertices), 5)), model.mesh
    project(mesh.vertices, T_camera_model, LENS.optics, projected)
    nearness = np.zeros((LENS.height, LENS.width), np.float32)
    rasterise(projected, mesh.faces, 0, len(mesh.faces), closed, nearness, np.empty(nearness.shape, np.int32))
    return nearness


@pytest.mark.parametrize("closed", [True, False])
@pytest.mark.parametrize(
    ("size", "centre"), [((0.1, 0.2, 0.15), (0.02, 0, 0.5)), ((3, 0.1, 3), (0, 0.6, 0.3))]
)
def test_the_rasteriser_agrees_with_rays_even_where_a_box_reaches_behind_the_camera(size, centre, closed):
    T = transform(centre, rotation_from_rpy((0.2, 0.4, 0.1)))
    eye, rays = -T[:3, 3] @ T[:3, :3], pixel_rays(LENS) @ T[:3, :3]
    crossings = np.sort([(side * np.array(size) / 2 - eye) / rays for side in (-1, 1)], axis=0)
    enters, leaves = crossings[0].max(axis=-1), crossings[1].min(axis=-1)
    expected = np.where((enters > 0) & (enters < leaves), 1 / enters, 0)
    assert expected.any() and drawn(SHAPES["box"](size), T, closed) == pytest.approx(expected, rel=1e-3)
