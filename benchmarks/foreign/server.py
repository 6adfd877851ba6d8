"""Serves one robosuite task over stdin and stdout. It runs in robosuite's environment, and knows no caprig.

A request is a line of JSON, and so is its answer; a frame's pixels follow their line. Nothing about the
objects leaves this process but the pictures and the task's own success check.
"""

import json
import logging
import os
import sys

# robosuite prints, so the answers get a descriptor of their own.
ANSWERS = os.fdopen(os.dup(1), "wb")
os.dup2(2, 1)
os.environ.setdefault("MUJOCO_GL", "osmesa")
os.environ.setdefault("LP_NUM_THREADS", "0")
logging.disable(logging.WARNING)

import mujoco  # noqa: E402
import numpy as np  # noqa: E402
import robosuite  # noqa: E402

CAMERA = "agentview"
_SEEDS_PER_MODEL = 10
_PADS = 0.001
"""How much nearer to each other the pads are than the fingers' joints say."""


class Task:
    def __init__(self, name, rate, stiffness, width, height):
        arm = {
            "type": "JOINT_POSITION",
            "input_type": "absolute",
            "kp": stiffness,
            "damping_ratio": 1,
            "interpolation": None,
            "gripper": {"type": "GRIP"},
        }
        self._name, self._size, self._built_for = name, (width, height), None
        self._env = robosuite.make(
            name,
            robots="Panda",
            controller_configs={"type": "BASIC", "body_parts": {"right": arm}},
            control_freq=rate,
            use_camera_obs=False,
            use_object_obs=False,
            has_offscreen_renderer=True,
            ignore_done=True,
            hard_reset=False,
        )

    def reset(self, seed):
        env = self._env
        # Lift draws its cube's size as it builds the model, which costs more than an episode.
        if self._name == "Lift" and self._built_for != (group := seed // _SEEDS_PER_MODEL):
            self._reset(group, rebuild=True)
            self._built_for = group
        self._reset(seed, rebuild=False)
        for name in env.observation_names:
            env.modify_observable(name, "enabled", False)
        # The links and the pedestal are drawn as their collision shapes, with a tenth of the triangles.
        model = env.sim.model
        names = (model.geom_id2name(geom) or "" for geom in range(model.ngeom))
        self._arm = np.flatnonzero([name.startswith(("robot0_", "fixed_mount0_")) for name in names])
        model.geom_rgba[self._arm] = (0.9, 0.9, 0.9, 1)
        env.sim.model.vis.quality.offsamples = 0
        context = env.sim._render_context_offscreen
        context.update_offscreen_size(*self._size)
        for effect in (mujoco.mjtRndFlag.mjRND_SHADOW, mujoco.mjtRndFlag.mjRND_REFLECTION):
            context.scn.flags[effect] = False
        return self._joints()

    def step(self, actions):
        for action in actions:
            self._env.step(np.array(action))
        return self._joints()

    def frame(self):
        sim, (width, height) = self._env.sim, self._size
        groups = sim.model.geom_group.copy()
        sim.model.geom_group[self._arm] = 1 - groups[self._arm]
        sim.model.geom_group[self._out_of_view()] = mujoco.mjNGROUP - 1
        color, buffer = sim.render(width, height, camera_name=CAMERA, depth=True)
        sim.model.geom_group[:] = groups
        near, far = (
            sim.model.stat.extent * plane for plane in (sim.model.vis.map.znear, sim.model.vis.map.zfar)
        )
        depth = near / (1 - buffer.astype(float) * (1 - near / far))
        return color[::-1].tobytes() + depth[::-1].astype(np.float32).tobytes()

    def success(self):
        return bool(self._env._check_success())

    def _reset(self, seed, rebuild):
        # The samplers hold this generator, so it is seeded in place.
        self._env.rng.bit_generator.state = np.random.default_rng(seed).bit_generator.state
        self._env.hard_reset = rebuild
        self._env.reset()

    def _joints(self):
        robot, data = self._env.robots[0], self._env.sim.data
        left, right = data.qpos[robot._ref_gripper_joint_pos_indexes["right"]]
        return {
            "positions": robot._joint_positions.tolist(),
            "velocities": robot._joint_velocities.tolist(),
            "width": max(left - right - _PADS, 0.0),
        }

    def _out_of_view(self):
        """The meshes that lie wholly above the picture. Leaving them out changes no pixel, and saves time."""
        model, data = self._env.sim.model, self._env.sim.data
        camera = model.camera_name2id(CAMERA)
        half = np.radians(model.cam_fovy[camera] / 2)
        outward = data.cam_xmat[camera].reshape(3, 3) @ (0, np.cos(half), np.sin(half))
        beyond = (data.geom_xpos - data.cam_xpos[camera]) @ outward > model.geom_rbound
        return beyond & (model.geom_type == mujoco.mjtGeom.mjGEOM_MESH)


def main():
    task = Task(**json.loads(sys.argv[1]))
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        answer = getattr(task, name)(*arguments)
        ANSWERS.write(
            b"null\n" + answer if isinstance(answer, bytes) else json.dumps(answer).encode() + b"\n"
        )
        ANSWERS.flush()
    # robosuite's destructors need a GL context that is gone by then.
    os._exit(0)


if __name__ == "__main__":
    main()
