"""The physics engines that a rehearsal can run in."""

from caprig.robot.geometry.transforms import Array
from caprig.robot.model.cell import Cell
from caprig.sim.engines.bullet_dynamics import BulletDynamics
from caprig.sim.engines.names import Engine
from caprig.sim.scene.layout import Layout
from caprig.sim.world import MujocoWorld, World


def open_world(engine: Engine, cell: Cell, layout: Layout, start: Array | None = None) -> World:
    """The arm begins at the joint positions `start`, or else at home."""
    if engine == "pybullet":
        return World(cell, layout, start, BulletDynamics)
    return MujocoWorld(cell, layout, start)
