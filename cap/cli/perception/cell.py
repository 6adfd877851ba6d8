"""`caprig perceive --cell`: the table in the arm's own frame, live or from a recorded frame."""

from argparse import Namespace
from dataclasses import asdict, replace

import numpy as np

from caprig.cap.cli.live.options import node_for, require_live
from caprig.cap.cli.perception.find import findings, phrases_of
from caprig.cap.deploy.twin import scene_of
from caprig.cap.rehearsal.documents import to_json
from caprig.cap.workflows.terminal import Terminal
from caprig.monitors.conditions.judge import Judge
from caprig.monitors.detectors.overview import Overview
from caprig.monitors.perception.recording import read_recording
from caprig.monitors.temporal.signals import Monitoring
from caprig.monitors.tracking.belief import Belief
from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import quaternion
from caprig.robot.interface import State
from caprig.robot.io.files import write_atomically
from caprig.robot.model.cell import Cell, load_cell
from caprig.robot.objects.parts import Part
from caprig.robot.objects.world_state import ObjectState, WorldState
from caprig.sim.scene.scene import load_scene
from caprig.sim.scene.text import scene_text

_Seen = tuple[WorldState, Overview | None]
"""The objects, and the levelled frame if one shows them all."""


def perceive_cell(arguments: Namespace) -> int:
    terminal, cell = Terminal(arguments.json), load_cell(arguments.cell)
    like = load_scene(arguments.scene) if arguments.scene else None
    if arguments.labels:
        raise InputError("--labels is for a recorded frame without --cell.")
    if arguments.save_scene and arguments.save_scene.exists():
        raise InputError(f"{arguments.save_scene} exists. Give --save-scene a new file.")
    catalogue, phrases = like.catalogue() if like else (), phrases_of(arguments)
    if phrases and cell.camera.on_wrist:
        raise InputError("--find needs a fixed camera, or a recorded frame without --cell.")
    objects, overview = (
        _recorded(arguments, cell, catalogue)
        if arguments.color
        else _live(arguments, terminal, cell, catalogue)
    )
    answers = findings(phrases, overview.finder) if phrases and overview else []
    for thing in objects.values():
        size = " x ".join(f"{1000 * extent:.0f}" for extent in thing.solid.size)
        terminal.field(thing.name, f"{size} mm, {Judge(objects, cell.work_area).where(thing)}")
    if not objects:
        terminal.say("No objects on the table.")
    for answer in answers:
        terminal.say(answer.message)
    if arguments.save_scene:
        write_atomically(arguments.save_scene, scene_text(scene_of(objects, like, cell)))
        terminal.field("Saved", str(arguments.save_scene))
    if arguments.json:
        found = {"found": [asdict(answer) for answer in answers]} if phrases else {}
        print(to_json({"objects": [_described(thing) for thing in objects.values()], **found}), end="")
    return 0


def _recorded(arguments: Namespace, cell: Cell, catalogue: tuple[Part, ...]) -> _Seen:
    """The arm is taken to be at home."""
    if cell.camera.on_wrist:
        raise InputError(
            "A recorded frame does not say where the wrist was. Leave the images out, to look live."
        )
    frame, home = (
        read_recording(
            arguments.color, arguments.depth, arguments.camera, vars(arguments).get("depth_unit")
        ).frame,
        np.array(cell.arm.home),
    )
    at_home = State(0.0, home, 0 * home, None, cell.arm.gripper.max_width)
    return _seen(cell, catalogue, replace(frame, T_base_camera=cell.camera.T_base_camera), at_home)


def _live(arguments: Namespace, terminal: Terminal, cell: Cell, catalogue: tuple[Part, ...]) -> _Seen:
    require_live(cell)
    from caprig.cap.deploy.live import LiveCell
    from caprig.cap.deploy.operator import Operator
    from caprig.robot.ros.sensors import SensorSubscribers

    with node_for("caprig_perceive", arguments) as node:
        if cell.camera.on_wrist:
            operator = Operator(node, lambda text: terminal.say(text, "yellow"))
            return LiveCell(node, cell).look(catalogue, Monitoring(), operator), None
        sensors = SensorSubscribers(node, cell)
        return _seen(cell, catalogue, sensors.frame(), sensors.joints.state())


def _seen(cell: Cell, catalogue: tuple[Part, ...], frame: Frame, state: State) -> _Seen:
    belief = Belief(cell, catalogue)
    belief.see(frame, state)
    return belief.objects, Overview(belief.levelled(frame), {t.name: t.hypothesis for t in belief.standing})


def _described(thing: ObjectState) -> dict[str, object]:
    solid = thing.solid
    pose = {"position": solid.position.round(4), "orientation": quaternion(solid.rotation), "yaw": solid.yaw}
    return {"name": thing.name, "shape": solid.shape, "color": thing.color, **pose, "size": solid.size}
