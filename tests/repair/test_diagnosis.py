from dataclasses import replace

import pytest
from staging import ON, PUT, block, scene_of

from caprig.cap.rehearsal.documents import episode_summary, to_json
from caprig.cap.rehearsal.episode import play
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.repair.briefs import TOKEN_BUDGET, episode_brief
from caprig.cap.repair.diagnosis.diagnose import diagnose, diagnose_worst
from caprig.cap.repair.diagnosis.recording import Recording
from caprig.cap.repair.tuning import Tuner
from caprig.robot.model.cell import built_in_cell
from caprig.sim.engines.mujoco_dynamics import MujocoDynamics

BY_HAND = """\
import numpy as np
UP = np.array([0, 0, 0.1])
def grip_point(thing):
    return thing.position + np.array([0.0, 0, 0])
red, blue = find("red block"), find("blue block")
move_to(grip_point(red) + UP, yaw=red.yaw)
move_straight(grip_point(red), speed=0.1)
close_gripper()
move_straight(red.position + UP)
target = blue.position + np.array([0, 0, 0.043])
move_to(target + UP)
move_straight(target)
open_gripper()
move_straight(target + UP)
"""
TOWER = f'{ON} & is_at("green block", on("red block"))'


def setup_for(goal=ON):
    return replace(Setup(scene_of(block("red"), block("blue"), block("green")), built_in_cell()), goal=goal)


def diagnosed(source, goal=ON):
    setup = setup_for(goal)
    return diagnose(source, setup, play(source, setup, 0)[0])


def test_a_wrong_offset_is_traced_into_its_helper_and_mended():
    source = BY_HAND.replace("[0.0, 0, 0]", "[0.06, 0, 0]")
    diagnosis = diagnosed(source)
    brief = episode_brief(source, diagnosis.recording.episode, diagnosis)
    for words in (
        "Likely cause: line 4, in grip_point()",
        "First wrong step: line 7",
        "closed on nothing",
        "line 5:",
    ):
        assert words in brief
    assert next(Tuner().search(diagnosis)).source == BY_HAND


MOUNT = """\
def mount(thing, base):
    pick(thing)
    place(on(base))
red, blue, green = find("red block"), find("blue block"), find("green block")
mount(red, blue)
mount(green, red)
"""


@pytest.mark.parametrize(
    ("right", "wrong", "line"),
    [("mount(green, red)", "mount(red, green)", 6), ("mount(green, red)", "mount(green, green)", 6)],
    ids=["arguments exchanged", "another variable"],
)
@pytest.mark.slow
def test_a_mix_up_of_variables_is_blamed_on_the_caller_and_mended(right, wrong, line):
    diagnosis = diagnosed(MOUNT.replace(right, wrong), TOWER)
    assert (diagnosis.suspects[0], diagnosis.helper) == (line, None)
    assert next(Tuner(numbers_only=False).search(diagnosis)).source == MOUNT


@pytest.mark.parametrize(
    ("source", "goal", "line", "words"),
    [
        (f'put("green block", on("red block"))\n{PUT}\nhome()', TOWER, 2, "undid what held after line 1"),
        (
            'name = "green block"\nwait(0.1)\nput(name, on("blue block"))',
            ON,
            1,
            "where the red block belongs",
        ),
        (BY_HAND.replace("close_gripper()\n", ""), ON, 8, "took them away without it"),
        (BY_HAND.replace("open_gripper()\n", ""), ON, 12, "No step lets"),
        (f"check({ON})\n{PUT}", ON, 1, "before the step that sees to it"),
    ],
)
@pytest.mark.slow
def test_the_faulty_line_is_named_first(source, goal, line, words):
    diagnosis = diagnosed(source, goal)
    assert diagnosis.suspects[0] == line and words in diagnosis.cause.text


@pytest.mark.slow
def test_a_failing_seed_is_set_beside_a_passing_one():
    source = (
        f'if find("red block").position[1] > 0:\n    {PUT}\nelse:\n    put("red block", on("green block"))'
    )
    setup, episodes = setup_for(), []
    while len({episode.success for episode in episodes}) < 2:
        episodes.append(play(source, setup, len(episodes))[0])
    worst, diagnosis = diagnose_worst(source, setup, episodes)
    assert not worst.success and "line 2 and this one goes on to line 4" in diagnosis.divergence.text
    assert diagnosis.suspects[:2] == [4, 1]


@pytest.mark.slow
def test_faults_that_only_physics_shows_are_mended_one_after_another():
    source = BY_HAND.replace("speed=0.1", "speed=100").replace("0.043", "43")
    mended = next(Tuner().search(diagnosed(source))).source
    assert "speed=0.1" in mended and play(mended, setup_for(), 1)[0].success


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
@pytest.mark.slow
def test_a_resumed_episode_is_the_one_that_playing_it_whole_gives(engine, monkeypatch):
    setup, steps, step = replace(setup_for(), engine=engine), [], MujocoDynamics.step
    recording = Recording(BY_HAND, setup, 0)
    recording.resume(BY_HAND.replace("0.043", "0.045"))
    monkeypatch.setattr(MujocoDynamics, "step", lambda *arguments: steps.append(1) or step(*arguments))
    source = BY_HAND.replace("0.043", "0.05")
    resumed, resumed_steps = recording.resume(source), len(steps)
    assert to_json(episode_summary(resumed)) == to_json(episode_summary(play(source, setup, 0)[0]))
    assert engine == "pybullet" or 0 < resumed_steps < 0.8 * (len(steps) - resumed_steps)


@pytest.mark.slow
def test_a_brief_keeps_to_its_budget_and_keeps_the_cause():
    source = "".join(f'name_{i} = "{"é" * 200}"\n' for i in range(40)) + "print('x' * 5000)\nwait(-1)"
    diagnosis = diagnosed(source)
    brief = episode_brief(source, diagnosis.recording.episode, diagnosis)
    assert len(brief.encode()) < 2 * TOKEN_BUDGET
    assert all(words in brief for words in ("Likely cause: line 42", "Seen at the start", "more"))


def test_a_brief_says_when_an_injected_fault_struck():
    episode = play(PUT, replace(setup_for(), fault="freeze"), 0)[0]
    assert f"The fault freeze struck at {episode.fault.time:.2f} s." in episode_brief(PUT, episode)
