"""`caprig jog`."""

from argparse import Namespace

from caprig.cap.cli.live.options import catalogue_from, live_cell_from, node_for
from caprig.cap.rehearsal.documents import to_json
from caprig.cap.workflows.terminal import Terminal
from caprig.monitors.temporal.signals import Monitoring, load_thresholds
from caprig.robot.errors import InputError
from caprig.robot.motion.kinematics import Kinematics


def run(arguments: Namespace) -> int:
    name = " ".join(arguments.object)
    if bool(name) != (arguments.move == "hover"):
        raise InputError('Only hover takes an object, and it needs one: caprig jog hover "red block".')
    cell, catalogue = live_cell_from(arguments), catalogue_from(arguments)
    monitoring = Monitoring("on", load_thresholds(arguments.thresholds) if arguments.thresholds else None)
    from caprig.cap.deploy.jogging import jog
    from caprig.cap.deploy.live import LiveCell

    with node_for("caprig_jog", arguments) as node:
        live = LiveCell(node, cell)
        jog(live, arguments.move, name, catalogue, monitoring)
        state = live.robot.state()
    tool = Kinematics(cell).tool_pose(state.positions)[:3, 3]
    where = "({:.3f}, {:.3f}, {:.3f})".format(*tool)
    Terminal(arguments.json).field(
        "Done", f"the tool is at {where}, with the fingers {1000 * state.width:.0f} mm apart"
    )
    if arguments.json:
        print(to_json({"tool": tool, "joints": state.positions, "width": state.width}), end="")
    return 0
