import numpy as np
import pytest
from gate_bench import Bench, goal_of
from live_rig import cell_file

from caprig.robot.geometry.transforms import transform
from caprig.robot.model.cell import Box, load_cell
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.objects import primitives
from caprig.robot.objects.solid import Solid
from caprig.robot.ros.gate.requests import GripGoal
from caprig.sim.scene.layout import Body
from caprig.sim.world import TICK


def limited(cell, **limits):
    return cell.model_copy(update={"gate": cell.gate.model_copy(update=limits)})


def speeds(bench):
    return np.abs(np.diff(bench.path, axis=0)).max(axis=1) / TICK


def assert_smooth_and_at_rest(bench):
    assert speeds(bench).max() > 0.1
    assert speeds(bench)[-1] < 0.05
    bench.run(0.2)
    assert speeds(bench)[-3:].max() < 0.02
    assert (np.abs(np.diff(bench.path, 2, axis=0)) / TICK**2 <= bench.cell.arm.max_acceleration).all()


def test_a_move_arrives_in_stretches_that_each_end_at_rest(bench):
    target = bench.trajectory().positions[-1]
    asked = bench.move()
    assert bench.finish(asked) == ("succeeded", None)
    assert np.abs(bench.path[-1] - target).max() < 1e-3
    stretches = [part for part, _, _ in bench.arm.sent]
    assert len(stretches) > 15
    assert max(part.duration for part in stretches) <= 0.53
    assert not any(part.velocities[-1].any() for part in stretches)
    assert_smooth_and_at_rest(bench)
    assert bench.events == ["armed", "admitted", "ended"]


def test_the_command_does_not_jump_between_moves_of_an_arm_that_sags(bench):
    bench.sag = 0.005
    bench.run(0.3)
    assert bench.finish(bench.move((0.03, 0, 0))) == ("succeeded", None)
    count = len(bench.arm.sent)
    assert bench.finish(bench.move((0, 0.03, 0))) == ("succeeded", None)
    last, following = (part for part, _, _ in bench.arm.sent[count - 1 : count + 1])
    assert np.abs(following.positions[0] - last.positions[-1]).max() < 1e-6


def test_it_starts_disarmed_and_arming_admits_one_run(bench):
    goal = goal_of(bench.trajectory(), bench.cell.joint_names)
    assert bench.finish(bench.ask(goal)) == ("refused", "disarmed")
    assert bench.keeper.arm() is None
    assert bench.keeper.arm().rule == "one run"
    bench.keeper.disarm()
    assert bench.finish(bench.ask(goal)) == ("refused", "disarmed")
    assert bench.arm.sent == []


@pytest.mark.parametrize(("full_speed", "least", "most"), [(False, 0.2, 0.255), (True, 0.3, 1.0)])
def test_speed_is_reduced_unless_full_speed_is_asked_for(fr3, full_speed, least, most):
    bench = Bench(fr3.model_copy(update={"max_tool_speed": 1.0}), full_speed)
    assert bench.finish(bench.move()) == ("succeeded", None)
    tool = Kinematics(fr3).tool_positions(bench.path)
    assert least < np.linalg.norm(np.diff(tool, axis=0), axis=1).max() / TICK < most
    assert max(part.duration for part, _, _ in bench.arm.sent) <= 0.53


def test_a_stop_latches_and_its_reset_resumes_nothing(bench):
    asked = bench.move(seconds=1.0)
    bench.keeper.stop()
    assert bench.keeper.reset().rule == "stop"
    assert bench.finish(asked) == ("stopped", "stop")
    assert_smooth_and_at_rest(bench)
    assert bench.keeper.arm().rule == "stopped by: stop"
    here, sent = bench.path[-1], len(bench.arm.sent)
    assert bench.keeper.reset() is None
    bench.run(1.0)
    assert (bench.keeper.mode, len(bench.arm.sent)) == ("disarmed", sent)
    assert np.abs(bench.path[-1] - here).max() < 1e-3


