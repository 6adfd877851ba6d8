"""A task with small moves of the hand as its actions, and the camera's frames as its observations."""

from pathlib import Path
from typing import Any, cast

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from caprig.cap.envs.common import layout_seed, progress, setup_of
from caprig.cap.rehearsal.episode import start_world
from caprig.cap.rehearsal.execution import SETTLING
from caprig.robot.geometry.transforms import Array, quaternion, rotation_from_vector, transform
from caprig.robot.motion.planner import PlanError, Planner
from caprig.robot.motion.timing import timed
from caprig.robot.safety.gate import Gate, GateError
from caprig.sim.engines.names import Engine

Observation = dict[str, NDArray[Any]]
STRIDE, TURN = 0.03, 0.2
"""The most that one action moves the tool along, and turns it about, each of the base's axes."""
_PAUSE = 0.1
_FARTHEST, _OVERSHOOT = 4.0, 0.1


class MotionEnv(gymnasium.Env[Observation, NDArray[np.float32]]):
    """An action is a shift (3), a turn (3) and the gripper (open above 0), each from -1 to 1.

    Every move passes the gate. One that is refused does nothing, and `info["refusal"]` says why.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 4}  # noqa: RUF012

    def __init__(
        self,
        scene: str | Path,
        cell: str | Path = "built_in",
        arm: str | None = None,
        engine: Engine = "mujoco",
        render_mode: str | None = None,
    ) -> None:
        self._setup, self.render_mode = setup_of(scene, cell, arm, engine), render_mode
        self._cell = own = self._setup.cell
        self._planner, image = Planner(own), (own.camera.height, own.camera.width)
        lower, upper = (
            self._planner.kinematics.lower - _OVERSHOOT,
            self._planner.kinematics.upper + _OVERSHOOT,
        )
        self.action_space = spaces.Box(-1.0, 1.0, (7,), np.float32)
        self._boxes: dict[str, spaces.Box[Any]] = {
            "color": spaces.Box(0, 255, (*image, 3), np.uint8),
            "depth": spaces.Box(0.0, _FARTHEST, image, np.float32),
            "joints": spaces.Box(lower.astype(np.float32), upper.astype(np.float32)),
            "tool": spaces.Box(-3.0, 3.0, (7,), np.float32),
            "width": spaces.Box(0.0, own.arm.gripper.max_width, (1,), np.float32),
        }
        self.observation_space = cast("spaces.Space[Observation]", spaces.Dict(dict(self._boxes)))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        seed = layout_seed(seed, self.np_random)
        self._world, goal = start_world(drawn := self._setup.for_seed(seed), seed)
        assert goal
        self._goal, self._gate = goal, Gate(self._world, self._cell)
        self._is_open, self._progress = True, 0.0
        self._told = {"seed": seed, "instruction": drawn.scene.instruction or str(goal.condition)}
        return self._observe(), dict(self._told)

    def step(self, action: NDArray[np.float32]) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """The reward is the gain in the goal's met share, so an episode that succeeds earns 1 in all."""
        values = np.asarray(action, float)
        if values.shape != (7,) or not np.isfinite(values).all():
            raise ValueError(f"An action is 7 finite numbers, not {action!r:.100}.")
        refusal = self._act(values.clip(-1, 1))
        if (share := progress(self._goal, self._world.truth())) == 1:
            # As everywhere, the goal must still hold half a second later.
            self._gate.wait(SETTLING)
            share = progress(self._goal, self._world.truth())
        reward, self._progress = share - self._progress, share
        self._world.forget()
        return (
            self._observe(),
            reward,
            share == 1,
            False,
            {**self._told, "is_success": share == 1, "refusal": refusal},
        )

    def render(self) -> Any:
        return self._gate.frame().color if self.render_mode == "rgb_array" else None

    def _act(self, values: Array) -> str:
        gate, gripper, refusal = self._gate, self._cell.arm.gripper, ""
        try:
            if values[:6].any():
                kinematics, start = self._planner.kinematics, gate.state().positions
                T = kinematics.tool_pose(start)
                T = transform(
                    T[:3, 3] + STRIDE * values[:3], rotation_from_vector(TURN * values[3:6]) @ T[:3, :3]
                )
                gate.follow(
                    timed(self._planner.line(start, T), self._cell.arm, kinematics, self._cell.max_tool_speed)
                )
            if (values[6] > 0) != self._is_open:
                gate.move_gripper(0.0 if self._is_open else gripper.max_width, gripper.force)
                self._is_open = not self._is_open
        except (GateError, PlanError) as error:
            refusal = str(error)
        # The next frame then shows the arm at rest, whatever the camera's latency.
        gate.wait(_PAUSE)
        return refusal

    def _observe(self) -> Observation:
        frame, state = self._gate.frame(), self._gate.state()
        T = self._planner.kinematics.tool_pose(state.positions)
        tool = np.append(T[:3, 3], quaternion(T[:3, :3]))
        seen = {"color": frame.color, "depth": frame.depth, "joints": state.positions, "tool": tool}
        return {
            key: np.clip(np.asarray(value, box.dtype), box.low, box.high)
            for key, value in (seen | {"width": np.array([state.width])}).items()
            for box in [self._boxes[key]]
        }
