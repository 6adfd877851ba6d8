"""The table in the physics model: its slab, and the floor under it."""

from typing import Any

import mujoco
import numpy as np

from caprig.robot.model.cell import Area
from caprig.robot.model.spec import SURROUNDINGS, TABLE

STAND_IN, FLOOR = "table plane", "floor"
TABLE_HEIGHT = 0.75
_THICKNESS = 0.04
_NEAR = 0.06
"""More than anything travels in one tick."""
_UNSEEN = 3
"""A geom group that is not drawn."""


def add_table(spec: Any, area: Area) -> None:
    """The cell's endless plane stays, unseen, to stand in for the slab while nothing is near an edge."""
    plane, geom = spec.geom(TABLE), mujoco.mjtGeom
    plane.name, plane.group = STAND_IN, _UNSEEN
    alike = {"friction": plane.friction, "solref": plane.solref, "solimp": plane.solimp, **SURROUNDINGS}
    size, centre = (*area.half, _THICKNESS / 2), (*area.centre, -_THICKNESS / 2)
    spec.worldbody.add_geom(name=TABLE, type=geom.mjGEOM_BOX, size=size, pos=centre, rgba=plane.rgba, **alike)
    spec.worldbody.add_geom(
        name=FLOOR,
        type=geom.mjGEOM_PLANE,
        size=plane.size,
        pos=(0, 0, -TABLE_HEIGHT),
        rgba=(0.4, 0.4, 0.42, 1),
        **alike,
    )


class TableEdges:
    """MuJoCo's contacts with a plane are cheaper and steadier than with a box, so the slab waits its turn."""

    def __init__(self, model: Any, radii: dict[int, float], is_beside_the_arm: bool) -> None:
        """`radii` has the greatest reach of each loose body, by its id."""
        self._model, slab = model, model.geom(TABLE)
        self._starts = np.array([model.jnt_qposadr[model.body_jntadr[body]] for body in radii], int)
        self._starts = self._starts[:, None] + (0, 1)
        self._centre = slab.pos[:2].copy()
        self._room = slab.size[:2] - _NEAR - np.array(list(radii.values()))[:, None]
        self._is_slab = False
        slab.contype[0] = slab.conaffinity[0] = 0
        self._is_beside_the_arm = is_beside_the_arm

    def watch(self, positions: Any) -> None:
        """Changes to the slab, for good, once a body is near an edge."""
        if not self._is_slab and (
            self._is_beside_the_arm or (np.abs(positions[self._starts] - self._centre) > self._room).any()
        ):
            self._is_slab, slab, plane = True, self._model.geom(TABLE), self._model.geom(STAND_IN)
            slab.contype[0], slab.conaffinity[0] = plane.contype[0], plane.conaffinity[0]
            plane.contype[0] = plane.conaffinity[0] = 0
