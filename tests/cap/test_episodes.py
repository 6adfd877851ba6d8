import gc
import os
import signal
import weakref

import pytest
from scipy.stats import binomtest
from staging import ON, PUT, block, episode_of, played, scene_of, two_blocks, world_of

from caprig.cap.rehearsal import batch
from caprig.cap.rehearsal.batch import Rehearser
from caprig.cap.rehearsal.documents import episode_record, to_json
from caprig.cap.rehearsal.episode import start_world
from caprig.cap.rehearsal.goals import GoalError, bind_goal
from caprig.cap.rehearsal.rates import Rate
from caprig.cap.rehearsal.setup import Setup


@pytest.mark.slow
def test_a_seed_gives_the_same_episode_bit_for_bit_whatever_the_jobs(cell):
    setup = Setup(scene_of(block("red"), block("blue")), cell, ON, fault="shove")
    program = f"import random\nwait(random.random())\n{PUT}"

    def records(jobs, seeds):
        with Rehearser(setup, jobs) as rehearser:
            return {e.seed: to_json(episode_record(e)) for e in rehearser.episodes(program, seeds)}

    alone = records(1, [2, 1, 0])
    assert alone == records(2, [0, 1, 2]) and len(set(alone.values())) == 3


@pytest.mark.slow
def test_a_killed_worker_loses_no_episode(cell):
    with Rehearser(Setup(two_blocks(), cell), 2) as rehearser:
        episodes = rehearser.episodes("wait(0.1)", range(12))
        first = next(episodes)
        os.kill(next(iter(rehearser._pool._workers.values())).pid, signal.SIGKILL)
        assert [(e.seed, e.verdict) for e in (first, *episodes)] == [(seed, "pass") for seed in range(12)]


def test_a_fault_of_caprigs_own_is_reported_as_an_error(cell, monkeypatch):
    monkeypatch.setattr(batch, "play", lambda *_: 1 / 0)
    episode = batch.rehearse(PUT, Setup(two_blocks(), cell, ON), 0)
    assert (episode.success, episode.verdict, episode.failure.kind) == (False, "unknown", "error")
    assert "ZeroDivisionError" in episode.failure.message


def test_an_object_that_perception_missed_fails_the_goal_and_leaves_the_verdict_unknown():
    scene = scene_of(block("red"), block("blue", position=[-0.4, 0.5]))
    place = 'at("center")'
    episode = episode_of(
        f'for b in find_all("block"):\n    put(b, {place})',
        scene,
        f'[is_at(b, {place}) for b in find_all("block")]',
    )
    assert (episode.success, episode.verdict, episode.failure.kind) == (False, "unknown", "goal")


def test_the_goal_is_bound_at_the_start():
    leftmost = 'nth(find_all("block"), 1, "left")'
    assert episode_of(
        f'put({leftmost}, at("right side"))', goal=f'is_at({leftmost}, at("right side"))'
    ).success


@pytest.mark.parametrize(("y", "met"), [(0.25, True), (0.0, False)])
def test_a_users_own_condition_is_judged_at_the_end(y, met):
    test = 'lambda: find("red block").position[1] > find("blue block").position[1]'
    goal = f'Condition("red is left of blue", {test}, ["red block"])'
    episode = episode_of(f'put("red block", at((0.5, {y})))', goal=goal)
    assert (episode.success, episode.verdict) == (met, "pass" if met else "fail")


def test_a_layout_that_already_meets_the_goal_is_drawn_again(cell):
    scene = scene_of(block("red", region={"x": [0.42, 0.58], "y": [-0.1, 0.1]}))
    for seed in range(5):
        world, _ = start_world(Setup(scene, cell, 'is_at("red block", at("center"))'), seed)
        x, y, _ = world.truth()["red block"].solid.position
        assert (x - 0.5) ** 2 + y**2 > 0.1**2


@pytest.mark.parametrize(
    ("goal", "words"),
    [("[]", "empty"), ('[home(), upright("red block")][1]', "cannot call home"), ("1", "condition")],
)
def test_a_goal_only_describes(cell, goal, words):
    with pytest.raises(GoalError, match=words):
        start_world(Setup(two_blocks(), cell, goal), 0)


def test_a_miss_by_a_centimetre_is_no_pass():
    episode = episode_of('put("red block", at((0.43, 0.0)))', goal='is_at("red block", at((0.4, 0.0)))')
    assert (episode.success, episode.verdict) == (False, "fail")


def test_without_a_goal_what_was_put_must_still_be_there():
    sweep = "close_gripper()\nmove_to((0.5, 0.02, 0.075))\nmove_straight((0.5, 0.16, 0.075))"
    assert [(e.success, e.verdict) for e in map(episode_of, (PUT, f"{PUT}\n{sweep}"))] == [
        (None, "pass"),
        (None, "fail"),
    ]


def test_the_trace_is_a_tree_of_steps_with_beliefs_checks_and_gate_decisions():
    put, check, *_ = episode_of(
        f'target = find("blue block")\nput("red block", on(target))\nn = 1\ncheck({ON})'
    ).trace.steps
    assert (put.skill, put.line, put.variables) == ("put", 2, {"target": "<blue block>"})
    assert (check.line, check.variables, [found.holds for found in check.checks]) == (4, {"n": "1"}, [True])
    assert put.before["red block"].where.startswith("on the table")
    assert put.after["red block"].where.startswith("on the blue block")
    assert [step.skill for step in put.steps] == ["grasp", "set down"]
    assert {decision.motion for decision in put.steps[0].gate} == {"arm", "gripper"}


@pytest.mark.parametrize("successes", [0, 1, 17, 20])
def test_the_interval_is_clopper_pearson(successes):
    assert Rate(successes, 20).interval == pytest.approx(tuple(binomtest(successes, 20).proportion_ci()))


def test_a_rate_is_never_rounded_up_to_certainty():
    assert str(Rate(799, 800)) == "799 of 800 (99%; 95% interval 99% to 100%)"


def test_a_goal_is_bound_afresh_when_the_scene_answers_differently(cell):
    goal = 'is_at(smallest(find_all("block")), at("center"))'
    scenes = [scene_of(block("red", red), block("blue", 0.04)) for red in (0.03, 0.05, 0.05, 0.03)]
    bound = [bind_goal(goal, world_of(scene).truth(), cell.work_area).condition.obj for scene in scenes]
    assert bound == ["red block", "blue block", "blue block", "red block"]


def test_an_episodes_world_is_freed_without_the_garbage_collector():
    gc.disable()
    try:
        world = weakref.ref(played(PUT, two_blocks(), ON)[1])
        assert world() is None
    finally:
        gc.enable()
