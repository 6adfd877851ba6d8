import math
from dataclasses import replace

import numpy as np
import pytest
from staging import world_of

from caprig.cap.suite.catalogue import find_scene
from caprig.monitors.perception.detect import detect
from caprig.monitors.perception.table import level
from caprig.monitors.tracking.belief import Belief
from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import wrap
from caprig.robot.objects.parts import COLORS

PLACE, SIZE, YAW = 0.007, 0.007, math.radians(8)
"""Two pixels of the built-in camera on the table, and what they turn a block by."""


def found_in(*arguments, **options):
    return [detection for detection, _ in detect(*arguments, **options)]


def thing(name, shape, size, position=None, **more):
    return {"name": name, "shape": shape, "size": size, "position": position, **more}


def block(name, size=0.04, position=None, **more):
    return thing(name, "box", size, position, **more)


def bowl(name, position=(0.5, 0.0)):
    return thing(name, "bowl", [0.14, 0.14, 0.04], position)


SCENES = {
    "every shape": [
        block("red block", [0.025, 0.06, 0.04]),
        thing("blue cylinder", "cylinder", [0.03, 0.03, 0.05]),
        thing("green roller", "cylinder", [0.03, 0.03, 0.07], rpy=[math.pi / 2, 0, 0.7]),
        thing("yellow ball", "sphere", 0.04),
        bowl("pink bowl", None),
        thing("cyan tray", "tray", [0.12, 0.16, 0.025]),
    ],
    "every colour": [block(f"{color} block") for color in COLORS],
    "thirty blocks": [block("block", 0.03, count=30, color=["red", "blue", "green"])],
    "touching": [block("red block", position=[0.5, 0.0]), block("orange block", position=[0.5, 0.0402])],
    "touching, one colour": [
        block("red block", 0.05, [0.5, 0.0]),
        block("red cube", 0.03, [0.5, 0.0402]),
        block("blue block", position=[0.5, 0.2]),
        block("blue cube", position=[0.52, 0.2402]),
    ],
    "flush tower": [
        block("red block", position=[0.5, 0.1], yaw=0.5),
        block("green block", on_top_of="red block", yaw=0.5),
        block("blue block", on_top_of="green block", yaw=0.5),
    ],
    "overhang": [
        block("red block", 0.035, [0.5, 0.0], yaw=0.6),
        block("blue block", 0.05, on_top_of="red block", yaw=0.6),
    ],
    "stack of one colour": [block("red block", 0.055), block("red cube", 0.03, on_top_of="red block")],
    "in containers of their colour": [
        bowl("red bowl", [0.5, -0.15]),
        block("red block", on_top_of="red bowl"),
        thing("blue tray", "tray", [0.14, 0.2, 0.025], [0.5, 0.15]),
        thing("blue cylinder", "cylinder", [0.03, 0.03, 0.05], on_top_of="blue tray"),
    ],
    "of the table's colour": [
        thing("gray tray", "tray", [0.14, 0.2, 0.025], [0.5, 0.15]),
        thing("gray cylinder", "cylinder", [0.03, 0.03, 0.05], on_top_of="gray tray"),
    ],
    "half behind a bowl": [bowl("green bowl"), block("red block", 0.025, [0.408, 0.0], yaw=0.3)],
    "tilted": [block("red block", [0.03, 0.05, 0.04], [0.5, 0.1], rpy=[0.4, 0.2, 0.8], fixed=True)],
}


NEED_A_CATALOGUE = ("thirty blocks", "of the table's colour", "tilted")
"""See the limits in docs/perception.md."""


@pytest.mark.parametrize(
    ("scene", "with_catalogue"),
    [(scene, True) for scene in SCENES] + [(s, False) for s in SCENES if s not in NEED_A_CATALOGUE],
)
def test_every_object_is_found_where_it_is(shoot, scene, with_catalogue):
    shot = shoot(*SCENES[scene])
    detections = found_in(shot.frame, shot.catalogue if with_catalogue else (), shot.within)
    assert len(detections) == len(shot.solids)
    for name, true in shot.solids.items():
        found = min(detections, key=lambda detection: math.dist(detection.solid.position, true.position))
        assert (found.color, found.solid.shape) == (shot.colors[name], true.shape), name
        assert math.dist(found.solid.position, true.position) < PLACE, name
        assert sorted(found.solid.size) == pytest.approx(sorted(true.size), abs=SIZE), name
        assert (found.part in shot.catalogue) == with_catalogue
        if true.shape in ("box", "tray") and true.tilt < 0.01:
            assert abs(wrap(found.solid.yaw - true.yaw, math.pi / 2)) < YAW, name


