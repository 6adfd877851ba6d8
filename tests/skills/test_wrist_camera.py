from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError
from staging import (
    ON,
    PUT,
    block,
    bowl,
    episode_of,
    example,
    played,
    scene_of,
    steps_of,
    two_blocks,
    world_of,
)

from caprig.cap.rehearsal.execution import Execution
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.repair.tasks import describe_task
from caprig.monitors.conditions.terms import At, IsAt
from caprig.monitors.temporal.signals import Monitoring
from caprig.robot.geometry.camera import NO_PIXELS
from caprig.robot.geometry.transforms import pointing_down, transform
from caprig.robot.model.cell import load_cell
from caprig.robot.model.mount import Camera
from caprig.robot.motion.kinematics import Kinematics
from caprig.sim.engines.physics import body_name
from caprig.sim.world import TICK
from caprig.skills.control.contacts import Contact
from caprig.skills.control.looking import examine, survey
from caprig.skills.runtime.context import SkillContext
from caprig.skills.runtime.events import AlarmError

WRIST = load_cell("wrist")
FAR_APART = scene_of(block("red", position=[0.45, 0.28]), block("blue", position=[0.55, -0.28]))
IN_FRONT = {"position": (0.07, 0, 0.04), "quaternion": (0, 0, -0.70711, 0.70711)}


def with_camera(cell=WRIST, **keys):
    return cell.model_copy(update={"camera": Camera.model_validate(cell.camera.model_dump() | keys)})


def surveyed(scene, cell=WRIST, seed=0):
    world = world_of(scene, seed, cell)
    survey(context := SkillContext(world, cell, scene.catalogue(), Monitoring(), lambda _: None))
    return world, context


def hover(context, x, y, z):
    context.travel(context.routes.reach(context.gate.state(), transform((x, y, z), pointing_down(0))))


def displace(world, index, *position):
    start = world.model.jnt_qposadr[world.model.body(body_name(index)).jntadr[0]]
    world.data.qpos[start : start + 3] = position


class OverRos:
    """Whole frames at about 15 Hz, whose stamps, and so their poses, are a few milliseconds off."""

    def __init__(self, world):
        self._world, self._kinematics = world, Kinematics(world.cell)

    def __getattr__(self, name):
        return getattr(self._world, name)

    def frame(self, pixels=None, camera=0):
        world, count = self._world, len(self._world.cell.arm.joints)
        number = int(max(world.now() - 0.04, 0) * 15)
        tick = int(number / 15 / TICK)
        off = np.random.default_rng(number).uniform(-0.006, 0.006) if tick else 0.0
        here, beside = (world.history[t][:count] for t in (tick, tick + int(np.sign(off))))
        pose = self._kinematics.gripper_pose(here + (beside - here) * abs(off) / TICK)
        frame = world.camera.expose(world.posed(tick), tick * TICK, pixels)
        return replace(frame, time=tick * TICK + off, T_base_camera=world.cell.camera.pose(pose))


def test_a_frame_has_the_pose_of_its_own_time_and_no_depth_close_to_the_lens():
    scene = scene_of(block("red", position=[0.4, 0.25]))
    late = next(seed for seed in range(20) if world_of(scene, seed, WRIST).layout.sensing.latency > 2 * TICK)
    world, context = surveyed(scene, seed=late)
    kinematics, lags = Kinematics(WRIST), []

    def compare():
        frame = world.frame(NO_PIXELS)
        then = kinematics.gripper_pose(world.history[round(frame.time / TICK)][:7])
        assert frame.T_base_camera == pytest.approx(WRIST.camera.pose(then), abs=1e-6)
        lags.append(np.abs(then - kinematics.gripper_pose(world.state().positions)).max())

    goal = context.routes.reach(world.state(), transform((0.5, 0, 0.04), pointing_down(0)))
    for move in context.routes.free(world.state(), goal, None):
        world.follow(move, compare)
    world.wait(0.2)
    assert max(lags) > 0.01 and not world.frame().depth.any()
    context.watchdog.begin()
    context.wait(0.6)  # Being too close for depth is no fault of the camera's.


