"""What the gate refuses. It knows the cell and a declared payload, and nothing that perception says."""

from dataclasses import dataclass

import numpy as np

from caprig.robot.geometry.transforms import Array
from caprig.robot.interface import State
from caprig.robot.model.cell import Cell
from caprig.robot.motion.collisions import Collider, Collision
from caprig.robot.motion.kinematics import Kinematics
from caprig.robot.motion.trajectory import Trajectory
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid

CLEARANCE = 0.0008
START_TOLERANCE = 0.02
CONTACT = "contact"
"""The rule of a move that ends pressing on something. The run goes on."""
_AT_REST = 1e-3
_STILL = 0.1
_LONGEST, _MOST_KNOTS = 120.0, 20_000
_STEP = 0.01


@dataclass(frozen=True)
class Refusal:
    rule: str
    what: str
    measured: float | None
    """With `limit`, None where the cause is an event and no quantity."""
    limit: float | None
    unit: str
    hint: str

    @classmethod
    def because(cls, rule: str, what: str, hint: str) -> "Refusal":
        return cls(rule, what, None, None, "", hint)

    @property
    def finding(self) -> str:
        finding = self.what
        if self.measured is not None and self.limit is not None:
            measured, limit = (f"{value:.4g} {self.unit}".strip() for value in (self.measured, self.limit))
            finding += f" is {measured}, and the limit is {limit}"
            if self.unit and self.measured != self.limit and np.isfinite(self.measured):
                finding += f", so it is out by {abs(self.measured - self.limit):.3g} {self.unit}"
        return finding

    def __str__(self) -> str:
        return f"The gate refused ({self.rule}): {self.finding}. {self.hint}"


def against_target(cell: Cell, points: Array) -> Refusal | None:
    """For positions (n, 3) of the tool frame."""
    for axis, name in enumerate("xyz"):
        low, high = getattr(cell.workspace, name)
        least, most = float(points[:, axis].min()), float(points[:, axis].max())
        if least < low or most > high:
            measured, limit = (least, low) if least < low else (most, high)
            hint = f"Keep {name} between {low:g} and {high:g}; positions are in metres."
            return Refusal("workspace", f"the tool's {name}", measured, limit, "m", hint)
    for box in cell.keep_out:
        if (distance := float(box.solid.distance(points).min())) < 0:
            what = f"the distance from the tool to the {box.name}"
            return Refusal("keep-out", what, distance, 0.0, "m", "Stay out of that box.")
    return None


def against_speed(cell: Cell, speed: float) -> Refusal | None:
    if speed <= cell.max_tool_speed:
        return None
    return Refusal("tool speed", "the tool's speed", speed, cell.max_tool_speed, "m/s", "Move more slowly.")


