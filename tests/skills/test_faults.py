from dataclasses import replace

import numpy as np
import pytest
from staging import ON, PUT, block, episode_of, example, played, scene_of, steps_of, two_blocks, world_of

from caprig.cap.rehearsal.execution import Execution
from caprig.monitors.temporal.signals import Monitoring, default_thresholds
from caprig.sim.world import TICK

OFF = Monitoring("off")


@pytest.mark.parametrize(
    ("fault", "monitor", "delay"),
    [
        ("slip", "gripper", 0.3),
        ("shove", "scene", 0.3),
        ("knock", "scene", 0.3),
        ("empty-grasp", "gripper", 0.5),
    ],
)
def test_a_moved_object_is_noticed_at_once_and_the_task_is_still_done(fault, monitor, delay):
    episode = episode_of(PUT, goal=ON, fault=fault, seed=5)
    alarm = episode.alarms[0]
    assert (episode.fault.name, alarm.monitor, alarm.line) == (fault, monitor, 1)
    assert 0 < episode.delay <= delay and alarm.score > alarm.threshold and alarm.evidence
    assert (episode.success, episode.verdict) == (True, "pass")
    assert [step.skill for step in episode.trace.steps[0].steps[-2:]] == ["look again", "redo"]
    unwatched = episode_of(PUT, goal=ON, fault=fault, seed=5, monitoring=OFF)
    assert (unwatched.fault, unwatched.success, unwatched.alarms) == (episode.fault, False, [])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("fault", "monitor", "verdict"),
    [
        ("block", "effort", "fail"),
        ("intruder", "intruder", "fail"),
        ("freeze", "stale", "unknown"),
        ("bump", "camera", "unknown"),
    ],
)
@pytest.mark.sample(4)
def test_other_faults_stop_the_arm_for_good_with_its_grip_kept(fault, monitor, verdict, seed):
    episode, world = played(f"try:\n    {PUT}\nfinally:\n    open_gripper()", goal=ON, fault=fault, seed=seed)
    (alarm,) = episode.alarms
    assert (alarm.monitor, episode.failure.kind, episode.verdict) == (monitor, "monitor", verdict)
    assert alarm.evidence in episode.failure.message and 0 <= episode.delay <= 0.3
    tick = round(alarm.time / TICK)
    assert all(motion.ticks.start < tick for motion in world.motions)
    assert np.abs(world.data.qvel[:7]).max() < 0.01
    assert world.truth()["red block"].held or not world.truth(tick)["red block"].held


def test_a_blocked_arm_does_not_keep_pressing():
    episode, world = played(PUT, fault="block")
    assert episode.failure.kind == "monitor"
    assert np.abs(world.data.actuator_force[:7]).max() < 3


def test_an_earlier_step_that_was_undone_is_redone_before_what_needs_it():
    scene = scene_of(block("red"), block("blue"), block("green"))
    program = f'{PUT}\nwait(0.1)\nput("green block", on("red block"))'
    goal = f'{ON} & is_at("green block", on("red block"))'
    episodes = (episode_of(program, scene, goal, seed, fault="knock") for seed in range(8))
    episode = next(episode for episode in episodes if episode.alarms and episode.alarms[0].line == 3)
    redone = [step for step in episode.trace.steps[2].steps if step.skill.startswith("redo")]
    assert [(step.skill, step.arguments.get("obj")) for step in redone] == [
        ("redo earlier", "red block"),
        ("redo", None),
    ]
    assert episode.success


@pytest.mark.sample(0)
def test_a_cylinder_that_is_knocked_over_is_stood_up_before_it_bears_anything():
    episode = episode_of(*example("tower"), 5016, fault="knock")
    stood = [step for step in steps_of(episode.trace.steps) if step.skill == "stand up again"]
    assert [(step.arguments["obj"], step.error) for step in stood] == [("green cylinder", None)]
    assert (episode.success, episode.verdict) == (True, "pass")


