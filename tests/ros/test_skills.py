"""Meshes, contact and two cameras through the gate node, on the FR3's soft servo."""

from pathlib import Path

import pytest
import yaml
from live_rig import cell_file

pytestmark = pytest.mark.ros
FR3 = cell_file("fr3")
CAN = Path(__file__).parents[3] / "shared/ycb/tomato_soup_can/textured.obj"


def succeeds(launch, folder, objects, goal, program, path=FR3):
    (scene := folder / "scene.yaml").write_text(yaml.safe_dump({"objects": objects, "goal": goal}))
    cell = launch(scene=scene, cell=path)
    code, said = cell.script(Path(__file__).with_name("uncertified.py"), path, scene, program)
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


@pytest.mark.sample(0)
def test_a_second_camera_has_its_own_topics_and_sees_behind_a_wall(launch, tmp_path):
    data = yaml.safe_load(FR3.read_text())
    front, topics = data.pop("camera") | {"name": "front"}, data["drivers"].pop("camera")
    data["cameras"] = [front, front | {"name": "side", "position": [0.45, 0.6, 0.7]}]
    data["drivers"]["cameras"] = {"front": topics, "side": {k: f"/side{name}" for k, name in topics.items()}}
    (path := tmp_path / "cell.yaml").write_text(yaml.safe_dump(data))
    objects = [
        {"name": "red block", "shape": "box", "size": 0.035, "position": [0.44, 0.15]},
        {"name": "blue block", "shape": "box", "size": 0.04, "position": [0.5, -0.15]},
        {
            "name": "gray wall",
            "shape": "box",
            "size": [0.02, 0.2, 0.2],
            "position": [0.53, 0.15],
            "fixed": True,
        },
    ]
    words = '("red block", on("blue block"))'
    code, said = succeeds(launch, tmp_path, objects, f"is_at{words}", f"put{words}", path).command(
        "doctor", "--cell", path
    )
    assert code == 0 and "front" in said and "side" in said, said
