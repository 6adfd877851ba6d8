"""The perceived table: whether it is within the certified scene, its twin, and what changed."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from staging import EXAMPLES, block, bowl, example, scene_of, world_of

from caprig.cap.deploy import twin
from caprig.cap.deploy.changes import changes
from caprig.cap.deploy.envelope import outside_certified
from caprig.cap.rehearsal.episode import play
from caprig.cap.rehearsal.setup import Setup
from caprig.monitors.perception.scanning import ScannedModel
from caprig.monitors.tracking.belief import POSITION_ERROR, Belief
from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import rotation_from_rpy, transform
from caprig.robot.model.cell import built_in_cell
from caprig.robot.objects.shapes import SHAPES
from caprig.robot.objects.solid import Solid
from caprig.robot.objects.world_state import ObjectState
from caprig.sim.scene.layout import draw_layout
from caprig.sim.scene.scene import Scene, load_scene
from caprig.sim.scene.text import scene_text

CAN = {"name": "can", "shape": "cylinder", "size": [0.04, 0.04, 0.06], "color": ["pink", "cyan"]}
CERTIFIED = scene_of(
    block("red", [0.03, 0.06, 0.04], region={"x": [0.4, 0.6], "y": [-0.3, -0.1]}, mass=[0.05, 0.1]),
    block("blue", 0.05, position=[0.5, 0.05], yaw=0.3),
    block("green", 0.03, on_top_of="blue block"),
    CAN | {"count": [1, 2]},
    bowl("yellow"),
)
TABLE = {
    "red": block("red", [0.03, 0.06, 0.04], position=[0.45, -0.25]),
    "blue": block("blue", 0.05, position=[0.5, 0.05], yaw=0.3),
    "green": block("green", 0.03, on_top_of="blue block", yaw=0),
    "can": CAN | {"color": "pink", "position": [0.6, -0.1]},
    "bowl": bowl("yellow", position=[0.5, 0.23]),
}


def seen(scene, catalogue=(), seed=5000):
    world, belief = world_of(scene, seed), Belief(built_in_cell(), catalogue)
    belief.see(world.frame(), world.state())
    return belief.objects


def table(**changed):
    keys = TABLE | changed
    return scene_of(*(TABLE.get(key, {}) | own for key, own in keys.items() if own is not None))


@pytest.mark.parametrize("use_catalogue", [True, False])
def test_layouts_of_the_scene_are_accepted(cell, use_catalogue):
    setup = Setup(CERTIFIED, cell, None, use_catalogue)
    for scene, seed in [(table(), 5000), (CERTIFIED, 5001), (CERTIFIED, 5002)]:
        assert outside_certified(seen(scene, setup.catalogue, seed), setup) == []


@pytest.mark.parametrize(
    ("changed", "words"),
    [
        ({"bowl": None}, "yellow bowl is missing"),
        ({"can": None}, "sees 0 of 'can', and the scene has 1 to 2"),
        ({"new": block("purple", 0.07, position=[0.38, -0.08])}, "not in the certified scene"),
        ({"new": TABLE["red"] | {"name": "twin", "position": [0.58, -0.25]}}, "is extra"),
        ({"new": TABLE["can"] | {"name": "twin", "position": [0.38, -0.1]}}, "2 of 'can' are pink"),
        ({"can": {"color": "purple"}}, "is purple, and the scene's can is pink or cyan"),
        ({"red": {"size": [0.03, 0.075, 0.04]}}, "measures"),
        ({"red": {"position": [0.36, -0.25]}}, "from its region"),
        ({"blue": {"position": [0.47, 0.05]}}, "from its position"),
        ({"can": {"position": [0.69, -0.1]}}, "work area"),
        ({"blue": {"yaw": 0.9}}, "is turned"),
        ({"can": {"rpy": [1.5708, 0, 0]}}, "tilted by 90°"),
        ({"red": {"size": [0.04, 0.06, 0.03]}}, "tilted by 90°"),
        ({"green": {"on_top_of": None, "position": [0.38, -0.08]}}, "not on the blue block"),
        ({"can": {"position": [0.5, 0.23]}}, "is in the yellow bowl"),
        ({"can": {"position": [0.5, -0.25]}}, "mm apart"),
    ],
)
def test_each_departure_is_the_one_reason_given(cell, changed, words):
    setup = Setup(CERTIFIED, cell)
    (reason,) = outside_certified(seen(table(**changed), setup.catalogue), setup)
    assert words in reason


@pytest.mark.slow
@pytest.mark.parametrize("use_catalogue", [True, False])
def test_the_twin_rehearses(cell, use_catalogue):
    source, scene, goal = example("covered")
    setup = Setup(scene, cell, goal, use_catalogue)
    copy = twin.scene_of(seen(scene, setup.catalogue), scene)
    episode, _ = play(source, replace(setup, scene=copy), 0)
    assert episode.success and (copy.instruction, copy.goal) == (scene.instruction, goal)
    for name, thing in world_of(scene, 5000).truth().items():
        assert np.allclose(
            episode.objects[name].start, thing.solid.position, atol=2 * POSITION_ERROR["fixed"]
        )


def test_the_twin_keeps_what_the_camera_cannot_see():
    entries = {entry.name: entry for entry in twin.scene_of(seen(table()), CERTIFIED).objects}
    assert entries["red block"].mass == CERTIFIED.objects[0].mass and entries["can 1"].kind == "can"
    with pytest.raises(InputError, match="no object"):
        twin.scene_of({}, CERTIFIED)


@pytest.mark.slow
@pytest.mark.sample(0)
def test_any_heap_lays_out(cell):
    rng = np.random.default_rng(5000)
    for _ in range(4):
        heap = {}
        for name in map(str, range(4)):
            shape = str(rng.choice(["box", "cylinder", "sphere", "bowl", "tray", "mesh"]))
            pose = transform(
                rng.uniform((0.45, 0, 0), (0.55, 0.1, 0.04)), rotation_from_rpy(rng.normal(0, 0.2, 3))
            )
            model = SHAPES.get(shape, SHAPES["sphere"])(tuple(rng.uniform(0.02, 0.09, 3)))
            solid = Solid(model if shape in SHAPES else ScannedModel.centred(model.mesh), pose)
            heap[name] = ObjectState(name, "object", "red", solid, (), True, frozenset(), False, True)
        bodies = draw_layout(twin.scene_of(heap), cell, 0).bodies
        assert len(bodies) == 4 and "mesh" not in {body.solid.shape for body in bodies}


def test_changes():
    before = seen(table())
    assert changes(before, seen(table(), seed=5001)) == []
    after = table(
        red={"yaw": 0.6}, can={"position": [0.6, -0.13]}, bowl=None, new=block("purple", position=[0.4, 0.2])
    )
    found = " ".join(changes(before, seen(after)))
    for words in ("red block has turned", "cylinder has moved by", "bowl is gone", "(0.40, 0.20) is new"):
        assert words in found
    assert found.count("The ") == 4 and len(changes({}, before)) == 5


def read_back(scene, folder):
    (folder / "scene.yaml").write_text(scene_text(scene), encoding="utf-8")
    return load_scene(folder / "scene.yaml")


def test_scenes_read_back_equal(tmp_path):
    tray = {
        "name": "null",
        "shape": "tray",
        "size": [0.1, {"choices": [0.2, 0.3]}, [0.02, 0.03]],
        "fixed": True,
    }
    tray["slots"] = {"Slot A": [0, 0.05], "1": {"position": [0, -0.05], "size": [0.02, 1e-05]}}
    for scene in (CERTIFIED, scene_of(tray), *map(load_scene, EXAMPLES.glob("scenes/*.yaml"))):
        assert read_back(scene, tmp_path) == scene


@settings(max_examples=60)
@given(st.text(st.characters(codec="utf-8") | st.sampled_from("\n #:'\"[~\xa0\x85\u2028")).filter(str.strip))
def test_any_words_read_back_equal(tmp_path_factory, words):
    scene = Scene.model_validate({"instruction": words, "goal": words, "objects": [block("red")]})
    assert read_back(scene, tmp_path_factory.getbasetemp()) == scene
