"""Whole episodes with meshes, hollows and roofs."""

import math

import pytest
from staging import assert_clean, block, episode_of, played, scene_of, steps_of


def thing(name, x, y, **keys):
    return {"name": name, "file": f"builtin:{name}", "position": [x, y], **keys}


def skills_of(episode):
    return [step.skill for step in steps_of(episode.trace.steps)]


def test_a_banana_that_is_longer_than_the_bowl_is_leant_into_it():
    scene = scene_of(thing("banana", 0.5, -0.15), thing("bowl", 0.5, 0.12))
    episode, world = played('put("banana", inside("bowl"))', scene, 'is_at("banana", inside("bowl"))')
    truth = world.truth()
    assert episode.passed and truth["banana"].solid.bottom < truth["bowl"].solid.top - 0.025


def test_a_plate_is_refused_before_the_arm_moves():
    episode = episode_of('put("plate", at("left side"))', scene_of(thing("plate", 0.5, -0.1)))
    assert "cannot hold the plate" in episode.failure.message and episode.sim_seconds == 0.5


def test_a_way_up_on_which_it_cannot_rest_is_refused():
    episode = episode_of('put("plate", at("center"), up="+x")', scene_of(thing("plate", 0.5, -0.1)))
    assert "cannot rest that way up" in episode.failure.message


def test_a_held_box_is_placed_on_its_side():
    scene = scene_of(block("red", [0.035, 0.05, 0.07], position=[0.5, -0.1], yaw=0.3))
    episode, world = played('pick("red block")\nplace(at((0.5, 0.1)), up="+x")', scene)
    solid = world.truth()["red block"].solid
    assert episode.passed and abs(solid.rotation[2, 0]) > 0.99
    assert solid.position == pytest.approx((0.5, 0.1, 0.0175), abs=0.015)


@pytest.mark.slow
def test_a_mug_is_turned_upside_down_with_a_regrasp():
    episode, world = played('put("mug", at("free spot"), up="-z")', scene_of(thing("mug", 0.5, 0.0, yaw=0.5)))
    assert episode.passed and world.truth()["mug"].solid.tilt > math.radians(175)
    assert skills_of(episode).count("grasp") >= 2


@pytest.mark.parametrize("name", ["banana", "mug"])
def test_an_irregular_shape_is_pushed_towards_its_weight(name):
    scene = scene_of(thing(name, 0.45, -0.12, yaw=0.7))
    assert_clean(episode_of(f'push("{name}", at((0.53, 0.08)))', scene, f'is_at("{name}", at((0.53, 0.08)))'))


def test_the_fingers_do_not_sink_into_something_of_a_few_grams():
    widths = []
    for mass in (0.002, 0.1):
        episode, world = played('pick("lemon")', scene_of(thing("lemon", 0.5, 0.0, yaw=0, mass=mass)))
        assert episode.passed and not episode.alarms
        widths.append(world.state().width)
    assert widths[0] == pytest.approx(widths[1], abs=0.002)
