"""What touched what at any tick of a finished episode, and how fast. Bodies go by their ids in the model."""

import copy
import math
from collections.abc import Set
from dataclasses import dataclass
from typing import Any

import mujoco
import numpy as np

from caprig.robot.geometry.transforms import Array, invert, rotation_from_quaternion, transform, wxyz
from caprig.robot.model.spec import ARM, FINGERS, GRIPPER, PALM, TABLE, WORLD
from caprig.robot.objects.solid import Solid
from caprig.sim.engines.physics import body_name
from caprig.sim.engines.table import STAND_IN
from caprig.sim.world import TICK, World

_TOUCH = 0.0005
"""Another engine's contacts may be this far apart in MuJoCo's geometry."""
_GRIP = 0.002
_BEARS = 0.5
"""The least rise of the normal of a contact that carries weight."""
_SQUEEZES = 0.5
"""The least share of a contact's normal that lies along a finger's way, for it to grip."""


@dataclass(frozen=True, eq=False)
class Touch:
    """Between geoms, of which the first belongs to the robot or moves with it."""

    geoms: tuple[int, int]
    striker: int
    struck: int
    point: Array
    normal: Array
    """From the striker into what it strikes."""

    @property
    def pair(self) -> tuple[int, int]:
        return self.striker, self.struck


