"""Serves LIBERO's or robosuite's tasks over stdin and stdout. It runs in their interpreter, without caprig.

A request is a line of JSON, and so is its answer; a frame's pixels follow their line. Nothing about the
objects leaves this process but their models, the pictures and the task's own success check.
"""

from __future__ import annotations

import json
import logging
import os
import re
import sys
from collections import Counter
from typing import Any

import mujoco
import numpy as np

CAMERA = "agentview"
_SEEDS_PER_MODEL = 10
_STILL, _RESTED = 1e-4, 3
"""A shape has come to rest once it has moved less than that for so many frames."""
_PADS = 0.001
"""How much nearer to each other the pads are than the fingers' joints say."""
_ON_THE_TABLE, _LOWEST_TABLE = ((0.55, -0.12), (0.45, -0.35)), 0.3
"""From the arm's foot: where to feel for the table, and how far down."""
_ROBOT = ("robot0_", "gripper0_", "mount0_", "fixed_mount0_")
_ROBOSUITE_TASKS = ("Lift", "Stack", "PickPlaceCan", "NutAssemblySquare", "NutAssemblyRound", "Door")


class Refusal(Exception):
    """Of a task that is not there."""


class Libero:
    def __init__(self, task: str) -> None:
        from libero.libero.envs.env_wrapper import ControlEnv

        name, _, index = task.partition("/")
        suite = self._suite(name)
        if not (index.isdecimal() and int(index) < suite.n_tasks):
            raise Refusal(f"{name} has the tasks 0 to {suite.n_tasks - 1}, as in libero:{name}/0.")
        self._states = suite.get_task_init_states(int(index))
        path = suite.get_task_bddl_file_path(int(index))
        self._outer = ControlEnv(path, controller="JOINT_POSITION", use_camera_obs=False, hard_reset=False)
        self.env, self.instruction, self.states = (
            self._outer.env,
            self._outer.language_instruction,
            len(self._states),
        )

    @staticmethod
    def _suite(name: str) -> Any:
        from libero.libero import benchmark

        suites = benchmark.get_benchmark_dict()
        if name not in suites:
            raise Refusal(f"This LIBERO has no suite {name!r}. It has: {', '.join(sorted(suites))}.")
        return suites[name]()

    @classmethod
    def tasks(cls, name: str) -> list[str]:
        return [f"{name}/{index}" for index in range(cls._suite(name).n_tasks)]

    def reset(self, seed: int) -> None:
        # A reset places the fixtures, and the state everything else.
        self._outer.seed(seed)
        self._outer.reset()
        self._outer.set_init_state(self._states[seed])

    def catalogue(self) -> list[dict[str, Any]]:
        groups = (self.env.objects_dict, False), (self.env.fixtures_dict, True)
        kinds = Counter((o.category_name, o.file, fixed) for group, fixed in groups for o in group.values())
        return [
            {"name": name.replace("_", " "), "file": os.path.realpath(file), "count": count, "fixed": fixed}
            for (name, file, fixed), count in kinds.items()
        ]

    def fixed_boxes(self, arena: list[int]) -> list[int]:
        return []


