import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from staging import EXAMPLES, ON, PUT, block, bowl, episode_of, example, played, scene_of, two_blocks

from caprig.cap.rehearsal.batch import Rehearser
from caprig.cap.rehearsal.setup import Setup
from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import transform
from caprig.robot.model.cell import Box, built_in_cell, load_cell
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.motion.trajectory import Trajectory
from caprig.sim.engines import bullet_client
from caprig.sim.engines.names import ENGINES
from caprig.sim.engines.open import open_world
from caprig.sim.engines.physics import OBSTACLE
from caprig.sim.scene.layout import draw_layout
from caprig.sim.world import STEPS_PER_TICK, TICK

both = pytest.mark.parametrize("engine", ENGINES)
ARMS = ("panda", "fr3", "xarm6", "ur5e")


def opened(engine, scene=None, cell=None, start=None):
    cell = cell or built_in_cell()
    return open_world(engine, cell, draw_layout(scene or two_blocks(), cell, 0), start)


def swing(world, angle=0.8):
    here = world.state().positions
    ends = np.array([here, here + angle * np.eye(len(here))[0]])
    return Trajectory(np.array([0.0, 1.5]), ends, np.zeros_like(ends))


@both
def test_every_shape_comes_to_rest_on_what_is_under_it(engine, tmp_path):
    corners = ((1, 1, 1), (3, 1, 1), (1, 2, 1), (1, 1, 4))
    faces = "f 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"
    (mesh := tmp_path / "wedge.obj").write_text("".join(f"v {x} {y} {z}\n" for x, y, z in corners) + faces)
    scene = scene_of(
        bowl("yellow", position=[0.5, 0]),
        block("red", position=[0.5, 0, 0.05]),
        {"name": "tray", "shape": "tray", "size": [0.12, 0.1, 0.02], "color": "gray", "position": [0.5, 0.2]},
        {"name": "ball", "shape": "sphere", "size": 0.04, "color": "blue", "position": [0.5, 0.2]},
        block("pink", 0.06, position=[0.4, -0.2], fixed=True),
        {"name": "can", "shape": "cylinder", "size": 0.04, "color": "green", "on_top_of": "pink block"},
        {
            "name": "wedge",
            "shape": "mesh",
            "file": mesh,
            "size": 0.05,
            "color": "cyan",
            "position": [0.6, -0.2],
        },
    )
    world = opened(engine, scene)
    world.wait(0.5)
    truth = world.truth()
    assert {name: set(thing.rests_on) for name, thing in truth.items() if not thing.on_table} == {
        "red block": {"yellow bowl"},
        "ball": {"tray"},
        "can": {"pink block"},
    }
    assert all(thing.at_rest for thing in truth.values())
    assert truth["red block"].solid.bottom == pytest.approx(0.004, abs=0.001)
    assert truth["wedge"].solid.position == pytest.approx((0.6, -0.2, 0.025), abs=0.001)


@pytest.mark.parametrize("arm", ARMS)
def test_the_engines_agree_on_an_arms_motion_and_efforts(arm, cell):
    runs = []
    for engine in ENGINES:
        world, states = opened(engine, cell=cell.with_arm(arm)), []
        world.follow(swing(world), lambda world=world, states=states: states.append(world.state()))
        runs.append(np.array([(state.positions, state.efforts) for state in states[5:60]]))
        is_sliding = np.abs([state.velocities for state in states[5:60]]) > 0.05
    # A joint at rest may bear any torque up to its friction.
    position, effort = (np.abs(runs[0] - runs[1]) * np.stack([1 + 0 * is_sliding, is_sliding], 1)).max(
        axis=(0, 2)
    )
    assert 0 < position < 0.003 and 0 < effort < 1 and np.abs(runs[0][:, 1]).max() > 5


@both
@pytest.mark.parametrize("struck", ["palm", "housing"])
def test_fixed_geometry_stops_the_hand_and_a_wrist_cameras_housing(engine, struck):
    cell = load_cell("wrist")
    T_base_gripper = Kinematics(cell).gripper_pose(np.array(cell.arm.home))
    T = T_base_gripper @ (cell.camera.housing.T_base_solid if struck == "housing" else np.eye(4))
    post = Box(name="post", size=(0.02, 0.02, 0.02), position=tuple(T[:3, 3] + (0, 0.13, -0.01)))
    world = opened(engine, cell=cell.model_copy(update={"fixed": (post,)}))
    world.follow(swing(world, 0.4), lambda: abs(world.state().efforts[0]) > 20)
    assert 0.02 < world.state().positions[0] < 0.3
    assert abs(world.state().efforts[0]) < 3


