"""Continuous collision checks of the arm, and of what it holds, along a joint path."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import mujoco
import numpy as np

from caprig.robot.geometry.transforms import Array, Mask, apply, transform, wxyz
from caprig.robot.model.cell import Cell
from caprig.robot.model.spec import GRIPPER, PALM, TABLE, add_solid, cell_spec, compile_spec, geom_shape
from caprig.robot.motion.envelopes import envelope, outer_corners
from caprig.robot.objects.primitives import Box
from caprig.robot.objects.solid import Solid

_RESOLUTION = 0.0005
"""Between two looks at a pair, their distance may dip this far under the floor."""
_DEEPEST = -0.004
"""A held object may press this far into the table, and no move starts from a deeper overlap."""
_TIGHT, _NEAR, _FAR = 0.002, 0.04, 0.3
_SPARE = Solid(Box((0.01, 0.01, 0.01)), transform((0, 0, 0.01)))


@dataclass(frozen=True)
class Collision:
    first: str
    second: str
    distance: float
    limit: float


@cache
def _model_with_spares(cell: Cell, spares: int) -> Any:
    """Geoms whose shape and pose are set at run time: the payload on the palm, obstacles on the world."""
    spec = cell_spec(cell)
    add_solid(spec.body(PALM), _SPARE, name="payload", density=0)
    for index in range(spares):
        add_solid(spec.worldbody, _SPARE, name=f"spare {index}")
    model = compile_spec(spec)
    model.geom_sameframe[:] = 0
    return model


class Collider:
    """Knows the arm, the table, the cell's fixed geometry and its keep-out boxes."""

    def __init__(self, cell: Cell) -> None:
        self._cell, self._count = cell, len(cell.arm.joints)
        self._allocate(32)
        self.surround([])

    def surround(
        self,
        obstacles: Iterable[tuple[str, Solid]],
        payload: Solid | None = None,
        payload_meets_table: bool = True,
        hand_meets_obstacles: bool = True,
    ) -> None:
        """Also avoid the envelopes of these solids, and carry `payload`, posed in the tool frame.

        A caller that has checked the hand and its load more finely can leave only the arm to meet them.
        """
        own = [(box.name, box.solid) for box in (*self._cell.fixed, *self._cell.keep_out)]
        area, is_sunk = self._cell.table_area, self._cell.base_height < 0
        # Links that stand beside the table meet its block. For the hand it goes on for ever.
        block = Solid(Box((2 * area.half[0], 2 * area.half[1], 1.0)), transform((*area.centre, -0.5)))
        named = own + list(obstacles) + [(TABLE, block)] * is_sunk
        if len(named) > len(self._spares):
            self._allocate(1 << len(named).bit_length())
        for geom, (name, solid) in zip(self._spares, named, strict=False):
            self._reshape(geom, envelope(solid))
            self._names[geom] = name
        world = [self._table, *self._spares[: len(named)]]
        near_hand = world[: len(world) - is_sunk] if hand_meets_obstacles else world[: 1 + len(own)]
        world = world[is_sunk:]
        pairs = self._self_pairs + [
            (geom, other) for geom in self._moving for other in (near_hand if geom in self._hand else world)
        ]
        if payload:
            T_palm_payload = transform((0, 0, self._cell.arm.gripper.tool_offset)) @ payload.T_base_solid
            box = envelope(payload.at(T_palm_payload))
            self._reshape(self._payload, box)
            self._payload_corners = box.to_local(apply(T_palm_payload, outer_corners(payload.model)))
            met = near_hand if payload_meets_table else near_hand[1:]
            pairs += [(self._payload, other) for other in (*met, *self._upper_arm)]
        # Static geoms are posed only when the data is reset.
        mujoco.mj_resetData(self._model, self._data)
        self._first, self._second = np.array(pairs).T
        self._radii = self._model.geom_rbound[self._first] + self._model.geom_rbound[self._second]
        levers = self._levers + self._moved_by * self._model.geom_rbound[:, None]
        levers[self._payload] += np.linalg.norm(self._model.geom_pos[self._payload])
        between = self._moved_by[self._first] ^ self._moved_by[self._second]
        self._weights = np.maximum(levers[self._first], levers[self._second]) * between

    def first_collision(self, path: Array, width: float, clearance: float) -> Collision | None:
        """The first pair that comes within `clearance` on the polyline `path` (n, joints).

        Each pair is looked at again only when it may have used up its distance. A pair that starts
        closer than `clearance` may stay so or part, which lets the arm leave a tight spot.
        """
        steps = np.abs(np.diff(path, axis=0))
        lengths = np.maximum(steps.sum(axis=1), 1e-9)
        along = np.concatenate([[0.0], np.cumsum(lengths)])
        rates = (self._weights @ (steps / lengths[:, None]).T).max(axis=1, initial=1e-9)
        due = np.arange(len(self._first))
        distances = self._distances(path[0], width, due)
        floors = np.clip(distances - _RESOLUTION, _DEEPEST, clearance)
        floors[self._may_press(clearance)] = _DEEPEST
        safe_until, here = np.zeros(len(due)), 0.0
        while True:
            if found := self._worst(due, distances, floors[due]):
                return found
            safe_until[due] = here + (distances - floors[due] + _RESOLUTION) / rates[due]
            stride = float(safe_until.min()) - here
            if (here := here + stride) > along[-1]:
                return None
            due = np.flatnonzero(safe_until <= here + stride)
            index = min(int(along.searchsorted(here, side="right")), len(lengths)) - 1
            positions = path[index] + (path[index + 1] - path[index]) * (
                (here - along[index]) / lengths[index]
            )
            distances = self._distances(positions, width, due)

    def collision_at(self, positions: Array, width: float, clearance: float) -> Collision | None:
        pairs = np.arange(len(self._first))
        floors = np.where(self._may_press(clearance), _DEEPEST, clearance)
        return self._worst(pairs, self._distances(positions, width, pairs), floors)

    def _may_press(self, clearance: float) -> Mask:
        """The pair of the load and the table, on a move that may come so near as to set it down."""
        return np.asarray(
            (self._first == self._payload) & (self._second == self._table) & (clearance < _TIGHT)
        )

    def _worst(self, pairs: Any, distances: Array, floors: Array) -> Collision | None:
        index = int(np.argmin(distances - floors))
        if distances[index] >= floors[index]:
            return None
        first, second = (self._names[geoms[pairs[index]]] for geoms in (self._first, self._second))
        return Collision(first, second, float(distances[index]), float(floors[index]))

    def _distances(self, positions: Array, width: float, pairs: Any) -> Array:
        """Exact for near pairs, lower bounds for the rest."""
        model, data = self._model, self._data
        data.qpos[: self._count], data.qpos[self._count :] = positions, width / 2
        mujoco.mj_kinematics(model, data)
        first, second = self._first[pairs], self._second[pairs]
        apart = data.geom_xpos[first] - data.geom_xpos[second]
        between = np.where(second == self._table, apart[:, 2], np.sqrt(np.einsum("ij,ij->i", apart, apart)))
        distances: Array = between - self._radii[pairs]
        for index in np.flatnonzero(distances < _NEAR).tolist():
            if first[index] == self._payload and second[index] == self._table:
                # The corners of a tilted envelope reach far below the object in it.
                lowest = (self._payload_corners @ data.geom_xmat[self._payload, 6:]).min()
                distances[index] = data.geom_xpos[self._payload, 2] + lowest
            else:
                distances[index] = mujoco.mj_geomDistance(
                    model, data, first[index], second[index], _FAR, None
                )
        return distances

    def _reshape(self, geom: int, solid: Solid) -> None:
        model = self._model
        model.geom_type[geom], model.geom_size[geom] = geom_shape(solid)
        model.geom_pos[geom], model.geom_quat[geom] = solid.position, wxyz(solid.rotation)
        model.geom_rbound[geom] = np.linalg.norm(solid.size) / 2

    def _allocate(self, spares: int) -> None:
        model = self._model = copy.copy(_model_with_spares(self._cell, spares))
        self._data = mujoco.MjData(model)
        self._spares = [model.geom(f"spare {index}").id for index in range(spares)]
        self._table, self._payload = model.geom(TABLE).id, model.geom("payload").id
        self._names = [model.body(body).name for body in model.geom_bodyid]
        self._names[self._table], self._names[self._payload] = TABLE, "held object"
        self._levers, self._moved_by = _levers(model, self._count)
        self._levers[self._payload] -= np.linalg.norm(_SPARE.position)
        arm = [g for g in range(model.ngeom) if model.geom_bodyid[g] and model.geom_contype[g]]
        arm.remove(self._payload)
        self._moving = [geom for geom in arm if self._moved_by[geom].any()]
        self._hand = {geom for geom in arm if model.geom_contype[geom] == GRIPPER}
        excluded = set(model.exclude_signature.tolist())
        bodies = model.geom_bodyid.tolist()
        self._self_pairs = [
            (a, b)
            for a in arm
            for b in arm
            if bodies[a] > bodies[b] and bodies[b] << 16 | bodies[a] not in excluded
        ]
        self._upper_arm = [other for geom, other in self._self_pairs if geom == model.geom(PALM).id]


def _levers(model: Any, count: int) -> tuple[Array, Any]:
    """(geoms, joints) each: how far a geom's centre can be from a joint, and whether the joint moves it."""
    levers, moved_by = np.zeros((model.ngeom, count)), np.zeros((model.ngeom, count), bool)
    for geom, body in enumerate(model.geom_bodyid):
        length = float(np.linalg.norm(model.geom_pos[geom]))
        while body:
            for joint in range(model.body_jntadr[body], model.body_jntadr[body] + model.body_jntnum[body]):
                if joint < count:
                    levers[geom, joint], moved_by[geom, joint] = length, True
                else:
                    length += model.jnt_range[joint, 1]
            length += float(np.linalg.norm(model.body_pos[body]))
            body = model.body_parentid[body]
    return levers, moved_by