class Robosuite:
    def __init__(self, task: str) -> None:
        import robosuite

        if task not in _ROBOSUITE_TASKS:
            raise Refusal(
                f"caprig knows these tasks of robosuite: {', '.join(_ROBOSUITE_TASKS)}. {task!r} is none."
            )
        options = {"use_camera_obs": False, "use_object_obs": False, "ignore_done": True, "hard_reset": False}
        self.env = robosuite.make(task, robots="Panda", has_offscreen_renderer=True, **options)
        self._task, self._built_for, self.states = task, -1, None
        self.instruction = {
            "Lift": "lift the red cube",
            "Stack": "put the red cube on the green cube",
            "PickPlaceCan": "put the can in the far left compartment of the second bin",
            "Door": "open the door",
        }.get(task, "put the {0} nut on the {0} peg".format(task[len("NutAssembly") :].lower()))

    @staticmethod
    def tasks(name: str) -> list[str]:
        return [name]

    def reset(self, seed: int) -> None:
        # Lift draws its cube's size as it builds the model, which costs more than an episode.
        if self._task == "Lift" and self._built_for != seed // _SEEDS_PER_MODEL:
            self._built_for = seed // _SEEDS_PER_MODEL
            self._reset(self._built_for, rebuild=True)
        self._reset(seed, rebuild=False)

    def _reset(self, seed: int, rebuild: bool) -> None:
        # The samplers hold this generator, so it is seeded in place.
        self.env.rng.bit_generator.state = np.random.default_rng(seed).bit_generator.state
        self.env.hard_reset = rebuild
        self.env.reset()

    def catalogue(self) -> list[dict[str, Any]]:
        entries, data = [], self.env.sim.data
        for thing in self.env.model.mujoco_objects:
            if "Visual" in thing.name or np.abs(data.get_body_xpos(thing.root_body)).max() > 5:
                continue
            if hasattr(thing, "file"):
                name = " ".join(re.findall("[A-Z][a-z]+", type(thing).__name__)[:-1]).lower()
                is_fixed = not self.env.sim.model.body_weldid[
                    self.env.sim.model.body_name2id(thing.root_body)
                ]
                entries.append({"name": name, "file": os.path.realpath(thing.file), "fixed": is_fixed})
            else:
                size = {"min": 0.04, "max": 0.044} if self._task == "Lift" else 2 * float(thing.size[0])
                name = ("red", "green", "blue")[int(np.argmax(thing.rgba[:3]))] + " cube"
                entries.append({"name": name, "shape": "box", "size": size})
        if self._task.startswith("Nut"):
            fixed = {"fixed": True}
            entries.append(
                {"name": "square peg", "shape": "box", "size": [0.032, 0.032, 0.13], "color": "tan", **fixed}
            )
            entries.append(
                {
                    "name": "round peg",
                    "shape": "cylinder",
                    "size": [0.04, 0.04, 0.13],
                    "color": "silver",
                    **fixed,
                }
            )
        return entries

    def fixed_boxes(self, arena: list[int]) -> list[int]:
        model = self.env.sim.model
        return [geom for geom in arena if model.body_id2name(model.geom_bodyid[geom]).startswith("bin")]