@pytest.mark.parametrize("scene", ["thirty blocks", "tilted"])
def test_without_a_catalogue_each_is_at_least_found_in_its_place(shoot, scene):
    shot = shoot(*SCENES[scene])
    places = [one.solid.position for one in found_in(shot.frame, within=shot.within)]
    assert len(places) == len(shot.solids)
    assert all(min(math.dist(p, true.position) for p in places) < 2 * PLACE for true in shot.solids.values())


def test_masks_cover_their_objects_and_never_overlap(shoot):
    shot = shoot(bowl("green bowl"), block("red block", on_top_of="green bowl"))
    found = {d.color: mask for d, mask in detect(shot.frame, within=shot.within)}
    assert not (found["green"] & found["red"]).any()
    for color, name in (("green", "green bowl"), ("red", "red block")):
        true = shot.showing(name)
        assert (found[color] & true).sum() > 0.85 * (found[color] | true).sum()


@pytest.mark.parametrize("seed", range(5))
def test_noise_on_a_bare_table_is_nothing(shoot, seed):
    shot = shoot(block("red block", position=[0.5, 0.6]), seed=seed)
    assert found_in(shot.frame, within=shot.within) == []


def test_the_catalogue_names_parts_and_gives_exact_sizes(shoot):
    shot = shoot(
        block("small block", 0.03, color="red"), block("long block", [0.06, 0.03, 0.04], color="red")
    )
    found = {d.part.name: d for d in found_in(shot.frame, shot.catalogue, shot.within)}
    assert {name: d.solid.size for name, d in found.items()} == {n: s.size for n, s in shot.solids.items()}
    assert not any(detection.rivals for detection in found.values())
    assert abs(wrap(found["long block"].solid.yaw - shot.solids["long block"].yaw, math.pi)) < YAW


def test_the_catalogue_tells_that_a_block_lies_on_its_side(shoot):
    shot = shoot(block("red block", [0.03, 0.03, 0.06], rpy=[0, math.pi / 2, 0.4]))
    assert found_in(shot.frame, shot.catalogue, shot.within)[0].solid.tilt == pytest.approx(math.pi / 2)
    assert found_in(shot.frame, within=shot.within)[0].solid.tilt == pytest.approx(0)


def test_only_the_catalogue_parts_a_flush_tower_of_one_colour(shoot):
    shot = shoot(block("red block", yaw=0.5), block("red cube", on_top_of="red block", yaw=0.5))
    heights = sorted(d.solid.position[2] for d in found_in(shot.frame, shot.catalogue, shot.within))
    assert heights == pytest.approx([0.02, 0.06], abs=0.002)
    assert len(found_in(shot.frame, within=shot.within)) == 1


def test_an_object_of_another_size_than_the_catalogues_keeps_its_measured_size(shoot):
    shot, other = shoot(block("red block", 0.055)), shoot(block("red block", 0.04))
    (found,) = found_in(shot.frame, other.catalogue, shot.within)
    assert found.solid.size == pytest.approx([0.055] * 3, abs=SIZE / 2)


def test_a_block_stands_on_the_floor_of_a_bowl_that_hides_its_foot(shoot):
    shot = shoot(bowl("green bowl"), block("red block", 0.035, [0.535, 0.0]))
    found = {one.color: one.solid for one in found_in(shot.frame, within=shot.within)}
    assert math.dist(found["red"].position, shot.solids["red block"].position) < PLACE
    assert found["red"].bottom == pytest.approx(found["green"].floor, abs=0.001)


def test_an_object_in_the_air_stays_there(shoot):
    shot = shoot(block("red block", position=[0.5, 0.0, 0.1], fixed=True))
    (found,) = found_in(shot.frame, within=shot.within)
    assert found.solid.position[2] == pytest.approx(0.1, abs=PLACE)


def test_any_other_shape_is_a_scan_of_what_shows(shoot, tmp_path):
    file = tmp_path / "pyramid.obj"
    corners = ["-.04 -.03 0", ".04 -.03 0", ".04 .03 0", "-.04 .03 0", "0 0 .05"]
    faces = ["1 3 2", "1 4 3", "1 2 5", "2 3 5", "3 4 5", "4 1 5"]
    file.write_text("".join([*(f"v {corner}\n" for corner in corners), *(f"f {face}\n" for face in faces)]))
    shot = shoot(
        {"name": "blue pyramid", "shape": "mesh", "file": str(file), "position": [0.5, 0.0], "yaw": 0.4}
    )
    (found,) = found_in(shot.frame, within=shot.within)
    assert (found.solid.shape, found.color, found.solid.model.is_exact) == ("mesh", "blue", False)
    points, normals = shot.solids["blue pyramid"].surface
    assert np.percentile(np.abs(found.solid.distance(points[normals[:, 2] > 0])), 80) < PLACE