class Rules:
    def __init__(self, cell: Cell) -> None:
        self._cell, self._kinematics, self._collider = cell, Kinematics(cell), Collider(cell)
        self._envelope: Collider | None = None
        if size := cell.payload.size:
            self._envelope = Collider(cell)
            self._envelope.surround([], Solid(Box(size), np.eye(4)), payload_meets_table=False)
        self.holding = False
        """Whether the cell's payload envelope applies."""

    def carry(self, payload: Solid | None) -> None:
        self._collider.surround([], payload)
        self.holding = payload is not None

    def against_trajectory(self, trajectory: Trajectory, state: State) -> Refusal | None:
        if refusal := self.against_form(trajectory, state) or self._against_ends(trajectory, state):
            return refusal
        fine = trajectory.refined(_STEP)
        if refusal := self._against_joints(fine):
            return refusal
        points = self._kinematics.tool_positions(fine.positions)
        speed = float((np.linalg.norm(np.diff(points, axis=0), axis=1) / np.diff(fine.times)).max())
        return (
            against_target(self._cell, points)
            or against_speed(self._cell, speed)
            or self._against_path(self._collider, fine, state)
            or (self._against_path(self._envelope, fine, state) if self._envelope and self.holding else None)
        )

    def against_gripper(self, width: float, force: float, state: State) -> Refusal | None:
        gripper = self._cell.arm.gripper
        if refusal := _against_non_finite(np.array([width, force, state.width]), state.positions):
            return refusal
        if not 0 <= width <= gripper.max_width:
            limit = 0.0 if width < 0 else gripper.max_width
            return Refusal("gripper width", "the width", width, limit, "m", "Widths are in metres.")
        if not 0 < force <= gripper.max_force:
            limit, hint = 0.0 if force <= 0 else gripper.max_force, f"The usual force is {gripper.force:g} N."
            return Refusal("gripper force", "the force", force, limit, "N", hint)
        # Fingers that hold something stop on it; those that open sweep new space.
        sweep = np.linspace(state.width, width, 4)[1:] if width > state.width else ()
        collisions = (self._collider.collision_at(state.positions, opening, 0.0) for opening in sweep)
        return self._against(next(filter(None, collisions), None))

    def _against_path(self, collider: Collider, fine: Trajectory, state: State) -> Refusal | None:
        first = collider.first_collision(fine.positions, state.width, CLEARANCE)
        # The first touch is always just at the limit. The end says how far the target is from being allowed.
        return self._against(
            first and (collider.collision_at(fine.positions[-1], state.width, CLEARANCE) or first)
        )

    def against_form(self, trajectory: Trajectory, state: State) -> Refusal | None:
        times, count = trajectory.times, len(self._cell.arm.joints)
        if times.ndim != 1 or not 2 <= len(times) <= _MOST_KNOTS:
            limit = 2 if times.size < 2 else _MOST_KNOTS
            return Refusal("form", "the number of knots", times.size, limit, "", "Give a start and an end.")
        for values in (trajectory.positions, trajectory.velocities):
            if values.shape != (len(times), count):
                hint = "Give every joint's position and velocity at every knot."
                return Refusal("form", "the number of values", values.size, len(times) * count, "", hint)
        readings = state.positions, state.velocities, np.array([state.width])
        if refusal := _against_non_finite(times, trajectory.positions, trajectory.velocities, *readings):
            return refusal
        if times[0] != 0:
            return Refusal("form", "the first time", times[0], 0.0, "s", "Times count from the move's start.")
        if (shortest := float(np.diff(times).min())) < 1e-4:
            return Refusal("form", "the time between two knots", shortest, 1e-4, "s", "Times must rise.")
        if times[-1] > _LONGEST:
            return Refusal(
                "duration", "the move's time", times[-1], _LONGEST, "s", "Move faster or less far."
            )
        return None

    def _against_ends(self, trajectory: Trajectory, state: State) -> Refusal | None:
        gap, ends = np.abs(trajectory.positions[0] - state.positions), np.abs(trajectory.velocities[[0, -1]])
        return (
            self._over("start state", "distance from the start", gap, START_TOLERANCE, "rad", "Plan again.")
            or self._over(
                "start state", "speed now", np.abs(state.velocities), _STILL, "rad/s", "Let it stop."
            )
            or self._over("rest", "speed at an end", ends, _AT_REST, "rad/s", "Start and end at rest.")
        )

    def _against_joints(self, fine: Trajectory) -> Refusal | None:
        arm, hull, slower = self._cell.arm, fine.position_hull(), "Take more time."
        lower, upper, hint = self._kinematics.lower, self._kinematics.upper, "Choose another pose."
        accelerations = np.abs(np.array(fine.accelerations()))
        return (
            self._over("joint limit", "position", hull, upper, "rad", hint)
            or self._over("joint limit", "position", hull, lower, "rad", hint, sign=-1)
            or self._over(
                "joint speed",
                "speed",
                fine.speed_bound(),
                self._kinematics.speed_limits(fine),
                "rad/s",
                slower,
            )
            or self._over(
                "joint acceleration",
                "acceleration",
                accelerations,
                np.array(arm.max_acceleration),
                "rad/s²",
                slower,
            )
        )

    def _over(
        self, rule: str, what: str, values: Array, limits: Array | float, unit: str, hint: str, sign: int = 1
    ) -> Refusal | None:
        """Refuse `values` (..., joints) that are above `limits`, or below them if `sign` is -1."""
        names = self._cell.joint_names
        bounds = np.broadcast_to(limits, values.shape)
        worst = np.unravel_index(np.argmax(sign * (values - bounds)), values.shape)
        if sign * values[worst] <= sign * bounds[worst]:
            return None
        return Refusal(
            rule, f"{names[worst[-1]]}'s {what}", float(values[worst]), float(bounds[worst]), unit, hint
        )

    def _against(self, collision: Collision | None) -> Refusal | None:
        if collision is None:
            return None
        rule = "keep-out" if any(box.name == collision.second for box in self._cell.keep_out) else "collision"
        what = f"the distance from the {collision.first} to the {collision.second}"
        return Refusal(rule, what, collision.distance, collision.limit, "m", "Keep higher or further away.")


def _against_non_finite(*arrays: Array) -> Refusal | None:
    if count := sum(array.size - int(np.isfinite(array).sum()) for array in arrays):
        return Refusal(
            "finite values", "the number of NaN or infinite values", count, 0, "", "Check the maths."
        )
    return None
