import math
import re
import shutil
from pathlib import Path

import numpy as np
import pybullet_data
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from staging import ON, PUT, episode_of

from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import pointing_down, rotation_from_rpy, rotation_z, transform
from caprig.robot.model.cell import built_in_cell
from caprig.robot.model.fingerprint import cell_fingerprints
from caprig.robot.model.mesh_files import find_mesh, hull_vertices
from caprig.robot.model.profile import ARMS, load_arm
from caprig.robot.model.spec import cell_spec, compile_spec
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.motion.planner import Planner

VENDORS = Path(pybullet_data.getDataPath())
SHIPPED = {
    "fr3": ("franka_panda/panda.urdf", "franka_hand, link: panda_hand"),
    "xarm6": ("xarm/xarm6_with_gripper.urdf", "xarm_gripper, link: link6"),
}
XARM = (ARMS / "xarm6.urdf").read_text()
HOME = "home: [0, -0.35, -1.35, 0, 1.7, 0]\n"
GRIPPER = "gripper: {model: xarm_gripper, link: link_eef}\n"
HALF = math.pi / 2


def own_arm(folder, urdf=XARM, profile=HOME + GRIPPER):
    (folder / "arm.urdf").write_text(urdf)
    (folder / "arm.yaml").write_text(f"urdf: arm.urdf\n{profile}")
    return str(folder / "arm.yaml")


def shipped(folder, twin, vendors=VENDORS):
    urdf, gripper = SHIPPED[twin]
    profile = f"urdf: {vendors / urdf}\nhome: {list(load_arm(twin).home)}\ngripper: {{model: {gripper}}}"
    (folder / "arm.yaml").write_text(profile)
    return str(folder / "arm.yaml")


def test_the_ur5e_follows_its_published_denavit_hartenberg_table():
    table = [(0.1625, 0, HALF), (0, -0.425, 0), (0, -0.3922, 0), (0.1333, 0, HALF), (0.0997, 0, -HALF)]
    chain = load_arm("ur5e").chain()
    for angles in np.random.default_rng(0).uniform(-3, 3, (10, 6)):
        # The table starts from the controller's base, which is half a turn from base_link.
        T = transform(rotation=rotation_z(math.pi))
        for angle, (d, a, alpha) in zip(angles, [*table, (0.0996, 0, 0)], strict=True):
            T = (
                T
                @ transform((0, 0, d), rotation_z(angle))
                @ transform((a, 0, 0), rotation_from_rpy((alpha, 0, 0)))
            )
        assert chain.tip_pose(tuple(angles)) == pytest.approx(T, abs=1e-6)


@pytest.mark.parametrize("twin", SHIPPED)
def test_a_vendors_urdf_moves_as_the_built_in_arm_does(twin, cell, tmp_path):
    theirs, ours = (Kinematics(cell.with_arm(arm)) for arm in (shipped(tmp_path, twin), twin))
    assert theirs.model.nq == ours.model.nq and theirs.model.nmesh == len(ours.home) + 1
    for positions in np.random.default_rng(0).uniform(ours.lower, ours.upper, (10, len(ours.home))):
        assert theirs.tool_pose(positions) == pytest.approx(ours.tool_pose(positions), abs=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize(("twin", "engine"), list(zip(SHIPPED, ["mujoco", "pybullet"], strict=False)))
def test_a_vendors_urdf_and_three_lines_run_a_program(twin, engine, cell, tmp_path):
    episode = episode_of(PUT, goal=ON, cell=cell.with_arm(shipped(tmp_path, twin)), engine=engine)
    assert (episode.success, episode.verdict, episode.alarms) == (True, "pass", [])


@pytest.mark.parametrize("arm", ["panda", "fr3", "xarm6", "ur5e"])
def test_each_arm_reaches_the_corners_of_the_work_area(arm, cell):
    planner = Planner(cell.with_arm(arm))
    for x in cell.work_area.x:
        for y in cell.work_area.y:
            T = transform((x, y, 0.015), pointing_down(0.5))
            positions = planner.reach(T, planner.kinematics.home, 0.08)
            assert planner.kinematics.tool_pose(positions) == pytest.approx(T, abs=1e-3)


def test_a_short_profile_takes_the_rest_from_the_urdf_and_the_gripper_model(tmp_path):
    arm = load_arm(own_arm(tmp_path, profile=HOME + GRIPPER.replace("}", ", force: 12}") + "max_jerk: 90"))
    assert arm.joints == tuple(f"joint{n}" for n in range(1, 7))
    assert (arm.max_velocity, arm.max_acceleration, arm.max_jerk) == ((3.14,) * 6, (4,) * 6, (90,) * 6)
    assert (arm.gripper.force, arm.gripper.max_width) == (12, 0.084)


@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
@pytest.mark.parametrize(
    ("pattern", "replacement"),
    [
        (r"(?s)<inertial>.*?</inertial>", ""),
        (r'ixx="[^"]*"', 'ixx="-1"'),
        ('type="revolute"', 'type="continuous"'),
        ('"link_base"', '"world"'),
        (
            "<collision>",
            '<visual><geometry><mesh filename="package://x/a.dae"/></geometry></visual><collision>',
        ),
    ],
)
def test_untidy_urdfs_still_move(pattern, replacement, engine, cell, tmp_path):
    arm = own_arm(tmp_path, re.sub(pattern, replacement, XARM))
    episode = episode_of("move_to((0.4, 0.05, 0.35))", cell=cell.with_arm(arm), engine=engine)
    assert (episode.failure, episode.alarms) == (None, [])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("<robot ", '<robot xmlns:xacro="http://ros.org/wiki/xacro"><xacro:arm/></robot><!--', "not XML"),
        ('name="xarm6">', 'xmlns:xacro="http://ros.org/wiki/xacro"><xacro:arm/>', "Expand it first"),
        ("0 0 0.267", "0 0 ${height}", "Expand it first"),
        ("0 0 0.267", "0 0 nan", "3 finite numbers"),
        ('"joint2" type="revolute"', '"joint2" type="prismatic"', "'joint2' is prismatic"),
        ('<parent link="link_base"/>', '<parent link="link3"/>', "form a loop"),
        ('<parent link="link_base"/>', '<parent link="floor"/>', "'floor' that is not there"),
        (' velocity="3.14"', "", "max_velocity: it must be given here"),
        ("<cylinder ", '<mesh filename="package://parts/a.stl" ', "Put the folder parts beside"),
        ("collision>", "visual>", "needs a <collision>"),
        ("link: link_eef", "link: link_ef", "Did you mean 'link_eef'"),
        ("link: link_eef", "link: link4", "needs 6 or more"),
        ("xarm_gripper", "xarm_griper", "Did you mean 'xarm_gripper'"),
        ("home:", "joints: [a, b]\nhome:", "joint1, joint2"),
        ("1.7, 0]", "1.7]", "line 2: home: home needs 6 values"),
        ("-0.35,", "-20,", "joint2 goes from -2.059 to 2.094 radians"),
        ("1.7, 0]", "0, 0]", "must point down"),
        ("-0.35, -1.35, 0, 1.7", "0, 0, 0, 0", "is in the table"),
    ],
)
def test_what_is_wrong_with_an_arm_is_named(old, new, message, cell, tmp_path):
    with pytest.raises(InputError, match=re.escape(message)):
        Kinematics(
            cell.with_arm(own_arm(tmp_path, XARM.replace(old, new), (HOME + GRIPPER).replace(old, new)))
        )


