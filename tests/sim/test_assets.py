"""Objects from files, in every format, through scene files."""

import os
import pickle
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image
from staging import block, scene_of

from caprig.cap.certify.bindings import mesh_digests
from caprig.cap.certify.copies import SCENE, copies_of
from caprig.cap.rehearsal.episode import Episode
from caprig.cap.rehearsal.pool import Job
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.suite.parcel import pack, work_on
from caprig.robot.assets import decomposition
from caprig.robot.assets.household import HOUSEHOLD
from caprig.robot.assets.hull_cache import cached_hulls
from caprig.robot.assets.loading import load_asset
from caprig.robot.errors import InputError
from caprig.robot.geometry.mesh import revolved
from caprig.robot.objects.primitives import Box
from caprig.sim.engines.open import open_world
from caprig.sim.scene.layout import draw_layout
from caprig.sim.scene.scene import load_scene
from caprig.sim.scene.warnings import scene_warnings

ENGINES = ["mujoco", "pybullet"]
YCB = Path(__file__).parents[3] / "shared" / "ycb"
SIZE = (0.06, 0.04, 0.02)
RED, GREEN, BLUE = (200, 20, 20), (20, 160, 20), (20, 20, 200)
CUP = revolved([(0, 0), (0.04, 0), (0.04, 0.05), (0.036, 0.05), (0.036, 0.004), (0, 0.004)], 8)
MJCF = """<mujoco><compiler meshdir="parts" texturedir="parts"/><include file="assets.xml"/><worldbody>
<body pos="1 2 3"><freejoint/><inertial pos="0 0 0" mass="0.25" diaginertia="1e-4 1e-4 1e-4"/>
  <geom type="mesh" mesh="brick" material="paint" contype="0" conaffinity="0" group="1"/>
  <geom type="box" size="0.03 0.02 0.01" rgba="0 1 0 1"/>
  <site name="Left Half" type="box" pos="0 0.01 0.01" size="0.03 0.01 0.001"/>
</body></worldbody></mujoco>"""
ASSETS = """<mujoco><asset><mesh name="brick" file="brick.obj"/><texture name="t" type="2d" file="paint.png"/>
<material name="paint" texture="t"/></asset></mujoco>"""
URDF = """<robot name="r"><link name="a"><inertial><mass value="0.25"/>
<inertia ixx="1" iyy="0" izz="0" ixy="0" ixz="0" iyz="0"/></inertial>
<visual><origin xyz="1 0 0"/><geometry><mesh filename="package://things/parts/{}"/></geometry></visual>
<collision><origin xyz="1 0 0"/><geometry><box size="{}"/></geometry></collision></link>{}</robot>"""
LID = """<link name="lid"><visual><geometry><box size="0.06 0.04 0.01"/></geometry>
<material name="m"><color rgba="0 1 0 1"/></material></visual>
<collision><geometry><box size="0.06 0.04 0.01"/></geometry></collision></link>
<joint name="hinge" type="revolute"><parent link="a"/><child link="lid"/><origin xyz="1 0 0.015"/>
<limit lower="0" upper="1" effort="1" velocity="1"/></joint>"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """With parts/brick.obj, whose upper half is red and lower half blue."""
    monkeypatch.setenv("CAPRIG_CACHE", str(tmp_path / "cache"))
    (parts := tmp_path / "things" / "parts").mkdir(parents=True)
    Image.fromarray(np.array([[RED] * 8] * 4 + [[BLUE] * 8] * 4, np.uint8)).save(parts / "paint.png")
    box = trimesh.creation.box(SIZE)
    lines = ["mtllib brick.mtl", "usemtl paint", *(f"v {x} {y} {z}" for x, y, z in box.vertices)]
    lines += [f"vt 0.5 {0.5 + 40 * z}" for z in box.vertices[:, 2]]
    lines += [f"f {a}/{a} {b}/{b} {c}/{c}" for a, b, c in box.faces + 1]
    (parts / "brick.obj").write_text("\n".join(lines))
    (parts / "brick.mtl").write_text("newmtl paint\nmap_Kd paint.png\n")
    (parts.parent / "assets.xml").write_text(ASSETS)
    (parts.parent / "brick.xml").write_text(MJCF)
    (parts.parent / "brick.urdf").write_text(URDF.format("brick.obj", "0.06 0.04 0.02", ""))
    return parts.parent


def scene_with(folder, file, keys=""):
    (path := folder / "scene.yaml").write_text(f"objects:\n  - {{name: thing, file: {file}, {keys}}}")
    return load_scene(path)


def model_of(folder, file, keys=""):
    return scene_with(folder, file, keys).catalogue()[0].model


def top_and_bottom(model):
    _, normals, colors = model.mesh.sample(0.004)
    return [np.median(colors[side * normals[:, 2] > 0.9], axis=0).tolist() for side in (1, -1)]


def export_cup(path, scale=1.0, faces=CUP.faces):
    trimesh.Trimesh(CUP.vertices * scale, faces, process=False).export(path)


@pytest.mark.parametrize("file", ["parts/brick.obj", "brick.xml", "brick.urdf", "brick.glb"])
def test_a_texture_is_the_right_way_up_and_survives_being_copied(cell, folder, tmp_path, file):
    trimesh.load_mesh(folder / "parts/brick.obj").export(folder / "brick.glb")
    scene = scene_with(folder, file, "color: green")
    digests = mesh_digests(scene)
    for name, content in copies_of(Setup(scene, cell)).items():
        (path := tmp_path / "copy" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    shutil.rmtree(folder)
    copy = load_scene(tmp_path / "copy" / SCENE)
    (part,) = copy.catalogue()
    assert part.model.size == pytest.approx(SIZE) and part.colors == ("green",)
    top, bottom = top_and_bottom(part.model)
    assert np.argmax(top) == 0 and np.argmax(bottom) == 2 and mesh_digests(copy) == digests


@pytest.mark.parametrize("file", ["parts/brick.obj", "brick.xml", "brick.urdf"])
def test_another_texture_is_another_asset(folder, file):
    before = mesh_digests(scene_with(folder, file))
    Image.new("RGB", (16, 16), GREEN).save(folder / "parts/paint.png")
    scene = scene_with(folder, file)
    assert mesh_digests(scene) != before and scene.catalogue()[0].colors == ("green",)


@pytest.mark.parametrize("suffix", ["ply", "glb", "obj"])
def test_vertex_colours_become_a_texture(folder, suffix):
    box = trimesh.creation.box(SIZE)
    box.visual.vertex_colors = np.where(box.vertices[:, 2:] > 0, RED, BLUE).astype(np.uint8)
    box.export(folder / f"box.{suffix}")
    assert np.allclose(top_and_bottom(model_of(folder, f"box.{suffix}")), [RED, BLUE], atol=1)


def test_a_collada_file_brings_its_unit_and_its_material(folder):
    box = trimesh.creation.box(np.multiply(SIZE, 1000))
    box.visual = trimesh.visual.TextureVisuals(
        material=trimesh.visual.material.PBRMaterial(baseColorFactor=GREEN)
    )
    text = (
        box.export(file_type="dae").decode().replace("<up_axis>", '<unit meter="0.001" name="mm"/><up_axis>')
    )
    (folder / "box.dae").write_text(text)
    (part,) = scene_with(folder, "box.dae").catalogue()
    assert part.largest == pytest.approx(SIZE) and part.colors == ("green",)
    assert model_of(folder, "box.dae", "color: red").mesh.texture is None


def test_a_description_gives_its_mass_its_sites_and_its_own_collision_shapes(cell, folder):
    (body,) = draw_layout(scene_with(folder, "brick.xml", "scale: 2"), cell, 0).bodies
    ((slot,), (hull,)) = body.slots, body.solid.model.hulls
    assert body.mass == 0.25 and np.ptp(hull, axis=0) == pytest.approx(np.multiply(SIZE, 2))
    assert slot.name == "Left Half" and (*slot.position, *slot.size) == pytest.approx((0, 0.02, 0.12, 0.04))
    assert not (folder.parent / "cache").exists()


def test_a_hinge_is_kept_and_each_link_keeps_its_colour(cell, folder):
    (folder / "box.urdf").write_text(URDF.format("brick.obj", "0.06 0.04 0.02", LID))
    scene = scene_with(folder, "box.urdf")
    model = scene.catalogue()[0].model
    points, _, colors = model.mesh.sample(0.004)
    assert model.size == pytest.approx((0.06, 0.04, 0.03)) and not scene_warnings(scene, cell)
    assert [(joint.name, joint.limits) for joint in model.joints.values()] == [("hinge", (0, 1))]
    assert (colors[points[:, 2] > 0.006] == (0, 255, 0)).all() and (
        colors[points[:, 2] < -0.006] == BLUE
    ).all()


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("form", ["millimetres", "closed by its collider", "wound at random"])
@pytest.mark.sample(2)
def test_a_block_falls_to_the_floor_of_a_cup(cell, folder, engine, form):
    flipped = np.random.default_rng(0).random((len(CUP.faces), 1)) < 0.6 * (form == "wound at random")
    scale = 0.001 if form == "millimetres" else 1.0
    export_cup(file := folder / "parts/cup.stl", 1 / scale, np.where(flipped, CUP.faces[:, ::-1], CUP.faces))
    if form == "closed by its collider":
        (file := folder / "cup.urdf").write_text(URDF.format("cup.stl", "0.08 0.08 0.05", ""))
    cup = {"name": "cup", "file": file, "scale": scale, "position": [0.5, 0]}
    layout = draw_layout(scene_of(cup, block("red", 0.03, position=[0.51, 0, 0.07])), cell, 0)
    world = open_world(engine, cell, layout)
    world.wait(0.3)
    red = world.truth()["red block"]
    assert red.solid.bottom == pytest.approx(0.004, abs=0.0015) and red.rests_on == {"cup"}
    assert layout.bodies[0].solid.opens_upwards


def test_a_shape_is_decomposed_once_even_if_the_cache_is_damaged_or_cannot_be_written(folder, monkeypatch):
    calls, decompose = [], decomposition.decompose
    monkeypatch.setattr(decomposition, "decompose", lambda *given: calls.append(1) or decompose(*given))
    mesh = Box(SIZE).mesh
    with ThreadPoolExecutor(3) as pool:
        assert [len(hulls) for hulls in pool.map(cached_hulls, [mesh] * 3, "abc")] == [1] * 3 and len(
            calls
        ) == 1
    (stored,) = (folder.parent / "cache").rglob("*.npz")
    stored.write_bytes(stored.read_bytes()[:50])
    assert len(cached_hulls(mesh, "")) == len(cached_hulls(mesh, "")) == 1 and len(calls) == 2
    monkeypatch.setenv("CAPRIG_CACHE", os.devnull)
    assert len(cached_hulls(mesh, "")) == 1


@pytest.mark.parametrize(
    ("damaged", "content", "file", "message"),
    [
        ("parts/paint.png", None, "parts/brick.obj", "brick.obj needs paint.png"),
        ("parts/brick.mtl", None, "brick.urdf", "brick.obj needs brick.mtl"),
        ("parts/paint.png", b"not a picture", "parts/brick.obj", "paint.png is not a picture"),
        ("parts/paint.png", None, "brick.xml", "there is no file .*paint.png"),
        ("parts/brick.obj", None, "brick.urdf", "needs the mesh package://things/parts/brick.obj"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3", "a.obj", "is flat"),
        ("a.obj", b"v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 9", "a.obj", "is damaged"),
        ("a.stl", bytes(range(200)), "a.stl", "a.stl (has no triangles|is damaged)"),
        ("a.glb", b"glTF", "a.glb", "is no GLB file"),
        ("a.dae", b"<COLLADA>", "a.dae", "is no DAE file"),
        ("a.ply", b"", "a.ply", "is no PLY file"),
        ("a.step", b"ISO", "a.step", "Convert it"),
        ("a.xml", b"<mujoco>", "a.xml", "not valid XML"),
        ("a.xml", b"<mujoco/>", "a.xml", "has no shapes"),
        ("a.xml", b"<mujoco><worldbody><geom/></worldbody></mujoco>", "a.xml", "MuJoCo cannot read"),
        ("a.urdf", b"<sdf/>", "a.urdf", "neither MJCF nor URDF"),
        ("a.txt", b"", "builtin:mugg", "Did you mean 'mug'"),
    ],
)
def test_a_broken_file_is_refused_with_the_cause(folder, damaged, content, file, message):
    (folder / damaged).unlink() if content is None else (folder / damaged).write_bytes(content)
    with pytest.raises(InputError, match=f"line 2: .*{message}"):
        scene_with(folder, file)


def test_a_colour_does_for_a_lost_texture_with_a_warning(cell, folder):
    (folder / "parts/paint.png").unlink()
    scene = scene_with(folder, "parts/brick.obj", "color: pink")
    assert scene.catalogue()[0].model.mesh.texture is None and "paint.png" in scene_warnings(scene, cell)[0]


def test_boards_that_touch_in_an_stl_collide_exactly_as_they_are(folder):
    boards = [((0.3, 0.2, 0.01), (0, 0, z)) for z in (0.005, 0.205)]
    boards += [((0.01, 0.2, 0.19), (x, 0, 0.105)) for x in (-0.145, 0.145)]
    shelf = trimesh.util.concatenate(
        [trimesh.creation.box(size).apply_translation(at) for size, at in boards]
    )
    shelf.export(folder / "shelf.stl")
    model = model_of(folder, "shelf.stl")
    assert len(model.hulls) == 4 and model.volume == pytest.approx(shelf.volume, rel=1e-4)


def test_a_cad_export_needs_no_material_file(cell, folder):
    (folder / "cad.obj").write_text("mtllib cad.mtl\n" + trimesh.creation.box(SIZE).export(file_type="obj"))
    scene = scene_with(folder, "cad.obj")
    assert scene.catalogue()[0].colors == ("gray",) and "cad.mtl" in scene_warnings(scene, cell)[0]


def test_an_episode_from_another_machine_refers_to_the_senders_files(cell, folder):
    scene = scene_with(folder, "brick.xml", "scale: [0.9, 1]")
    job = Job("", Setup(scene, cell), 0)

    def work(job):
        assert job.setup.scene.objects[0].file.parent != folder
        return Episode(0, None, "pass", 0.0, None, layout=draw_layout(job.setup.scene, cell, 0))

    (body,) = pickle.loads(pickle.dumps(work_on(work, job, pack(job.setup)))).layout.bodies
    assert body.solid.model is draw_layout(scene, cell, 0).bodies[0].solid.model


def test_layouts_pickle_their_models_by_reference(cell):
    scene = scene_of(
        *({"name": str(s), "file": "builtin:mug", "scale": s} for s in (1, {"min": 0.7, "max": 1}))
    )
    layout = draw_layout(scene, cell, 0)
    data = pickle.dumps(layout)
    for body, again, part in zip(layout.bodies, pickle.loads(data).bodies, scene.catalogue(), strict=True):
        assert body.solid.model is again.solid.model is part.sized(body.solid.size)
        assert np.ptp(np.vstack(body.solid.model.hulls), axis=0) == pytest.approx(body.solid.size)
    assert len(data) < 5000 and layout.bodies[1].solid.size < layout.bodies[0].solid.size


@pytest.mark.parametrize("engine", ENGINES)
def test_rpy_any_draws_poses_in_which_things_stay(cell, engine):
    scene = scene_of(
        *({"name": name, "file": f"builtin:{name}", "rpy": "any"} for name in ("mug", "can", "banana"))
    )
    tilts = set()
    for seed in range(3):
        world = open_world(engine, cell, draw_layout(scene, cell, seed))
        for body, thing in zip(world.layout.bodies, world.truth().values(), strict=True):
            assert thing.at_rest and np.allclose(thing.solid.T_base_solid, body.solid.T_base_solid, atol=0.03)
            tilts.add(round(thing.solid.tilt))
    assert len(tilts) > 1


@pytest.mark.parametrize("name", HOUSEHOLD)
def test_household_objects_collide_as_they_look_and_can_be_gripped(cell, name):
    model = scene_of({"name": name, "file": f"builtin:{name}"}).catalogue()[0].model
    skins = np.vstack([hull.sample(0.004)[0] for hull in model.hull_meshes])
    assert model.distance(skins).max() < (0.0035 if name == "apple" else 0.002)
    assert (model.interior is not None) == (name in ("mug", "plate", "bowl"))
    assert model.interior or min(model.size[:2]) < cell.arm.gripper.max_width - 0.01


def test_a_region_may_lie_under_a_roof(cell):
    roof = {
        "name": "roof",
        "shape": "box",
        "size": [0.3, 0.3, 0.01],
        "position": [0.5, 0, 0.15],
        "fixed": True,
    }
    region = {"x": [0.45, 0.55], "y": [-0.05, 0.05]}
    can = draw_layout(
        scene_of(roof, {"name": "can", "file": "builtin:can", "region": region}), cell, 0
    ).bodies[1]
    assert abs(can.solid.position[1]) <= 0.05 and can.solid.bottom == pytest.approx(0)
    with pytest.raises(InputError, match="no room for 'bottle'"):
        draw_layout(scene_of(roof, {"name": "bottle", "file": "builtin:bottle", "region": region}), cell, 0)


@pytest.mark.slow
@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.sample(0)
def test_a_scanned_mug_is_hollow_in_every_format(cell, engine):
    if not YCB.is_dir():
        pytest.skip("there are no scans in ../shared/ycb")
    for file in ("mug/textured.obj", "mug.xml", "mug.urdf"):
        mug = {"name": "mug", "file": YCB / file}
        world = open_world(
            engine, cell, draw_layout(scene_of(mug, block("red", 0.03, on_top_of="mug")), cell, 0)
        )
        world.wait(0.3)
        # The scan's inside is a funnel, 35 mm high at the block's corners, and its rim is at 81 mm.
        assert world.truth()["red block"].solid.bottom < 0.035 and load_asset(YCB / file).color == "red"
