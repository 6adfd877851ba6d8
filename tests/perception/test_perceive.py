import argparse
import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

from caprig.cap.cli.perception.perceive import run
from caprig.monitors.perception.recording import read_recording
from caprig.robot.errors import InputError

REAL = Path(__file__).resolve().parents[3] / "shared" / "rgbd"
CAMERA = """\
image_width: 320
image_height: 190
camera_matrix: {rows: 3, cols: 3, data: [308, 0, 159.5, 0, 308, 69.5, 0, 0, 1]}
distortion_model: plumb_bob
distortion_coefficients: {rows: 1, cols: 5, data: [0, 0, 0, 0, 0]}
projection_matrix: {rows: 3, cols: 4, data: [308, 0, 159.5, 0, 0, 308, 69.5, 0, 0, 0, 1, 0]}
"""


@pytest.fixture(scope="module")
def raw(shoot):
    return shoot(
        {"name": "green bowl", "shape": "bowl", "size": [0.14, 0.14, 0.04], "position": [0.6, -0.15]},
        {"name": "red block", "shape": "box", "size": 0.04, "on_top_of": "green bowl"},
        {"name": "blue block", "shape": "box", "size": 0.05, "position": [0.6, 0.15]},
        {"name": "yellow block", "shape": "box", "size": 0.03, "on_top_of": "blue block"},
    ).raw


@pytest.fixture
def files(raw, tmp_path):
    """A simulated frame as a recording, cropped so that the arm's base is out of it."""
    depth = raw.depth[50:].copy()
    depth[:45] = 0
    Image.fromarray(raw.color[50:]).save(tmp_path / "color.png")
    Image.fromarray(np.rint(depth * 1000).astype(np.uint16)).save(tmp_path / "depth.png")
    (tmp_path / "camera.yaml").write_text(CAMERA)
    paths = {name: tmp_path / f"{name}.png" for name in ("color", "depth", "labels")}
    return argparse.Namespace(**paths, camera=tmp_path / "camera.yaml", json=True)


def perceived(arguments, capsys):
    assert run(arguments) == 0
    document = json.loads(capsys.readouterr().out)
    assert document["version"] == 1
    return document["objects"]


def test_json_and_labels_tell_what_is_on_and_in_what(files, capsys):
    found = {one["name"]: one for one in perceived(files, capsys)}
    assert {name: (one["on"], one["inside"]) for name, one in found.items()} == {
        "green bowl": ("table", None),
        "red block": (None, found["green bowl"]["label"]),
        "blue block": ("table", None),
        "yellow block": (found["blue block"]["label"], None),
    }
    areas = np.bincount(np.asarray(Image.open(files.labels)).ravel())[1:]
    assert areas.tolist() == [one["pixels"] for one in found.values()]


def test_the_table_is_in_words(files, capsys):
    files.json = False
    assert run(files) == 0
    line = next(line for line in capsys.readouterr().out.splitlines() if "red block" in line)
    assert "in " in line and "green bowl" in line


@pytest.mark.parametrize(("name", "per_metre"), [("d.npy", 1), ("d.npy", 1000), ("d.tiff", 1)])
def test_float_depth_is_in_metres_or_in_the_unit_given(files, name, per_metre):
    expected = read_recording(files.color, files.depth, files.camera).frame.depth
    depth = np.asarray(Image.open(files.depth)).astype(np.float32) / np.float32(1000 / per_metre)
    depth[depth == 0] = np.nan
    files.depth = files.depth.with_name(name)
    if name.endswith(".npy"):
        np.save(files.depth, depth)
    else:
        Image.fromarray(depth).save(files.depth)
    unit = None if per_metre == 1 else 1 / per_metre
    assert read_recording(files.color, files.depth, files.camera, unit).frame.depth == pytest.approx(expected)


def test_quarter_millimetres_are_refused_until_the_unit_is_given(files, capsys):
    expected = perceived(files, capsys)
    Image.fromarray(np.asarray(Image.open(files.depth)) * np.uint16(4)).save(files.depth)
    with pytest.raises(InputError, match=r"unit of 0.001 m.*--depth-unit, perhaps 0.00025"):
        run(files)
    files.depth_unit = 0.00025
    assert perceived(files, capsys) == expected
    files.depth_unit = None
    files.camera.write_text(CAMERA + "depth_scale: 0.25")
    assert perceived(files, capsys) == expected


