"""Units, colours and kinds, as people write them."""

import math

import pytest
from staging import scene_of, world_of

from caprig.monitors.conditions.naming import matching
from caprig.robot.errors import InputError
from caprig.robot.model.cell import CELLS, built_in_cell, load_cell
from caprig.robot.objects.parts import COLORS, rgb_of
from caprig.sim.scene.scene import load_scene


@pytest.fixture
def entry(tmp_path):
    def read(*lines):
        (path := tmp_path / "scene.yaml").write_text(
            "objects:\n  - " + "\n    ".join(["name: thing", *lines])
        )
        return load_scene(path).objects[0]

    return read


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("size: 40 mm", "size: 0.04"),
        ("size: [4cm, 0.03 m, 1.5 in]", "size: [0.04, 0.03, 0.0381]"),
        ("size: {min: 25 MM, max: 0.04}", "size: {min: 0.025, max: 0.04}"),
        ("position: [50 cm, {choices: [-100 mm, 1e-1]}]", "position: [0.5, {choices: [-0.1, 0.1]}]"),
        ("region: {x: [40 cm, 60 cm], y: [0, 1 cm]}", "region: {x: [0.4, 0.6], y: [0, 0.01]}"),
        ("yaw: [-90 deg, 90°]", f"yaw: [{-math.pi / 2}, {math.pi / 2}]"),
        ("rpy: [180 degrees, 0, 1 rad]", f"rpy: [{math.pi}, 0, 1]"),
        ("mass: 200 g", "mass: 0.2"),
    ],
)
def test_a_value_with_its_unit_is_the_plain_number(entry, written, plain):
    rest = ["shape: box"] + ["size: 0.04"] * (not plain.startswith("size"))
    assert entry(written, *rest) == entry(plain, *rest)


def test_a_cell_takes_units(tmp_path):
    text = (CELLS / "built_in.yaml").read_text().replace("[1.06, 0, 0.73]", "[106 cm, 0 mm, 730mm]")
    (path := tmp_path / "cell.yaml").write_text(text.replace("speed: 1.0", "speed: 1000 mm/s"))
    assert "730mm" in path.read_text() and load_cell(path) == built_in_cell()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("yaw: 40 mm", "'40 mm' is not an angle"),
        ("position: [0.5, 3 deg]", "'3 deg' is not a length"),
        ("position: [0.5, '1,5 cm']", "decimal point"),
        ("rpy: [0, 90, 0]", "90 degrees is 1.571"),
        ("rpy: upright", "or any"),
        ("friction: 1 kg", "takes no unit"),
        ("color: #ff0000", "Quote it: '#ff0000'"),
        ("color: ['#00f', #F00]", "Quote it: '#F00'"),
        ("color: '#ff00'", "is not a colour"),
        ("color: turquise", "Did you mean 'turquoise'"),
    ],
)
def test_a_wrong_value_gets_its_line_and_cause(entry, line, message):
    with pytest.raises(InputError, match=f"line 3: .*{message}"):
        entry(line, "shape: box", "size: 0.04")


@pytest.mark.parametrize(
    ("color", "rgb"),
    [
        ("Light Blue", (173, 216, 230)),
        ("darkslategrey", (47, 79, 79)),
        ("'#FF8000'", (255, 128, 0)),
        ("'#0f0' # color: #123", (0, 255, 0)),
    ],
)
def test_css_and_hex_colours(entry, color, rgb):
    (name,) = entry("shape: box", "size: 0.04", f"color: {color}").colors
    assert [round(255 * share) for share in rgb_of(name)] == list(rgb)
    assert rgb_of("green") == COLORS["green"] != (0, 128 / 255, 0)


def test_every_block_is_found_however_it_is_labelled():
    blocks = ["red block", "block A", "block_2", "pink block (small)", "Block-7", "block3", "block #4"]
    blocks += ["block, large", "block of wood", "block left", "block II", "block no. 5", "积木 block"]
    others = ["block holder", "big orange", "7"]
    scene = scene_of(*({"name": name, "shape": "sphere", "size": 0.02} for name in blocks + others))
    truth = world_of(scene).truth()
    assert [thing.name for thing in matching(truth.values(), "block")] == blocks
    assert [truth[name].kind for name in others] == ["holder", "orange", "ball"]
