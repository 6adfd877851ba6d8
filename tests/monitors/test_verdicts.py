"""A pass needs evidence: what the camera cannot tell is unknown."""

import pytest
import trimesh
from staging import block, episode_of, scene_of

from caprig.cap.rehearsal.episode import start_episode
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.suite.catalogue import find_scene
from caprig.monitors.perception.resting import bears
from caprig.robot.geometry.transforms import transform
from caprig.robot.model.cell import built_in_cell
from caprig.robot.objects.containers import Bowl
from caprig.robot.objects.solid import Solid

BOWL = {
    "name": "bowl",
    "shape": "bowl",
    "size": [0.16, 0.16, 0.04],
    "color": "yellow",
    "position": [0.5, -0.2],
}
RED = block("red", position=[0.5, 0.2])
ALL_IN = '[is_at(b, inside("bowl")) for b in find_all("block")]'
PUT_ALL = 'for b in find_all("block"):\n    put(b, inside("bowl"))'
CARTON = {
    "name": "carton",
    "shape": "box",
    "size": [0.06, 0.12, 0.2],
    "color": "brown",
    "position": [0.5, 0.0],
}


def test_look_alikes_stop_a_program_that_names_one_but_not_one_that_takes_both():
    scene = scene_of(block("red"), block("red", name="red die"), BOWL)
    episode = episode_of('put("red block", inside("bowl"))', scene)
    assert episode.verdict == "unknown" and "red die" in episode.failure.message and episode.sim_seconds < 1
    assert episode_of('assert len(find_all("object", "red")) == 2', scene).verdict == "pass"


def test_look_alikes_that_stand_in_a_known_order_keep_their_names():
    pads = [block("blue", name=name, position=[0.5, y]) for name, y in (("b", 0.0), ("c", -0.1), ("a", 0.1))]
    order = 'assert find("a").position[1] > find("b").position[1] > find("c").position[1]'
    assert episode_of(order, scene_of(*pads)).verdict == "pass"


@pytest.mark.parametrize("goal", [ALL_IN, None])
@pytest.mark.parametrize("count", [1, [0, 1]], ids=["declared", "possible"])
def test_all_of_them_is_unknown_while_one_may_be_hidden(goal, count):
    hidden = block("blue", 0.03, position=[0.42, 0.0], count=count)
    episode = episode_of(PUT_ALL, scene_of(RED, hidden, CARTON, BOWL), goal)
    assert episode.verdict == "unknown" and "blue block" in episode.failure.message


@pytest.mark.parametrize(
    ("goal", "verdict"),
    [
        ('is_at("red block", at((0.5, 0.2)), tol=0.002)', "unknown"),
        ('Condition("left", lambda: find("red block").position[1] > 0.199, ["red block"])', "unknown"),
        ('Condition("left", lambda: find("red block").position[1] > 0.18, ["red block"])', "pass"),
        ('Condition("left", lambda: find("red block").position[1] > 0.22, ["red block"])', "fail"),
    ],
)
def test_a_limit_within_the_camera_s_error_is_unknown(goal, verdict):
    assert episode_of("wait(0.1)", scene_of(RED), goal).verdict == verdict


@pytest.mark.parametrize(("first", "second", "holds"), [("red", "green", True), ("green", "red", False)])
def test_order_is_judged_by_the_truth_and_by_the_monitors(first, second, holds):
    goal = 'in_order(is_at("red block", inside("bowl")), is_at("green block", inside("bowl")))'
    source = "\n".join(f'put("{color} block", inside("bowl"))' for color in (first, second))
    episode = episode_of(source, scene_of(RED, block("green", position=[0.5, 0.05]), BOWL), goal)
    assert (episode.success, episode.verdict) == (holds, "pass" if holds else "fail")


@pytest.mark.parametrize(
    ("source", "holds"),
    [('put("green block", on("red block"))', True), ('pick("red block")\nplace(at((0.5, 0.2)))', False)],
    ids=["built on", "put back"],
)
def test_an_object_that_was_put_back_is_not_untouched(source, holds):
    episode = episode_of(source, scene_of(RED, block("green", position=[0.5, 0.0])), 'untouched("red block")')
    assert (episode.success, episode.verdict) == (holds, "pass" if holds else "fail")


def test_a_mug_that_is_upside_down_is_not_upright():
    for roll, verdict in ((0.0, "pass"), (3.1416, "fail")):
        mug = {"name": "mug", "file": "builtin:mug", "position": [0.5, 0.0], "rpy": [roll, 0, 0.6]}
        assert episode_of("wait(0.1)", scene_of(mug), 'upright("mug")').verdict == verdict


CARD = {"name": "card", "shape": "box", "size": [0.05, 0.05, 0.004], "color": "white"}