def test_what_slips_during_a_programs_own_move_is_picked_up_again():
    program = 'pick("red block")\nmove_to((0.45, -0.05, 0.12), speed=0.03)\ncheck(holding("red block"))'
    episode, world = played(program, fault="slip")
    assert (episode.alarms[0].line, episode.verdict) == (2, "pass")
    assert world.truth()["red block"].solid.position[:2] == pytest.approx((0.45, -0.05), abs=0.006)


def driven(cell, disturb, program=PUT, thresholds=None):
    """An execution in a world that `disturb` meddles with at every tick."""
    world = world_of(scene := two_blocks())
    execution = Execution(world, cell, scene.catalogue(), Monitoring("on", thresholds), None)
    world.before_tick = lambda: disturb(world)
    execution.run(program, 0)
    execution.settle()
    return execution, execution.conclude(), world


def test_recovery_is_bounded(cell):
    def keep_moving_the_block(world):
        if world.tick % 100 == 50:
            world.data.qpos[9] = 0.95 - world.data.qpos[9]

    execution, verdict, _ = driven(cell, keep_moving_the_block)
    assert (verdict, execution.failure.kind, len(execution.alarms)) == ("fail", "monitor", 4)
    assert [step.skill for step in steps_of(execution.trace.steps)].count("look again") == 3


def test_a_camera_that_goes_blank_is_a_sensor_fault(cell):
    def blank(world):
        if world.tick == 30:
            last = world.frame()
            world.stuck_frames[0] = lambda time: replace(last, depth=last.depth * 0, time=time)

    execution, verdict, _ = driven(cell, blank)
    assert verdict == "unknown" and "almost no depth" in execution.alarms[0].evidence


def test_a_joint_that_lags_is_caught_by_tracking_alone(cell):
    limits = default_thresholds().limits | {"effort": 100.0}

    def weaken(world):
        world.model.actuator_forcerange[0] = (-0.01, 0.01)

    execution, _, _ = driven(
        cell, weaken, thresholds=default_thresholds().model_copy(update={"limits": limits})
    )
    assert [alarm.monitor for alarm in execution.alarms] == ["tracking"]


def test_a_program_that_gains_nothing_is_stopped_and_one_that_gains_is_not():
    episode = episode_of("while True:\n    move_to((0.4, 0, 0.3))\n    move_to((0.4, 0.05, 0.3))", goal=ON)
    assert [(alarm.monitor, alarm.line) for alarm in episode.alarms] == [("progress", 2)]
    assert "0% of the goal" in episode.failure.message
    wave = "for _ in range(6):\n        move_to((0.4, 0, 0.3))\n        move_to((0.4, 0.05, 0.3))"
    episode = episode_of(f"def wave():\n    {wave}\nwave()\n{PUT}\nwave()", goal=ON)
    assert (episode.alarms, episode.verdict, episode.trace.steps[12].progress) == ([], "pass", 1.0)


def test_recording_notes_the_signal_and_stops_nothing():
    episode = episode_of(PUT, fault="intruder", monitoring=Monitoring("record"))
    assert not episode.alarms and episode.trace.peaks["intruder"] > default_thresholds().limits["intruder"]


def test_joint_readings_that_stop_as_a_move_ends_let_no_other_move_start():
    episode = episode_of(*example("block_on_block"), seed=26035, fault="freeze")
    assert (episode.failure.kind, [alarm.monitor for alarm in episode.alarms]) == ("monitor", ["stale"])


def test_an_object_believed_to_be_in_the_table_can_still_be_lifted():
    assert episode_of(*example("block_on_block"), seed=24011, fault="empty-grasp").success


@pytest.mark.parametrize("seed", [0, 1])
def test_a_hand_is_not_taken_for_a_printed_object_that_is_still_in_its_place(seed):
    things = ({"name": name, "file": f"builtin:{name}"} for name in ("can", "bowl", "mug", "carton"))
    episode = episode_of('put("can", inside("bowl"))', scene_of(*things), seed=seed, fault="intruder")
    assert [alarm.monitor for alarm in episode.alarms] == ["intruder"]