@settings(max_examples=80)
@given(
    place=st.sampled_from(list(re.finditer(r'(?<==")[^"]*', XARM))),
    value=st.sampled_from(["", "0", "-1", "1e300", "0 0 0", "1e300 0 0", "inf", "link2", "fixed", "palm"]),
)
def test_any_damaged_value_gives_an_arm_or_a_message(place, value, tmp_path_factory):
    arm = own_arm(tmp_path_factory.mktemp("arm"), XARM[: place.start()] + value + XARM[place.end() :])
    try:
        assert compile_spec(cell_spec(built_in_cell().with_arm(arm))).nq == 8
    except InputError as error:
        assert str(error)


def test_meshes_are_found_by_package_manifest_workspace_and_path(tmp_path, monkeypatch):
    (mesh := tmp_path / "share/parts/meshes/a.stl").parent.mkdir(parents=True)
    mesh.touch()
    (tmp_path / "share/parts/package.xml").write_text("<package><name>renamed</name></package>")
    inside, outside = tmp_path / "share/parts/arm.urdf", tmp_path / "arm.urdf"
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path))
    assert find_mesh("package://renamed/meshes/a.stl", inside) == mesh
    assert find_mesh("package://parts/meshes/a.stl", outside) == mesh
    assert find_mesh("meshes/a.stl", inside) == find_mesh(f"file://{mesh}", outside) == mesh


def test_a_text_stl_or_a_dae_is_read_and_a_flat_mesh_is_refused(tmp_path):
    corners = [[0, 0, 0], [0, 0, 1], [0, 1, 0], [1, 0, 0]]
    tetrahedron = trimesh.Trimesh(corners, [[0, 1, 2], [0, 2, 3], [0, 3, 1], [1, 3, 2]])
    (mesh := tmp_path / "a.STL").write_text(tetrahedron.export(file_type="stl_ascii").replace("\n", "\r\n"))
    tetrahedron.export(tmp_path / "a.dae")
    assert (
        sorted(hull_vertices(mesh).tolist()) == sorted(hull_vertices(tmp_path / "a.dae").tolist()) == corners
    )
    trimesh.Trimesh(corners, [[0, 1, 2]]).export(mesh)
    with pytest.raises(InputError, match="no volume"):
        hull_vertices(mesh)
    mesh.write_bytes(bytes(84))
    assert not len(hull_vertices(mesh))


def test_the_fingerprint_follows_the_collision_meshes_and_not_their_folder(cell, tmp_path):
    original = cell_fingerprints(cell.with_arm(shipped(tmp_path, "fr3")))
    shutil.copytree(VENDORS / "franka_panda", tmp_path / "franka_panda", ignore=lambda *_: ["visual"])
    copied = cell.with_arm(shipped(tmp_path, "fr3", tmp_path))
    assert cell_fingerprints(copied) == original
    with (tmp_path / "franka_panda/meshes/collision/link3.obj").open("a") as mesh:
        mesh.write("\nv 0 0 0.5\n\nf 1 2 -1\n")
    assert [part for part, hashed in cell_fingerprints(copied).items() if hashed != original[part]] == ["arm"]


def test_the_profile_in_the_docs_is_an_arm(tmp_path):
    page = (Path(__file__).parents[2] / "docs/arms.md").read_text()
    (tmp_path / "arm.yaml").write_text(re.search(r"(?s)```yaml\n(.*?)```", page)[1])
    shutil.copy(ARMS / "xarm6.urdf", tmp_path)
    assert load_arm(str(tmp_path / "arm.yaml")).gripper == load_arm("xarm6").gripper