def test_a_thing_lower_than_the_noise_is_found_by_its_colour(shoot):
    shot = shoot(block("blue card", [0.05, 0.08, 0.004], [0.5, 0.0]))
    (found,) = found_in(shot.frame, within=shot.within)
    assert found.color == "blue"
    assert math.dist(found.solid.position, shot.solids["blue card"].position) < PLACE


def test_within_limits_the_search(shoot):
    shot = shoot(block("red block", position=[0.5, 0.2]), block("blue block", position=[0.5, -0.2]))
    assert [d.color for d in found_in(shot.frame, within=shot.within & (shot.points[..., 1] > 0))] == ["red"]
    assert found_in(shot.frame, within=np.zeros_like(shot.within)) == []


def test_one_frame_always_gives_one_answer(shoot):
    shot = shoot(*SCENES["every shape"])
    first, second = (
        [d.solid.T_base_solid for d in found_in(shot.frame, within=shot.within)] for _ in range(2)
    )
    assert np.array_equal(first, second)


def test_a_frame_without_a_pose_is_refused(shoot):
    with pytest.raises(InputError, match="level it first"):
        found_in(replace(shoot(block("red block")).frame, T_base_camera=None))


def test_a_part_whose_far_edge_gives_no_depth_keeps_its_size_and_a_smaller_one_is_measured(shoot):
    shot = shoot(block("red block", 0.05, [0.5, 0.0]))
    eye, own = shot.frame.T_base_camera[:3, 3], shot.showing("red block")
    beyond = (shot.points[..., 0] - 0.5) * np.sign(0.5 - eye[0]) > 0.016
    frame = replace(shot.frame, depth=np.where(own & beyond, 0, shot.frame.depth))
    (found,) = found_in(frame, shot.catalogue, shot.within)
    assert found.part in shot.catalogue and found.solid.size == (0.05,) * 3
    for size in ([0.038, 0.05, 0.05], [0.05, 0.038, 0.05]):
        smaller = shoot(block("red block", size, [0.5, 0.0]))
        (found,) = found_in(smaller.frame, shot.catalogue, smaller.within)
        assert sorted(found.solid.size) == pytest.approx(sorted(size), abs=SIZE)


def test_a_shallow_tray_is_measured_whole():
    seed = 81
    scene = find_scene("kit_tray").for_seed(seed)
    found = found_in(level(world_of(scene, seed).frame()))
    (tray,) = (one.solid for one in found if one.solid.shape == "tray")
    assert np.allclose(sorted(tray.size), (0.018, 0.116, 0.19), atol=SIZE)


@pytest.mark.parametrize("share", [0.0, 0.6])
def test_a_drawer_is_told_from_a_box(shoot, share):
    shot = shoot(thing("blue drawer", "drawer", [0.16, 0.18, 0.1], [0.55, 0.1], yaw=0.5, open=share))
    (found,) = found_in(shot.frame, within=shot.within)
    assert (found.color, found.solid.shape) == ("blue", "drawer")
    drawer, box = shot.solids["blue drawer"], found.solid.model.pieces[1]
    assert found.solid.T_base_solid[:3] @ (*box.position, 1) == pytest.approx(drawer.position, abs=2 * PLACE)
    assert found.solid.size == pytest.approx((0.16, 0.18, 0.1), abs=2 * SIZE)


@pytest.mark.parametrize(
    ("task", "seed", "name"),
    [("close_drawer", 200, "drawer"), ("untidy_wall", 204, "wall"), ("off_shelf", 203, "shelf")],
)
def test_furniture_has_its_size_and_nothing_is_invented_under_it(task, seed, name):
    scene = find_scene(task).for_seed(seed)
    world = world_of(scene, seed)
    belief = Belief(world.cell, scene.catalogue())
    belief.see(world.frame(), world.state())
    found, true = belief.objects[name].solid, world.truth()[name].solid
    assert belief.objects.keys() == world.truth().keys()
    assert found.size == pytest.approx(true.size, abs=SIZE)
    assert math.dist(found.position, true.position) < PLACE
