from dataclasses import replace
from functools import cache
from io import BytesIO

import numpy as np
import pytest
from calibration_views import collect, pose_error
from PIL import Image

from caprig.monitors.calibration.board import PICTURE_SIZE, board_picture, find_board, printable_board
from caprig.monitors.calibration.cell_text import recalibrated
from caprig.monitors.calibration.hand_eye import Calibration, CalibrationError, calibrate
from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Frame, Intrinsics
from caprig.robot.geometry.transforms import looking_at, rotation_from_vector, rotation_z, transform
from caprig.robot.model.cell import CELLS, load_cell
from caprig.sim.sensors.board import paint_board

LENS = Intrinsics(640, 480, 600, 600, 322, 236)
CALIBRATION = Calibration(looking_at((1, 0.1, 0.7), (0.5, 0, 0)), LENS, 0.1, 0.1, (), (), None)


@cache
def views_of(on_wrist):
    return collect(on_wrist, 5000, count=11)


@pytest.mark.parametrize("on_wrist", [pytest.param(False, marks=pytest.mark.slow), True])
def test_the_pose_is_found_despite_a_bad_view(on_wrist):
    views, true = views_of(on_wrist)
    blank = replace(views[0][0], color=np.zeros((480, 640, 3), np.uint8))
    result = calibrate([(views[3][0], views[4][1]), *views, (blank, views[0][1])], on_wrist)
    millimetres, degrees = pose_error(result.T_mount_camera, true)
    assert millimetres < 1 and degrees < 0.1 and result.dropped == (0,) and result.used == tuple(range(1, 12))
    assert 0 < result.residual_mm < 1 and 0 < result.residual_pixels < 0.3


@pytest.mark.slow
def test_views_that_cannot_tell_are_refused():
    views, _ = views_of(False)
    with pytest.raises(CalibrationError, match="found in 5 of 5 views, and it takes 8"):
        calibrate(views[:5], False)
    with pytest.raises(CalibrationError, match="turned too little"):
        calibrate(
            [(views[0][0], views[0][1] @ transform(rotation=rotation_z(n / 9))) for n in range(9)], False
        )
    with pytest.raises(CalibrationError, match="mount"):
        calibrate(views, True)
    with pytest.raises(CalibrationError, match=r"depth images, the board's squares are 30\.0 mm, not 32"):
        calibrate(views, False, square=0.032)
    without_depth = [(replace(frame, depth=frame.depth * 0), pose) for frame, pose in views]
    with pytest.raises(CalibrationError, match=r"own moves, the board's squares are 30\.0 mm, not 31"):
        calibrate(without_depth, False, square=0.031)


def test_the_painted_board_is_where_it_was_put_and_behind_what_is_nearer():
    depth = np.full((480, 640), 1.0, np.float32)
    depth[:, :290] = 0.3
    frame = Frame(np.full((480, 640, 3), 99, np.uint8), depth, LENS)
    pose = transform((0.02, 0.01, 0.5), rotation_from_vector((0.3, -0.2, 0.1)))
    painted = paint_board(frame, board_picture(), PICTURE_SIZE, pose)
    assert (painted.color[:, :290] == 99).all() and (frame.color == 99).all()
    found = find_board(painted)
    assert pose_error(found.T_camera_board, pose)[0] < 1 and found.depth_ratio == pytest.approx(1, abs=0.005)
    back = pose @ transform(rotation=rotation_from_vector((np.pi, 0, 0)))
    assert find_board(paint_board(frame, board_picture(), PICTURE_SIZE, back)) is None


def test_the_page_is_at_true_scale():
    page = Image.open(BytesIO(printable_board(".PNG")))
    small = np.array(page.convert("RGB").reduce(5))
    found = find_board(Frame(small, np.zeros(small.shape[:2], np.float32), LENS))
    assert np.ptp(found.pixels, axis=0) * 5 / page.info["dpi"] * 25.4 == pytest.approx([120, 90], abs=0.2)
    assert b"/MediaBox [ 0 0 595.27" in printable_board(".pdf")
    with pytest.raises(InputError, match="pdf"):
        printable_board(".doc")


BLOCK_STYLE = """camera:  # by the door
  Position:
    - 1.0  # é
    - 0
    - 0.7
  quaternion: null
  look-at:
    - 0.5
    - 0
    - 0  # the table
  width: 320
  height: 240
  focal_length: '308'  # pixels
"""


@pytest.mark.parametrize(("mark", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
@pytest.mark.parametrize("camera", [None, BLOCK_STYLE])
def test_only_the_calibration_changes_in_a_cell_file(tmp_path, cell, camera, mark, newline):
    lines = (CELLS / "built_in.yaml").read_text().splitlines(keepends=True)
    text = "# ours\n" + "".join(camera if camera and line.startswith("camera") else line for line in lines)
    new = recalibrated(mark + text.replace("\n", newline), CALIBRATION)
    assert new.startswith(mark) and new.count("\n") == new.count(newline)
    (tmp_path / "cell.yaml").write_bytes(new.encode())
    loaded = load_cell(tmp_path / "cell.yaml")
    assert np.allclose(loaded.camera.T_mount_camera, CALIBRATION.T_mount_camera, atol=1e-5)
    assert loaded.camera.focal_length == 300 and loaded.model_copy(update={"camera": cell.camera}) == cell
    assert new.count("#") == text.count("#") and recalibrated(new, CALIBRATION) == new


def test_a_shared_value_is_not_overwritten():
    text = BLOCK_STYLE.replace("Position:", "Position: &spot") + "fixed: [{position: *spot}]"
    with pytest.raises(InputError, match="anchor"):
        recalibrated(text, CALIBRATION)
