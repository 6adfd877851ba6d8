"""The physics engines that a rehearsal can run in."""

from caprig.robot.cell import Cell
from caprig.robot.geometry import Array
from caprig.sim.bullet_dynamics import BulletDynamics
from caprig.sim.engine_names import Engine
from caprig.sim.layout import Layout
from caprig.sim.world import MujocoWorld, World


def open_world(engine: Engine, cell: Cell, layout: Layout, start: Array | None = None) -> World:
    """The arm begins at the joint positions `start`, or else at home."""
    if engine == "pybullet":
        return World(cell, layout, start, BulletDynamics)
    return MujocoWorld(cell, layout, start)
