"""The physics engines that a rehearsal can run in."""

from caprig.robot.cell import Cell
from caprig.robot.geometry import Array
from caprig.sim.engine_names import Engine
from caprig.sim.layout import Layout
from caprig.sim.world import MujocoWorld, World


def open_world(engine: Engine, cell: Cell, layout: Layout, start: Array | None = None) -> World:
    """The arm begins at the joint positions `start`, or else at home."""
    return MujocoWorld(cell, layout, start)
