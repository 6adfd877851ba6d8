import numpy as np
import pytest
from gate_bench import Bench, goal_of
from live_rig import cell_file

from caprig.robot.model.cell import Box, load_cell
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.ros.gate.requests import GripGoal
from caprig.robot.ros.gate.stretches import BACKDATING
from caprig.robot.ros.goals import GoalHandle
from caprig.sim.drivers.quirks import Conditions
from caprig.sim.world import TICK


def limited(cell, **limits):
    return cell.model_copy(update={"gate": cell.gate.model_copy(update=limits)})


def speeds(bench):
    return np.abs(np.diff(bench.path, axis=0)).max(axis=1) / TICK


def assert_smooth_and_at_rest(bench):
    assert speeds(bench).max() > 0.1
    bench.run(0.3)
    assert speeds(bench)[-3:].max() < 0.02
    assert bench.hardest_command <= 1


def test_a_move_arrives_in_stretches_that_each_end_at_rest(bench):
    target = bench.trajectory().positions[-1]
    asked = bench.move()
    assert bench.finish(asked) == ("succeeded", None)
    assert np.abs(bench.controller.command - target).max() < 1e-9
    stretches = [part for part, _, _ in bench.arm.sent]
    assert len(stretches) > 15
    assert max(part.duration for part in stretches) <= 0.53 + BACKDATING
    assert not any(part.velocities[-1].any() for part in stretches)
    assert_smooth_and_at_rest(bench)
    assert bench.events == ["armed", "admitted", "ended"]


def test_the_command_of_an_arm_that_sags_jumps_neither_in_a_run_nor_between_runs(bench):
    bench.load(1.0)
    assert np.abs(bench.path[-1] - bench.controller.command).max() > 0.005
    for shift in (0.03, 0, 0), (0, 0.03, 0), (0, 0, -0.03):
        assert bench.finish(bench.move(shift)) == ("succeeded", None)
        if shift[1]:
            bench.supervisor.disarm()
    assert bench.hardest_command <= 1


def test_a_stop_does_not_let_a_loaded_arm_sink(bench):
    bench.load(1.0)
    asked = bench.move((0, 0.2, 0), seconds=0.7)
    bench.supervisor.stop()
    assert bench.finish(asked) == ("stopped", "stop")
    heights = Kinematics(bench.cell).tool_positions(bench.path[-60:])[:, 2]
    assert np.ptp(heights[-15:]) < 0.003


@pytest.mark.parametrize("skew", [-0.004, 0.004])
@pytest.mark.parametrize("name", ["fr3", "ur5e", "xarm6"])
def test_goals_join_under_jitter_and_any_skew_that_the_gate_arms_with(name, skew):
    bench = Bench(load_cell(cell_file(name)), clock_skew=skew)
    assert bench.finish(bench.move((0.1, 0.1, 0))) == ("succeeded", None)
    assert_smooth_and_at_rest(bench)


@pytest.mark.parametrize(
    ("condition", "rule", "setting"),
    [
        ({"speed_slider": 50.0}, "speed slider", "slider to 100%"),
        ({"speed_slider": 0.0}, "speed slider", "playing"),
        ({"clock_skew": -0.008}, "clock", "chrony"),
        ({"clock_skew": 0.02}, "clock", "chrony"),
        ({"controller_active": False}, "inactive controller", "scaled_joint_trajectory_controller active"),
        ({"blends_goals": True}, "blending controller", "allow_trajectory_replacement false"),
        ({"frame_loss": 0.4}, "dropped frames", "FASTRTPS_DEFAULT_PROFILES_FILE"),
    ],
)
def test_it_refuses_to_arm_and_names_the_setting(condition, rule, setting):
    bench = Bench(load_cell(cell_file("ur5e")), **condition)
    bench.run(1.2)
    refusal = bench.supervisor.arm()
    assert (refusal.rule, setting in refusal.hint, bench.supervisor.mode) == (rule, True, "disarmed")
    vars(bench.conditions).update({key: getattr(Conditions(), key) for key in condition})
    bench.run(2.2)
    assert bench.supervisor.arm() is None


