"""The gate's decisions on a virtual clock, in front of the simulated controller and real physics."""

from dataclasses import dataclass, field

import numpy as np

from caprig.robot.geometry.transforms import transform
from caprig.robot.motion.planner import Planner
from caprig.robot.ros.errands import Errand
from caprig.robot.ros.gate.admission import Point, TrajectoryGoal
from caprig.robot.ros.gate.keeper import Keeper
from caprig.robot.ros.gate.motions import Motions
from caprig.robot.ros.readings import JointMessage
from caprig.sim.engines.open import open_world
from caprig.sim.ros.controller import Command, Controller
from caprig.sim.scene.layout import Layout
from caprig.sim.sensors.sensing import draw_sensing
from caprig.sim.world import STEPS_PER_TICK, TICK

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
    def __init__(self, bench):
        self.bench, self.sent, self.cancels, self.answer, self.obeys = bench, [], 0, "accepted", True

    def is_ready(self):
        return True

    def send(self, *goal):
        self.sent.append((*goal, Errand(self.answer)))
        return self.sent[-1][-1]

    def cancel(self):
        self.cancels += 1


class ArmLink(Link):
    delay = 0.0

    def send(self, trajectory, start):
        arrival = self.bench.now() + self.delay
        # As ros2_control's controller does, whatever its speed slider says.
        if start + trajectory.duration < arrival:
            self.sent.append((trajectory, start, Errand("rejected")))
            return self.sent[-1][-1]
        if self.obeys:
            self.bench.controller.take(Command(arrival, start, trajectory))
        return super().send(trajectory, start)

    def cancel(self):
        super().cancel()
        self.bench.controller.take(Command(self.bench.now(), 0.0, None))


class Bench:
    def __init__(self, cell, full_speed=False, bodies=()):
        self.cell, self.world = cell, open_world("mujoco", cell, Layout(0, bodies, draw_sensing(0)))
        self.controller = Controller(self.world.state().positions)
        self.arm, self.gripper, self.entries = ArmLink(self), Link(self), []
        self.motions = Motions(cell, self.arm, self.gripper, full_speed)
        self.keeper = Keeper(cell, self.motions, self.now, self._log)
        self.beats = self.senses = self.gate_runs = self.logs = True
        self.sag = 0.0
        self.run(0.1)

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
        self.keeper.submit(asked := Asked(goal))
        return asked

    def move(self, *shift, seconds=0.0):
        if self.keeper.mode == "disarmed":
            assert self.keeper.arm() is None
        asked = self.ask(goal_of(self.trajectory(*shift), self.cell.joint_names))
        self.run(seconds)
        return asked

    def finish(self, asked):
        self.run(30, until=lambda: asked.outcome)
        return asked.outcome, asked.refusal and asked.refusal.rule

    def run(self, seconds, until=lambda: False):
        for _ in range(round(seconds / TICK)):
            before, step = self.world.state(), TICK / STEPS_PER_TICK
            times = self.now() + step * np.arange(STEPS_PER_TICK)
            steps = [self.controller.reference(t, step, before.positions, before.velocities) for t in times]
            positions, velocities = map(np.array, zip(*steps, strict=True))
            self.world.drive(positions - self.sag, velocities)
            if self.gate_runs:
                self._tick()
            if until():
                return

    def _tick(self):
        state, drivers, now = self.world.state(), self.cell.live, self.now()
        if self.senses:
            arm = state.positions, state.velocities, state.efforts
            fingers = [drivers.gripper.joint], [drivers.gripper.position_for(state.width)]
            self.motions.readings.take(
                JointMessage(drivers.joint_states[0], now, self.cell.joint_names, *arm)
            )
            self.motions.readings.take(JointMessage(drivers.gripper_states[0], now, *fingers))
        self.motions.read_slider(100 * self.controller.slider, now)
        if self.beats:
            self.keeper.hear("client", now)
        self.keeper.tick()

    def _log(self, entry):
        self.entries.append(entry)
        return self.logs
