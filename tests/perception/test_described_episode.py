"""A cell's `detector`, from its file to a running program."""

from dataclasses import replace

import pytest

from caprig.cap.certify.bindings import bindings
from caprig.cap.rehearsal.episode import play
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.rehearsal.vetting import vet_for
from caprig.robot.model.cell import CELLS, built_in_cell, load_cell
from caprig.sim.scene.scene import Scene

PROGRAM = 'put(find("the rubber duck"), inside("the green bowl"))'


@pytest.fixture
def setup(tmp_path):
    data = pytest.importorskip("pybullet_data").getDataPath()
    text = (CELLS / "built_in.yaml").read_text()
    sharper = text.replace("320, height: 240, focal_length: 308", "640, height: 480, focal_length: 616")
    (tmp_path / "cell.yaml").write_text(sharper + "detector: owl-vit\n")
    duck = {
        "shape": "mesh",
        "file": f"{data}/duck.obj",
        "size": [0.075, 0.07, 0.052],
        "rpy": [1.5708, 0, 1.2],
    }
    objects = [
        {"name": "rubber duck", "color": "yellow", "position": [0.5, 0.1], **duck},
        {"name": "yellow block", "shape": "box", "size": 0.04, "position": [0.55, 0.22]},
        {"name": "green bowl", "shape": "bowl", "size": [0.16, 0.16, 0.04], "position": [0.5, -0.12]},
    ]
    goal = 'is_at("the rubber duck", inside("green bowl"))'
    return Setup(Scene.model_validate({"objects": objects}), load_cell(tmp_path / "cell.yaml"), goal)


def test_a_detector_is_certified_and_lets_any_phrase_through_the_check(setup):
    without = replace(setup, cell=setup.cell.model_copy(update={"detector": None}))
    assert bindings(PROGRAM, setup).keys() - bindings(PROGRAM, without).keys() == {"cell detector"}
    assert built_in_cell().detector is None
    assert not vet_for('pick("the bath toy")', setup)
    assert "no 'the bath toy'" in vet_for('pick("the bath toy")', without)[0].message


@pytest.mark.model
def test_a_program_and_its_goal_find_an_object_by_description(setup):
    pytest.importorskip("transformers")
    unnamed = replace(setup, use_catalogue=False)
    episode = play(PROGRAM, unnamed, 0)[0]
    assert (episode.success, episode.verdict) == (True, "pass")
    assert "rubber duck" not in episode.trace.seen_first
    absent = play('pick("the hammer")', unnamed, 0)[0]
    assert "No 'the hammer' is in view" in absent.failure.message
    assert "green bowl" in absent.failure.message
