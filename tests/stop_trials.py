"""One seeded stop on the virtual clock, and what the truth says of it."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from gate_bench import Bench, goal_of
from live_rig import cell_file

from caprig.robot.geometry.transforms import transform
from caprig.robot.model.cell import load_cell
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.motion.planner import PlanError
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid
from caprig.sim.scene.layout import Body

CELLS = ("fr3", "ur5e", "xarm6")
_WATCHED = 1.5
"""Seconds after "at rest", in which a pause is resumed."""


def _set(name, value):
    return lambda bench, _: setattr(bench, name, value)


def _condition(name, value):
    return lambda bench, _: setattr(bench.conditions, name, value)


def _brake_and_pause(bench, _):
    bench.supervisor.stop()
    bench.run(0.04)
    bench.conditions.speed_slider = 0.0


def _stall(bench, _):
    bench.gate_runs = False
    bench.run(0.7)
    bench.gate_runs = True


IN_MOTION = {
    "request": lambda bench, _: bench.supervisor.stop(),
    "disarm": lambda bench, _: bench.supervisor.disarm(),
    "cancel": lambda _, asked: setattr(asked, "is_cancelled", True),
    "heartbeat": _set("beats", False),
    "second client": lambda bench, _: bench.supervisor.hear("another", bench.now()),
    "frozen joints": _set("sensors", False),
    "stalled gate": _stall,
    "rejected goal": _condition("fault", "reject"),
    "early success": _condition("fault", "early-success"),
    "robot error": _condition("fault", "error"),
}
SLOWED = {
    "pause": _condition("speed_slider", 0.0),
    "slider": _condition("speed_slider", 50.0),
    "pause while braking": _brake_and_pause,
}
BLOCKED = ("blocked on the way", "blocked near the end", "cancelled in contact")
OTHERS = ("time budget", "closing fingers")


@dataclass(frozen=True)
class Trial:
    outcome: str
    is_confirmed: bool
    motion: float
    push: float
    finger_motion: float
    """These three are the most after "at rest"."""
    hardest_command: float
    events: list


def causes_of(name):
    return [*IN_MOTION, *(SLOWED if _cell(name).live.speed_slider else ()), *BLOCKED, *OTHERS]


@cache
def _cell(name):
    return load_cell(cell_file(name)).model_copy(update={"max_tool_speed": 0.6})


def trial(name, cause, seed):
    rng, cell = np.random.default_rng(seed), _cell(name)
    if cause == "time budget":
        cell = cell.model_copy(
            update={"gate": cell.gate.model_copy(update={"seconds": rng.uniform(0.1, 0.5)})}
        )
    bodies, shift = _obstacle(cell, cause, rng) if cause in BLOCKED else ((), None)
    bench = Bench(cell, bool(rng.integers(2)), bodies, seed, clock_skew=rng.uniform(-0.004, 0.004))
    if cause == "closing fingers":
        asked = bench.grip(0.0, rng.uniform(0.04, 0.6))
        bench.supervisor.stop()
    else:
        if rng.random() < 0.3 and cause not in BLOCKED:
            bench.load(rng.uniform(0.2, 1.0))
        path = bench.trajectory(shift) if shift is not None else _free_move(bench, rng)
        assert bench.supervisor.arm() is None
        asked = bench.ask(
            goal_of(path.slowed(0.3 if cause == "cancelled in contact" else 1), cell.joint_names)
        )
        if act := (IN_MOTION | SLOWED).get(cause):
            bench.run(rng.uniform(0.06, 0.6 * path.duration))
            act(bench, asked)
        elif cause == "cancelled in contact":
            bench.run(20, until=lambda: bench.push > 5)
            asked.is_cancelled = True
    return _judged(bench, asked)


def _judged(bench, asked):
    bench.run(20, until=lambda: asked.outcome)
    bench.sensors = True
    if "at rest" not in bench.events:
        bench.run(3, until=lambda: "at rest" in bench.events)
    first, width, pushes, is_confirmed = (
        len(bench.path) - 1,
        bench.world.state().width,
        [],
        "at rest" in bench.events,
    )
    hardest = bench.hardest_command
    bench.conditions.speed_slider, bench.conditions.fault = 100.0, "none"
    bench.run(_WATCHED, until=lambda: pushes.append(bench.push))
    motion = float(np.abs(bench.path[first:] - bench.path[first]).max())
    fingers = abs(bench.world.state().width - width)
    return Trial(asked.outcome, is_confirmed, motion, max(pushes), fingers, hardest, bench.events)


def _free_move(bench, rng):
    while True:
        shift = rng.uniform((-0.05, -0.3, -0.3), (0.25, 0.3, 0.0))
        try:
            if np.linalg.norm(shift) > 0.2:
                return bench.trajectory(shift)
        except PlanError:
            continue


def _obstacle(cell, cause, rng):
    """A slab that the gate does not know of, under the fingers or beside the palm, and a move into it."""
    T_tool, gripper = Kinematics(cell).tool_pose(np.array(cell.arm.home)), cell.arm.gripper
    way = T_tool[:3, :3] @ [(0, 0, 1), (0, 1, 0), (0, -1, 0)][rng.integers(3)]
    is_down, room = way[2] < -0.5, rng.uniform(0.04, 0.12)
    depth = rng.uniform(0.008, 0.012) if cause == "blocked near the end" else rng.uniform(0.08, 0.12)
    reach = gripper.tip if is_down else gripper.palm[1] / 2
    centre = T_tool[:3, 3] + way * (reach + room + 0.05) - (not is_down) * gripper.throat * T_tool[:3, 2]
    size = (0.3, 0.3, 0.1) if is_down else (0.16, 0.1, 0.08)
    slab = Solid(Box(size), transform(centre, T_tool[:3, :3]))
    return (Body("slab", "slab", "gray", slab, 1, rng.uniform(0.2, 1.0), True),), way * (room + depth)
