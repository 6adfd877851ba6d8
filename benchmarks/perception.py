"""How well one frame is perceived: on the real frames, and in simulation with and without a catalogue.

python benchmarks/perception.py [--seeds N] [SCENE ...]
"""

import argparse
import json
import math
import time
from dataclasses import dataclass, field
from pathlib import Path

from common import header, row  # isort: skip

import numpy as np
from perception_scenes import SCENES
from PIL import Image
from scipy.optimize import linear_sum_assignment

from caprig.monitors.perception.detect import detect
from caprig.monitors.perception.recording import read_recording
from caprig.monitors.perception.table import level
from caprig.robot.geometry.camera import pixel_rays
from caprig.robot.geometry.transforms import apply, invert, rotation_from_vector, transform
from caprig.robot.model.cell import built_in_cell
from caprig.sim.scene.layout import draw_layout
from caprig.sim.scene.scene import Scene, load_scene
from caprig.sim.world import MujocoWorld

REAL = Path(__file__).resolve().parents[2] / "shared" / "rgbd"
OSD = REAL.with_name("osd")
MIN_VISIBLE, MIN_LABELLED = 20, 200
"""An object that shows in fewer pixels, in simulation and in OSD, need not be found."""
MAX_ERROR, MIN_OVERLAP = 0.01, 0.6


@dataclass
class Score:
    visible: int = 0
    spurious: int = 0
    errors: list = field(default_factory=list)


def trial(name, seed):
    """The frame, the pixels to search, the catalogue, and each true solid with whether it shows."""
    build, cell = SCENES[name], built_in_cell()
    scene = (
        Scene.model_validate({"objects": build(np.random.default_rng(seed))}) if build else load_scene(name)
    )
    world = MujocoWorld(cell, draw_layout(scene, cell, seed))
    frame = level(world.frame())
    points = apply(frame.pose, pixel_rays(frame.intrinsics) * frame.depth[..., None])
    x, y, z = points.transpose(2, 0, 1)
    within = (x > 0.2) & (x < 0.85) & (np.abs(y) < 0.45) & (z < 0.3) | (frame.depth == 0)
    # The truth goes where the levelled camera would put it, which leaves out the error of calibration.
    errors, T_calibrated = world.layout.sensing, cell.camera.T_base_camera
    turned = rotation_from_vector(errors.camera_turn) @ T_calibrated[:3, :3]
    T_seen_true = frame.pose @ invert(transform(T_calibrated[:3, 3] + errors.camera_shift, turned))
    solids = [body.solid.at(T_seen_true @ body.solid.T_base_solid) for body in world.truth().values()]
    apart = np.abs([solid.distance(points[within & (frame.depth > 0) & (z > 0.01)]) for solid in solids])
    pixels = np.bincount(apart.argmin(axis=0), minlength=len(solids))
    return frame, within, scene.catalogue(), list(zip(solids, pixels >= MIN_VISIBLE, strict=True))


def grade(truth, found, score):
    apart = np.array([[math.dist(true.position, one.position) for one in found] for true, _ in truth])
    # A bowl and the block in its middle have one centre, so size breaks the tie.
    unlike = np.array([[abs(max(true.size) - max(one.size)) for one in found] for true, _ in truth])
    pairs = zip(*linear_sum_assignment((apart + unlike / 10).clip(0, 0.03)), strict=True)
    pairs = [(t, f) for t, f in pairs if apart[t, f] < MAX_ERROR]
    score.visible += sum(shows for _, shows in truth)
    score.spurious += len(found) - len(pairs)
    score.errors += [apart[t, f] for t, f in pairs if truth[t][1]]


def simulated(names, seeds):
    header(
        "Scene", "Objects", "Found", "Spurious", "Centre, mm", "No catalogue: found", "Spurious", "Centre, mm"
    )
    for name in names:
        scores = Score(), Score()
        for seed in seeds:
            frame, within, catalogue, truth = trial(name, seed)
            for parts, score in zip((catalogue, ()), scores, strict=True):
                grade(truth, [one.solid for one, _ in detect(frame, parts, within)], score)
        cells = ((len(s.errors), s.spurious, spread(s.errors)) for s in scores)
        row(name, scores[0].visible, *(cell for own in cells for cell in own))


def spread(metres):
    return " / ".join(f"{1000 * v:.1f}" for v in np.percentile(metres, [50, 99])) if metres else "-"


def masks_in(folder, name):
    recorded = read_recording(
        folder / f"{name}-color.png", folder / f"{name}-depth.png", folder / "camera.yaml"
    )
    return [recorded.as_recorded(mask) for _, mask in detect(level(recorded.frame))]


def marked_frames():
    """For each frame: its name, the objects found, all objects, and the spurious masks."""
    for name, objects in json.loads((REAL / "objects.json").read_text()).items():
        covered = [
            [label for label, (x, y) in objects.items() if mask[y, x]] for mask in masks_in(REAL, name)
        ]
        yield name, sum([label] in covered for label in objects), len(objects), covered.count([])


def labelled_frames():
    for file in sorted(OSD.glob("*-labels.png")):
        name, labels = file.name.removesuffix("-labels.png"), np.asarray(Image.open(file))
        masks = [mask & (labels > 0) for mask in masks_in(OSD, name)]
        objects = [own for k in np.unique(labels[labels > 1]) if (own := labels == k).sum() > MIN_LABELLED]
        found = sum(any((m & own).sum() > MIN_OVERLAP * (m | own).sum() for m in masks) for own in objects)
        yield name, found, len(objects), sum((m & (labels > 1)).sum() < m.sum() / 2 for m in masks)


def real():
    header("Frames", "Found", "Spurious", "CPU-seconds a frame", "Frames with a miss")
    for folder, frames in ((REAL, marked_frames), (OSD, labelled_frames)):
        start = time.process_time()
        results = list(frames()) if folder.is_dir() else []
        if results:
            found, objects, spurious = np.sum([result[1:] for result in results], axis=0)
            seconds = f"{(time.process_time() - start) / len(results):.1f}"
            misses = ", ".join(f"{name} ({k} of {n})" for name, k, n, _ in results if k < n)
            row(folder.name, f"{found} of {objects}", spurious, seconds, misses)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=f"real, or any of: {', '.join(SCENES)}")
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--first-seed", type=int, default=7000)
    arguments = parser.parse_args()
    names = arguments.scenes or ["real", *SCENES]
    if unknown := set(names) - {"real", *SCENES}:
        parser.error(f"no scene {min(unknown)!r}; choose from: real, {', '.join(SCENES)}")
    if "real" in names:
        real()
    if names := [name for name in names if name != "real"]:
        simulated(names, range(arguments.first_seed, arguments.first_seed + max(arguments.seeds, 1)))


if __name__ == "__main__":
    main()
