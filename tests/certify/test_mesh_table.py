"""A table of catalogued meshes, with the truth and a small error standing in for perception."""

from dataclasses import replace

import numpy as np
import pytest
from staging import scene_of, world_of

from caprig.cap.deploy import twin
from caprig.cap.deploy.changes import changes
from caprig.cap.deploy.envelope import outside_certified
from caprig.cap.rehearsal.setup import Setup
from caprig.monitors.perception.scanning import ScannedModel
from caprig.robot.geometry.transforms import rotation_from_rpy, transform
from caprig.sim.scene.fitting import mismatch
from caprig.sim.scene.scene import load_scene
from caprig.sim.scene.text import scene_text


def kitchen(**changed):
    keys = {
        "bowl": {},
        "apple": {"on_top_of": "bowl"},
        "mug": {},
        "carton": {"rpy": "any", "scale": [0.8, 1]},
    }
    return scene_of(
        *({"name": name, "file": f"builtin:{name}", **own} for name, own in (keys | changed).items())
    )


def seen(scene, seed=0):
    error = transform((0.001, -0.001, -0.0015), rotation_from_rpy((0.03, -0.02, 0.04)))
    truth = world_of(scene, seed).truth()
    return {n: replace(o, solid=o.solid.at(o.solid.T_base_solid @ error)) for n, o in truth.items()}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.sample(1)
def test_the_saved_twin_has_each_file_where_it_was_seen(cell, tmp_path, seed):
    (path := tmp_path / "twin.yaml").write_text(
        scene_text(twin.scene_of(seen(kitchen(), seed), kitchen(), cell))
    )
    truth, copy = world_of(kitchen(), seed).truth(), world_of(load_scene(path)).truth()
    assert copy["mug"].solid.model is truth["mug"].solid.model and copy["apple"].rests_on == {"bowl"}
    for name, thing in truth.items():
        assert copy[name].at_rest and mismatch(copy[name].solid, thing.solid) < 0.006
    assert outside_certified(seen(kitchen(), seed), Setup(kitchen(), cell)) == []


@pytest.mark.parametrize(
    ("mug", "words"), [({"rpy": [np.pi, 0, 0]}, "mug is tilted by 17"), ({"file": "builtin:can"}, "mug")]
)
def test_a_mug_upside_down_or_another_thing_is_outside_the_certificate(cell, mug, words):
    assert words in " ".join(outside_certified(seen(kitchen(mug=mug)), Setup(kitchen(), cell)))


def test_turning_a_bowl_over_is_a_change():
    before = seen(kitchen())
    solid = before["bowl"].solid
    for rpy, expected in ((0, 0, 2.0), []), ((np.pi, 0, 0), ["The bowl has turned."]):
        turned = solid.at(solid.T_base_solid @ transform(rotation=rotation_from_rpy(rpy)))
        assert changes(before, before | {"bowl": replace(before["bowl"], solid=turned)}) == expected


def test_what_is_in_no_catalogue_gets_a_plain_shape_that_still_holds_things(cell):
    objects = {
        name: replace(thing, solid=replace(thing.solid, model=ScannedModel.centred(thing.solid.model.mesh)))
        for name, thing in seen(kitchen()).items()
    }
    shapes = {entry.name: entry.shape for entry in twin.scene_of(objects, None, cell).objects}
    assert (shapes["bowl"], shapes["apple"], shapes["carton"]) == ("bowl", "box", "box")
    boxes = scene_of({"name": "apple", "shape": "box", "size": 0.064, "color": "red"})
    assert "no known shape" in outside_certified({"apple": objects["apple"]}, Setup(boxes, cell))[0]
