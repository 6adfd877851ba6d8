"""`caprig calibrate`."""

import itertools
import math
import sys
from argparse import Namespace
from pathlib import Path
from typing import Any

import numpy as np

from caprig.cap.cli.live.calibrate_dynamics import identified
from caprig.cap.cli.live.options import node_for, require_live
from caprig.cap.ownership import record_output, require_replaceable, write_output
from caprig.cap.rehearsal.documents import to_json
from caprig.cap.rehearsal.run_folder import require_writable
from caprig.cap.workflows.terminal import Terminal
from caprig.monitors.calibration.board import SQUARE, find_board, printable_board
from caprig.monitors.calibration.cell_text import recalibrated, with_dynamics
from caprig.monitors.calibration.hand_eye import FEWEST_VIEWS, calibrate
from caprig.robot.errors import InputError, suggest
from caprig.robot.geometry.camera import Frame
from caprig.robot.geometry.transforms import Array, quaternion, rotation_vector
from caprig.robot.io.documents import built_in_or_file, read_bytes
from caprig.robot.io.files import write_atomically
from caprig.robot.model.cell import CELLS, Cell, load_cell


def run(arguments: Namespace) -> int:
    terminal = Terminal(arguments.json)
    if arguments.board:
        write_output(arguments.board, printable_board(arguments.board.suffix))
        terminal.field("Saved", f"{arguments.board}. Print it at 100% and glue it to something flat.")
        if arguments.json:
            print(to_json({"out": arguments.board}), end="")
        return 0
    if not arguments.cell:
        raise InputError("Give --cell FILE to calibrate it, or --board FILE.pdf for the board to print.")
    cell, path = load_cell(arguments.cell), built_in_or_file(arguments.cell, CELLS, "cell")
    if path.parent == CELLS and not arguments.out:
        raise InputError("A built-in cell stays as it is. Give --out FILE for your copy.")
    # As it is, so that its line ends stay.
    text, out = read_bytes(path).decode(), arguments.out or path
    require_writable(out.parent)
    if out.resolve() != path.resolve():
        require_replaceable(out)
    if arguments.dynamics:
        found = identified(terminal, arguments, cell)
        text, result = with_dynamics(text, found.dynamics), found.dynamics.model_dump()
    else:
        text, result = _camera(terminal, arguments, require_live(cell), text)
    _replace(terminal, out, text)
    terminal.say("Restart the gate with it, and certify programs again.")
    if arguments.json:
        print(to_json({**result, "out": out}), end="")
    return 0


def _camera(terminal: Terminal, arguments: Namespace, cell: Cell, text: str) -> tuple[str, dict[str, Any]]:
    square, index = arguments.square or SQUARE, _chosen(cell, arguments.camera)
    camera = cell.all_cameras[index]
    with node_for("caprig_calibrate", arguments) as node:
        views = (_by_hand if arguments.by_hand else _automatically)(terminal, node, cell, index, square)
    found = calibrate(views, camera.on_wrist, square)
    T_old, T_new = camera.T_mount_camera, found.T_mount_camera
    turn = math.degrees(np.linalg.norm(rotation_vector(T_new[:3, :3] @ T_old[:3, :3].T)))
    terminal.field(
        "Views", f"{len(found.used)} used of {len(views)}, {len(found.dropped)} dropped as outliers"
    )
    terminal.field("Residual", f"{found.residual_mm:.2f} mm, {found.residual_pixels:.2f} pixels")
    terminal.field("Change", f"{1000 * math.dist(T_old[:3, 3], T_new[:3, 3]):.1f} mm and {turn:.2f} degrees")
    pose = {"position": T_new[:3, 3], "quaternion": quaternion(T_new[:3, :3])}
    residuals = {"residual_mm": found.residual_mm, "residual_pixels": found.residual_pixels}
    return recalibrated(text, found, cell.cameras.index(camera) if cell.cameras else 0), {
        **pose,
        **residuals,
        "views": len(found.used),
    }


def _chosen(cell: Cell, name: str | None) -> int:
    names = [camera.name for camera in cell.all_cameras]
    if name is None and len(names) > 1:
        raise InputError(f"The cell has several cameras. Give --camera with one of: {', '.join(names)}.")
    if name is not None and name not in names:
        raise InputError(f"The cell has no camera {name!r:.60}. {suggest(name, names)}")
    return names.index(name) if name else 0


def _automatically(
    terminal: Terminal, node: Any, cell: Cell, index: int, square: float
) -> list[tuple[Frame, Array]]:
    from caprig.cap.deploy.live import LiveCell
    from caprig.cap.deploy.operator import Operator
    from caprig.cap.deploy.views import require_board, still_view, views_round_here

    live = LiveCell(node, cell, full_size=True)
    require_board(first := still_view(node, live.robot.sensors, cell, index), square)
    action = "The hand will tilt by up to 31 degrees within 12 cm of where it is, blind to loose objects."
    Operator(node, lambda text: terminal.say(text, "yellow")).require_go(action)
    return [first, *views_round_here(node, live, index)]


def _by_hand(
    terminal: Terminal, node: Any, cell: Cell, index: int, square: float
) -> list[tuple[Frame, Array]]:
    from caprig.cap.deploy.views import still_view
    from caprig.robot.ros.sensors import SensorSubscribers

    sensors, views = SensorSubscribers(node, cell, full_size=True), []
    terminal.say(
        f"Move the arm to {FEWEST_VIEWS} or more poses, tilted in every direction, and press Enter at each."
    )
    terminal.say("Then type done.")
    for line in sys.stdin:
        if line.strip():
            break
        if find_board((view := still_view(node, sensors, cell, index))[0], square) is None:
            terminal.say("The camera does not see the board there.", "yellow")
        else:
            views.append(view)
            terminal.say(f"View {len(views)} taken.")
    return views


def _replace(terminal: Terminal, path: Path, text: str) -> None:
    kept = ""
    if path.exists():
        backups = (path.with_name(f"{path.name}.{number}.bak") for number in itertools.count(1))
        write_atomically(backup := next(name for name in backups if not name.exists()), path.read_bytes())
        kept = f", and the old one as {backup.name}"
    write_atomically(path, text)
    record_output(path)
    terminal.field("Saved", f"{path}{kept}")
