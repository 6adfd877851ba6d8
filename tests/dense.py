"""An independent look at a trajectory: scipy's interpolation, sampled densely, and MuJoCo's own contacts."""

import mujoco
import numpy as np
from scipy.interpolate import CubicHermiteSpline

from caprig.robot.model.spec import SURROUNDINGS, TOOL, add_solid, cell_spec


class Dense:
    def __init__(self, cell, obstacles=()):
        spec = cell_spec(cell)
        for solid in (*obstacles, *(box.solid for box in cell.keep_out)):
            add_solid(spec.worldbody, solid, **SURROUNDINGS)
        self.cell, self.model = cell, spec.compile()
        self.data = mujoco.MjData(self.model)

    def tool_path(self, trajectory, width=0.08, step=0.002):
        """The tool's positions, and whether anything was touched."""
        spline = CubicHermiteSpline(trajectory.times, trajectory.positions, trajectory.velocities)
        points, touched = [], False
        for positions in spline(np.arange(0, trajectory.duration, step)):
            self.data.qpos[:] = *positions, width / 2, width / 2
            mujoco.mj_kinematics(self.model, self.data)
            mujoco.mj_collision(self.model, self.data)
            points.append(self.data.site(TOOL).xpos.copy())
            touched |= self.data.ncon > 0
        return np.array(points), touched

    def broken_limits(self, trajectory, step=0.002):
        spline = CubicHermiteSpline(trajectory.times, trajectory.positions, trajectory.velocities)
        times, arm, (lower, upper) = (
            np.arange(0, trajectory.duration, step),
            self.cell.arm,
            self.model.jnt_range[:-2].T,
        )
        points, touched = self.tool_path(trajectory, step=step)
        checks = {
            "joint limit": ((spline(times) < lower) | (spline(times) > upper)).any(),
            "joint speed": (np.abs(spline(times, 1)) > arm.max_velocity).any(),
            "joint acceleration": (np.abs(spline(times, 2)) > arm.max_acceleration).any(),
            "jerk": (np.abs(spline(times, 3)) > arm.max_jerk).any(),
            "tool speed": np.linalg.norm(np.diff(points, axis=0), axis=1).max() / step
            > self.cell.max_tool_speed * 1.001,
            "workspace": self.cell.workspace.room(points).min() < -1e-4,
            "collision": touched,
        }
        return {name for name, broken in checks.items() if broken}
