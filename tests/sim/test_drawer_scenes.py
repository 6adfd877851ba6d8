import math

import numpy as np
import pytest
from pydantic import ValidationError
from staging import block, scene_of, world_of

from caprig.cap.deploy.envelope import outside_certified
from caprig.cap.deploy.twin import scene_of as twin_of
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.suite.catalogue import find_scene
from caprig.monitors.conditions.judge import Judge
from caprig.monitors.conditions.terms import Inside, IsAt, JointIs
from caprig.monitors.tracking.belief import Belief
from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import wrap
from caprig.robot.objects.footprint import footprint, separation
from caprig.sim.engines.open import open_world
from caprig.sim.scene.draws import Draw
from caprig.sim.scene.layout import draw_layout
from caprig.sim.scene.scene import load_scene
from caprig.sim.scene.text import scene_text

DRAWER = {"name": "drawer", "shape": "drawer", "size": [0.15, 0.16, 0.07], "color": "brown"}


def believed(world, catalogue):
    belief = Belief(world.cell, catalogue)
    belief.see(world.frame(), world.state())
    return belief.objects


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"size": 0.06}, "at least"),
        ({"open": 1.5}, "between 0"),
        ({"resistance": -1}, "newtons"),
        ({"rpy": [1, 0, 0]}, "stands on the table"),
        ({"position": [0.5, 0, 0.2]}, "stands on the table"),
        ({"shape": "box", "open": 1}, "only a drawer"),
    ],
)
def test_a_bad_drawer_is_refused_with_its_cause(keys, cause):
    with pytest.raises(ValidationError, match=cause):
        scene_of(DRAWER | keys)


def test_a_scene_with_a_drawer_is_written_and_read_back(tmp_path):
    scene = scene_of(DRAWER | {"open": [0.2, 0.6], "resistance": 3}, DRAWER | {"name": "other", "open": True})
    (path := tmp_path / "scene.yaml").write_text(scene_text(scene))
    assert load_scene(path) == scene


def test_the_given_size_and_pose_are_the_cabinets(cell):
    scene = scene_of(DRAWER | {"position": [0.5, -0.1], "yaw": math.pi / 2, "open": 0.5})
    cabinet, drawer = (body.solid for body in draw_layout(scene, cell, 0).bodies)
    assert cabinet.size == pytest.approx((0.15, 0.16, 0.07))
    assert cabinet.position == pytest.approx((0.5, -0.1, 0.035))
    assert drawer.position[1] == pytest.approx(-0.1 + 0.005 + 0.5 * 0.85 * 0.14)


def test_a_random_drawer_has_room_to_open_and_its_handle_in_the_work_area(cell):
    scene, area = scene_of(block("red", count=4), DRAWER), cell.work_area
    for seed in range(20):
        *blocks, cabinet, drawer = draw_layout(scene, cell, seed).bodies
        joint = drawer.linkage.joint
        out = drawer.solid.at(drawer.solid.T_base_solid @ joint.motion(joint.value_at(1)))
        bar = out.position + out.rotation[:, 0] * (out.reach(out.rotation[:, 0]) - 0.008)
        assert (np.abs(bar[:2] - area.centre) <= area.half).all()
        assert all(
            separation(footprint(b.solid), footprint(s)) > 0 for b in blocks for s in (out, cabinet.solid)
        )


@pytest.mark.parametrize("thing", [block("red", 0.06, on_top_of="drawer"), block("red", position=[0.62, 0])])
@pytest.mark.sample(1)
def test_nothing_starts_within_the_cabinets_top_or_the_handle(thing, cell):
    thing = thing | {"size": [0.04, 0.04, 0.065]}
    with pytest.raises(InputError, match="red block"):
        draw_layout(scene_of(DRAWER | {"position": [0.5, 0]}, thing), cell, 0)


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
def test_the_truth_knows_how_far_it_is_out_and_what_is_in_it(engine, cell):
    scene = scene_of(block("blue"), DRAWER | {"open": 0.5}, block("red", on_top_of="drawer"))
    world = open_world(engine, cell, draw_layout(scene, cell, 0))
    truth = world.truth()
    judge, drawer = Judge(truth, cell.work_area), truth["drawer"].linkage
    assert drawer.value == pytest.approx(drawer.joint.travel / 2, abs=1e-4) and truth["drawer"].at_rest
    assert [judge(JointIs(test=test, obj="drawer")).holds for test in ("is_open", "is_closed")] == [False] * 2
    inside = [judge(IsAt(obj=f"{color} block", place=Inside(target="drawer"))) for color in ("red", "blue")]
    assert [finding.holds for finding in inside] == [True, False]


@pytest.mark.parametrize("use_catalogue", [True, False])
@pytest.mark.parametrize("seed", range(5000, 5004))
def test_one_frame_shows_the_drawer_and_how_far_it_is_out(seed, use_catalogue):
    scene = scene_of(DRAWER | {"open": [0, 1]}, block("red"))
    world = world_of(scene, seed)
    objects, true = believed(world, scene.catalogue() * use_catalogue), world.truth()["drawer"]
    seen = objects["drawer" if use_catalogue else "brown drawer"]
    assert len(objects) == 3 and abs(wrap(seen.solid.yaw - true.solid.yaw, 2 * math.pi)) < 0.02
    assert seen.linkage.value == pytest.approx(true.linkage.value, abs=0.003 if use_catalogue else 0.007)


def test_a_large_box_with_a_block_beside_it_is_no_drawer():
    crate = block("brown", [0.15, 0.16, 0.07], position=[0.45, 0])
    bar = block("brown", [0.016, 0.08, 0.06], position=[0.573, 0], name="bar")
    shapes = {thing.solid.shape for thing in believed(world_of(scene_of(crate, bar)), ()).values()}
    assert shapes and "drawer" not in shapes


@pytest.mark.parametrize("task", ["open_drawer", "open_door", "chest_of_drawers"])
def test_a_table_with_joints_is_within_its_scene_and_gets_a_twin(task, cell):
    scene = find_scene(task).for_seed(3)
    world = world_of(scene, 3)
    objects = believed(world, scene.catalogue())
    assert outside_certified(objects, Setup(scene, cell)) == []
    twin, truth = world_of(twin_of(objects, scene, cell)).truth(), world.truth()
    assert twin.keys() >= {name for name, thing in truth.items() if thing.linkage}
    for name in (name for name, thing in truth.items() if thing.linkage):
        assert math.dist(twin[name].solid.position, truth[name].solid.position) < 0.008


def test_a_drawer_that_is_further_out_than_in_its_scene_is_outside_it(cell):
    scene = scene_of(DRAWER | {"position": [0.5, 0], "yaw": 1})
    objects = believed(
        world_of(scene_of(scene.objects[0].model_copy(update={"open": Draw(min=0.6, max=0.6)}))),
        scene.catalogue(),
    )
    (reason,) = outside_certified(objects, Setup(scene, cell))
    assert "% of its travel, and the scene's nearest start is 0%" in reason


def test_the_twin_has_what_the_scene_shuts_away(cell):
    scene = scene_of(DRAWER, block("red", 0.03, on_top_of="drawer"))
    objects = believed(world_of(scene), scene.catalogue())
    assert "red block" not in objects and outside_certified(objects, Setup(scene, cell)) == []
    assert world_of(twin_of(objects, scene, cell)).truth()["red block"].rests_on == {"drawer"}