class Contacts:
    def __init__(self, world: World) -> None:
        self._world, self._history, self.last_tick = world, np.array(world.history), world.tick
        self._model = model = copy.copy(world.model)
        self._bodies = {model.body(body_name(n)).id: body for n, body in enumerate(world.layout.bodies)}
        self.paths = {
            own: self._history[:, model.jnt_qposadr[model.body_jntadr[own]] :][:, :7]
            for own, body in self._bodies.items()
            if not body.fixed
        }
        """Each loose object's position and quaternion at every tick."""
        self._links = [own for own, body in self._bodies.items() if body.linkage and body.linkage.link.joint]
        self.fingers = frozenset(model.body(name).id for name in FINGERS)
        self._finger_slides = [model.joint(name).id for name in FINGERS]
        self._finger_joints = [model.joint(name).qposadr[0] for name in FINGERS]
        self._palm, self._is_robot = model.body(PALM).id, (model.geom_contype & (ARM | GRIPPER)) != 0
        self.hand = self.fingers | {self._palm}
        self._affinities = model.geom_conaffinity.copy(), model.body_conaffinity.copy()
        self._load: Set[int] | None = None

    def at(self, tick: int, load: Set[int] = frozenset(), within: float = _TOUCH) -> list[Touch]:
        """Those of the robot, and those of the objects in `load` with anything but each other.

        The closest come last.
        """
        self._model.geom_margin[:] = self._model.body_margin[:] = within
        model, data = self._model, self._collided(tick, load)
        touches, contact = [], data.contact
        order = np.argsort(-contact.dist, kind="stable")
        for index in order[contact.dist[order] < within].tolist():
            geoms, normal = contact.geom[index].tolist(), contact.frame[index, :3].copy()
            first, second = model.geom_bodyid[geoms].tolist()
            if first in load and second in load:
                continue
            if not self._is_robot[geoms[0]] and (self._is_robot[geoms[1]] or second in load):
                geoms, first, second, normal = geoms[::-1], second, first, -normal
            touches.append(Touch((geoms[0], geoms[1]), first, second, contact.pos[index].copy(), normal))
        return touches

    def pinched(self, tick: int) -> list[int]:
        """The loose objects between the fingers."""
        touches, data = self.at(tick, within=_GRIP), self._world.posed(tick)
        # What lies under the fingertips, or against their backs, is touched and not held.
        inwards = {self._model.jnt_bodyid[joint]: -data.xaxis[joint] for joint in self._finger_slides}
        pairs = {
            t.pair for t in touches if t.striker in inwards and t.normal @ inwards[t.striker] > _SQUEEZES
        }
        touched = [{body for body in self.paths if (finger, body) in pairs} for finger in self.fingers]
        return sorted(touched[0] | touched[1]) if all(touched) else []

    def with_riders(self, body: int, tick: int) -> frozenset[int]:
        load = frozenset({body})
        while riders := {
            touch.struck
            for touch in self.at(tick, load)
            if touch.striker in load and touch.struck in self.paths and touch.normal[2] > _BEARS
        }:
            load |= riders
        return load

    def speed(self, touch: Touch, tick: int, ticks: int) -> float:
        """The fastest that the arm took the striker along the normal, in that many ticks up to this one."""
        body, data = self._palm if touch.striker in self.fingers else touch.striker, self._world.posed(tick)
        own = (touch.point - data.xpos[body]) @ data.xmat[body].reshape(3, 3)
        along = []
        for earlier in range(max(tick - ticks, 0), tick + 1):
            data = self._world.posed(earlier)
            along.append((data.xpos[body] + data.xmat[body].reshape(3, 3) @ own) @ touch.normal)
        return float(np.max(np.diff(along), initial=0.0)) / TICK

    def in_hand(self, body: int, tick: int) -> Array:
        """Its centre in the gripper's frame."""
        data = self._world.posed(tick)
        centre: Array = (data.xpos[body] - data.xpos[self._palm]) @ data.xmat[self._palm].reshape(3, 3)
        return centre

    def is_on_a_part(self, touch: Touch) -> bool:
        """The hand against a link that a joint moves."""
        return touch.struck in self._links and touch.striker in self.hand

    def own_path(self, body: int) -> Array:
        """Its path, less the way of a link that it starts on or in."""
        path = self.paths[body].copy()
        touches = self.at(0, {body}) if self._links else []
        for link in {t.struck for t in touches if t.striker == body and t.normal[2] < -_BEARS} & {
            *self._links
        }:
            T_start = self._bodies[link].solid.T_base_solid
            for tick in range(len(path)):
                back = T_start @ invert(self.solid(link, tick).T_base_solid)
                T = back @ self.solid(body, tick).T_base_solid
                path[tick] = *T[:3, 3], *wxyz(T[:3, :3])
        return path

    def width(self, tick: int) -> float:
        return float(self._history[tick, self._finger_joints].sum())

    def solid(self, body: int, tick: int = 0) -> Solid:
        """Where it was at that tick."""
        solid = self._bodies[body].solid
        if body in self._links:
            frame = self._world.posed(tick).body(body)
            return solid.at(transform(frame.xpos, frame.xmat.reshape(3, 3)))
        if body not in self.paths:
            return solid
        position, turn = np.split(self.paths[body][tick], [3])
        return solid.at(transform(position, rotation_from_quaternion(np.roll(turn, -1))))

    def others(self, body: int, tick: int) -> list[Solid]:
        return [self.solid(other, tick) for other in self._bodies if other != body]

    def name(self, body: int) -> str:
        return self._bodies[body].name

    def names(self, touch: Touch) -> tuple[str, str]:
        return self._geom_name(touch.geoms[0]), self._geom_name(touch.geoms[1])

    def _geom_name(self, geom: int) -> str:
        model, body = self._model, self._model.geom_bodyid[geom]
        if body in self._bodies:
            return self.name(body)
        if body in self.fingers:
            return "fingers"
        if body == self._palm:
            return PALM if model.geom(geom).name == PALM else "camera"
        if self._is_robot[geom]:
            return f"arm ({model.body(body).name})"
        if name := model.geom(geom).name:
            return TABLE if name == STAND_IN else str(name)
        boxes = self._world.cell.fixed
        return min(boxes, key=lambda box: math.dist(box.position, model.geom_pos[geom])).name

    def _collided(self, tick: int, load: Set[int]) -> Any:
        """What merely stands about is not tested against the table or its like, which is most of the cost."""
        model, data = self._model, self._world.posed(tick)
        if load != self._load:
            self._load, moves = load, np.zeros(model.nbody, bool)
            moves[[*load, *model.geom_bodyid[self._is_robot]]] = True
            geoms, bodies = self._affinities
            model.geom_conaffinity[:] = np.where(moves[model.geom_bodyid], geoms, geoms & ~WORLD)
            model.body_conaffinity[:] = np.where(moves, bodies, bodies & ~WORLD)
        mujoco.mj_collision(model, data)
        return data
