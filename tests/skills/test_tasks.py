import math

import pytest
from staging import ON, PUT, block, bowl, episode_of, example, played, scene_of, steps_of

from caprig.sim.scene.scene import load_scene

BLOCKS = 'find_all("block")'
THREE = scene_of(block("red", 0.03), block("green", 0.05), block("blue"), bowl("yellow"))


def assert_clean(episode):
    assert (episode.success, episode.verdict, episode.failure, episode.alarms) == (True, "pass", None, [])


@pytest.mark.parametrize("use_catalogue", [True, False])
@pytest.mark.parametrize("name", ["block_on_block", "all_into_bowl", "tower", "covered"])
@pytest.mark.sample(3)
def test_the_examples_succeed(name, use_catalogue):
    assert_clean(episode_of(*example(name), use_catalogue=use_catalogue))


@pytest.mark.sample(0)
def test_blocks_go_into_the_bowls_of_their_colour():
    place = 'inside(find("bowl", color=b.color))'
    goal = f"[is_at(b, {place}) for b in {BLOCKS}]"
    assert_clean(episode_of(f"for b in {BLOCKS}:\n    put(b, {place})", load_scene("default"), goal))


@pytest.mark.parametrize(
    ("program", "goal"),
    [
        (f'line_up({BLOCKS}, "diagonal")', f'lined_up({BLOCKS}, "diagonal")'),
        (
            f'stack({BLOCKS}, "top left corner")',
            f'stacked({BLOCKS}) & is_at({BLOCKS}[0], at("top left corner"))',
        ),
        (
            'put("red block", beside("bowl", "bottom", 0.02))',
            'is_at("red block", beside("bowl", "bottom", 0.02), 0.008)',
        ),
        (f"pick(smallest({BLOCKS}))\nplace(on(largest({BLOCKS})))", 'is_at("red block", on("green block"))'),
        (
            'put("red block", inside("bowl"))\nput("bowl", at("left side"))',
            'is_at("red block", inside("bowl")) & is_at("bowl", at("left side"))',
        ),
    ],
)
@pytest.mark.sample(2)
def test_high_level_skills(program, goal):
    assert_clean(episode_of(program, THREE, goal, seed=1))


def test_a_yaw_is_kept():
    _, world = played(
        'put("red block", at((0.45, 0.0)), yaw=0.9)', scene_of(block("red", [0.07, 0.03, 0.03], yaw=0))
    )
    assert world.truth()["red block"].solid.yaw == pytest.approx(0.9, abs=math.radians(3))


def test_a_part_goes_into_its_slot():
    tray = {
        "name": "tray",
        "shape": "tray",
        "size": [0.1, 0.2, 0.02],
        "color": "cyan",
        "slots": {"a": [0, 0.06], "b": [0, -0.06]},
    }
    slot = 'find("tray").slots["b"]'
    assert_clean(
        episode_of(f'put("red block", {slot})', scene_of(tray, block("red")), f'is_at("red block", {slot})')
    )


def test_what_lies_on_the_object_and_on_its_target_is_cleared():
    scene = scene_of(
        block("red"),
        block("blue"),
        block("green", on_top_of="red block"),
        block("pink", on_top_of="blue block"),
    )
    assert_clean(episode := episode_of(PUT, scene, ON))
    cleared = [step.arguments["obj"] for step in steps_of(episode.trace.steps) if step.skill == "clear away"]
    assert cleared == ["green block", "pink block"]


def test_the_grasp_fits_between_close_neighbours_and_moves_none():
    neighbours = block("green", position=[0.5, 0.045]), block("pink", position=[0.5, -0.045])
    scene = scene_of(block("red", position=[0.5, 0]), *neighbours, block("blue", position=[0.45, 0.22]))
    assert_clean(episode := episode_of(PUT, scene, ON))
    for name in ("green block", "pink block"):
        assert episode.objects[name].end == pytest.approx(episode.objects[name].start, abs=2e-4)


