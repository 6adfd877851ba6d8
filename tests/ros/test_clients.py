"""The gate in front of a client that is not caprig's."""

import re
import signal

import numpy as np
import pytest
from live_rig import GATE, SIM, cell_file
from plain_client import PlainClient

from caprig.robot.model.cell import load_cell
from caprig.robot.ros import names

pytestmark = pytest.mark.ros
CELL = load_cell(cell_file("fr3"))
HOME = np.array(CELL.arm.home)
TURN = np.eye(7)[0]


def test_bad_goals_are_refused_with_their_reason_and_good_ones_run_or_are_cancelled(launch):
    from action_msgs.msg import GoalStatus
    from diagnostic_msgs.msg import DiagnosticArray

    cell, diagnostics = launch(), []
    cell.node.create_subscription(DiagnosticArray, "/diagnostics", lambda m: diagnostics.extend(m.status), 50)
    client = PlainClient(cell, CELL)
    assert "disarmed" in client.result(client.send(HOME + 0.1 * TURN, 2.0)).error_string
    bad = {
        "finite values": (HOME * np.nan, 2.0),
        "joint speed": (HOME + 0.5 * TURN, 0.1),
        "workspace": (HOME + 1.5 * TURN, 9.0),
    }
    assert cell.call(names.ARM).success
    for rule, goal in bad.items():
        result = client.result(client.send(*goal))
        assert (result.error_code, rule in result.error_string) == (result.INVALID_GOAL, True), (
            result.error_string
        )
    cell.until(lambda: cell.entries("at rest"))
    assert cell.truth()["goals"] == 0
    assert [entry["refusal"]["rule"] for entry in cell.entries("refused", "stopped")] == [
        "disarmed",
        *bad,
        "refusal budget",
    ]
    cell.until(lambda: any(s.level == s.ERROR and "refusal budget" in s.message for s in diagnostics))
    assert cell.call(names.RESET).success
    assert cell.call(names.ARM).success
    assert client.result(client.send(HOME + 0.3 * TURN, 2.0)).error_code == 0
    assert np.allclose(cell.truth()["positions"], HOME + 0.3 * TURN, atol=0.004)
    sent = client.send(HOME - 0.5 * TURN, 4.0)
    cell.pause(1.2)
    client.cancel()
    client.result(sent)
    assert sent.result().status == GoalStatus.STATUS_CANCELED
    assert cell.truth()["positions"][0] > -0.2
    assert cell.entries("ended")[-1]["details"] == {"outcome": "cancelled"}
    assert client.result(client.send(HOME, 2.0)).error_code == 0
    subscribers = cell.node.get_subscriptions_info_by_topic(f"{CELL.live.controller}/_action/status")
    assert [end.node_name for end in subscribers] == [names.GATE]


def test_a_driver_that_freezes_whole_and_wakes_up_does_not_resume(launch):
    cell = launch()
    client = PlainClient(cell, CELL)
    assert cell.call(names.ARM).success
    sent = client.send(HOME + 0.8 * TURN, 4.0)
    cell.pause(1.5)
    cell.processes[SIM].send_signal(signal.SIGSTOP)
    since = cell.clock.time()
    try:
        assert "joint states" in client.result(sent).error_string
    finally:
        cell.processes[SIM].send_signal(signal.SIGCONT)
    cell.until(lambda: cell.entries("at rest"))
    assert cell.entries("stop not confirmed")
    assert cell.truth()["last_moved"] - since < 0.7
    assert max(map(float, re.findall(r"fell ([\d.]+) s behind real time", cell.output(SIM)))) > 1.0
    assert re.search(r"the age of the joint readings is [\d.]+ s", cell.output(GATE))


def test_the_gate_and_the_doctor_name_each_setting_that_forbids_arming(launch):
    from caprig.cap.deploy.doctor.examine import examine_cell

    cell = launch(cell=cell_file("ur5e"))
    wrongs = [
        ("speed_slider", 60.0, 100.0, "slider to 100%"),
        ("clock_skew", -0.015, 0.0, "chrony"),
        ("controller_active", False, True, "set_controller_state"),
        ("blends_goals", True, False, "allow_trajectory_replacement false"),
        ("frame_loss", 0.45, 0.0, "FASTRTPS_DEFAULT_PROFILES_FILE"),
    ]
    cell.set(**{name: wrong for name, wrong, _, _ in wrongs})
    found = examine_cell(cell.node, load_cell(cell_file("ur5e")))
    problems = " ".join(remark.message for remark in found if remark.level == "problem")
    for name, _, right, setting in [wrongs[k] for k in (0, 2, 3, 1, 4)]:
        assert setting in problems
        cell.pause(0.7)
        answer = cell.call(names.ARM)
        assert (answer.success, setting in answer.message) == (False, True), answer.message
        cell.set(**{name: right})
    cell.until(lambda: cell.pause(0.5) or cell.call(names.ARM).success, 15)


def test_a_gripper_that_never_answers_stops_the_run(launch):
    cell = launch(fault="mute-gripper")
    code, said = cell.command("jog", "close", "--cell", cell_file("fr3"))
    assert (code, "the time of the gripper's move" in " ".join(said.split())) == (1, True), said
    assert cell.entries("stop not confirmed")
    assert not cell.call(names.RESET).success


def test_a_simulated_cell_will_not_run_beside_other_drivers(launch):
    cell = launch()
    first, second = cell.processes[SIM], cell.start(SIM)
    cell.until(lambda: 2 in (first.poll(), second.poll()))
    assert "served by other drivers" in cell.output(SIM)