def test_a_cancel_brakes_and_the_run_goes_on(bench):
    asked = bench.move(seconds=1.0)
    asked.is_cancelled = True
    assert bench.finish(asked) == ("cancelled", None)
    assert bench.finish(bench.move((0, -0.1, 0))) == ("succeeded", None)
    assert_smooth_and_at_rest(bench)


@pytest.mark.parametrize("after", [0.2, 0.7, 1.04, 1.1, 1.6])
def test_the_arm_comes_to_rest_when_the_gate_dies(bench, after):
    bench.move(seconds=after + 0.3)
    bench.gate_runs = False
    bench.run(0.62)
    assert_smooth_and_at_rest(bench)


def test_a_gate_that_stalled_does_not_catch_up(bench):
    asked = bench.move(seconds=1.0)
    bench.gate_runs = False
    bench.run(0.5)
    bench.gate_runs, sent = True, len(bench.arm.sent)
    assert bench.finish(asked) == ("stopped", "controller")
    assert len(bench.arm.sent) == sent


def test_only_heartbeats_on_newer_data_keep_it_moving(bench):
    asked = bench.move(seconds=0.6)
    bench.beats, old = False, bench.now()
    bench.run(1.0, until=lambda: bench.keeper.hear("client", old) or bench.keeper.hear("client", old + 60))
    assert bench.finish(asked) == ("stopped", "heartbeat")
    assert bench.entries[2].time - old < 0.35
    assert_smooth_and_at_rest(bench)


def test_nothing_starts_without_a_heartbeat_and_a_second_client_stops_the_run(bench):
    bench.beats = False
    assert bench.finish(bench.move()) == ("refused", "heartbeat")
    bench.beats = True
    asked = bench.move(seconds=0.5)
    bench.keeper.hear("another", bench.now())
    assert bench.finish(asked) == ("stopped", "one run")


def test_a_stop_on_frozen_readings_is_not_confirmed_until_they_return(bench):
    asked = bench.move(seconds=0.8)
    bench.senses = False
    assert bench.finish(asked) == ("stopped", "joint states")
    assert_smooth_and_at_rest(bench)
    assert "stop not confirmed" in bench.events
    assert bench.keeper.reset() is not None
    bench.senses = True
    bench.run(0.2)
    assert bench.keeper.reset() is None


@pytest.mark.parametrize(
    ("answer", "obeys", "rule"),
    [
        ("rejected", False, "controller"),
        ("aborted", False, "controller"),
        ("cancelled", False, "controller"),
        ("succeeded", True, "controller"),
        ("sent", False, "controller"),
        ("accepted", False, "tracking"),
    ],
)
def test_a_faulty_controller_ends_the_move(bench, answer, obeys, rule):
    bench.arm.answer, bench.arm.obeys = answer, obeys
    assert bench.finish(bench.move()) == ("stopped", rule)
    assert bench.arm.cancels == 1
    assert np.abs(bench.path[-1] - bench.path[0]).max() < 0.01


def test_a_small_move_that_never_happens_is_no_success(bench):
    bench.arm.obeys = False
    assert bench.finish(bench.move((0, 0.01, 0))) == ("stopped", "arrival")


def test_an_arm_that_meets_something_unknown_stops_and_does_not_press(fr3):
    wall = Body(
        "wall",
        "wall",
        "gray",
        Solid(primitives.Box((0.3, 0.02, 0.6)), transform((0.45, 0.2, 0.3))),
        1,
        1,
        True,
    )
    bench = Bench(fr3, bodies=(wall,))
    resting = bench.world.state().efforts
    assert bench.finish(bench.move()) == ("stopped", "effort")
    bench.run(0.5)
    assert abs(bench.world.state().efforts[0] - resting[0]) < 30


@pytest.mark.parametrize("slider", [0.3, 0.1])
def test_a_speed_slider_stretches_the_move_but_not_what_the_controller_holds(slider):
    bench = Bench(load_cell(cell_file("ur5e")))
    bench.controller.slider, asked_for = slider, bench.trajectory((0.05, 0, 0)).duration
    assert bench.finish(bench.move((0.05, 0, 0))) == ("succeeded", None)
    assert bench.world.now() > asked_for / slider
    assert max(part.moving_time for part, _, _ in bench.arm.sent) / slider <= 0.53


