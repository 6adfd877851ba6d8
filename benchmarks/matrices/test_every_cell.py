# ruff: noqa: F811
"""Each shipped cell, camera mount and cause of a stop under real rclpy, where CI takes a few."""

import json

import numpy as np
import pytest
from live_rig import EXECUTOR, GATE, cell_file
from ros import test_first_day as first_day
from ros import test_stops as stops
from ros.conftest import _ros, certified, deploy, launch, moving, wrist_cell  # noqa: F401
from ros.test_deploy import completes

from caprig.robot.geometry.transforms import rotation_vector
from caprig.robot.model.cell import load_cell

pytestmark = pytest.mark.ros


def test_a_ur5e_with_split_joint_states(deploy):
    completes(deploy("ur5e", engine="pybullet", joint_order="split", seed=1))


def test_an_xarm6_with_float_depth_and_shuffled_joint_states(deploy):
    completes(deploy("xarm6", depth_encoding="32FC1", joint_order="shuffled", seed=2))


def test_a_wrist_camera_asks_before_it_surveys(deploy, wrist_cell):
    cell = deploy(wrist_cell, engine="pybullet", seed=3)
    completes(cell)
    assert "look over the table" in cell.output(EXECUTOR)


def test_at_the_terminal_only_go_starts_the_arm(deploy, certified, tmp_path):
    cell, folder = deploy(), certified(cell_file("fr3"))
    code, said = cell.command("deploy", folder, "--out", tmp_path / "first", typed="no\n")
    assert (code, cell.truth()["goals"]) == (1, 0), said
    assert cell.command("jog", "close", "--cell", cell_file("fr3"))[0] == 0
    code, said = cell.command("deploy", folder, "--out", tmp_path / "second", typed="go\ngo\n")
    assert (code, cell.truth()["success"]) == (0, True), said
    assert "open its gripper" in said


@pytest.mark.parametrize("fault", ["freeze-joints", "lose-camera"])
def test_sensors_that_stop_before_the_go(deploy, fault):
    cell = deploy()
    cell.start(EXECUTOR)
    assert cell.is_asking()
    cell.set(fault=fault)
    cell.pause(0.5)
    assert cell.give_go()
    assert (cell.exit_code(EXECUTOR), cell.truth()["goals"]) == (1, 0)
    assert "Traceback" not in cell.output(EXECUTOR)


@pytest.mark.parametrize("name", ["fr3", "xarm6"])
def test_healthy_cells(launch, name):
    first_day.test_a_shipped_cell_is_healthy_and_its_gripper_jogs(launch, name)


@pytest.mark.parametrize("victims", [[EXECUTOR], [EXECUTOR, GATE]], ids=" and ".join)
def test_killed_processes(moving, victims):
    stops.test_killed_processes(moving, victims)


def test_ctrl_c_at_the_gate(moving):
    stops.test_ctrl_c(moving, GATE)


@pytest.mark.parametrize("fault", stops.CAUSES)
def test_faults_in_mid_motion(moving, fault):
    stops.test_a_fault_in_mid_motion(moving, fault)


def test_jog_hovers_over_an_object_and_goes_home(launch):
    cell, path = launch(), cell_file("fr3")
    truth = cell.truth()["objects"]
    code, said = cell.command("jog", "hover", "red", "block", "--cell", path, "--json")
    assert code == 0, said
    assert np.allclose(json.loads(said[said.index("{") :])["tool"][:2], truth["red block"][:2], atol=0.008)
    assert cell.command("jog", "home", "--cell", path)[0] == 0
    assert np.allclose(cell.truth()["positions"], load_cell(path).arm.home, atol=0.012)
    assert cell.command("jog", "hover", "mug", "--cell", path)[0] == 2


@pytest.mark.parametrize("mount", ["fixed", "wrist"])
def test_calibrate_finds_the_camera(launch, tmp_path, wrist_cell, mount):
    def misplace(data):
        data["camera"]["position"] = (np.array(data["camera"]["position"]) + 0.01).tolist()

    true = wrist_cell if mount == "wrist" else cell_file("fr3")
    cell, own = (
        launch(cell=true, board="true", image_scale=2, without=[GATE]),
        first_day.edited(true, tmp_path, misplace),
    )
    cell.start(GATE, f"--cell={own}")
    code, said = cell.command("calibrate", "--cell", own, typed="go\n")
    assert (code, "Residual" in said) == (0, True), said
    found, wanted = (load_cell(path).camera.T_mount_camera for path in (own, true))
    assert np.linalg.norm(found[:3, 3] - wanted[:3, 3]) < 0.004
    assert np.linalg.norm(rotation_vector(found[:3, :3] @ wanted[:3, :3].T)) < np.radians(0.4)
    assert (tmp_path / "edited.yaml.1.bak").exists()
