"""The gate's decisions on a virtual clock, in front of the simulated drivers and real physics."""

from dataclasses import dataclass, field

import mujoco
import numpy as np

from caprig.robot.geometry.transforms import transform
from caprig.robot.model.spec import ARM, GRIPPER, PALM
from caprig.robot.motion.planner import Planner
from caprig.robot.ros.gate.admission import Point, TrajectoryGoal
from caprig.robot.ros.gate.motions import Motions
from caprig.robot.ros.gate.requests import GripGoal
from caprig.robot.ros.gate.supervisor import Supervisor
from caprig.robot.ros.preflight import Preflight
from caprig.robot.ros.readings import JointMessage
from caprig.sim.drivers.controller import STEP, Controller
from caprig.sim.drivers.fingers import Fingers
from caprig.sim.drivers.quirks import Conditions, quirks_of
from caprig.sim.engines.open import open_world
from caprig.sim.scene.layout import Layout
from caprig.sim.sensors.sensing import draw_sensing
from caprig.sim.world import TICK

EPOCH = 1.8e9


def goal_of(trajectory, names):
    rows = zip(trajectory.times, trajectory.positions.tolist(), trajectory.velocities.tolist(), strict=True)
    return TrajectoryGoal(names, [Point(*row) for row in rows])


@dataclass
class Asked:
    goal: object
    id: str = "goal"
    is_cancelled: bool = False
    outcome: str | None = None
    refusal: object = None
    reports: list = field(default_factory=list)

    def report(self, commanded, reached, state):
        self.reports.append(reached)

    def finish(self, outcome, refusal):
        assert self.outcome is None
        self.outcome, self.refusal = outcome, refusal


class Link:
    def __init__(self, submit, cancel):
        self._submit, self._cancel, self.sent, self.cancels, self.is_there = submit, cancel, [], 0, True

    def is_ready(self):
        return self.is_there

    is_served = is_ready

    def send(self, *goal):
        self.sent.append((*goal, self._submit(*goal)))
        return self.sent[-1][-1]

    def cancel(self):
        self.cancels += 1
        self._cancel()


class Bench:
    """Goals take 2 to 10 ms to reach the control loop, unless `conditions` say otherwise."""

    def __init__(self, cell, full_speed=False, bodies=(), seed=0, offers=(), **conditions):
        self.cell, self.world = cell, open_world("mujoco", cell, Layout(seed, bodies, draw_sensing(seed)))
        self.conditions = Conditions(**{"delivery_delay": 0.002, "delivery_jitter": 0.008, **conditions})
        self._quirks = quirks_of(cell.live)
        self.controller = Controller(self.world, self._quirks, self.conditions)
        self.fingers = Fingers(self.world, self._quirks, self.conditions)
        self.arm = Link(
            lambda *goal: self.controller.submit(*goal, self.its_time()),
            lambda: self.controller.cancel(self.its_time()),
        )
        self.gripper = Link(self.fingers.submit, self.fingers.cancel)
        self.motions, self.preflight = Motions(cell, self.arm, self.gripper, full_speed), Preflight(cell.live)
        self.offers = dict.fromkeys(("action", "state", "parameters", "camera"), True) | dict(offers)
        self.supervisor = Supervisor(cell, self.motions, self.preflight, self.now, self._log)
        self.beats = self.sensors = self.gate_runs = self.logs = True
        self.entries, self.commands, self._gripper_due = [], [], 0.0
        self.run(0.3)

    def its_time(self):
        """The controller's."""
        return self.now() + self.conditions.clock_skew

    def now(self):
        return EPOCH + self.world.now()

    @property
    def path(self):
        return np.array(self.world.history)[:, : len(self.cell.joint_names)]

    @property
    def events(self):
        return [entry.event for entry in self.entries]

    def trajectory(self, shift=(0.15, 0.2, -0.15)):
        planner, start = Planner(self.cell), self.world.state().positions
        target = transform(shift) @ planner.kinematics.tool_pose(start)
        return planner.straight(start, target, 0.08, self.cell.max_tool_speed)

    def ask(self, goal):
        self.supervisor.submit(asked := Asked(goal))
        return asked

    def move(self, *shift, seconds=0.0):
        if self.supervisor.mode == "disarmed":
            assert self.supervisor.arm() is None
        asked = self.ask(goal_of(self.trajectory(*shift), self.cell.joint_names))
        self.run(seconds)
        return asked

    def finish(self, asked):
        self.run(30, until=lambda: asked.outcome)
        return asked.outcome, asked.refusal and asked.refusal.rule

    def grip(self, width, seconds=0.0):
        if self.supervisor.mode == "disarmed":
            assert self.supervisor.arm() is None
        asked = self.ask(GripGoal(self.cell.live.gripper.position_for(width), 0.0))
        self.run(seconds)
        return asked

    def load(self, kilograms):
        """As if the fingers held that much."""
        self.world.aim_fingers(0.04, 30)
        self.world.data.xfrc_applied[self.world.model.body(PALM).id, 2] = -9.81 * kilograms
        self.run(1.2)

    @property
    def push(self):
        """The newtons with which the arm presses on anything."""
        model, data, total, wrench = self.world.model, self.world.data, np.zeros(3), np.zeros(6)
        for index, geoms in enumerate(data.contact.geom):
            first, second = (model.geom_contype[geoms] & (ARM | GRIPPER)).astype(bool).tolist()
            mujoco.mj_contactForce(model, data, index, wrench)
            total += (first - second) * wrench[:3] @ data.contact.frame[index].reshape(3, 3)
        return float(np.linalg.norm(total))

    @property
    def hardest_command(self):
        """The greatest acceleration of the command so far, as a share of the limit. A step is far over 1."""
        return float(
            (np.abs(np.diff(self.commands, 2, axis=0)) / STEP**2 / self.cell.arm.max_acceleration).max()
        )

    def run(self, seconds, until=lambda: False):
        for _ in range(round(seconds / TICK)):
            self.controller.drive(self.its_time())
            self.fingers.tick()
            self.commands += self.controller.commands
            if self.gate_runs:
                self._tick()
            if until():
                return

    def _tick(self):
        state, drivers, now, stamp = self.world.state(), self.cell.live, self.now(), self.its_time()
        readings, preflight = self.motions.readings, self.preflight
        if self.sensors:
            arm = state.positions, state.velocities, self.world.torques()
            readings.take(JointMessage(drivers.joint_states[0], stamp, self.cell.joint_names, *arm))
            preflight.hear_stamp(stamp, now)
        if self.sensors and now >= self._gripper_due:
            self._gripper_due = now + 0.9 / (self._quirks.gripper_rate or 50.0)
            fingers = [drivers.gripper.joint], [drivers.gripper.position_for(state.width)]
            readings.take(JointMessage(drivers.gripper_states[0], stamp, *fingers))
        if self.conditions.controller_active:
            preflight.hear_state(stamp, now)
            self.motions.arm.hear(stamp, self.controller.command)
        if self.world.now() % 1.0 >= self.conditions.frame_loss:
            preflight.hear_frame(now, now)
        preflight.hear_offers(now, **self.offers)
        if self.offers["parameters"]:
            preflight.blends = self.conditions.blends_goals
        if drivers.speed_slider:
            self.motions.read_slider(100 * self.controller.scaling, now)
        if self.beats:
            self.supervisor.hear("client", now)
        self.supervisor.tick()

    def _log(self, entry):
        self.entries.append(entry)
        return self.logs
