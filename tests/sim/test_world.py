import numpy as np
import pytest
from staging import block, played, scene_of, two_blocks, world_of

from caprig.robot.motion.trajectory import Trajectory


def test_depth_noise_grows_with_range():
    world = world_of(two_blocks())
    first = world.frame().depth
    world.wait(0.2)
    second = world.frame().depth
    both = (first > 0) & (second > 0)
    near, far = ((first - second)[both & band].std() for band in (first < 0.85, first > 1.3))
    assert far > 2 * near


def test_frames_arrive_late_with_the_time_of_their_exposure():
    world = next(w for seed in range(20) if (w := world_of(two_blocks(), seed)).layout.sensing.latency > 0.06)
    world.wait(0.5)
    assert world.now() - world.frame().time == pytest.approx(world.layout.sensing.latency, abs=0.011)


def test_a_watcher_stops_the_arm_smoothly_short_of_its_goal(cell):
    world, home = world_of(two_blocks()), np.array(cell.arm.home)
    move = Trajectory(np.array([0.0, 1.5]), np.array([home, home + np.eye(7)[0]]), np.zeros((2, 7)))
    world.follow(move, lambda: world.now() > 0.7)
    angles = np.array(world.history)[:, 0]
    assert 0.45 < angles[-1] < 0.65 and np.abs(world.state().velocities).max() < 0.01
    assert np.abs(np.diff(angles, 2)).max() / 0.02**2 < cell.arm.max_acceleration[0]


@pytest.mark.parametrize(("friction", "lifted"), [(0.8, True), (0.06, False)])
def test_objects_are_held_by_friction_alone(friction, lifted):
    scene = scene_of(block("red", position=[0.5, 0], mass=1.0, friction=friction))
    _, world = played('pick("red block")\nwait(3)', scene)
    assert world.truth()["red block"].held is lifted
