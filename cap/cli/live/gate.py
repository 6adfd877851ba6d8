"""`caprig-gate`."""

import signal
import threading
from argparse import Namespace

from caprig.cap.cli.live.options import live_cell_from, node_for
from caprig.robot.io.folders import state_folder
from caprig.robot.ros import names
from caprig.robot.ros.gate.audit import Audit
from caprig.robot.ros.pauses import forestall_pauses


def run(arguments: Namespace) -> int:
    cell = live_cell_from(arguments)
    from caprig.robot.ros.gate.node import GateNode

    audit, ending = Audit(arguments.log or state_folder() / "gate.jsonl"), threading.Event()
    with node_for(names.GATE, arguments) as node:
        # An exception could strike in the middle of a decision.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, lambda *_: ending.set())
        gate = GateNode(node, cell, audit, arguments.speed == "full")
        memory = "locked" if forestall_pauses() else "not locked (see `ulimit -l`)"
        node.get_logger().info(f"at {arguments.speed} speed, memory {memory}, logging to {audit.path}")
        gate.run(ending.is_set)
    return 0
