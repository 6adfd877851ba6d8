from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from dense import Dense
from staging import two_blocks, world_of

from caprig.robot.geometry.transforms import pointing_down, transform
from caprig.robot.model.cell import Box
from caprig.robot.motion.planner import Planner
from caprig.robot.motion.timing import timed
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.objects import primitives
from caprig.robot.objects.solid import Solid
from caprig.robot.safety.gate import Gate, GateError
from caprig.robot.safety.rules import Rules


@pytest.fixture
def fenced(cell):
    shelf = Box(name="shelf", size=(0.2, 0.01, 0.3), position=(0.6, 0.3, 0.15))
    laptop = Box(name="laptop", size=(0.2, 0.2, 0.2), position=(0.55, -0.4, 0.1))
    return cell.model_copy(update={"fixed": (shelf,), "keep_out": (laptop,)})


def joint_move(cell, changes, seconds):
    home = np.array(cell.arm.home)
    goal = home + [changes.get(joint, 0.0) for joint in range(7)]
    return Trajectory(np.array([0.0, seconds]), np.array([home, goal]), np.zeros((2, 7)))


def line_to(cell, position, speed=0.5):
    planner = Planner(cell)
    knots = planner.line(planner.kinematics.home, transform(position, pointing_down(0)))
    return timed(knots, cell.arm, planner.kinematics, speed)


def spoilt(cell, **changes):
    move = joint_move(cell, {0: 0.2}, 1.0)
    return replace(move, **{name: change(getattr(move, name)) for name, change in changes.items()})


BAD = [
    ("finite values", lambda c: spoilt(c, positions=lambda q: q * [[1], [np.nan]])),
    ("finite values", lambda c: spoilt(c, times=lambda t: np.array([0, np.inf]))),
    ("form", lambda c: spoilt(c, times=lambda t: t * 0)),
    ("form", lambda c: spoilt(c, positions=lambda q: q[:, :6])),
    ("duration", lambda c: joint_move(c, {0: 0.1}, 1e9)),
    ("start state", lambda c: spoilt(c, positions=lambda q: q + 0.05)),
    ("rest", lambda c: spoilt(c, velocities=lambda v: v + np.array([[0], [0.2]]))),
    ("joint limit", lambda c: joint_move(c, {6: 2.2}, 5)),
    ("joint limit", lambda c: joint_move(c, {3: -0.75}, 5)),
    ("joint speed", lambda c: joint_move(c, {6: -3}, 1.7)),
    ("joint acceleration", lambda c: joint_move(c, {6: 0.1}, 0.1)),
    ("tool speed", lambda c: joint_move(c, {1: 0.3, 3: 0.9, 0: 0.9}, 0.75)),
    ("workspace", lambda c: joint_move(c, {0: 2}, 5)),
    ("keep-out", lambda c: line_to(c, (0.55, -0.25, 0.1))),
    ("collision", lambda c: line_to(c, (0.6, 0.25, 0.1))),
    ("collision", lambda c: line_to(c, (0.4, 0, 0.004))),
]


@pytest.mark.parametrize(("rule", "make"), BAD)
def test_each_rule_refuses_and_nothing_moves(fenced, rule, make):
    world, log = world_of(two_blocks(), cell=fenced), []
    with pytest.raises(GateError) as caught:
        Gate(world, fenced, log.append).follow(make(fenced))
    refusal = caught.value.refusal
    assert (refusal.rule, world.now(), [decision.refusal for decision in log]) == (rule, 0, [refusal])
    assert refusal.measured != refusal.limit
    assert all(
        part in str(refusal)
        for part in (rule, f"{refusal.measured:.4g}", f"{refusal.limit:.4g}", refusal.hint)
    )


def test_a_move_just_within_a_limit_is_carried_out(cell):
    world = world_of(two_blocks())
    # A cubic's top speed is 1.5 times its mean.
    Gate(world, cell).follow(joint_move(cell, {6: -3}, 1.5 * 3 / (0.99 * cell.arm.max_velocity[6])))
    assert world.state().positions[6] == pytest.approx(cell.arm.home[6] - 3, abs=0.01)


def test_a_declared_payload_counts(cell):
    gate, move = Gate(world_of(two_blocks()), cell), line_to(cell, (0.35, 0, 0.08))
    gate.carry(Solid(primitives.Box((0.02, 0.02, 0.2)), transform((0, 0, 0.1))))
    with pytest.raises(GateError, match="held object to the table"):
        gate.follow(move)
    gate.carry(None)
    gate.follow(move)
    assert gate.now() >= move.duration


@pytest.mark.parametrize(
    ("width", "force", "rule"),
    [(0.2, 20, "gripper width"), (0, 500, "gripper force"), (0, -1, "gripper force"), (np.nan, 20, "finite")],
)
def test_the_gripper_is_gated(cell, width, force, rule):
    with pytest.raises(GateError, match=rule):
        Gate(world_of(two_blocks()), cell).move_gripper(width, force)


def test_it_fails_closed_on_bad_joint_readings(cell):
    state = replace(world_of(two_blocks()).state(), positions=np.full(7, np.nan))
    assert Rules(cell).against_trajectory(joint_move(cell, {0: 0.1}, 1), state).rule == "finite values"


def test_no_accepted_trajectory_breaks_a_limit(fenced):
    rules, dense, rng = Rules(fenced), Dense(fenced), np.random.default_rng(0)
    state, outcomes = world_of(two_blocks(), cell=fenced).state(), Counter()
    spread = np.array([0.6, 0.5, 0.3, 0.4, 0.4, 0.4, 0.9])
    for _ in range(250):
        count = rng.integers(2, 5)
        times = np.concatenate([[0], np.cumsum(rng.uniform(0.4, 1.8, count - 1))])
        positions = np.vstack(
            [
                state.positions,
                state.positions + rng.normal((0, 0.6, 0, 0.2, 0, 0.4, 0), spread, (count - 1, 7)),
            ]
        )
        velocities = rng.normal(0, 0.4, (count, 7)) * (np.arange(count) % (count - 1) > 0)[:, None]
        trajectory = Trajectory(times, positions, velocities)
        refusal = rules.against_trajectory(trajectory, state)
        outcomes[refusal and refusal.rule] += 1
        if refusal is None:
            assert dense.broken_limits(trajectory, step=0.004) == set()
    assert outcomes[None] > 40
    assert {"joint speed", "tool speed", "workspace", "collision", "keep-out"} <= set(outcomes)
