"""Who a failure is put down to, and what a model is shown."""

import json
import re
from io import BytesIO
from pathlib import Path

import pytest
import yaml
from PIL import Image
from scripted_server import ScriptedServer
from staging import ON, PUT, block, scene_of

from caprig.cap.rehearsal.setup import Setup
from caprig.cap.repair.tasks import describe_task
from caprig.cap.report import annotation
from caprig.robot.model.cell import CELLS
from caprig.robot.model.profile import ARMS
from caprig.sim.scene.scene import Scene

ONCE = ("--seeds", "1", "--json")
BEHIND_THE_ARM = [block("red", position=[0.5, 0]), block("blue", position=[-0.4, 0.5])]


def write_scene(objects):
    Path("scene.yaml").write_text(yaml.safe_dump({"goal": ON, "objects": objects}))
    return "--scene", "scene.yaml"


@pytest.mark.parametrize(
    ("program", "ran"),
    [
        (
            'if len(find_all("block")) > 2:\n    z = 0.3\nelse:\n    z = 3.0\nmove_to((0.5, 0, z))\n',
            {1, 4, 5},
        ),
        ('move_to((0.5, 0, 3.0))\nput("red block", on("red block"))\n', {1}),
        ('wait(0.1)\nif len(find_all("block")) > 2:\n    ' + PUT, {1, 2}),
    ],
)
def test_a_line_that_did_not_run_is_never_blamed(caprig, program, ran):
    result = caprig("run", "policy.py", "--scene", "two.yaml", "--goal", ON, *ONCE, program=program).json
    named = set(map(int, re.findall(r"line (\d+)", result["brief"])))
    assert result["suspects"] and {*result["suspects"], *named} <= ran


def test_a_miss_of_perception_blames_no_line_and_costs_no_round(caprig):
    scene = write_scene(BEHIND_THE_ARM)
    with ScriptedServer() as server:
        result = caprig("repair", "policy.py", *scene, *ONCE, "--base-url", server.url, program=PUT)
    (attempt,) = result.json["failed_attempts"]
    assert (result.code, server.requests, "Likely cause" in attempt["report"]) == (1, [], False)
    assert "not at fault. Perception did not find the blue block" in result.json["reason"]


def test_a_miss_does_not_excuse_a_fault_of_the_programs_own(caprig):
    program = 'blocks = find_all("block")\nmove_to((0.5, 0, 3.0))'
    result = caprig("run", "policy.py", *write_scene(BEHIND_THE_ARM), *ONCE, program=program).json
    assert result["suspects"] == [2] and "so it is out by 2.2 m" in result["brief"]


def test_a_move_into_the_table_says_how_far_the_target_is_from_clear(caprig):
    def shortfall(z):
        program = f"move_to((0.4, 0, 0.05))\nmove_straight((0.4, 0, {z}))"
        scene = write_scene([block("red", position=[0.6, 0.2]), block("blue", position=[0.6, -0.2])])
        brief = caprig("run", "policy.py", *scene, *ONCE, program=program).json["brief"]
        number, unit = re.search(r"(?:out by|being) ([\d.]+) (m+)", brief).groups()
        return float(number) / (1000 if unit == "mm" else 1)

    assert shortfall(0.001) - shortfall(0.005) == pytest.approx(0.004, abs=0.001)


def test_a_camera_that_looks_elsewhere_is_the_cells_fault(caprig):
    cell = yaml.safe_load((CELLS / "built_in.yaml").read_text())
    pose = {
        "position": [1.06, 0, 0.73],
        "quaternion": [-0.23406, 0.66725, 0.66725, -0.23406],
        "look_at": None,
    }
    Path("cell.yaml").write_text(yaml.safe_dump(cell | {"camera": cell["camera"] | pose}))
    result = caprig("run", "policy.py", "--cell", "cell.yaml", program=PUT)
    assert (result.code, "does not see the work area" in result.err) == (2, True)
    pose["quaternion"] = json.loads(re.search(r"\[.*\]", result.err)[0])
    Path("cell.yaml").write_text(yaml.safe_dump(cell | {"camera": cell["camera"] | pose}))
    assert caprig("check", "policy.py", "--cell", "cell.yaml").code == 0


def test_a_urdf_as_an_arm_is_given_a_profile_that_lacks_only_its_rest_pose(caprig):
    Path("my arm.urdf").write_bytes((ARMS / "ur5e.urdf").read_bytes())
    result = caprig("check", "policy.py", "--arm", "my arm.urdf", program=PUT)
    home = yaml.safe_load((ARMS / "ur5e.yaml").read_text())["home"]
    Path("arm.yaml").write_text(result.err.partition("\n")[2].replace("[...]", str(home)))
    assert (result.code, caprig("check", "policy.py", "--arm", "arm.yaml").code) == (2, 0)


def test_a_move_that_is_stopped_is_blamed_and_not_the_grasp_before_it(caprig):
    program = 'pick("red block")\nmove_to((0.5, 0, 3.0))\nmove_to((0.5, 0, 0.02))\nopen_gripper()'
    goal = (
        'is_at("red block", at("free spot")) & ~holding("red block") & is_at("blue block", at("left side"))'
    )
    result = caprig("run", "policy.py", "--scene", "two.yaml", "--goal", goal, *ONCE, program=program)
    assert result.json["suspects"][0] == 2


def test_what_a_prompt_lists_passes_the_check(caprig, monkeypatch):
    """Perception is kept from knowing the can, so it makes up a name for it."""
    catalogue = Scene.catalogue
    monkeypatch.setattr(Scene, "catalogue", lambda scene: catalogue(scene)[:2])
    can = {"name": "can", "shape": "cylinder", "size": [0.05, 0.05, 0.08], "color": "pink"}
    scene = write_scene([block("red"), block("blue"), can])
    listed = caprig("prompt", "tidy up", *scene).out.partition("<objects>")[2].partition("</objects>")[0]
    objects = list(map(json.loads, listed.strip().splitlines()))
    program = "".join(
        f"pick({one['name']!r})\nsay(find_all({one['kind']!r}, {one.get('color')!r})[0].name)\n"
        for one in objects
    )
    assert objects and caprig("check", "policy.py", *scene, program=program).code == 0


def test_the_picture_has_labels_that_do_not_overlap_and_both_directions(cell, monkeypatch):
    boxes, arrows, draw = [], {}, annotation.ImageDraw.ImageDraw
    monkeypatch.setattr(draw, "rectangle", lambda _, box, __: boxes.append(box))
    monkeypatch.setattr(annotation, "_add_arrow", lambda _, __, way, label: arrows.update({label: way}))
    row = [block(color, position=[0.5, 0.05 * n], yaw=0) for n, color in enumerate(("red", "green", "blue"))]
    picture = describe_task("", Setup(scene_of(*row), cell), 0).picture
    assert Image.open(BytesIO(picture)).width == 800 and len(boxes) == len(row) + 1
    assert not any(annotation._overlap(one, other) for n, one in enumerate(boxes) for other in boxes[:n])
    # The built-in camera faces the arm, so far is down in its picture, and left is to the right.
    assert arrows["far (+x)"][1] > 0 and arrows["left (+y)"][0] > 0