def test_a_load_is_carried_over_a_wall():
    wall = {"name": "wall", "shape": "box", "size": [0.3, 0.02, 0.2], "position": [0.5, 0], "fixed": True}
    assert_clean(
        episode_of(
            PUT, scene_of(block("red", position=[0.5, -0.22]), block("blue", position=[0.5, 0.22]), wall), ON
        )
    )


def test_low_level_moves_do_it_too_and_may_press_a_little():
    program = """\
red, blue = find("red block"), find("blue block")
move_to(red.position + [0, 0, 0.1], yaw=red.yaw)
move_straight(red.position, speed=0.1)
close_gripper(force=20)
move_straight(red.position + [0, 0, 0.1])
check(holding(red))
move_to(Pose(blue.position + [0, 0, 0.038]))
open_gripper()
home()
"""
    assert_clean(episode_of(program, goal=ON))


@pytest.mark.parametrize(
    ("program", "kind", "words"),
    [
        ('find("block")', "exception", "matches 2 objects: blue block, red block"),
        ('find("mug")', "exception", "Seen: blue block, red block"),
        ('put("red block", inside("blue block"))', "exception", "has no cavity"),
        ("wait(-1)", "exception", "seconds"),
        ('stack(["red block", "red block"])', "exception", "twice"),
        ('place(at("center"))', "skill", "holds nothing"),
        ('put("red block", on("red block"))', "skill", "itself"),
        ('pick("red block"); pick("blue block")', "skill", "holds the red block"),
        ('move_to(find("red block").position + [0, 0.045, 0])', "skill", "would hit the red block"),
        ("move_to((500, 0, 100))", "gate", "workspace"),
        ('put("red block", at((2, 0)))', "gate", "workspace"),
        ("move_to((0.5, 0, 0.2), speed=5)", "gate", "tool speed"),
        ("move_straight((0.4, 0, 0.002))", "gate", "finger to the table"),
        ("close_gripper(force=900)", "gate", "gripper force"),
        ("wait(1e9)", "limit", "600 s"),
        ('refuse("there is no mug")', "refused", "there is no mug"),
        (f"check({ON})", "checkpoint", "the red block is on the table"),
    ],
)
def test_a_program_is_stopped_with_its_line_and_the_cause(program, kind, words):
    episode = episode_of(f'say("first")\n{program}\nsay("never")')
    assert (episode.failure.kind, episode.failure.line, episode.verdict) == (kind, 2, "fail")
    assert words in episode.failure.message
    assert [said.text for step in episode.trace.steps for said in step.said] == ["first"]


def test_an_object_too_wide_is_not_tried():
    episode = episode_of('pick("red block")', scene_of(block("red", 0.1)))
    assert "too wide" in episode.failure.message and episode.sim_seconds == 0.5


@pytest.mark.parametrize("call", [f"check({ON})", "move_to((5, 0, 0))"])
def test_a_stop_cannot_be_caught(call):
    episode = episode_of(f"try:\n    {call}\nexcept BaseException:\n    pass\nfinally:\n    {PUT}", goal=ON)
    assert (episode.success, episode.failure.line) == (False, 2)


def test_a_check_that_cannot_see_moves_aside_and_comes_back():
    program = 'move_to((0.57, -0.15, 0.04))\ncheck(is_at("red block", at((0.5, -0.15))))'
    episode, world = played(program)
    assert episode.verdict == "pass" and "move aside" in [
        step.skill for step in steps_of(episode.trace.steps)
    ]
    assert world.data.site("tool").xpos == pytest.approx((0.57, -0.15, 0.04), abs=0.002)


@pytest.mark.parametrize("use", ["check({})", "check(~{})", "if {}: pass"])
def test_unknown_stops_the_program(use):
    scene = scene_of(block("red", 0.025, position=[0.64, 0]), block("blue", 0.06, on_top_of="red block"))
    episode = episode_of(use.format('upright("red block")'), scene)
    assert (episode.verdict, episode.failure.kind) == ("unknown", "checkpoint")


def test_the_corner_of_a_covered_block_is_no_second_block():
    assert episode_of(*example("covered"), 33).success
