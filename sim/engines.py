"""The physics engines that a rehearsal can run in."""

from caprig.robot.cell import Cell
from caprig.sim.engine_names import Engine
from caprig.sim.layout import Layout
from caprig.sim.world import MujocoWorld


def open_world(engine: Engine, cell: Cell, layout: Layout) -> MujocoWorld:
    return MujocoWorld(cell, layout)
