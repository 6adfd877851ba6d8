"""The simulated camera's depth beside a real RealSense's, measured the same way on bare table at VGA."""

from pathlib import Path

import cv2
import numpy as np
from common import header, row

from caprig.monitors.perception.recording import read_recording
from caprig.monitors.perception.table import level
from caprig.robot.geometry.camera import pixel_rays
from caprig.robot.model.cell import built_in_cell
from caprig.sim.scene.layout import draw_layout
from caprig.sim.scene.scene import load_scene
from caprig.sim.world import MujocoWorld

REAL = Path(__file__).resolve().parents[2] / "shared" / "rgbd"
LAGS = (4, 16, 32)
BLIND_BAND = 70


def statistics(frame):
    """The ripple at 1 m in millimetres, its correlation at each lag, and the percentage without a reading."""
    frame = level(frame)
    rise, height = pixel_rays(frame.intrinsics) @ frame.pose[2, :3], frame.pose[2, 3]
    is_low = (np.abs(height + rise * frame.depth) < 0.015) & (frame.depth > 0)
    bare = cv2.erode(is_low.view(np.uint8), np.ones((21, 21))) > 0
    error = (frame.depth + height / rise) * (rise / height) ** 2
    pairs = ((error[:, k:], error[:, :-k], bare[:, k:] & bare[:, :-k]) for k in LAGS)
    correlations = [np.corrcoef(a[both], b[both])[0, 1] for a, b, both in pairs]
    return 1000 * error[bare].std(), *correlations, 100 * (frame.depth[:, BLIND_BAND:] == 0).mean()


def simulated(seed):
    cell = built_in_cell()
    camera = cell.camera.model_copy(update={"width": 640, "height": 480, "focal_length": 616})
    cell = cell.model_copy(update={"camera": camera})
    return MujocoWorld(cell, draw_layout(load_scene("household"), cell, seed)).frame()


def real():
    for color in sorted(REAL.glob("*-color.png")):
        yield read_recording(color, Path(str(color).replace("color", "depth")), REAL / "camera.yaml").frame


def main():
    header("Frames", "Ripple at 1 m, mm", *(f"Correlation at {lag} px" for lag in LAGS), "No reading, %")
    for name, frames in (("4 real", real()), ("20 simulated", map(simulated, range(20)))):
        values = np.array([statistics(frame) for frame in frames])
        row(name, *(f"{column.min():.2g} to {column.max():.2g}" for column in values.T))


if __name__ == "__main__":
    main()
