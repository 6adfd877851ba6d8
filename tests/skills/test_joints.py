"""Objects from MJCF and URDF files with hinges and slides, `actuate`, `pour` and `hang`."""

import json
import math
from pathlib import Path

import pytest
from pydantic import ValidationError
from staging import assert_clean, block, episode_of, scene_of, steps_of, world_of

from caprig.cap.suite.catalogue import TASKS
from caprig.sim.scene.scene import load_scene
from caprig.sim.scene.text import scene_text

slow = pytest.mark.slow
BOX = """<robot name="box">
  <link name="box">{walls}</link>
  <link name="lid">{lid}</link>
  <joint name="hinge" type="revolute">
    <parent link="box"/><child link="lid"/><origin xyz="-0.07 0 0.065"/><axis xyz="0 -1 0"/>
    <limit lower="0" upper="1.9" effort="1" velocity="1"/><dynamics friction="0.15"/>
  </joint>
</robot>"""
BELL = """<mujoco><worldbody>
  <geom type="box" pos="0 0 0.02" size="0.04 0.04 0.02" rgba="0.1 0.3 0.8 1"/>
  <body name="button" pos="0 0 0.05">
    <joint name="plunger" type="slide" axis="0 0 -1" range="0 0.014" stiffness="400" damping="8"/>
    <geom type="cylinder" size="0.018 0.012" rgba="0.9 0.8 0.1 1"/>
  </body>
</worldbody></mujoco>"""


def boxes(color, *shapes):
    paint = f'<material name="m{color}"><color rgba="{color} 1"/></material>'
    shape = '<origin xyz="{}"/><geometry><box size="{}"/></geometry>'
    return "".join(
        f"<visual>{shape.format(*one)}{paint}</visual><collision>{shape.format(*one)}</collision>"
        for one in shapes
    )


@pytest.fixture
def lidded(tmp_path):
    walls = [("0 0 0.003", "0.14 0.16 0.006")]
    walls += [(f"{x} 0 0.03", "0.006 0.16 0.06") for x in (-0.067, 0.067)]
    walls += [(f"0 {y} 0.03", "0.14 0.006 0.06") for y in (-0.077, 0.077)]
    lid = boxes("0.8 0.8 0.7", ("0.07 0 0", "0.14 0.16 0.006"), ("0.115 0 0.018", "0.03 0.016 0.03"))
    (path := tmp_path / "box.urdf").write_text(BOX.format(walls=boxes("0.2 0.5 0.3", *walls), lid=lid))
    return {"name": "box", "file": str(path), "position": [0.5, 0.14], "yaw": -1.4}


def furniture(name, **keys):
    (file,) = (TASKS / "objects").glob(f"{name}.*")
    return {"name": name, "file": str(file), **keys}


CUPBOARD = furniture("cupboard", position=[0.45, 0.26], yaw=-1.2)
HOTPLATE = furniture("hotplate", position=[0.5, 0.1], yaw=0.5)
RED = block("red", 0.035, position=[0.55, -0.2])
KNOB = 'find("hotplate").parts["knob"]'


@pytest.mark.parametrize("engine", ["mujoco", pytest.param("pybullet", marks=slow)])
def test_a_knob_is_turned_and_the_result_has_its_joint(engine):
    scene = scene_of(HOTPLATE | {"joints": {"dial": "100 deg"}})
    episode = episode_of(f"actuate({KNOB}, 0.25)", scene, f"is_actuated({KNOB}, 0.25)", engine=engine)
    assert_clean(episode)
    assert list(episode.objects) == ["hotplate"]
    assert episode.objects["hotplate"].joints["dial"] == pytest.approx(
        {"start": math.radians(100), "end": math.radians(30)}, abs=0.15
    )


@slow
@pytest.mark.parametrize("engine", ["mujoco", "pybullet"])
def test_put_opens_a_lid_and_what_is_shut_in_stays_known(lidded, engine):
    goal = 'is_at("red block", inside("box")) & is_closed("box")'
    program = 'put("red block", inside("box"))\nclose_door("box")'
    assert_clean(episode_of(program, scene_of(lidded, RED), goal, engine=engine))


@slow
@pytest.mark.parametrize("seed", [16000, 16001])
def test_a_door_is_swung_open_in_pybullet_whose_arm_is_rigid(seed):
    scene = load_scene(TASKS / "open_door.yaml")
    assert_clean(episode_of('open_door("cupboard")', scene, scene.goal, seed, engine="pybullet"))


def test_the_palm_keeps_clear_of_the_cabinet_into_which_it_shuts_a_drawer():
    scene = load_scene(TASKS / "close_drawer.yaml")
    assert_clean(episode_of('close_drawer("drawer")', scene, scene.goal, 16000))


