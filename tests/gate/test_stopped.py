""" "Stopped" means that nothing can move afterwards. benchmarks/live.py has a thousand of these."""

from dataclasses import replace

import pytest
from gate_bench import Bench
from live_rig import cell_file
from stop_trials import BLOCKED, CELLS, SLOWED, causes_of, trial

from caprig.robot.geometry.transforms import transform
from caprig.robot.model.cell import load_cell
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid
from caprig.sim.scene.layout import Body

CASES = [
    (name, cause)
    for first, name in enumerate(CELLS)
    for index, cause in enumerate(causes_of(name))
    if cause in (*BLOCKED, *SLOWED, "closing fingers") or index % len(CELLS) == first
]


@pytest.mark.parametrize(("name", "cause"), CASES)
def test_nothing_moves_or_presses_afterwards(name, cause):
    result = trial(name, cause, seed=0)
    assert (result.outcome != "succeeded", result.is_confirmed) == (True, True)
    assert result.motion < 0.001
    assert result.push < 5
    assert result.finger_motion < 0.0005
    if cause not in (*SLOWED, "robot error"):
        assert result.hardest_command <= 1


def test_a_move_that_ends_pressing_is_no_success_and_the_run_goes_on(fr3):
    x, y, z = Kinematics(fr3).tool_pose(fr3.arm.home)[:3, 3]
    slab = Solid(Box((0.2, 0.2, 0.1)), transform((x, y, z - fr3.arm.gripper.tip - 0.05 - 0.042)))
    bench = Bench(fr3, bodies=(Body("slab", "slab", "gray", slab, 1, 1, True),))
    assert bench.finish(bench.move((0, 0, -0.05))) == ("blocked", "contact")
    assert bench.push < 5
    assert bench.finish(bench.move((0, 0, 0.05))) == ("succeeded", None)


@pytest.mark.parametrize(("name", "can_stop"), [("fr3", True), ("ur5e", True), ("xarm6", False)])
def test_fingers_are_stopped_or_said_not_to_be(name, can_stop):
    bench = Bench(load_cell(cell_file(name)))
    asked = bench.grip(0.0, seconds=0.25)
    bench.supervisor.stop()
    assert bench.finish(asked) == ("stopped", "stop")
    assert (bench.world.state().width > 0.05) == can_stop
    assert ("fingers not stopped" in bench.events) != can_stop
    assert ("could not stop the fingers" in asked.refusal.hint) != can_stop


@pytest.mark.parametrize("name", CELLS)
def test_a_grip_ends_only_when_the_fingers_have(name):
    bench = Bench(load_cell(cell_file(name)))
    for width in (0.0, bench.cell.arm.gripper.max_width):
        assert bench.finish(bench.grip(width)) == ("succeeded", None)
        assert bench.world.state().width == pytest.approx(width, abs=0.002)


def test_a_gripper_that_never_answers_stops_the_run_and_is_not_taken_for_stopped(bench):
    bench.conditions.fault = "mute-gripper"
    assert bench.finish(bench.grip(0.0)) == ("stopped", "gripper")
    assert ("stop not confirmed" in bench.events, "at rest" in bench.events) == (True, False)


@pytest.mark.parametrize(
    ("speed", "seconds", "outcome"),
    [(0.005, 2.0, "cancelled"), (0.005, 6.0, "stopped"), (0.05, 2.0, "stopped")],
)
def test_an_arm_that_only_creeps_gets_longer_to_settle(bench, monkeypatch, speed, seconds, outcome):
    asked = bench.move(seconds=0.5)
    asked.is_cancelled, since, take = True, bench.now(), bench.motions.readings.take

    def creep(message):
        last = message.positions[-1] + speed * min(message.stamp - since, seconds)
        is_arm = len(message.positions) > 1
        take(replace(message, positions=[*message.positions[:-1], last]) if is_arm else message)

    monkeypatch.setattr(bench.motions.readings, "take", creep)
    assert bench.finish(asked)[0] == outcome
    assert ("at rest" in bench.events) == (outcome == "cancelled")
    assert (bench.now() - since > 2.0) == (speed < 0.02)


def test_a_franka_hand_that_was_not_homed_is_told_so(bench):
    assert bench.finish(bench.grip(0.0)) == ("succeeded", None)
    bench.conditions.gripper_homed = False
    assert bench.finish(asked := bench.grip(0.05)) == ("stopped", "gripper")
    assert "/franka_gripper/homing" in asked.refusal.hint
