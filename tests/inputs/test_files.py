"""Files as people write them: the clean result, or one message with the file, the line and the cause."""

import contextlib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from caprig.cap.program.source import clean_source, fingerprint, read_program
from caprig.robot.assets.mesh_reader import MAX_FILE_BYTES
from caprig.robot.errors import InputError
from caprig.robot.io.documents import MAX_BYTES
from caprig.robot.io.plain_yaml import YamlError, plain_yaml
from caprig.robot.model.cell import CELLS, built_in_cell, load_cell
from caprig.sim.scene.layout import draw_layout
from caprig.sim.scene.scene import load_scene
from caprig.sim.scene.warnings import scene_warnings

SCENE = """\
objects:
  - {name: red block, shape: box, size: 0.04, position: [0.5, -0.1]}
  - {name: gray block, shape: box, size: 0.05}
"""
CELL = (CELLS / "built_in.yaml").read_text()
PROGRAM = 'for block in find_all("block"):\n    pick(block)\n    place(at((0.5, -0.1)))\n'


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(text, name="file.yaml"):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return Path(name)


@pytest.mark.parametrize(
    "text",
    [
        SCENE.replace(": ", ":\t") + "\t\n\t# the end\n",
        SCENE.replace("\n", "\r"),
        SCENE.replace("-0.1", "\N{MINUS SIGN}0.1"),
        SCENE.replace("0.05", "5E-2, color: , count: "),
        f"---\n{SCENE}---\n",
        f"```yaml\n{SCENE}```\n",
        SCENE.replace(
            "{name: gray block, shape: box,", "{<<: [{shape: box}, {shape: bowl}], name: gray block,"
        ),
    ],
)
def test_a_scene_reads_the_same(text):
    assert load_scene(saved(text)) == load_scene(saved(SCENE))


def test_a_cell_takes_any_letter_case_and_blank_keys():
    typed = CELL.replace("camera: {", "Camera: {Mount: FIXED, ").replace("panda", "Panda") + "Keep-Out:\n"
    assert load_cell(saved(typed)) == built_in_cell()


@pytest.mark.parametrize(
    ("size", "cause"),
    [
        ("50", "Sizes are in metres"),
        ("50 kg", "is not a length"),
        ("0,05", "decimal point"),
        ("0.05, position: (0.4, 0.1)", "square brackets"),
        ("0.05, yaw:0.3", "space after the colon"),
        ("0.05, yaw: 45", "45 degrees is 0.7854"),
        ("0.05, rpy: [90, 0, 0]", "radians"),
        ("0.05, region: {x: [400, 600], y: [0, 100]}", "400 mm is 0.4"),
        ("0.03, position: [0.5, -0.09]", "overlaps 'red block'"),
        ("1.0", "no room for 'gray block'"),
        ("0.05, on_top_of: red blok", "Did you mean 'red block'"),
        ("0.05, count: 60", "at most 60 objects, not 61"),
        ("0.05, Size: 0.04", "given twice"),
        ("0.05\x1a", "control character"),
    ],
)
def test_a_fault_in_an_object_has_that_objects_line(size, cause, cell):
    with pytest.raises(InputError, match=rf"^file\.yaml, line 3: .*{cause}"):
        draw_layout(load_scene(saved(SCENE.replace("0.05", size))), cell, 5000)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SCENE.replace("gray", "Red"), "line 3: two objects are named 'red block'"),
        (SCENE.replace("gray", "$colour") + "variables: {color: [pink]}", r"line 3: \$colour is not one of"),
        (SCENE.replace("  - {name: gray", "\t- {name: gray"), "line 3: .*Indent with spaces"),
        (f"{SCENE}---\n{SCENE}", "line 5: a second document"),
        (f"{SCENE}instruction: first: stack", "line 4: .*colon in quotes"),
        (f"{SCENE}# café".encode("cp1252"), "line 4: this is not UTF-8"),
        ("a: " + "[" * 100_000, "line 1: .*nested more than 16 deep"),
        ("a: &a [*a]", "line 1: .*nested more than 16 deep"),
        (
            "a0: &a0 1\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 99}]\n" for n in range(9)),
            "line 4: .*alias",
        ),
        ("#" + "é" * (MAX_BYTES // 2), "limit of 1 MB"),
        (SCENE + "  - {}\n" * 100, "line 62: .*at most 60 objects, not 102"),
    ],
    ids=lambda value: ascii(value[-20:]),
)
def test_a_fault_in_a_file_has_its_line(text, message):
    with pytest.raises(InputError, match=rf"^file\.yaml.*{message}"):
        load_scene(saved(text))


