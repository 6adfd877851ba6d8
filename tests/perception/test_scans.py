"""Household things with no catalogue."""

import math

import numpy as np
import pytest
from staging import world_of

from caprig.monitors.tracking.belief import Belief
from caprig.robot.model.cell import built_in_cell
from caprig.sim.scene.scene import load_scene

NEAR = 0.02
"""The centre of a scan's extents is not the model's, as they are in other axes."""


@pytest.fixture(scope="module")
def household():
    """The truth, and for each true object the nearest track after two looks."""
    world, belief = world_of(load_scene("household").for_seed(0)), Belief(built_in_cell())
    for _ in range(2):
        world.wait(0.3)
        belief.see(world.frame(), world.state())
    truth = {name: body.solid for name, body in world.truth().items()}
    assert len(belief.tracks) == len(truth)
    tracks = belief.tracks.values()
    return truth, {
        name: min(tracks, key=lambda track: math.dist(track.solid.position, true.position))
        for name, true in truth.items()
    }


def test_each_is_one_object_whatever_its_colours_and_stays_put(household):
    truth, tracks = household
    for name, true in truth.items():
        assert math.dist(tracks[name].solid.position, true.position) < NEAR, name
        assert tracks[name].solid.top == pytest.approx(true.top, abs=0.012), name
        assert tracks[name].doubt is None, name


@pytest.mark.parametrize("name", ["mug", "bowl", "plate"])
def test_a_vessel_has_a_cavity_that_its_convex_pieces_leave_open(household, name):
    true, scanned = household[0][name], household[1][name].solid
    assert scanned.opens_upwards
    assert scanned.inner_half(math.inf).min() == pytest.approx(true.inner_half(math.inf).min(), abs=0.012)
    hollow = np.array([[*true.position[:2], true.top - 0.004]])
    parts = scanned.model.convex_parts
    assert len(parts) > 8
    assert min(hull_distance(hull, scanned.to_local(hollow)[0]) for hull in scanned.model.hull_meshes) > 0.003


def hull_distance(hull, point):
    return ((point - hull.vertices[hull.faces[:, 0]]) * hull.normals).sum(axis=1).max()


def test_a_printed_can_is_a_cylinder_and_holds_nothing(household):
    true, seen = household[0]["can"], household[1]["can"].solid
    assert (seen.shape, seen.is_container) == ("cylinder", False)
    assert seen.size == pytest.approx(true.size, abs=0.006)