@pytest.mark.parametrize(
    ("late", "condition", "rule"),
    [
        ("parameters", {"blends_goals": True}, "blending controller"),
        ("state", {"controller_active": False}, "inactive controller"),
        ("camera", {"frame_loss": 0.4}, "dropped frames"),
    ],
)
def test_it_does_not_arm_before_it_has_found_what_would_forbid_that(fr3, late, condition, rule):
    bench = Bench(fr3, offers={late: False}, **condition)
    bench.run(1.2)
    assert bench.supervisor.arm().rule == "discovery"
    bench.offers[late] = True
    bench.run(0.1)
    assert bench.supervisor.arm().rule == rule


def test_a_controller_without_parameters_arms_after_a_wait_but_not_one_that_lost_them(fr3):
    plain, blending = Bench(fr3, offers={"parameters": False}), Bench(fr3, blends_goals=True)
    blending.offers["parameters"] = False
    for bench in (plain, blending):
        bench.run(3.0)
    assert plain.supervisor.arm() is None
    assert blending.supervisor.arm().rule == "blending controller"


@pytest.mark.parametrize("condition", [{"blends_goals": True}, {"clock_skew": -0.08}, {"clock_skew": 0.04}])
def test_the_simulated_controller_jolts_under_what_the_gate_will_not_arm_with(bench, condition):
    asked = bench.move(seconds=0.1)
    vars(bench.conditions).update(condition)
    bench.run(1.0)
    bench.supervisor.stop()
    bench.finish(asked)
    assert bench.hardest_command > 1


def test_it_starts_disarmed_and_arming_admits_one_run(bench):
    goal = goal_of(bench.trajectory(), bench.cell.joint_names)
    assert bench.finish(bench.ask(goal)) == ("refused", "disarmed")
    assert bench.supervisor.arm() is None
    assert bench.supervisor.arm().rule == "one run"
    bench.supervisor.disarm()
    assert bench.finish(bench.ask(goal)) == ("refused", "disarmed")
    assert bench.arm.sent == []


@pytest.mark.parametrize(("full_speed", "least", "most"), [(False, 0.2, 0.255), (True, 0.3, 1.0)])
def test_speed_is_reduced_unless_full_speed_is_asked_for(fr3, full_speed, least, most):
    bench = Bench(fr3.model_copy(update={"max_tool_speed": 1.0}), full_speed)
    assert bench.finish(bench.move()) == ("succeeded", None)
    tool = Kinematics(fr3).tool_positions(bench.path)
    assert least < np.linalg.norm(np.diff(tool, axis=0), axis=1).max() / TICK < most
    assert max(part.duration for part, _, _ in bench.arm.sent) <= 0.53 + BACKDATING


def test_a_stop_latches_and_its_reset_resumes_nothing(bench):
    asked = bench.move(seconds=1.0)
    bench.supervisor.stop()
    assert bench.supervisor.reset().rule == "stop"
    assert bench.finish(asked) == ("stopped", "stop")
    assert_smooth_and_at_rest(bench)
    assert bench.supervisor.arm().rule == "stopped by: stop"
    here, sent = bench.path[-1], len(bench.arm.sent)
    assert bench.supervisor.reset() is None
    bench.run(1.0)
    assert (bench.supervisor.mode, len(bench.arm.sent)) == ("disarmed", sent)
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
    bench.gate_runs, here = True, bench.path[-1]
    assert bench.finish(asked) == ("stopped", "controller")
    assert np.abs(bench.path[-1] - here).max() < 0.005


def test_only_heartbeats_on_newer_data_keep_it_moving(bench):
    asked = bench.move(seconds=0.6)
    bench.beats, old = False, bench.now()
    bench.run(
        1.0, until=lambda: bench.supervisor.hear("client", old) or bench.supervisor.hear("client", old + 60)
    )
    assert bench.finish(asked) == ("stopped", "heartbeat")
    assert bench.entries[2].time - old < 0.35
    assert_smooth_and_at_rest(bench)


def test_nothing_starts_without_a_heartbeat_and_a_second_client_stops_the_run(bench):
    bench.beats = False
    assert bench.finish(bench.move()) == ("refused", "heartbeat")
    bench.beats = True
    asked = bench.move(seconds=0.5)
    bench.supervisor.hear("another", bench.now())
    assert bench.finish(asked) == ("stopped", "one run")


