"""`uncertified.py CELL SCENE PROGRAM` runs a program through the gate node, without deploy's rehearsals."""

import sys

from caprig.cap.deploy.live import LiveCell
from caprig.cap.rehearsal.episode import play
from caprig.cap.rehearsal.execution import Execution
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.suite.catalogue import find_scene
from caprig.robot.model.cell import load_cell
from caprig.robot.ros.runtime import ros_node

cell, scene, source = load_cell(sys.argv[1]), find_scene(sys.argv[2]), sys.argv[3]
setup = Setup(scene, cell, scene.goal)
# As deploy's rehearsals do, this loads all that the monitors need before anything moves.
play(source, setup, 0)
with ros_node("uncertified") as node:
    live = LiveCell(node, cell)
    with live.gate.one_run():
        execution = Execution(live.robot, cell, setup.catalogue, setup.monitoring, setup.goal)
        execution.run(source, seed=0)
        execution.settle()
        print("verdict:", execution.conclude(), execution.failure, execution.alarms)
