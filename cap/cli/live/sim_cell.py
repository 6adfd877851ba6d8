"""`caprig-sim-cell`."""

from argparse import Namespace
from contextlib import suppress

from caprig.cap.cli.live.options import live_cell_from, node_for
from caprig.cap.rehearsal.episode import start_world
from caprig.cap.rehearsal.goal_vetting import goal_errors_as_input
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.suite.catalogue import find_scene
from caprig.monitors.calibration.board import PICTURE_SIZE, board_picture
from caprig.monitors.conditions.judge import Judge
from caprig.robot.model.cell import Cell
from caprig.robot.ros import names
from caprig.sim.ros.calibrating import calibration_world


def run(arguments: Namespace) -> int:
    cell, scene = _magnified(live_cell_from(arguments), arguments.image_scale), find_scene(arguments.scene)
    from caprig.sim.ros.node import SimCell

    with goal_errors_as_input():
        world, goal = start_world(Setup(scene, cell, scene.goal, engine=arguments.engine), arguments.seed)
    painter = None
    if arguments.board == "true":
        world, painter = calibration_world(arguments.engine, world, board_picture(), PICTURE_SIZE)

    def grade() -> bool | None:
        truth = world.truth()
        return None if goal is None or painter else bool(Judge(truth, cell.work_area)(goal.on(truth)).holds)

    with suppress(KeyboardInterrupt), node_for(names.SIM_CELL, arguments) as node:
        simulated = SimCell(node, world, grade, painter)
        node.get_logger().info(f"posing as the drivers, in {arguments.engine}")
        simulated.run()
    return 0


def _magnified(cell: Cell, scale: int) -> Cell:
    keys = ("width", "height", "focal_length")
    cameras = [
        own.model_copy(update={key: scale * getattr(own, key) for key in keys}) for own in cell.all_cameras
    ]
    return cell.model_copy(update={"camera": cameras[0], "cameras": tuple(cameras)})