class Server:
    _still: Any
    _moving: Any
    _is_arm: Any
    _rested: Any
    _last_poses: Any

    def __init__(self, kind: Any) -> None:
        self._kind = kind
        self._task: Any = None

    def tasks(self, name: str) -> Any:
        return self._kind.tasks(name)

    def load(self, name: str) -> dict[str, Any]:
        """What a lab would know of its cell and its objects. Positions are from the table, under the arm."""
        if self._task:
            self._task.env.close()
        self._task = None
        self._task = task = self._kind(name)
        self.reset(0)
        model, data, camera = self._model, self._data, self._named.camera_name2id(CAMERA)
        origin = np.append(self._foot[:2], self._surface(drawn=False)[0])
        boxes: list[dict[str, Any]] = []
        for geom in task.fixed_boxes(self._arena()):
            half = np.abs(data.geom_xmat[geom].reshape(3, 3)) @ model.geom_size[geom]
            centre = data.geom_xpos[geom] - origin
            if model.geom_contype[geom] and centre[2] + half[2] > 0.01:
                boxes.append(
                    {
                        "name": f"wall {len(boxes) + 1}",
                        "size": (2 * half).tolist(),
                        "position": centre.tolist(),
                    }
                )
        return {
            "instruction": task.instruction,
            "states": task.states,
            "objects": task.catalogue(),
            "base_height": float(self._foot[2] - origin[2]),
            "camera_position": (data.cam_xpos[camera] - origin).tolist(),
            "camera_rotation": (data.cam_xmat[camera].reshape(3, 3) * (1, -1, -1)).tolist(),
            "field_of_view": float(model.cam_fovy[camera]),
            "fixed": boxes,
        }

    def reset(self, seed: int) -> dict[str, Any]:
        self._task.reset(seed)
        self._sim = sim = self._task.env.sim
        self._named, self._model, self._data = named, model, _ = sim.model, sim.model._model, sim.data._data
        arm = [named.joint_name2id(f"robot0_joint{number}") for number in range(1, 8)]
        fingers = [
            k
            for k in range(model.njnt)
            if re.fullmatch(r"gripper0_.*finger_joint\d", named.joint_id2name(k) or "")
        ]
        self._places, self._speeds, self._fingers = (
            model.jnt_qposadr[arm],
            model.jnt_dofadr[arm],
            model.jnt_qposadr[fingers],
        )
        self._motors, self._grippers = (
            [int(np.flatnonzero(model.actuator_trnid[:, 0] == k)[0]) for k in own] for own in (arm, fingers)
        )
        sim.forward()
        self._foot = np.array(sim.data.get_body_xpos("robot0_link0"))
        self._prepare_to_draw()
        return self._joints()

    def step(
        self, seconds: float, command: list[list[float]], stiffness: list[float], width: float
    ) -> dict[str, Any]:
        """A servo on the arm's own motors. `command` has the positions and velocities, first and last."""
        model, data, speeds = self._model, self._data, self._speeds
        (start, speed, end, last_speed), gains = np.array(command), np.array(stiffness)
        steps, wanted, inertial = round(seconds / model.opt.timestep), np.zeros(model.nv), np.zeros(model.nv)
        wanted[speeds] = (last_speed - speed) / seconds
        mujoco.mj_mulM(model, data, inertial, wanted)
        damping, limits = 2 * np.sqrt(gains * model.dof_M0[speeds]), model.actuator_ctrlrange[self._motors]
        data.ctrl[self._grippers] = np.array([0.5, -0.5]) * (width + _PADS * (width > 0))
        for share in np.arange(steps) / steps:
            mujoco.mj_step1(model, data)
            error = start + share * (end - start) - data.qpos[self._places]
            torques = gains * error + damping * (speed + share * (last_speed - speed) - data.qvel[speeds])
            torques += (inertial + data.qfrc_bias - data.qfrc_passive)[speeds]
            data.ctrl[self._motors] = torques.clip(limits[:, 0], limits[:, 1])
            mujoco.mj_step2(model, data)
        return self._joints()

    def frame(self, width: int, height: int) -> bytes:
        """Drawing costs most of an episode, so what stands still is drawn once, and the rest over it."""
        model, data = self._model, self._data
        mujoco.mj_kinematics(model, data)
        poses = np.hstack([data.geom_xpos, data.geom_xmat / 10])
        if self._still:
            self._rested = np.where(
                np.abs(poses - self._last_poses).max(axis=1) > _STILL, 0, self._rested + 1
            )
        self._last_poses = poses
        moving = (self._rested < _RESTED) | self._is_arm
        if self._still is None or (np.abs(poses - self._still[0]).max(axis=1) > _STILL)[~self._moving].any():
            self._moving, self._still = moving, (poses, *self._drawn(~moving, width, height))
        color, buffer = self._drawn(self._moving, width, height)
        is_behind = buffer >= self._still[2]
        color, buffer = (
            np.where(is_behind[..., None], self._still[1], color),
            np.minimum(buffer, self._still[2]),
        )
        near, far = (model.stat.extent * plane for plane in (model.vis.map.znear, model.vis.map.zfar))
        depth = near / (1 - buffer.astype(float) * (1 - near / far))
        return bytes(color[::-1].tobytes() + depth[::-1].astype(np.float32).tobytes())

    def _drawn(self, geoms: Any, width: int, height: int) -> Any:
        model, groups = self._model, self._model.geom_group.copy()
        # The links are drawn as their collision shapes, with a tenth of the triangles.
        model.geom_group[self._links] = 1 - groups[self._links]
        model.geom_group[~geoms] = 0
        self._sim._render_context_offscreen.scn.flags[mujoco.mjtRndFlag.mjRND_SKYBOX] = (
            geoms is not self._moving
        )
        picture = self._sim.render(width, height, camera_name=CAMERA, depth=True)
        model.geom_group[:] = groups
        return picture

    def success(self) -> bool:
        self._sim.forward()
        return bool(self._task.env._check_success())

    def _joints(self) -> dict[str, Any]:
        left, right = self._data.qpos[self._fingers]
        return {
            "positions": self._data.qpos[self._places].tolist(),
            "velocities": self._data.qvel[self._speeds].tolist(),
            "width": max(left - right - _PADS, 0.0),
        }

    def _prepare_to_draw(self) -> None:
        model, context = self._model, self._sim._render_context_offscreen
        names = [self._named.geom_id2name(geom) or "" for geom in range(model.ngeom)]
        self._is_arm = self._moving = model.body_weldid[model.geom_bodyid] > 0
        self._is_arm &= [name.startswith(_ROBOT) for name in names]
        self._last_poses, self._rested = np.zeros((model.ngeom, 12)), np.full(model.ngeom, _RESTED)
        self._still = None
        self._links = np.flatnonzero([name.startswith(_ROBOT) and "gripper" not in name for name in names])
        model.geom_rgba[self._links] = (0.9, 0.9, 0.9, 1)
        model.vis.quality.offsamples = 0
        context.vopt.sitegroup[:] = 0
        for effect in (mujoco.mjtRndFlag.mjRND_SHADOW, mujoco.mjtRndFlag.mjRND_REFLECTION):
            context.scn.flags[effect] = False
        # One of LIBERO's tables is drawn a centimetre under the things that stand on it.
        (solid, _), (drawn, geom) = self._surface(drawn=False), self._surface(drawn=True)
        if 0.002 < abs(solid - drawn) < 0.03:
            model.geom_pos[geom] += (solid - drawn) * self._data.xmat[model.geom_bodyid[geom], 6:]
            model.geom_sameframe[geom] = 0
            self._sim.forward()

    def _arena(self) -> list[int]:
        """The geoms that are neither the robot's nor an object's."""
        model, own = (
            self._model,
            (*_ROBOT, *(thing.naming_prefix for thing in self._task.env.model.mujoco_objects)),
        )
        still = np.flatnonzero(model.body_weldid[model.geom_bodyid] == 0).tolist()
        return [
            g for g in still if not (self._named.body_id2name(model.geom_bodyid[g]) or "").startswith(own)
        ]

    def _surface(self, drawn: bool) -> tuple[float, int]:
        """The table's height, and the geom that has it."""
        found = (self._surface_at(spot, drawn) for spot in _ON_THE_TABLE)
        return next((one for one in found if one[0] > self._foot[2] - _LOWEST_TABLE), (-1.0, -1))

    def _surface_at(self, spot: tuple[float, float], drawn: bool) -> tuple[float, int]:
        model, data = self._model, self._data
        start, down, found = self._foot + np.array([*spot, 0.1]), np.array([0.0, 0.0, -1.0]), []
        for geom in self._arena():
            if model.geom_group[geom] == 1 if drawn else model.geom_contype[geom]:
                shape = data.geom_xpos[geom], data.geom_xmat[geom], model.geom_size[geom]
                is_mesh = model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_MESH
                way = (
                    mujoco.mj_rayMesh(model, data, geom, start, down)
                    if is_mesh
                    else mujoco.mju_rayGeom(*shape, start, down, model.geom_type[geom])
                )
                found += [(float(start[2] - way), geom)] if way >= 0 else []
        return max(found, default=(-1.0, -1))


def main(kind: str) -> None:
    server = Server(Libero if kind == "libero" else Robosuite)
    for line in sys.stdin:
        name, *arguments = json.loads(line)
        try:
            answer = getattr(server, name)(*arguments)
        except Refusal as refusal:
            answer = {"refusal": str(refusal)}
        ANSWERS.write(
            b"null\n" + answer if isinstance(answer, bytes) else json.dumps(answer).encode() + b"\n"
        )
        ANSWERS.flush()
    # robosuite's destructors need a GL context that is gone by then.
    os._exit(0)


if __name__ == "__main__":
    # Both print as they work, so the answers get a descriptor of their own.
    ANSWERS = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    logging.disable(logging.WARNING)
    main(sys.argv[1])