@pytest.mark.parametrize(
    "cell",
    [WRIST, WRIST.with_arm("ur5e"), with_camera(**IN_FRONT), with_camera(look_from=(0.3, 0.05, 0.55))],
    ids=["panda", "ur5e", "in front", "look_from"],
)
@pytest.mark.sample(1)
def test_a_survey_measures_each_object_once_and_numbers_them_over_the_whole_table(cell):
    ys = np.linspace(0.3, -0.3, 7).tolist()
    row = [block("red", name="block", position=[0.36 + 0.02 * (k % 2), y]) for k, y in enumerate(ys)]
    row = [entry | {"name": f"block {k + 1}"} for k, entry in enumerate(row)]
    bowls = bowl("blue", position=[0.62, 0.29]), bowl("green", position=[0.56, -0.1])
    world = world_of(scene_of(*row, *bowls), cell=cell)
    execution = Execution(world, cell, (), Monitoring(), None)
    assert not world.motions and not execution.objects
    execution.look_round()
    believed, truth = execution.objects, world.truth()
    assert execution.failure is None and {name.removeprefix("red ") for name in believed} == set(truth)
    for name, thing in believed.items():
        real = truth[name.removeprefix("red ")].solid
        assert thing.doubt is None and thing.solid.position == pytest.approx(real.position, abs=0.005)
        assert thing.solid.size == pytest.approx(real.size, abs=0.004)
    moves = len(world.motions)
    execution.look_round()
    assert len(world.motions) == moves


def test_a_survey_from_a_low_start_rises_first_and_stays_high():
    kinematics = Kinematics(WRIST)
    low = next(kinematics.solutions(transform((0.6, 0.2, 0.06), pointing_down(0)), kinematics.home))
    cell = WRIST.model_copy(update={"arm": WRIST.arm.model_copy(update={"home": tuple(low.tolist())})})
    world, context = surveyed(scene_of(block("red", [0.05, 0.05, 0.2], position=[0.45, 0.1])), cell)
    path = kinematics.tool_positions(np.array(world.history)[:, :7])
    assert np.abs(path[path[:, 2] < 0.24, :2] - (0.6, 0.2)).max() < 0.003
    assert context.belief.objects["red block"].solid.size[2] == pytest.approx(0.2, abs=0.004)


def test_a_survey_that_cannot_be_made_stops_the_program_and_says_what_to_change():
    episode, world = played(PUT, goal=ON, cell=with_camera(look_from=(1.5, 0, 0.5)))
    assert (episode.verdict, episode.failure.kind, world.motions) == ("unknown", "skill", [])
    assert "camera.look_from" in episode.failure.message
    with pytest.raises(ValidationError, match="mount: wrist"):
        with_camera(mount="fixed", look_from=(0.3, 0, 0.5))


@pytest.mark.parametrize(("y", "holds"), [(0.28, True), (0.2, False), (-0.05, False), (3.0, None)])
@pytest.mark.sample(2)
def test_out_of_view_is_unknown_until_the_camera_goes_to_look(y, holds):
    world, context = surveyed(FAR_APART)
    hover(context, 0.55, -0.28, 0.2)
    displace(world, 0, 0.45, y, 0.02)
    context.wait(0.3)
    context.look()
    there = IsAt(obj="red block", place=At(where=(0.45, 0.28)))
    assert context.belief.judge(there).holds is None and context.belief.tracks["red block"].status == "unseen"
    if not holds:
        with pytest.raises(AlarmError, match="red block"):
            examine(context, there)
        context.wait(0.4, contacts=Contact.OBJECTS)
        context.look(Contact.OBJECTS)
        context.watchdog = None
    assert examine(context, there).holds is holds and len(context.belief.tracks) == 2


def test_an_object_that_the_edge_cuts_is_neither_measured_nor_doubled():
    _, context = surveyed(scene_of(bowl("red", position=[0.5, 0]), block("red", on_top_of="red bowl")))
    first, cut = context.belief.objects, 0
    for y in np.arange(0.24, 0.0, -0.03):
        hover(context, 0.5, y, 0.26)
        context.look()
        cut += (
            context.belief.tracks["red bowl"].out_of_view
            and context.belief.tracks["red block"].status == "seen"
        )
        assert context.belief.objects.keys() == first.keys()
        for name, thing in context.belief.objects.items():
            assert thing.solid.position == pytest.approx(first[name].solid.position, abs=0.005)
    assert cut


