"""Meshes and contact through the gate node, on the FR3's soft servo."""

from pathlib import Path

import pytest
import yaml
from live_rig import cell_file

pytestmark = pytest.mark.ros
CAN = Path(__file__).parents[3] / "shared/ycb/tomato_soup_can/textured.obj"


def succeeds(launch, folder, objects, goal, program):
    (scene := folder / "scene.yaml").write_text(yaml.safe_dump({"objects": objects, "goal": goal}))
    cell = launch(scene=scene)
    code, said = cell.script(Path(__file__).with_name("uncertified.py"), cell_file("fr3"), scene, program)
    assert (code, "verdict: pass None []" in said, cell.truth()["success"]) == (0, True, True), said
    assert not cell.entries("stopped", "refused")
    return cell


def test_a_scanned_can_goes_onto_a_plate(launch, tmp_path):
    if not CAN.exists():
        pytest.skip("needs ../shared/ycb")
    objects = [
        {"name": "can", "file": str(CAN), "mass": 0.349, "position": [0.45, -0.1]},
        {"name": "plate", "file": "builtin:plate", "position": [0.5, 0.12]},
    ]
    succeeds(launch, tmp_path, objects, 'is_at("can", on("plate"))', 'put("can", on("plate"))')


def test_a_heavy_box_is_pushed(launch, tmp_path):
    box = {"name": "box", "shape": "box", "size": [0.1, 0.1, 0.05], "color": "green", "yaw": 0}
    objects = [box | {"mass": 1.2, "friction": 0.8, "position": [0.45, -0.04]}]
    succeeds(launch, tmp_path, objects, 'is_at("box", at((0.45, 0.03)))', 'push("box", at((0.45, 0.03)))')