@slow
def test_put_opens_a_door_and_reaches_into_the_cupboard():
    episode = episode_of(
        'put("red block", inside("cupboard"))',
        scene_of(CUPBOARD, RED),
        'is_at("red block", inside("cupboard"))',
    )
    assert_clean(episode)
    assert "open" in [step.skill for step in steps_of(episode.steps)]


@slow
def test_a_door_is_closed():
    scene = scene_of(CUPBOARD | {"joints": {"hinge": 1.3}})
    assert_clean(episode_of('close_door("cupboard")', scene, 'is_closed("cupboard")'))


@slow
def test_a_sprung_button_is_checked_while_it_is_held(tmp_path):
    (path := tmp_path / "bell.xml").write_text(BELL)
    goal = 'in_order(is_actuated("bell", 1), is_actuated("bell", 0))'
    assert_clean(episode_of('actuate("bell", 1)', scene_of({"name": "bell", "file": str(path)}), goal))


def test_a_knob_that_is_stuck_is_no_pass():
    episode = episode_of(
        f"actuate({KNOB}, 1)", scene_of(HOTPLATE | {"resistance": 900}), f"is_actuated({KNOB}, 1)"
    )
    assert (episode.success, episode.verdict, episode.failure.kind) == (False, "fail", "skill")


def test_a_site_is_a_place():
    place = 'find("hotplate").slots["burner"]'
    assert_clean(
        episode_of(f'put("red block", {place})', scene_of(HOTPLATE, RED), f'is_at("red block", {place})')
    )


def test_parts_are_found_through_their_object_and_are_not_objects_themselves():
    program = 'print(sorted(find("chest").parts), find_all("object"), find("chest top"))'
    episode = episode_of(program, scene_of(furniture("chest", position=[0.5, 0.2], yaw=-1.4)))
    assert episode.trace.output.strip() == "['bottom', 'top'] [<chest>] <chest top>"


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ('open_drawer("chest")', "several parts that move. Choose one, as in .parts['top']"),
        ('put("red block", inside("chest"))', "several drawers"),
        ('actuate("chest top", 90)', "a share of the part's travel, from 0 to 1"),
        ('hang("red block", "chest")', "no hole or handle"),
        ('pour("red block", "chest")', "no container"),
    ],
)
def test_misuse_is_answered_with_its_cause(program, cause):
    scene = scene_of(furniture("chest", position=[0.5, 0.2], yaw=-1.4), RED)
    assert cause in episode_of(program, scene).failure.message


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"joints": {"dail": 1}}, "Did you mean 'dial'"),
        ({"joints": {"dial": 90}}, "goes only from 0 to 2.09"),
        ({"joints": {"dial": "4 cm"}}, "is not an angle"),
        ({"open": 1}, "give joints"),
        ({"file": "builtin:mug", "joints": {"dial": 1}}, "no hinge or slide"),
    ],
)
def test_bad_joints_are_refused_with_their_cause(keys, cause):
    with pytest.raises(ValidationError, match=cause):
        scene_of(HOTPLATE | keys)


@pytest.mark.parametrize("fixed", [{}, {"fixed": False}])
def test_a_scene_with_joints_is_written_and_read_back(tmp_path, fixed):
    scene = scene_of(HOTPLATE | {"joints": {"dial": [0.2, "30 deg"]}} | fixed)
    (path := tmp_path / "scene.yaml").write_text(scene_text(scene))
    assert load_scene(path).objects[0].essence() == scene.objects[0].essence()
    assert world_of(load_scene(path)).layout.bodies[0].fixed == (not fixed)


def test_a_run_with_joints_reports_them_and_replays(caprig):
    result = caprig(
        "run",
        str(TASKS / "press_button.py"),
        "--scene",
        "press_button",
        "--seeds",
        "1",
        "--json",
        "--out",
        "run",
    )
    assert json.loads(result.out)["episodes"][0]["objects"]["switch"]["joints"]["plunger"]["end"] > 0.012
    assert caprig("replay", "run").code == 0 and Path("run/report.html").exists()


def test_a_ring_beside_its_peg_is_not_hanging_and_is_then_hung():
    scene = scene_of(
        furniture("ring", color="red", position=[0.5, -0.1]),
        furniture("peg", color="blue", position=[0.5, 0.1], fixed=True),
    )
    program = 'check(~hanging("ring", "peg"))\nhang("ring", "peg")'
    episode = episode_of(program, scene, 'hanging("ring", "peg")')
    assert_clean(episode)
    assert math.dist(episode.objects["ring"].end[:2], (0.5, 0.1)) < 0.015
