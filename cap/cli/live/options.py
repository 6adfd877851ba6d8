"""What the commands that need a live cell share."""

import signal
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from caprig.robot.errors import InputError
from caprig.robot.model.cell import Cell, load_cell
from caprig.robot.objects.parts import Part
from caprig.robot.ros.runtime import require_ros, ros_node
from caprig.sim.scene.scene import load_scene


def live_cell_from(arguments: Namespace) -> Cell:
    return require_live(load_cell(arguments.cell))


def require_live(cell: Cell) -> Cell:
    require_ros()
    if cell.drivers is None:
        raise InputError(
            "This cell has no `drivers`, so it exists only in simulation. "
            "Start from one of the cell files in launch/config, and give it with --cell."
        )
    return cell


def catalogue_from(arguments: Namespace) -> tuple[Part, ...]:
    return load_scene(arguments.scene).catalogue() if arguments.scene else ()


@contextmanager
def node_for(name: str, arguments: Namespace) -> Iterator[Any]:
    """Being terminated, or losing the terminal, ends it as Ctrl-C does: with a word to the gate."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, partial(_interrupt, signal.getsignal(number)))
    with ros_node(name, vars(arguments).get("ros_arguments", ())) as node:
        yield node


def _interrupt(earlier: object, number: int, frame: object) -> None:
    """Once: `ros2 launch` passes on a Ctrl-C that the node has already had."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if callable(earlier):
        earlier(number, frame)  # The command's own, which notes the exit code.
    raise KeyboardInterrupt
