"""An episode as a video, as an MCAP recording, or in MuJoCo's viewer."""

import os
import sys
import tempfile
import threading
import time
import warnings
from functools import partial
from itertools import chain
from pathlib import Path

import cv2
import mujoco
import numpy as np

from caprig.cap.deploy.bag import Bag
from caprig.cap.deploy.recording import Sampler, record_trace
from caprig.cap.ownership import output_file, write_output
from caprig.cap.rehearsal.animation import captioned, gif, stills
from caprig.cap.rehearsal.recording import Recording
from caprig.robot.errors import InputError
from caprig.robot.geometry.camera import Frame
from caprig.robot.interface import State
from caprig.sim.world import TICK, World

_CODECS, _RATE, _FOREIGN_RATE = {".mp4": "mp4v", ".webm": "VP80"}, 15, 10


def require_video_name(path: Path) -> None:
    if path.suffix.lower() not in (*_CODECS, ".gif"):
        raise InputError(f"A video's name ends in .mp4, .webm or .gif, and {path} does not.")


def write_video(recording: Recording, path: Path) -> None:
    """MP4 and WebM run in real time. A GIF is the short one of a run folder."""
    require_video_name(path)
    if not (codec := _CODECS.get(path.suffix.lower())):
        write_output(path, gif(recording))
        return
    rate = _RATE if isinstance(recording.world, World) else _FOREIGN_RATE
    pictures = captioned(recording, stills(recording, round(recording.world.now() * rate) + 1))
    first, count = next(pictures), 0
    with output_file(path) as scratch:
        scratch.touch()
        writer = cv2.VideoWriter(str(scratch.absolute()), cv2.VideoWriter.fourcc(*codec), rate, first.size)
        try:
            if not writer.isOpened():
                raise InputError(f"This OpenCV cannot write {path.suffix} files. A .gif needs no codec.")
            for picture in chain([first], pictures):
                writer.write(cv2.cvtColor(np.asarray(picture), cv2.COLOR_RGB2BGR))
                count += 1
        finally:
            writer.release()
        # OpenCV does not report a write that failed.
        written = cv2.VideoCapture(str(scratch.absolute()))
        if sum(1 for _ in iter(written.grab, False)) != count:
            raise InputError(f"Cannot write {path}: frames were lost. Is the disk full?")


def write_mcap(recording: Recording, path: Path) -> None:
    world, cell = _own_world(recording, "--mcap"), recording.setup.cell
    history, count = np.array(world.history), len(cell.joint_names)
    speeds = np.diff(history, axis=0, prepend=history[:1]) / TICK
    with output_file(path) as scratch, tempfile.TemporaryDirectory(".partial", ".", path.parent) as folder:
        with Bag(Path(folder, "bag"), cell.joint_names, 0.0) as bag:
            sampler = Sampler(bag, cell)
            for tick, (positions, speed) in enumerate(zip(history, speeds, strict=True)):
                width = float(positions[count : count + 2].sum())
                state = State(tick * TICK, positions[:count], speed[:count], None, width)
                sampler.sample(state, partial(_frame, world, tick))
            for start, plan in recording.plans:
                bag.plan(start, plan)
            record_trace(bag, recording.episode, 0.0, world.now())
        if bag.error:
            raise InputError(f"Cannot write {path}: {bag.error}.")
        next(Path(folder, "bag").glob("*.mcap")).replace(scratch)


def require_display() -> None:
    instead = "Write a video with --video FILE instead."
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        raise InputError(f"There is no display for the viewer. {instead}")
    import glfw

    # MuJoCo ends the process if it cannot make its window, so try one first.
    with warnings.catch_warnings(action="ignore"):
        if glfw.init():
            glfw.window_hint(glfw.VISIBLE, False)
            window = glfw.create_window(8, 8, "", None, None)
            glfw.terminate()
            if window:
                return
    raise InputError(f"No OpenGL window can be opened on this display. {instead}")


def view(recording: Recording) -> None:
    """Round and round in real time, until the window is closed."""
    from mujoco import viewer

    world = _own_world(recording, "--viewer")
    data, others = mujoco.MjData(world.model), set(threading.enumerate())
    world.model.vis.headlight.ambient[:] = 0.45  # The model has no lights of its own.
    try:
        window = viewer.launch_passive(world.model, data, show_left_ui=False, show_right_ui=False)
    except RuntimeError as error:
        raise InputError(f"The viewer cannot start: {error}") from error
    try:
        window.cam.lookat[:], window.cam.distance = (0.42, 0.0, 0.2), 1.6
        window.cam.azimuth, window.cam.elevation = 155, -27
        began = time.monotonic()
        while window.is_running():
            tick = int((time.monotonic() - began) % (world.now() + 1) / TICK)
            with window.lock():
                posed = world.posed(min(tick, world.tick))
                data.qpos[:], data.mocap_pos[:], data.mocap_quat[:] = (
                    posed.qpos,
                    posed.mocap_pos,
                    posed.mocap_quat,
                )
                mujoco.mj_forward(world.model, data)
            window.sync()
            time.sleep(TICK)
    finally:
        window.close()
        # Leaving while its thread still draws crashes the process.
        for thread in set(threading.enumerate()) - others:
            thread.join(5)


def _own_world(recording: Recording, option: str) -> World:
    if not isinstance(recording.world, World):
        raise InputError(f"{option} needs the objects' poses, which a foreign simulator keeps. Use --video.")
    return recording.world


def _frame(world: World, tick: int) -> Frame:
    return world.camera.expose(world.posed(tick), tick * TICK, None)