def test_a_distorted_recording_is_rectified_and_labelled_in_its_own_pixels(files, capsys):
    expected = {one["name"]: one["position"] for one in perceived(files, capsys)}
    matrix, lens = np.array([[308, 0, 159.5], [0, 308, 69.5], [0, 0, 1]]), np.array([-0.4, 0, 0, 0, 0])
    x, y = cv2.initInverseRectificationMap(matrix, lens, np.eye(3), matrix, (320, 190), cv2.CV_32FC1)
    for path in (files.color, files.depth):
        Image.fromarray(cv2.remap(np.asarray(Image.open(path)), x, y, cv2.INTER_NEAREST)).save(path)
    files.camera.write_text(CAMERA.replace("[0, 0, 0, 0, 0]", "[-0.4, 0, 0, 0, 0]"))
    found = {one["name"]: one for one in perceived(files, capsys)}
    assert found["blue block"]["position"] == pytest.approx(expected["blue block"], abs=0.006)
    blue = np.asarray(Image.open(files.color))[
        np.asarray(Image.open(files.labels)) == found["blue block"]["label"]
    ]
    assert (blue[:, 2] > 2 * blue[:, 0].astype(int)).mean() > 0.85


def swap(files):
    files.color, files.depth = files.depth, files.color


def pickled(files):
    files.depth = files.depth.with_suffix(".npy")
    np.save(files.depth, np.array([{}]))


def depth_of(values):
    return lambda files: Image.fromarray(values).save(files.depth)


def changed(name, change):
    def spoil(files):
        path = getattr(files, name)
        Image.fromarray(change(np.asarray(Image.open(path)))).save(path)

    return spoil


def camera_with(old, new):
    return lambda files: files.camera.write_text(CAMERA.replace(old, new, 1))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda files: files.color.unlink(), "Cannot read .*color.png: No such file"),
        (lambda files: files.depth.write_text("depth"), "depth.png is not an image"),
        (lambda files: files.depth.write_bytes(files.depth.read_bytes()[:900]), "Cannot read .*depth.png"),
        (swap, "colour image first"),
        (pickled, "not a complete NumPy array"),
        (depth_of(np.full((190, 320), 90, np.uint8)), "16-bit"),
        (depth_of(np.full((48, 64), 900, np.uint16)), "is 320x190 but .* is 64x48"),
        (depth_of(np.zeros((190, 320), np.uint16)), "no depth readings"),
        (depth_of(np.full((190, 320), 40_000, np.uint16)), "a scene 40 m away"),
        (lambda files: setattr(files, "depth_unit", float("nan")), "--depth-unit is in metres"),
        (lambda files: setattr(files, "depth_unit", 1000.0), "--depth-unit is in metres"),
        (changed("color", lambda image: np.roll(image, 22, axis=1)), "disagree.*shifted by about 2. pixels"),
        (changed("depth", lambda image: image[:, ::-1]), "disagree.*mirrored"),
        (camera_with("320", "640"), "for 640x190 images, not 320x190"),
        (camera_with("[308, ", "["), "9 numbers, not 8"),
        (camera_with("[308, ", "[0, "), "in pixels"),
        (camera_with("camera_matrix", "matrix"), "camera_matrix is missing"),
        (lambda files: setattr(files, "labels", files.depth), "would overwrite"),
        (lambda files: setattr(files, "labels", files.depth.with_suffix(".jpg")), "must end in .png"),
    ],
)
def test_bad_input_gives_one_message(files, spoil, message):
    spoil(files)
    with pytest.raises(InputError, match=message):
        run(files)


@pytest.mark.slow
@pytest.mark.rgbd
@pytest.mark.skipif(not REAL.is_dir(), reason="the real frames are absent")
@pytest.mark.parametrize("name", ["000000", "000002", "000004", "000007"])
def test_real_objects_are_found(name, tmp_path, capsys):
    images = {kind: REAL / f"{name}-{kind}.png" for kind in ("color", "depth")}
    arguments = argparse.Namespace(
        **images, camera=REAL / "camera.yaml", labels=tmp_path / "l.png", json=True
    )
    found = {one["label"]: one for one in perceived(arguments, capsys)}
    image = np.asarray(Image.open(arguments.labels))
    spots = json.loads((REAL / "objects.json").read_text())[name]
    labels = {thing: int(image[y, x]) for thing, (x, y) in spots.items()}
    assert len(set(labels.values()) - {0}) == len(spots)
    assert len(found) == len(spots)
    if name == "000002":
        assert found[labels["soup can"]]["on"] == labels["meat tin"]
        assert found[labels["small can"]]["inside"] == labels["green bowl"]