@both
def test_a_world_starts_where_it_is_told_and_follows_an_outside_controller(engine, cell):
    start = np.array(cell.arm.home) + 0.2
    world = opened(engine, start=start)
    assert world.state().positions == pytest.approx(start, abs=1e-3)
    world.aim_fingers(0.03, 20)
    for _ in range(25):
        world.drive(np.tile(start + 0.01, (STEPS_PER_TICK, 1)), np.zeros((STEPS_PER_TICK, 7)))
    assert world.state().positions == pytest.approx(start + 0.01, abs=1e-3)
    assert world.state().width == pytest.approx(0.03, abs=1e-3)


@both
def test_forgetting_frees_the_history_and_changes_nothing_else(engine):
    forgetful, other = worlds = opened(engine), opened(engine)
    for world in worlds:
        world.follow(swing(world))
        world.move_prop(OBSTACLE, transform((0.7, 0, 0.1)))
    forgetful.forget()
    for world in worlds:
        world.wait(0.04)
    assert len(forgetful.history) < len(other.history) and forgetful.motions == []
    assert (forgetful.now(), forgetful.state().time) == (other.now(),) * 2
    assert np.array_equal(forgetful.frame().depth, other.frame().depth)
    assert np.array_equal(forgetful.posed(60).geom_xpos, other.posed(60).geom_xpos)
    assert forgetful.truth(60)["red block"].on_table
    with pytest.raises(IndexError):
        forgetful.posed(0)


@pytest.mark.parametrize(("friction", "lifted"), [(0.8, True), (0.06, False)])
def test_pybullet_holds_objects_by_friction_alone(friction, lifted):
    scene = scene_of(block("red", position=[0.5, 0], mass=1.0, friction=friction))
    _, world = played('pick("red block")\nwait(3)', scene, engine="pybullet")
    assert world.truth()["red block"].held is lifted
    assert not world.truth(0)["red block"].held


def test_a_pybullet_world_takes_its_client_with_it():
    pybullet, world = bullet_client.load_pybullet(), opened("pybullet")
    client = world.dynamics._client._id
    assert pybullet.isConnected(client)
    del world
    assert not pybullet.isConnected(client)


def test_without_pybullet_the_install_command_is_given(monkeypatch):
    monkeypatch.setitem(sys.modules, "pybullet", None)
    bullet_client.load_pybullet.cache_clear()
    with pytest.raises(InputError, match=r"pip install .*'pybullet<"):
        opened("pybullet")


def test_pybullet_prints_nothing():
    script = "from staging import *; assert episode_of('wait(0.1)', engine='pybullet').sim_seconds"
    done = subprocess.run([sys.executable, "-c", script], cwd=EXAMPLES.parent / "tests", capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_only_what_c_prints_while_silenced_is_dropped():
    script = """
import ctypes
from caprig.sim.engines.bullet_client import silenced
printf = ctypes.CDLL(None).printf
printf(b"before ")
with silenced(1):
    printf(b"during ")
printf(b"after")
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).stdout == b"before after"


@pytest.mark.slow
@pytest.mark.sample(0)
def test_pybullet_reproduces_a_seed_whatever_ran_before_it_and_wherever(cell):
    source, scene, goal = example("block_on_block")
    setup, ends = Setup(scene, cell, goal, engine="pybullet"), []
    for jobs, seeds in ((1, [5000, 5001, 5002]), (2, [5002, 5001, 5000])):
        with Rehearser(setup, jobs) as rehearser:
            ends.append({episode.seed: episode.objects for episode in rehearser.episodes(source, seeds)})
    assert ends[0] == ends[1]
    with Rehearser(replace(setup, engine="mujoco"), 1) as rehearser:
        assert next(iter(rehearser.episodes(source, [5000]))).objects != ends[0][5000]


@pytest.mark.slow
@both
@pytest.mark.parametrize("arm", ARMS)
def test_an_example_runs_unchanged_with_no_alarm(arm, engine, cell):
    """benchmarks/arms.py plays more tasks and seeds."""
    episode = episode_of(*example("block_on_block"), seed=5001, cell=cell.with_arm(arm), engine=engine)
    assert (episode.success, episode.verdict, episode.alarms) == (True, "pass", [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "monitor", "recovers"),
    [
        ("slip", "gripper", True),
        ("shove", "scene", True),
        ("knock", "scene", True),
        ("empty-grasp", "gripper", True),
        ("block", "effort", False),
        ("intruder", "intruder", False),
        ("freeze", "stale", False),
        ("bump", "camera", False),
    ],
)
def test_every_fault_strikes_in_pybullet_and_is_caught(fault, monitor, recovers):
    episode = episode_of(PUT, goal=ON, fault=fault, seed=4, engine="pybullet")
    assert episode.alarms[0].monitor == monitor and 0 <= episode.delay <= 25 * TICK
    assert (episode.verdict == "pass") is recovers
