import math
from dataclasses import replace

import numpy as np
import pytest
from staging import block, episode_of, played, scene_of, steps_of

from caprig.robot.model.cell import built_in_cell
from caprig.sim.world import World

PUSH, PUSHED = 'push("box", at((0.5, 0.15)))', 'is_at("box", at((0.5, 0.15)), 0.012)'
INSERT, INSERTED = 'insert("peg", "socket")', 'is_at("peg", inside("socket"))'


def thing(name, shape, size, color, position, **keys):
    return {"name": name, "shape": shape, "size": size, "color": color, "position": position, **keys}


def box(shape="box", height=0.05, **keys):
    return thing("box", shape, [0.1, 0.1, height], "blue", [0.5, -0.15], **keys)


def peg(shape="cylinder", width=0.03, length=0.08, **keys):
    return thing("peg", shape, [width, width, length], "red", [0.45, -0.15], **keys)


def can(heading, width=0.04, length=0.1):
    return thing("can", "cylinder", [width, width, length], "red", [0.5, 0], rpy=[0, math.pi / 2, heading])


SOCKET = thing("socket", "tray", [0.04, 0.04, 0.035], "green", [0.55, 0.1], yaw=0.4, fixed=True)


def assert_clean(episode):
    assert (episode.success, episode.verdict, episode.failure) == (True, "pass", None)
    assert not episode.alarms and not episode.mishaps


def skills_of(episode):
    return [step.skill for step in steps_of(episode.trace.steps)]


@pytest.mark.parametrize("pushed", [box(yaw=0.5), box("cylinder"), box(height=0.12, friction=0.6)])
@pytest.mark.sample(1)
def test_an_object_too_wide_to_grasp_is_pushed(pushed):
    assert_clean(episode_of(PUSH, scene_of(pushed), PUSHED))


def test_a_rough_box_does_not_wedge():
    rough = thing("box", "box", [0.103, 0.127, 0.045], "blue", [0.48, 0.0], yaw=2.18, mass=1.0, friction=0.92)
    assert_clean(episode_of('push("box", at((0.54, 0.2)))', scene_of(rough), 'is_at("box", at((0.54, 0.2)))'))


def test_a_push_goes_round_a_neighbour():
    episode = episode_of(PUSH, scene_of(box("cylinder"), block("red", position=[0.47, 0.02])), PUSHED)
    assert_clean(episode)
    assert math.dist(episode.objects["red block"].start, episode.objects["red block"].end) < 0.001


def test_a_push_clears_its_place():
    episode = episode_of(PUSH, scene_of(box(), block("red", position=[0.5, 0.15])), PUSHED)
    assert_clean(episode)
    assert skills_of(episode).count("clear away") == 1


@pytest.mark.parametrize("heading", [0.0, 1.0, math.pi / 2])
@pytest.mark.sample(1)
def test_a_lying_cylinder_is_stood_up(heading):
    episode = episode_of('stand_up("can")', scene_of(can(heading)), 'upright("can")')
    assert_clean(episode)
    assert episode.objects["can"].end[2] == pytest.approx(0.05, abs=0.001)


@pytest.mark.parametrize("shape", ["cylinder", "box"])
def test_a_peg_goes_to_the_floor_of_its_hole(shape):
    episode = episode_of(INSERT, scene_of(peg(shape), SOCKET), INSERTED)
    assert_clean(episode)
    assert episode.objects["peg"].end[2] == pytest.approx(0.044, abs=0.001)


@pytest.mark.parametrize("has_efforts", [True, False])
@pytest.mark.sample(1)
def test_touch_finds_a_hole_that_sight_misses(monkeypatch, has_efforts):
    monkeypatch.setattr("caprig.skills.builtin.inserting._seen_offset", lambda *_: np.array([0.0, 0.004, 0]))
    if not has_efforts:
        read = World._read_state
        monkeypatch.setattr(World, "_read_state", lambda world: replace(read(world), efforts=None))
    episode, world = played(INSERT, scene_of(peg(), SOCKET), INSERTED)
    assert_clean(episode)
    assert sum(motion.kind == "arm" for motion in world.motions) > 12


def test_a_peg_on_the_rim_is_not_inserted():
    on_rim = {**peg("box"), "position": [0.553, 0.103, 0.075]}
    assert episode_of("wait(0.1)", scene_of(SOCKET, on_rim), INSERTED).success is False


def test_a_part_is_turned_to_fit_its_slot():
    slots = {"a": {"position": [0, 0.04], "size": [0.08, 0.035]}}
    tray = thing("tray", "tray", [0.12, 0.16, 0.018], "brown", [0.5, 0.1], slots=slots)
    bar = thing("bar", "box", [0.07, 0.024, 0.03], "red", [0.5, -0.15], yaw=1.4)
    slot = 'find("tray").slots["a"]'
    episode = episode_of(f'put("bar", {slot})', scene_of(tray, bar), f'is_at("bar", {slot}, 0.01)')
    assert_clean(episode)
    *_, z, w = episode.objects["bar"].end_quaternion
    assert abs(math.sin(2 * math.atan2(z, w))) < 0.06


@pytest.mark.parametrize(
    ("program", "objects", "words"),
    [
        ('put("box", at("center"))', [box()], "push() can move it"),
        (PUSH, [box(fixed=True)], "too heavy or fixed"),
        ('push("box", on("block"))', [box(), block("red")], "stays on the table"),
        ('pick("block")\n' + PUSH, [box(), block("red")], "while the gripper holds"),
        ('push("can", at("left side"))', [can(0)], "roll away"),
        ('stand_up("can")', [can(0, 0.078)], "the gripper opens 8 cm"),
        (INSERT, [peg(width=0.034), SOCKET], "2.0 mm wider than the hole"),
        (INSERT, [peg(length=0.035), SOCKET], "to leave the fingers a hold"),
        ('insert("peg", "block")', [peg(), block("blue")], "nothing fits inside"),
        ('insert("socket", "socket")', [SOCKET], "into itself"),
    ],
)
def test_a_skill_says_why_it_cannot(program, objects, words):
    episode = episode_of(program, scene_of(*objects))
    assert words in episode.failure.message and not episode.alarms


@pytest.mark.slow
@pytest.mark.parametrize("options", [{"engine": "pybullet"}, {"cell": built_in_cell().with_arm("ur5e")}])
@pytest.mark.sample(0)
def test_another_engine_and_another_arm(options):
    assert_clean(episode_of(PUSH, scene_of(box(yaw=0.5)), PUSHED, **options))
    # In PyBullet the can may swing until it rests against the palm, which counts as a mishap.
    stood = episode_of('stand_up("can")', scene_of(can(1.0, length=0.07)), 'upright("can")', **options)
    assert (stood.success, stood.verdict) == (True, "pass")
    assert_clean(episode_of(INSERT, scene_of(peg(), SOCKET), INSERTED, **options))


@pytest.mark.slow
def test_a_lying_peg_is_stood_up_first():
    assert_clean(episode_of(INSERT, scene_of(peg(rpy=[0, math.pi / 2, 0.5]), SOCKET), INSERTED))
