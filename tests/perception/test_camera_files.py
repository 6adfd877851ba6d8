import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from caprig.monitors.perception.camera_files import read_camera_file
from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Intrinsics

CAMERA = Intrinsics(640, 480, 610.5, 611.0, 321.0, 239.5)
K, D = [610.5, 0, 321, 0, 611, 239.5, 0, 0, 1], [0.1, -0.2, 0, 0, 0]
SIZE = {"width": 640, "height": 480}
OPEN3D = SIZE | {"intrinsic_matrix": [610.5, 0, 0, 0, 611, 0, 321, 239.5, 1]}
ECHO = f'header:\n  seq: 3\nheight: 480\nwidth: 640\ndistortion_model: "plumb_bob"\nD: {D}\nK: {K}\n'
ECHO += "binning_x: 0\nroi:\n  height: 0\n  width: 0\n---\n"
STREAM = """ Intrinsic of "{}" / 640x480 / {{Z16}}
  Width:      \t640
  Height:     \t480
  PPX:        \t321
  PPY:        \t239.5
  Fx:         \t{}
  Fy:         \t611
  Distortion: \tInverse Brown Conrady
  Coeffs:     \t0.1  \t-0.2  \t0  \t0  \t0
  FOV (deg):  \t55.3 x 42.9

"""
REALSENSE = {
    "fx": 610.5,
    "fy": 611,
    "ppx": 321,
    "ppy": 239.5,
    "coeffs": D,
    "model": "distortion.brown_conrady",
}
FILES = {
    "ROS 1 echo": (ECHO * 2, D, None),
    "ROS 2 echo": (ECHO.replace("D:", "d:").replace("K:", "k:"), D, None),
    "RealSense JSON": (json.dumps(SIZE | REALSENSE | {"depth_scale": 0.00025}), D, 0.00025),
    "RealSense listing": (STREAM.format("Depth", 385) + STREAM.format("Color", 610.5), D, None),
    "RealSense printed": ("[ 640x480  p[321 239.5]  f[610.5 611]  Brown Conrady [0.1 -0.2 0 0 0] ]", D, None),
    "RealSense Viewer": (
        "Frame Info: \nType,Color\nResolution x,640\nResolution y,480\n\nIntrinsic:,\n"
        "Fx,610.5\nFy,611\nPPx,321\nPPy,239.5\nDistorsion,Inverse Brown Conrady\n",
        [],
        None,
    ),
    "Open3D": (json.dumps(OPEN3D | {"depth_scale": 4000.0}, indent="\t"), [], 0.00025),
    "Open3D with a pose": (json.dumps({"extrinsic": [0] * 16, "intrinsic": OPEN3D}), [], None),
    "BOP camera": (
        json.dumps(SIZE | {"fx": 610.5, "fy": 611, "cx": 321, "cy": 239.5, "depth_scale": 1}),
        [],
        1e-3,
    ),
    "BOP scene": (json.dumps({"1": {"cam_K": [1] * 9}, "12": {"cam_K": K, "depth_scale": 0.1}}), [], 1e-4),
    "a bare matrix": ("6.105e+02 0 321\n0 611 239.5\n0 0 1\n", [], None),
}


def read(path, text=None, image="000012.png"):
    if text is not None:
        path.write_text(text)
    return read_camera_file(path, Path(image), (640, 480))


@pytest.mark.parametrize("writer", FILES)
def test_each_writer_gives_the_same_camera(tmp_path, writer):
    text, distortion, unit = FILES[writer]
    found = read(tmp_path / "camera", text)
    assert (found.intrinsics, found.distortion, found.depth_unit) == (CAMERA, distortion, pytest.approx(unit))


@pytest.mark.parametrize("suffix", ["yml", "xml", "json"])
def test_what_opencv_writes_is_read(tmp_path, suffix):
    storage = cv2.FileStorage(str(tmp_path / f"camera.{suffix}"), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 640)
    storage.write("camera_matrix", np.reshape(K, (3, 3)))
    storage.write("distortion_coefficients", np.reshape(D, (5, 1)))
    storage.release()
    found = read(tmp_path / f"camera.{suffix}")
    assert (found.intrinsics, found.distortion) == (CAMERA, pytest.approx(D))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no camera file"),
        ("<a><b></a>", "not well-formed"),
        (FILES["BOP scene"][0], "none for color.png"),
        (STREAM.format("Depth", 385), "no colour stream of 640x480"),
        (ECHO.replace("plumb_bob", "equidistant"), "rectify the images first"),
        (f"camera_matrix: {K}\ndist_coeffs: [0.1, 0, 0, 0]\nfisheye_model: 1", "rectify the images first"),
    ],
)
def test_a_file_that_cannot_be_used_says_why(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / "camera", text, "color.png")


@settings(max_examples=100, derandomize=True, deadline=None)
@given(
    st.sampled_from(list(FILES)), st.integers(0, 200), st.sampled_from(["", "[", "nan", "\n", ":", "{}", "-"])
)
def test_a_damaged_file_is_read_or_refused_by_name(tmp_path_factory, writer, at, damage):
    path, text = tmp_path_factory.getbasetemp() / "damaged", FILES[writer][0]
    try:
        assert read(path, text[:at] + damage + text[at + 3 :]).intrinsics.fx > 0
    except InputError as error:
        assert str(path) in str(error)


@pytest.mark.parametrize("text", [ECHO + ECHO, f"# wrist camera\n%YAML:1.0\n---\nK: {K}\n"])
def test_a_file_pasted_from_a_chat_is_read(tmp_path, text):
    (file := tmp_path / "camera.yaml").write_text(f"```yaml\n{text}```\n")
    assert read_camera_file(file, Path("color.png"), (640, 480)).intrinsics == CAMERA