@pytest.mark.parametrize(("slider", "delay"), [(1.0, 0.1), (0.3, 0.08), (0.05, 0.02)])
def test_short_stretches_that_arrive_late_are_not_rejected(slider, delay):
    bench = Bench(load_cell(cell_file("ur5e")))
    bench.controller.slider, bench.arm.delay = slider, delay
    assert bench.finish(bench.move((0.02, 0, 0))) == ("succeeded", None)
    asked = bench.move((0.1, 0, 0), seconds=0.3)
    bench.keeper.stop()
    assert bench.finish(asked) == ("stopped", "stop")
    assert {errand.status for _, _, errand in bench.arm.sent} == {"accepted"}
    assert bench.arm.cancels == 0


def test_a_paused_robot_is_stopped_so_that_it_cannot_resume():
    bench = Bench(load_cell(cell_file("ur5e")))
    asked = bench.move(seconds=1.0)
    bench.controller.slider = 0.0
    assert bench.finish(asked) == ("stopped", "speed slider")


def test_the_budgets_end_a_run(fr3):
    bench = Bench(limited(fr3, travel=0.08))
    assert bench.finish(bench.move((0.05, 0, 0))) == ("succeeded", None)
    assert bench.finish(bench.move((0.05, 0, 0))) == ("refused", "travel budget")
    bench = Bench(limited(fr3, seconds=0.8))
    assert bench.finish(bench.move()) == ("stopped", "time budget")
    assert_smooth_and_at_rest(bench)
    bench = Bench(fr3)
    bench.keeper.arm()
    assert [bench.finish(bench.ask(GripGoal(0.0, 500.0)))[1] for _ in range(4)] == [
        *["gripper force"] * 3,
        "refusal budget",
    ]


def test_an_armed_gate_that_hears_nothing_disarms(bench):
    bench.beats = False
    bench.keeper.arm()
    bench.run(21)
    assert bench.keeper.mode == "disarmed"


def test_a_second_goal_leaves_the_first_alone(bench):
    first = bench.move(seconds=0.3)
    assert bench.finish(bench.ask(GripGoal(0.0, 0.0))) == ("refused", "busy")
    assert bench.finish(first) == ("succeeded", None)


def test_nothing_moves_that_cannot_be_logged(bench):
    bench.logs = False
    assert bench.finish(bench.move()) == ("refused", "log")
    assert bench.arm.sent == []


@pytest.mark.parametrize(
    ("position", "force", "rule"),
    [
        (0.08, 0, "gripper width"),
        (-0.01, 0, "gripper width"),
        (np.nan, 0, "finite values"),
        (0, -1, "gripper force"),
    ],
)
def test_bad_gripper_goals_are_refused(bench, position, force, rule):
    bench.keeper.arm()
    assert bench.finish(bench.ask(GripGoal(position, force))) == ("refused", rule)
    assert bench.gripper.sent == []


def test_a_gripper_that_says_done_is_not_believed(bench):
    bench.world.aim_fingers(0.02, 30)
    bench.run(1.0)
    bench.keeper.arm()
    bench.gripper.answer = "succeeded"
    assert bench.finish(bench.ask(GripGoal(0.04, 0))) == ("stopped", "gripper")


def test_the_payload_envelope_is_kept_off_fixed_geometry_while_something_is_held(fr3):
    outcomes = []
    for width in (0.08, 0.04):
        x, y, z = Kinematics(fr3).tool_pose(np.array(fr3.arm.home))[:3, 3]
        shelf = Box(name="shelf", size=(0.1, 0.1, 0.02), position=(x, y, z - 0.09))
        bench = Bench(fr3.model_copy(update={"fixed": (shelf,)}))
        bench.world.aim_fingers(width, 30)
        bench.run(1.0)
        outcomes.append(bench.finish(bench.move((0, 0, -0.055))))
    assert outcomes == [("succeeded", None), ("refused", "collision")]
