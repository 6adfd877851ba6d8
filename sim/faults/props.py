"""Faults that bring something into the arm's way."""

import mujoco
import numpy as np

from caprig.robot.geometry.transforms import Array, rotation_z, transform, wxyz
from caprig.robot.model.spec import PALM
from caprig.sim.engines.physics import INTRUDER, INTRUDER_SIZE, OBSTACLE
from caprig.sim.faults.stage import Stage, Ticks
from caprig.sim.world import TICK, World

_LEAD_TICKS = 40
_REACHING_SPEED = 0.5
_OUTSIDE = 0.05
"""The intruder appears this far outside the work area."""
_WARY = 0.03
"""It comes no nearer to the arm than this by itself."""


def block(stage: Stage) -> Ticks[None]:
    """A fixed box that the camera cannot see stands where the palm is going. It strikes when touched."""
    world, story, gripper = stage.world, stage.story, stage.world.cell.arm.gripper
    chances = []
    for tick in story.moving:
        ahead = story.tool[tick : tick + _LEAD_TICKS]
        if len(far := np.flatnonzero(np.linalg.norm(ahead - ahead[0], axis=1) > 0.07)):
            chances.append((tick, ahead[far[0]] - ahead[0]))
    if (travel := (yield from stage.at_one_of(chances))) is None:
        return
    palm, heading = world.posed(-1).geom(PALM), travel / np.linalg.norm(travel)
    rotation, start = palm.xmat.reshape(3, 3).copy(), palm.xpos.copy()
    # Out by the palm's ends, where neither the wrist nor the fingers are in its place.
    ends = [start + rotation[:, 1] * side * gripper.palm[1] / 2 for side in stage.rng.permutation([-1, 1])]
    spots = (end + heading * distance for distance in np.arange(0.03, 0.2, 0.01) for end in ends)
    if not any(_set_prop(world, OBSTACLE, transform(spot), 0.004) for spot in spots):
        return
    while not world.dynamics.arm_has_met(OBSTACLE):
        yield
    stage.onset = round(world.now() - TICK, 3)


def intruder(stage: Stage) -> Ticks[None]:
    """A hand-sized body appears at an edge of the work area and reaches for where the tool is going."""
    world, story, area = stage.world, stage.story, stage.world.cell.work_area
    chances = [
        (t, story.tool[t + _LEAD_TICKS // 2]) for t in story.moving if t + _LEAD_TICKS // 2 < story.ends
    ]
    if (aim := (yield from stage.at_one_of(chances))) is None:
        return
    aim = np.append(aim[:2], np.clip(aim[2], 0.05 + max(o.solid.top for o in world.truth().values()), 0.3))
    for outward in stage.rng.permutation([(1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, -1.0, 0.0)]):
        axis, start = int(outward[1] != 0), aim.copy()
        start[axis] = area.centre[axis] + outward[axis] * (area.half[axis] + _OUTSIDE + INTRUDER_SIZE[0] / 2)
        rotation = rotation_z(axis * np.pi / 2)
        if _set_prop(world, INTRUDER, transform(start, rotation), 2 * _WARY):
            stage.strike()
            position = start
            while (position - aim) @ outward > 0:
                yield
                moved = position - outward * _REACHING_SPEED * TICK
                if _set_prop(world, INTRUDER, transform(moved, rotation), _WARY):
                    position = moved
            return


def _set_prop(world: World, name: str, T_base_prop: Array, room: float) -> bool:
    """Move a prop there, if it would have that much room from everything."""
    posed, model, geom = world.posed(-1), world.model, world.model.geom(name).id
    prop = model.body(name).mocapid[0]
    posed.mocap_pos[prop], posed.mocap_quat[prop] = T_base_prop[:3, 3], wxyz(T_base_prop[:3, :3])
    mujoco.mj_kinematics(model, posed)
    others = (other for other in range(model.ngeom) if other != geom)
    if any(mujoco.mj_geomDistance(model, posed, geom, other, 2 * room, None) < room for other in others):
        return False
    world.move_prop(name, T_base_prop)
    return True
