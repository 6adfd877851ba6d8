import re

import pytest
from staging import assert_clean, block, episode_of, scene_of, steps_of

from caprig.robot.model.cell import load_cell

IN = 'is_at("red block", inside("drawer"))'
OPEN, CLOSED = 'is_open("drawer")', 'is_closed("drawer")'
STOW = 'put("red block", inside("drawer"))\nclose_drawer("drawer")'
RED = block("red", 0.035, position=[0.4, 0.25])
slow = pytest.mark.slow


def drawer(**keys):
    pose = {"position": [0.52, -0.12], "yaw": 1.4}
    return {"name": "drawer", "shape": "drawer", "size": [0.15, 0.16, 0.07], "color": "brown", **pose, **keys}


@pytest.mark.parametrize(
    "options",
    [
        {},
        pytest.param({"engine": "pybullet"}, marks=slow),
        pytest.param({"use_catalogue": False}, marks=slow),
        pytest.param({"cell": load_cell("wrist")}, marks=slow),
    ],
)
def test_put_opens_the_drawer_and_what_went_in_stays_known(options):
    program = f"{STOW}\ncheck({IN})"
    assert_clean(episode_of(program, scene_of(drawer(), RED), f"{IN} & {CLOSED}", **options))


def test_what_is_in_a_shut_drawer_is_unknown_until_it_is_opened():
    scene = scene_of(drawer(), block("red", 0.035, on_top_of="drawer"))
    blind = episode_of("wait(0.1)", scene, IN)
    assert blind.success and blind.verdict != "pass"
    episode = episode_of(f'open_drawer("drawer")\ncheck({IN})', scene, OPEN)
    assert_clean(episode)
    travel = episode.objects["red block"]
    assert travel.end[1] - travel.start[1] > 0.1


@slow
@pytest.mark.parametrize("seed", range(5000, 5004))
def test_an_object_that_is_knocked_out_of_it_is_never_passed_as_inside(seed):
    episode = episode_of(STOW, scene_of(drawer(), RED), f"{IN} & {CLOSED}", seed, fault="knock")
    assert episode.fault and (episode.success or episode.verdict != "pass")


@slow
def test_a_stowed_object_is_fetched_out_again():
    program = f'{STOW}\nput("red block", at((0.4, 0.25)))\ncheck({OPEN})'
    assert_clean(episode_of(program, scene_of(drawer(), RED), f"~{IN} & {OPEN}"))


@pytest.mark.parametrize("engine", ["mujoco", pytest.param("pybullet", marks=slow)])
@pytest.mark.parametrize(("verb", "share", "goal"), [("open", 0, OPEN), ("close", 0.9, CLOSED)])
def test_a_jammed_drawer_is_a_clear_failure(verb, share, goal, engine):
    scene = scene_of(drawer(resistance=300, open=share))
    episode = episode_of(f'{verb}_drawer("drawer")', scene, goal, engine=engine)
    assert (episode.success, episode.verdict, episode.failure.kind) == (False, "fail", "skill")
    assert "jammed" in episode.failure.message


@slow
@pytest.mark.parametrize("seed", [1, 4])
def test_a_rigid_arm_gives_way_sideways_until_it_can_pull_and_the_jam_holds(seed):
    scene = scene_of(drawer(resistance=300, open=0))
    episode = episode_of('open_drawer("drawer")', scene, OPEN, seed, engine="pybullet")
    assert int(re.search(r"jammed at (\d+)%", episode.failure.message)[1]) <= 5


@slow
def test_what_is_in_the_way_is_cleared_first():
    episode = episode_of('open_drawer("drawer")', scene_of(drawer(), RED | {"position": [0.55, 0.06]}), OPEN)
    assert_clean(episode)
    assert "clear away" in [step.skill for step in steps_of(episode.trace.steps)]


def test_it_is_not_closed_on_what_sticks_out():
    tall = block("red", [0.03, 0.03, 0.08], position=[0.539, -0.01])
    episode = episode_of('close_drawer("drawer")', scene_of(drawer(open=1), tall), CLOSED)
    assert "red block sticks out" in episode.failure.message and not episode.mishaps


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ('open_drawer("red block")', "is no drawer"),
        ('check(is_open("red block"))', "is no drawer"),
        ('pick("drawer")', "cannot be picked up"),
        ('pick("red block")\nplace(inside("drawer"))', "open_drawer() before pick()"),
        ('pick("red block")\nopen_drawer("drawer")', "holds the red block"),
    ],
)
def test_misuse_is_answered_with_its_cause(program, cause):
    assert cause in episode_of(program, scene_of(drawer(), RED)).failure.message


def test_a_program_can_pull_it_with_low_level_moves():
    program = """
move_to((0.635, 0, 0.15), yaw=1.5708)
move_straight((0.635, 0, 0.052))
close_gripper(15)
move_straight((0.73, 0, 0.052), speed=0.1)
open_gripper()
move_straight((0.73, 0, 0.15))
"""
    episode = episode_of(program, scene_of(drawer(position=[0.5, 0], yaw=0)), OPEN)
    assert (episode.success, episode.verdict, episode.alarms) == (True, "pass", [])
