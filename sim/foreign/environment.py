"""A task of LIBERO or robosuite, by the name that `--env` takes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from caprig.robot.errors import InputError
from caprig.robot.geometry.transforms import quaternion
from caprig.robot.io.bounds import trust
from caprig.robot.io.documents import explain
from caprig.robot.model.cell import Cell
from caprig.robot.motion.planner import Planner
from caprig.robot.objects.parts import Part
from caprig.robot.safety.gate import Gate
from caprig.sim.environment import Rollout
from caprig.sim.foreign.connection import KINDS, Connection, connection_to
from caprig.sim.foreign.robot import ForeignRobot
from caprig.sim.scene.scene import Scene

TIME_LIMIT = 60.0
_WIDTH, _HEIGHT = 512, 384
_WORKSPACE = {"x": (0.18, 1.0), "y": (-0.68, 0.68), "z": (0, 0.85)}
_PEDESTAL = 0.2
"""How far one that is higher than the table reaches over it."""
_AREA, _REACH = (0.15, 0.22), (0.48, 0.6)
"""Half of the work area, and between what distances from the arm its middle is."""
_INSIDE_WALLS = 0.15
"""The far corners of robosuite's bins are out of reach."""
_PRACTICE, _PRACTICE_STATES = 2**32, 10


@dataclass(frozen=True)
class ForeignTask:
    """Its scene is only a catalogue: no entry has a pose."""

    name: str
    scene: Scene
    cell: Cell


@dataclass(frozen=True, eq=False)
class _Rollout(Rollout[ForeignRobot]):
    connection: Connection

    def success(self) -> bool:
        return bool(self.connection.ask("success")) and self.robot.now() <= TIME_LIMIT

    @property
    def time_limit(self) -> float:
        return TIME_LIMIT - self.robot.now()


@dataclass(frozen=True)
class ForeignEnvironment:
    name: str
    cell: Cell
    catalogue: Sequence[Part]

    def reset(self, seed: int) -> Rollout[ForeignRobot]:
        """The arm first goes home, out of the camera's way, while the objects land. Its time runs."""
        connection, description = _opened(self.name)
        robot = ForeignRobot(connection, self.cell, _state(seed, description["states"], self.name))
        gate, gripper, planner = Gate(robot, self.cell), self.cell.arm.gripper, Planner(self.cell)
        for move in planner.free(
            robot.state().positions, planner.kinematics.home, 0.0, self.cell.max_tool_speed
        ):
            gate.follow(move)
        gate.move_gripper(gripper.max_width, gripper.force)
        return _Rollout(robot, self.catalogue, connection)


def task_names(name: str) -> list[str]:
    """A whole suite's, or the one."""
    kind, task = _split(name)
    return [name] if "/" in task else [f"{kind}:{one}" for one in connection_to(kind).ask("tasks", task)]


def load_task(name: str) -> ForeignTask:
    _, description = _opened(name)
    for file in (entry["file"] for entry in description["objects"] if "file" in entry):
        trust(Path(file).parents[1])
    try:
        scene = Scene.model_validate({key: description[key] for key in ("instruction", "objects")})
    except ValidationError as error:
        raise InputError(
            f"caprig cannot use an object of {name}: {explain(error.errors()[0], Scene)}"
        ) from error
    return ForeignTask(name, scene, _cell(description))


def _split(name: str) -> tuple[str, str]:
    kind, _, task = name.strip().partition(":")
    if kind.lower() not in KINDS or not task:
        raise InputError(
            f"--env takes libero:SUITE/INDEX, such as libero:libero_goal/3, or robosuite:TASK, "
            f"not {name!r:.80}."
        )
    return kind.lower(), task


def _opened(name: str) -> tuple[Connection, Any]:
    kind, task = _split(name)
    connection = connection_to(kind)
    if connection.loaded is None or connection.loaded[0] != task:
        connection.loaded = None
        connection.loaded = task, connection.ask("load", task)
    return connection, connection.loaded[1]


def _state(seed: int, states: int | None, name: str) -> int:
    """Repair practises on the last ten."""
    if states and seed >= _PRACTICE:
        return states - 1 - (seed - _PRACTICE) % min(_PRACTICE_STATES, states)
    if states and seed >= states:
        raise InputError(
            f"A seed is one of LIBERO's initial states, and {name} has 0 to {states - 1}, not {seed}."
        )
    return seed


def _cell(description: Any) -> Cell:
    eye, rotation = np.array(description["camera_position"]), np.array(description["camera_rotation"])
    x, y, _ = eye - rotation[:, 2] * eye[2] / rotation[2, 2]
    middle = float(np.clip(x, *_REACH)), float(y)
    camera = {
        "position": eye.tolist(),
        "quaternion": quaternion(rotation),
        "width": _WIDTH,
        "height": _HEIGHT,
        "focal_length": _HEIGHT / 2 / math.tan(math.radians(description["field_of_view"]) / 2),
        "noiseless": True,
    }
    low, high = np.subtract(middle, _AREA), np.add(middle, _AREA)
    if walls := description["fixed"]:
        # Where there are bins, they are the work area.
        centres = np.array([wall["position"][:2] for wall in walls])
        low, high = centres.min(axis=0) + _INSIDE_WALLS, centres.max(axis=0) - _INSIDE_WALLS
    data = {
        "arm": "panda.yaml",
        "base_height": round(description["base_height"], 4) + 0.0,
        "camera": camera,
        "work_area": {axis: (float(low[k]), float(high[k])) for k, axis in enumerate("xy")},
        "workspace": _WORKSPACE | ({"x": (_PEDESTAL, 1.0)} if description["base_height"] > 0.05 else {}),
        "max_tool_speed": 1.0,
        "fixed": description["fixed"],
    }
    return Cell.model_validate(data, context=Path(__file__).parent)