@pytest.mark.parametrize(
    "seed",
    [
        100,
        pytest.param(12100, id="of the table's colour"),
        pytest.param(45068, id="taken for print on the upper block"),
        pytest.param(17029, id="taken for a block"),
        pytest.param(19046, id="taken to lie behind"),
        pytest.param(21224, id="taken to stand on edge"),
        pytest.param(21049, id="taken for print"),
        pytest.param(21322, id="under a block that seems to float"),
    ],
)
@pytest.mark.parametrize("use_catalogue", [True, False])
def test_a_block_on_a_card_is_not_on_what_is_under_the_card(use_catalogue, seed):
    scene = scene_of(block("blue"), CARD | {"on_top_of": "blue block"}, block("red", on_top_of="card"))
    goal = 'is_at("red block", on("blue block"))'
    episode = episode_of("wait(0.1)", scene, goal, seed=seed, use_catalogue=use_catalogue)
    assert not episode.success and episode.verdict != "pass"


def test_a_block_on_a_card_is_not_on_the_table():
    scene = scene_of(
        CARD | {"size": [0.08, 0.08, 0.004], "position": [0.5, 0.1]}, block("red", on_top_of="card")
    )
    episode = episode_of("wait(0.1)", scene, 'is_at("red block", at((0.5, 0.1)))')
    assert (episode.success, episode.verdict) == (False, "fail")


def test_one_that_first_shows_at_the_last_look_counts_among_all_of_them():
    red, tiny = block("red", on_top_of="bowl"), block("blue", {"min": 0.006, "max": 0.012})
    episode = episode_of("wait(0.1)", scene_of(BOWL, red, tiny), ALL_IN, seed=100)
    assert (episode.success, episode.verdict) == (False, "fail")


def test_what_sinks_from_view_in_a_bin_does_not_stop_the_program_and_is_never_a_pass():
    deep = {
        "name": "bin",
        "shape": "tray",
        "size": [0.1, 0.28, 0.11],
        "color": "gray",
        "position": [0.38, 0.15],
    }
    scene = scene_of(block("red", 0.025, position=[0.5, -0.15]), deep | {"yaw": 0})
    episode = episode_of(
        'put("red block", inside("bin"))\nhome()', scene, 'is_at("red block", inside("bin"))'
    )
    assert (episode.success, episode.verdict, episode.failure.line) == (True, "unknown", None), (
        episode.failure
    )


def test_a_mug_stands_on_a_saucer_that_its_handle_reaches_beyond():
    mug = scene_of({"name": "mug", "file": "builtin:mug"}).catalogue()[0].model
    mug = Solid(mug, transform((0.5, 0, mug.size[2] / 2 + 0.002)))
    width = 2 * mug.radius - 0.004
    saucer = Solid(Bowl((width, width, 0.016)), transform((*mug.opening_centre[:2], 0.008)))
    assert bears(saucer, mug) and not bears(mug, saucer)


def test_a_ripple_in_a_table_of_a_parts_colour_is_not_one_more_of_them():
    runner = start_episode("", Setup(find_scene("matching_bowls"), built_in_cell()), 12002)
    assert set(runner.execution.objects) == set(runner.robot.truth())


def test_a_ball_that_sticks_in_an_uncatalogued_funnel_is_left_there_and_is_never_a_pass(tmp_path):
    outline = [(0, 0), (0.045, 0), (0.045, 0.08), (0.036, 0.08), (0.016, 0.006), (0, 0.006)]
    trimesh.creation.revolve(outline, sections=24).export(tmp_path / "cup.stl")
    cup = {"name": "cup", "file": str(tmp_path / "cup.stl"), "color": "red", "position": [0.6, 0.05]}
    ball = {"name": "ball", "shape": "sphere", "size": 0.06, "color": "yellow", "position": [0.45, -0.15]}
    terms = 'find("ball"), inside(nearest(find_all("object"), (0.6, 0.05)))'
    episode = episode_of(f"put({terms})", scene_of(cup, ball), f"is_at({terms})", use_catalogue=False)
    assert (episode.verdict, episode.failure.line) == ("unknown", None)
    assert "may be stuck in the opening" in episode.failure.message


def test_the_hand_leaves_what_it_touches_before_the_verdict():
    program = "close_gripper()\nmove_to((0.5, 0.14, 0.02))\nmove_straight((0.5, 0.19, 0.02), speed=0.03)"
    episode = episode_of(program, scene_of(RED | {"yaw": 0}), 'is_at("red block", at((0.5, 0.23)), tol=0.03)')
    assert (episode.verdict, episode.success) == ("pass", True)
    assert "move aside" in [step.skill for step in episode.all_steps()]


def test_what_something_has_fallen_into_is_not_known_to_be_untouched():
    program = 'pick("red block")\nmove_to((0.5, -0.2, 0.12))\nopen_gripper()\nwait(1)\nhome()'
    assert episode_of(program, scene_of(RED, BOWL), 'untouched("bowl")').verdict == "unknown"
    assert episode_of(PUT_ALL, scene_of(RED, BOWL), 'untouched("bowl")').verdict == "pass"