def test_a_long_file_is_refused_before_its_end_is_read(monkeypatch):
    monkeypatch.setattr("caprig.robot.io.plain_yaml.MAX_VALUES", 100)
    with pytest.raises(YamlError, match="more than"):
        plain_yaml("- 1\n" * 200 + "]not YAML")


def test_a_mesh_too_large_or_in_millimetres():
    scene = saved("objects: [{name: part, shape: mesh, file: part.obj}]")
    saved("v 0 0 0\nv 40 0 0\nv 0 40 0\nv 0 0 40\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n", "part.obj")
    with pytest.raises(InputError, match=r"line 1: .*40 m long.* give scale: 0.001"):
        load_scene(scene)
    with Path("part.obj").open("ab") as mesh:
        mesh.truncate(MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match=r"line 1: .*limit of 20 MB"):
        load_scene(scene)


def test_an_unknown_arm_has_the_cells_line():
    with pytest.raises(InputError, match=r"^file\.yaml, line 2: .*Did you mean 'panda'"):
        load_cell(saved(CELL.replace("panda", "pandaa")))


def test_an_object_out_of_reach_is_pointed_out_unless_it_is_scenery(cell):
    def warnings(keys):
        return scene_warnings(load_scene(saved(SCENE.replace("0.05", f"0.05, {keys}"))), cell)

    (warning,) = warnings("position: [1.2, 0]")
    assert warning.startswith("file.yaml, line 3: 'gray block' is 0.55 m outside the work area")
    assert warnings("position: [0, 0]") and warnings("region: {x: [0.4, 0.5], y: [-0.9, -0.8]}")
    assert not warnings("position: [1.2, 0], fixed: true") and not warnings("position: [0.7, 0]")


@given(
    st.lists(
        st.sampled_from([*"[]{}:,-?#'\"\t\n |>`", "a", "&a ", "*a", "<<", "---\n", "!!x ", "```\n", "\0"])
    )
)
def test_any_text_gives_data_or_a_line_of_its_own(pieces):
    with contextlib.suppress(YamlError):
        _, lines = plain_yaml(text := "".join(pieces))
        assert all(1 <= line <= text.count("\n") + 1 for line in lines.values())


@pytest.mark.parametrize(
    "text",
    [
        PROGRAM.replace("    ", "\t"),
        PROGRAM.replace("    ", "\t", 1),
        PROGRAM.replace('"block"', "\u201cblock\u201d").replace("-", "\N{MINUS SIGN}"),
        f"\ufeffTry this:\n```Python\n{PROGRAM.replace('    ', chr(9), 1)}```\n".replace("\n", "\r\n"),
    ],
)
def test_a_program_reads_the_same(text):
    assert fingerprint(read_program(saved(text, "policy.py"))) == fingerprint(PROGRAM)


def test_a_tab_that_could_belong_to_either_block_is_not_guessed():
    text = "for n in (1, 2):\n    if n > 1:\n        home()\n\twait(1)\n"
    assert clean_source(text) == text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1.06, 0, 0.73", "1060, 0, 730", "line 3: position: .*1060 mm is 1.06"),
        ("308", "1.93", "line 3: .*in pixels"),
        ("0.35, 0.65", "350, 650", "line 4: x: .*350 mm is 0.35"),
        ("speed: 1.0", "speed: 250", "line 6: .*250 mm/s is 0.25"),
        ("version: 1", "gripper: {max_width: 85}", "line 1: max_width: .*85 mm is 0.085"),
        ("version: 1", "gripper: {rpy: [0, 0, 90]}", "line 1: rpy: .*90 degrees"),
        (
            "version: 1",
            "keep_out: [{name: a, size: [20, 400, 20], position: [1, 0, 0]}]",
            "line 1: size: .*400 mm",
        ),
    ],
)
def test_millimetres_and_degrees_in_a_cell_are_refused(old, new, message):
    with pytest.raises(InputError, match=rf"^file\.yaml, {message}"):
        load_cell(saved(CELL.replace(old, new)))
