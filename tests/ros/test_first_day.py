"""doctor, jog and perceive. benchmarks/matrices has calibrate, which takes minutes."""

import numpy as np
import pytest
import yaml
from live_rig import cell_file

from caprig.robot.model.cell import load_cell
from caprig.sim.scene.scene import load_scene

pytestmark = pytest.mark.ros


def edited(path, folder, change):
    data = yaml.safe_load(path.read_text())
    change(data)
    (own := folder / "edited.yaml").write_text(yaml.safe_dump(data))
    return own


def examined(cell, path):
    """What is not ok, by subject."""
    from caprig.cap.deploy.doctor.examine import examine_cell

    found = {}
    for finding in examine_cell(cell.node, load_cell(path)):
        if finding.level != "ok":
            found[finding.subject] = found.get(finding.subject, "") + finding.message
    return found


@pytest.mark.parametrize("name", ["ur5e"])
def test_a_shipped_cell_is_healthy_and_its_gripper_jogs(launch, name):
    cell = launch(cell=cell_file(name))
    code, said = cell.command("doctor", "--cell", cell_file(name))
    assert (code, {line.split()[0] for line in said.splitlines()}) == (0, {"ok"}), said
    assert cell.command("jog", "close", "--cell", cell_file(name))[0] == 0
    assert cell.truth()["width"] < 0.001
    cell.set(fault="error")
    code, said = cell.command("jog", "open", "--cell", cell_file(name))
    assert (code, ("cancelled" if name == "xarm6" else "aborted") in said) == (1, True), said


@pytest.mark.sample(0)
def test_the_doctor_names_what_the_cell_file_has_wrong(launch, tmp_path):
    def mistakes(data):
        data["drivers"]["joints"][0] = "left_joint1"
        data["drivers"]["controller"] = "/arm_controller/follow_joint_trajectory"
        data["drivers"]["gripper"]["type"] = "ParallelGripperCommand"
        data["camera"]["position"][2] += 0.025

    cell = launch()
    found = examined(cell, edited(cell_file("fr3"), tmp_path, mistakes))
    assert "No joint is named left_joint1" in found["joint states"]
    assert "Actions here" in found["controller"]
    assert "is a GripperCommand action" in found["gripper"]
    assert "caprig calibrate" in found["table"]
    assert "calibration, drivers" in found["gate"]
    path = edited(cell_file("fr3"), tmp_path, lambda data: data["drivers"]["camera"].update(depth="/depth"))
    code, said = cell.command("doctor", "--cell", path)
    assert (code, "Nothing publishes /depth" in said, "aligned_depth_to_color" in said) == (1, True, True)


@pytest.mark.sample(0)
def test_the_doctor_names_what_the_drivers_have_wrong(launch, tmp_path):
    from control_msgs.action import FollowJointTrajectory
    from rclpy.action import ActionClient
    from rclpy.qos import qos_profile_sensor_data
    from sensor_msgs.msg import Image

    cell, drivers = launch(), load_cell(cell_file("fr3")).live
    ActionClient(cell.node, FollowJointTrajectory, drivers.controller)
    cell.set(clock_skew=0.4)
    found = examined(cell, cell_file("fr3"))
    assert "ahead of this computer's clock" in found["joint states"]
    assert "past the gate: test_bench" in found["controller"]
    cell.set(clock_skew=0.0)
    relay, changes = (
        cell.node.create_publisher(Image, "/depth", qos_profile_sensor_data),
        {"every": 1, "seen": 0},
    )

    def spoil(image):
        changes["seen"] += 1
        if changes["seen"] % changes["every"] == 0:
            metres = np.frombuffer(image.data, "<u2").astype("<f4")
            image.data, image.encoding, image.step = metres.tobytes(), "32FC1", 4 * image.width
            image.header.frame_id = "camera_depth_optical_frame"
            relay.publish(image)

    cell.node.create_subscription(Image, drivers.camera.depth, spoil, 2)
    path = edited(cell_file("fr3"), tmp_path, lambda data: data["drivers"]["camera"].update(depth="/depth"))
    found = examined(cell, path)["camera"]
    assert "not aligned" in found
    assert "units are wrong" in found
    changes["every"] = 5
    assert "QoS is best effort" in examined(cell, path)["camera"]


@pytest.mark.sample(0)
def test_a_gated_motion_identifies_the_arms_dynamics(launch, tmp_path):
    (own := tmp_path / "cell.yaml").write_text(cell_file("fr3").read_text())
    cell = launch()
    code, said = cell.command("calibrate", "--dynamics", "--cell", own, typed="go\n")
    assert code == 0, said
    found = load_cell(own)
    assert found.dynamics.friction == pytest.approx(found.arm.friction, rel=0.4)
    assert found.dynamics.loads[-1][0] == pytest.approx(0, abs=0.2)
    assert np.allclose(cell.truth()["positions"], found.arm.home, atol=0.015)


@pytest.mark.sample(0)
def test_perceive_saves_the_table_from_a_full_size_camera(launch, tmp_path):
    cell, path = launch(image_scale=2), cell_file("fr3")
    truth = cell.truth()["objects"]
    assert cell.command("perceive", "--cell", path, "--save-scene", tmp_path / "table.yaml")[0] == 0
    saved = {
        entry.name: [axis.min for axis in entry.position]
        for entry in load_scene(tmp_path / "table.yaml").objects
    }
    assert saved.keys() == truth.keys()
    assert all(np.allclose(saved[name], truth[name], atol=0.008) for name in truth)
