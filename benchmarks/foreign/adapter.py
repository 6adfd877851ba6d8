"""robosuite's Panda as a `Robot`: its joint position controller, its gripper action and its RGB-D camera."""

import json
import math
import os
import subprocess
from contextlib import suppress
from pathlib import Path

import numpy as np

from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Frame
from caprig.robot.interface import State, unwatched
from caprig.sim.environment import Rollout

HORIZON = 50.0
"""Seconds: robosuite's default of 1000 steps at its default of 20 a second."""
PYTHON = "CAPRIG_ROBOSUITE_PYTHON"
RATE, STIFFNESS = 100, 1000.0
"""Actions a second, and the controller's kp."""
_INTEGRAL, _MOST_BIAS = 8.0, 0.015
"""Per second, and in radians: the controller has no integral term to take up the air's drag."""
_TICK, _PHYSICS_STEP = 0.02, 0.002
_STEPS = round(_TICK * RATE)
_LANDING = 0.2
"""The samplers drop their objects from a centimetre."""
_NOTCHES = 10
"""Each action moves the fingers' target by a tenth of their travel, and it starts in the middle."""
_STILL, _LONGEST_GRIP = 0.0002, 2.0


class _Rollout(Rollout):
    def success(self):
        return self.robot.is_done() and self.robot.now() <= HORIZON


class Robosuite:
    """One of its tasks as an `Environment`. Use it in a `with`: one child process plays every episode."""

    def __init__(self, task, cell, catalogue):
        self.cell, self._catalogue, self._robot = cell, catalogue, RobosuiteRobot(task, cell)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._robot.close()

    def reset(self, seed):
        self._robot.reset(seed)
        return _Rollout(self._robot, self._catalogue)


class RobosuiteRobot:
    def __init__(self, task, cell):
        python = os.environ.get(PYTHON, "")
        if not os.access(python, os.X_OK) or Path(python).is_dir():
            raise InputError(f"Set {PYTHON} to a Python that has benchmarks/foreign/requirements.txt.")
        self._cell, camera = cell, cell.camera
        options = {
            "name": task,
            "rate": RATE,
            "stiffness": STIFFNESS,
            "width": camera.width,
            "height": camera.height,
        }
        command = [python, "-I", Path(__file__).with_name("server.py"), json.dumps(options)]
        self._child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def close(self):
        self._child.kill()
        self._child.wait()
        self._child.stdout.close()
        with suppress(BrokenPipeError):
            self._child.stdin.close()

    def reset(self, seed):
        self._ticks, self._frame = 0, None
        self._take_in(self._ask("reset", seed))
        self._target, self._notch, self._wanted_notch = self._state.positions, _NOTCHES // 2, _NOTCHES
        self.wait(_LANDING)

    def is_done(self):
        """The task's own check, which only grades."""
        return self._ask("success")

    def now(self):
        return self._ticks * _TICK

    def state(self):
        return self._state

    def frame(self, pixels=None):
        """Rendered only when some of its pixels are wanted."""
        camera = self._cell.camera
        shape = camera.height, camera.width
        if pixels is not None and not len(pixels):
            color, depth = np.broadcast_to(np.uint8(0), (*shape, 3)), np.broadcast_to(np.float32(0), shape)
            return Frame(color, depth, camera.intrinsics, camera.T_base_camera, self.now())
        if self._frame is None or self._frame.time != self.now():
            self._ask("frame")
            color = np.frombuffer(self._child.stdout.read(3 * math.prod(shape)), np.uint8).reshape(*shape, 3)
            depth = np.frombuffer(self._child.stdout.read(4 * math.prod(shape)), np.float32).reshape(shape)
            self._frame = Frame(color, depth, camera.intrinsics, camera.T_base_camera, self.now())
        return self._frame

    def follow(self, trajectory, watcher=unwatched):
        if (stopped := self._play(trajectory, watcher)) is not None:
            self._play(trajectory.braking_from(stopped, np.array(self._cell.arm.max_acceleration)), unwatched)

    def move_gripper(self, width, force, watcher=unwatched):
        """The fingers stop at the nearest notch, and always press with their own 20 N."""
        self._wanted_notch = round(_NOTCHES * width / self._cell.arm.gripper.max_width)
        for _ in range(round(_LONGEST_GRIP / _TICK)):
            before = self._state.width
            self._tick([self._target] * _STEPS)
            if watcher():
                self._wanted_notch = self._notch
                return
            if self._notch == self._wanted_notch and abs(self._state.width - before) < _STILL:
                return

    def wait(self, seconds, watcher=unwatched):
        for _ in range(math.ceil(seconds / _TICK - 1e-6)):
            self._tick([self._target] * _STEPS)
            if watcher():
                return

    def _play(self, trajectory, watcher):
        """Returns the trajectory's time if the watcher stopped it."""
        ticks = math.ceil(trajectory.duration / _TICK)
        ends = trajectory.at(np.arange(ticks * _STEPS + 1) / RATE)
        middles = trajectory.at(ends.times[:-1] + (1 / RATE - _PHYSICS_STEP) / 2)
        # The controller takes no velocity, so the target leads by what its spring needs to follow the plan.
        accelerations = np.diff(ends.velocities, axis=0) * RATE
        targets = (
            middles.positions + (2 * math.sqrt(STIFFNESS) * middles.velocities + accelerations) / STIFFNESS
        )
        self._target = trajectory.positions[-1]
        bias = np.zeros(len(self._target))
        for tick, some in enumerate(np.split(targets, ticks), start=1):
            self._tick(some + bias)
            error = ends.positions[tick * _STEPS] - self._state.positions
            bias = np.clip(bias + _INTEGRAL * _TICK * error, -_MOST_BIAS, _MOST_BIAS)
            if watcher():
                return tick * _TICK
        return None

    def _tick(self, targets):
        actions = []
        for target in targets:
            opening = int(np.sign(self._wanted_notch - self._notch))
            self._notch += opening
            actions.append([*target.tolist(), -opening])
        self._ticks += 1
        self._take_in(self._ask("step", actions))

    def _take_in(self, joints):
        positions, velocities = np.array(joints["positions"]), np.array(joints["velocities"])
        self._state = State(self.now(), positions, velocities, None, joints["width"])

    def _ask(self, *request):
        with suppress(BrokenPipeError):
            self._child.stdin.write(json.dumps(request).encode() + b"\n")
            self._child.stdin.flush()
        if not (line := self._child.stdout.readline()):
            raise InputError(
                f"robosuite ended with status {self._child.wait()}; its own message is above. "
                "It needs benchmarks/foreign/requirements.txt, and OSMesa (apt-get install libosmesa6)."
            )
        return json.loads(line)
