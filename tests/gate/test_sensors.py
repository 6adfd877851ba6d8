import json
from types import SimpleNamespace

import numpy as np
import pytest
from live_rig import cell_file

from caprig.robot.errors import InputError
from caprig.robot.model.cell import load_cell
from caprig.robot.ros.gate.audit import Audit, Entry
from caprig.robot.ros.images import color_of, depth_of, lens_of
from caprig.robot.ros.readings import JointMessage, JointReadings
from caprig.robot.safety.rules import Refusal


def image(pixels, encoding, padding=0, big=False):
    rows = np.pad(pixels.reshape(len(pixels), -1).view(np.uint8), ((0, 0), (0, padding)))
    size = {"height": pixels.shape[0], "width": pixels.shape[1], "step": rows.shape[1]}
    return SimpleNamespace(data=rows.tobytes(), encoding=encoding, is_bigendian=big, **size)


def test_joints_are_matched_by_name_across_messages_and_old_ones_are_ignored():
    cell = load_cell(cell_file("ur5e"))
    readings, names, topic = JointReadings(cell), cell.joint_names, "/joint_states"
    for stamp, value in ((10.0, 0.0), (10.1, 1.0), (9.0, 7.0)):
        readings.take(
            JointMessage(topic, stamp, [*names[:2:-1], "other"], [value + 5, value + 4, value + 3, 9])
        )
        assert stamp != 10.0 or "shoulder_pan_joint" in readings.against(stamp).what
        readings.take(JointMessage(topic, stamp, names[:3], [value, value + 1, value + 2]))
        readings.take(JointMessage("/gripper/joint_states", stamp, [cell.live.gripper.joint], [0.4]))
    state = readings.state()
    assert state.positions.tolist() == [1, 2, 3, 4, 5, 6]
    assert np.allclose(state.velocities, 10)
    assert (state.time, state.width, state.efforts) == (10.1, 0.0453, None)
    assert readings.positions_at(10.05)[0] == pytest.approx(0.5)
    assert [bool(readings.against(now)) for now in (10.0, 10.1, 10.2, 10.3)] == [True, False, False, True]


def test_a_slow_copy_of_the_arms_joints_is_not_read():
    cell = load_cell(cell_file("xarm6"))
    readings = JointReadings(cell)
    readings.take(JointMessage("/xarm/joint_states", 1.0, cell.joint_names, [0.1] * 6))
    readings.take(JointMessage("/joint_states", 1.05, [*cell.joint_names, "drive_joint"], [0.0] * 7))
    assert (readings.state().positions.tolist(), readings.width) == ([0.1] * 6, 0.084)


def test_every_depth_encoding_gives_metres():
    millimetres = np.array([[0, 750, 65535], [1200, 1, 2]], np.uint16)
    metres = np.array([[np.nan, 0.75, np.inf], [1.2, 0.001, 0.002]], np.float32)
    for message in (
        image(millimetres, "16UC1"),
        image(millimetres.astype(">u2"), "16UC1", padding=3, big=True),
        image(metres, "32FC1"),
    ):
        assert np.allclose(depth_of(message), [[0, 0.75, 0], [1.2, 0.001, 0.002]])


def test_every_colour_encoding_gives_rgb():
    for encoding, pixel in {
        "rgb8": [1, 2, 3],
        "bgr8": [3, 2, 1],
        "rgba8": [1, 2, 3, 9],
        "bgra8": [3, 2, 1, 9],
    }.items():
        assert color_of(image(np.array([[pixel] * 2], np.uint8), encoding, padding=2)).tolist() == [
            [[1, 2, 3]] * 2
        ]


def test_images_that_cannot_be_read_say_why():
    with pytest.raises(InputError, match="yuv422"):
        color_of(image(np.zeros((2, 2, 2), np.uint8), "yuv422"))
    with pytest.raises(InputError, match="bytes"):
        depth_of(image(np.zeros((2, 2), np.uint16), "32FC1"))
    with pytest.raises(InputError, match="no calibration"):
        lens_of(SimpleNamespace(k=[0] * 9, width=640, height=480), 320)


def test_a_real_cameras_image_is_shrunk_with_its_optics():
    info = SimpleNamespace(k=[616, 0, 330, 0, 614, 236], d=[0] * 5, width=640, height=480)
    depth = np.ones((480, 640), np.float32)
    depth[100:104, 400:404] = 0.5
    frame = lens_of(info, 320).rectified(np.zeros((480, 640, 3), np.uint8), depth)
    column, row = np.rint(frame.intrinsics.project(np.array([[(402 - 330) / 616, (102 - 236) / 614, 1]]))[0])
    assert (frame.depth.shape, frame.depth[int(row), int(column)]) == ((240, 320), 0.5)


def test_the_log_is_only_appended_to_and_survives_a_torn_line(tmp_path):
    (path := tmp_path / "gate.jsonl").write_text('{"version": 1, "event": "earl')
    refusal = Refusal("tracking", "a joint's error", float("nan"), 0.04, "rad", "")
    assert Audit(path).append(Entry(1.0, "stopped", "stopped", refusal=refusal))
    assert Audit(path).append(Entry(2.0, "started", "disarmed"))
    torn, *lines = path.read_text().splitlines()
    assert torn.endswith("earl")
    assert [json.loads(line, parse_constant=pytest.fail)["event"] for line in lines] == ["stopped", "started"]