def test_one_check_may_take_several_views_and_the_arm_comes_back():
    program = """move_to((0.5, 0, 0.1))
check(is_at("red block", at((0.45, 0.28))) & is_at("blue block", at((0.55, -0.28))))
if is_at("red block", at("center")):
    say("wrong")"""
    episode, world = played(program, FAR_APART, cell=WRIST)
    skills = [step.skill for step in steps_of(episode.trace.steps)]
    assert episode.verdict == "pass" and "look at" in skills and "say" not in skills
    assert Kinematics(WRIST).tool_pose(world.state().positions)[:3, 3] == pytest.approx(
        (0.5, 0, 0.1), abs=0.002
    )


def test_the_housing_is_turned_away_from_a_tall_neighbour():
    wall = block("green", [0.03, 0.2, 0.14], position=[0.41, -0.15], yaw=0)
    scene = scene_of(block("red", position=[0.5, -0.15], yaw=0), block("blue", position=[0.5, 0.15]), wall)
    episode = episode_of(PUT, scene, ON, cell=with_camera(look_from=(0.4, 0.15, 0.5)))
    assert (episode.success, episode.verdict, episode.alarms) == (True, "pass", [])
    assert episode.objects["green block"].end == pytest.approx(
        episode.objects["green block"].start, abs=0.001
    )


def test_late_frames_with_rough_stamps_raise_no_alarm():
    source, scene, goal = example("block_on_block")
    world = world_of(scene, 5000, WRIST)
    execution = Execution(OverRos(world), WRIST, scene.catalogue(), Monitoring(), goal)
    execution.run(source, 0)
    execution.settle()
    assert (execution.conclude(), execution.alarms) == ("pass", [])


@pytest.mark.parametrize(
    ("fault", "monitor", "verdict"),
    [
        ("shove", "scene", "pass"),
        ("knock", "scene", "pass"),
        ("intruder", "intruder", "fail"),
        ("freeze", "stale", "unknown"),
        ("bump", "camera", "unknown"),
    ],
)
@pytest.mark.sample(2)
def test_faults_are_caught_when_they_come_into_view_and_never_pass_falsely(fault, monitor, verdict):
    for seed in range(5000, 5005):
        episode = episode_of(PUT, goal=ON, cell=WRIST, fault=fault, seed=seed)
        assert episode.success or episode.verdict != "pass"
        assert all(alarm.time >= episode.fault.time for alarm in episode.alarms)
        if episode.alarms and (episode.alarms[0].monitor, episode.verdict) == (monitor, verdict):
            return
    pytest.fail(f"the {monitor} monitor never caught it")


def test_a_camera_that_loses_its_depth_is_stale():
    world, context = surveyed(two_blocks())
    last = world.frame()
    world.stuck_frames[0] = lambda time: replace(
        last, time=time, depth=last.depth * 0, color=last.color + np.uint8(round(time / TICK) % 7)
    )
    with pytest.raises(AlarmError, match="almost no depth"):
        context.wait(1.0)


def test_a_model_is_told_of_the_whole_table():
    task = describe_task("swap them", Setup(FAR_APART, WRIST), 0)
    assert [thing.name for thing in task.objects] == ["red block", "blue block"] and task.picture


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "arm", "engine"),
    [
        ("all_into_bowl", "panda", "mujoco"),
        ("block_on_block", "fr3", "pybullet"),
        ("block_on_block", "xarm6", "mujoco"),
        ("block_on_block", "ur5e", "mujoco"),
    ],
)
def test_the_examples_run_unchanged(name, arm, engine):
    """benchmarks/arms.py plays every combination."""
    episode = episode_of(*example(name), seed=5000, cell=WRIST.with_arm(arm), engine=engine)
    assert (episode.success, episode.verdict) == (True, "pass")