def test_a_stop_on_frozen_readings_is_not_confirmed_until_they_return(bench):
    asked = bench.move(seconds=0.8)
    bench.sensors = False
    assert bench.finish(asked) == ("stopped", "joint states")
    assert_smooth_and_at_rest(bench)
    assert "stop not confirmed" in bench.events
    assert bench.supervisor.reset() is not None
    bench.sensors = True
    bench.run(0.8)
    assert bench.supervisor.reset() is None


@pytest.mark.parametrize(
    ("fault", "rule"),
    [
        ("reject", "controller"),
        ("error", "controller"),
        ("early-success", "controller"),
        ("hang", "tracking"),
    ],
)
def test_a_faulty_controller_ends_the_move(bench, fault, rule):
    bench.conditions.fault = fault
    assert bench.finish(bench.move()) == ("stopped", rule)
    assert np.abs(bench.path[-1] - bench.path[0]).max() < 0.01


def test_a_controller_that_never_answers_is_not_taken_for_stopped_while_it_is_there(bench):
    bench.conditions.delivery_delay = 100.0
    assert bench.finish(bench.move()) == ("stopped", "controller")
    assert (bench.arm.cancels > 0, bench.events[-2]) == (True, "stop not confirmed")
    assert bench.supervisor.reset() is not None
    bench.arm.is_there = False
    bench.run(0.3)
    assert "at rest" in bench.events


def test_a_small_move_that_never_happens_is_no_success(bench):
    bench.conditions.fault = "hang"
    assert bench.finish(bench.move((0, 0.01, 0))) == ("stopped", "arrival")


def test_short_stretches_that_arrive_late_are_not_rejected():
    bench = Bench(load_cell(cell_file("ur5e")), delivery_delay=0.1)
    assert bench.finish(bench.move((0.02, 0, 0))) == ("succeeded", None)
    asked = bench.move((0.1, 0, 0), seconds=0.3)
    bench.supervisor.stop()
    assert bench.finish(asked) == ("stopped", "stop")
    assert "rejected" not in {handle.status for _, _, handle in bench.arm.sent}
    assert bench.arm.cancels == 0


def test_the_budgets_end_a_run(fr3):
    bench = Bench(limited(fr3, travel=0.08))
    assert bench.finish(bench.move((0.05, 0, 0))) == ("succeeded", None)
    assert bench.finish(bench.move((0.05, 0, 0))) == ("refused", "travel budget")
    bench = Bench(limited(fr3, seconds=0.8))
    assert bench.finish(bench.move()) == ("stopped", "time budget")
    assert_smooth_and_at_rest(bench)
    bench = Bench(fr3)
    bench.supervisor.arm()
    assert [bench.finish(bench.ask(GripGoal(0.0, 500.0)))[1] for _ in range(4)] == [
        *["gripper force"] * 3,
        "refusal budget",
    ]


def test_an_armed_gate_that_hears_nothing_disarms(bench):
    bench.beats = False
    bench.supervisor.arm()
    bench.run(21)
    assert bench.supervisor.mode == "disarmed"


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
    bench.supervisor.arm()
    assert bench.finish(bench.ask(GripGoal(position, force))) == ("refused", rule)
    assert bench.gripper.sent == []


def test_a_gripper_that_says_done_is_not_believed(bench):
    bench.world.aim_fingers(0.02, 30)
    bench.run(1.0)
    bench.supervisor.arm()
    bench.gripper.send = lambda *_: GoalHandle("succeeded")
    assert bench.finish(bench.ask(GripGoal(0.04, 0))) == ("stopped", "gripper")


def test_the_payload_envelope_is_kept_off_fixed_geometry_while_something_is_held(fr3):
    outcomes = []
    for width in (0.078, 0.04):
        x, y, z = Kinematics(fr3).tool_pose(np.array(fr3.arm.home))[:3, 3]
        shelf = Box(name="shelf", size=(0.1, 0.1, 0.02), position=(x, y, z - 0.09))
        bench = Bench(fr3.model_copy(update={"fixed": (shelf,)}))
        bench.world.aim_fingers(width, 30)
        bench.run(1.0)
        outcomes.append(bench.finish(bench.move((0, 0, -0.055))))
    assert outcomes == [("succeeded", None), ("refused", "collision")]
