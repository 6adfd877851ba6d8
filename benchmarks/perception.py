"""How well one frame is perceived: on the real frames, and in simulation with and without a catalogue.

python benchmarks/perception.py [--seeds N] [--smear] [SCENE ...]
"""

import argparse
import json
import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from rich.console import Console
from rich.table import Table
from scipy.optimize import linear_sum_assignment

from caprig.monitors.perception.detect import Detection, detect
from caprig.monitors.perception.recording import read_recording
from caprig.monitors.perception.table import level
from caprig.robot.geometry.camera import Frame, pixel_rays
from caprig.robot.geometry.transforms import Mask, apply, invert, rotation_from_vector, transform, wrap
from caprig.robot.model.cell import built_in_cell
from caprig.robot.objects.parts import COLORS, Part
from caprig.robot.objects.solid import Solid
from caprig.sim.scene.layout import draw_layout
from caprig.sim.scene.scene import Scene, load_scene
from caprig.sim.world import MujocoWorld

REAL = Path(__file__).resolve().parents[2] / "shared" / "rgbd"
MIN_VISIBLE = 20
"""An object that shows in fewer pixels need not be found."""
MAX_ERROR = 0.01

Entry = dict[str, Any]
Rng = np.random.Generator
SMALL = {"min": 0.025, "max": 0.06}
ANY_COLOR = list(COLORS)


def entry(name: str, shape: str, size: object, color: object = ANY_COLOR, **more: object) -> Entry:
    return {"name": name, "shape": shape, "size": size, "color": color, **more}


def mixed(rng: Rng) -> list[Entry]:
    return [
        entry("block", "box", [SMALL] * 3, count=4),
        entry("cylinder", "cylinder", [SMALL] * 3, count=2),
        entry("roller", "cylinder", [0.03, 0.03, 0.07], rpy=[math.pi / 2, 0, rng.uniform(-3, 3)]),
        entry("ball", "sphere", SMALL),
        entry("bowl", "bowl", [0.12, 0.12, 0.04]),
        entry("tray", "tray", [0.12, 0.16, 0.025]),
    ]


def stacks(rng: Rng) -> list[Entry]:
    entries = []
    for tower, colors in enumerate(rng.permutation(ANY_COLOR).reshape(4, 3).tolist()):
        for storey, color in enumerate(colors):
            below = {"on_top_of": f"block {tower}{storey - 1}"} if storey else {}
            entries.append(entry(f"block {tower}{storey}", "box", {"min": 0.03, "max": 0.05}, color, **below))
    return entries


def touching(rng: Rng, colors: object = ANY_COLOR) -> list[Entry]:
    entries = []
    for row, y in enumerate((-0.18, 0.0, 0.18)):
        yaw, along = rng.uniform(-3, 3), 0.0
        for place, size in enumerate(rng.permutation([0.028, 0.04, 0.052]).tolist()):
            offset, aside = along + size / 2 - 0.06, rng.uniform(-0.01, 0.01)
            c, s = math.cos(yaw), math.sin(yaw)
            position = [0.5 + c * offset - s * aside, y + s * offset + c * aside]
            entries.append(entry(f"block {row}{place}", "box", size, colors, position=position, yaw=yaw))
            along += size + 0.0005
    return entries


def contents(rng: Rng) -> list[Entry]:
    first, second = rng.choice(ANY_COLOR, 2).tolist()
    return [
        entry("bowl", "bowl", [0.16, 0.16, 0.04], first),
        entry("tray", "tray", [0.14, 0.2, 0.025], second),
        entry("alike block", "box", 0.035, first, on_top_of="bowl"),
        entry("alike cylinder", "cylinder", [0.03, 0.03, 0.05], second, on_top_of="tray"),
        entry("block", "box", {"min": 0.025, "max": 0.04}, count=2, on_top_of="tray"),
        entry("other bowl", "bowl", [0.14, 0.14, 0.04]),
        entry("cube", "box", 0.03, count=2, on_top_of="other bowl"),
    ]


def one_color(rng: Rng) -> list[Entry]:
    color = str(rng.choice(ANY_COLOR))
    return [
        entry("large block", "box", 0.055, color),
        entry("medium block", "box", 0.04, color, on_top_of="large block"),
        entry("small block", "box", 0.027, color, on_top_of="medium block"),
        entry("base block", "box", 0.055, color),
        entry("cylinder", "cylinder", [0.035, 0.035, 0.04], color, on_top_of="base block"),
    ]


def hidden(rng: Rng) -> list[Entry]:
    entries = []
    for index, y in enumerate((-0.17, 0.0, 0.17)):
        behind = [0.55 - 0.07 - rng.uniform(0.019, 0.03), y + rng.uniform(-0.02, 0.02)]
        entries.append(entry(f"bowl {index}", "bowl", [0.14, 0.14, 0.04], position=[0.55, y]))
        entries.append(entry(f"block {index}", "box", 0.025, position=behind, yaw=rng.uniform(-3, 3)))
    return entries


def tilted(rng: Rng) -> list[Entry]:
    return [
        entry(f"{shape} {y}", shape, size, position=[0.5, y], rpy=rng.uniform(-1, 1, 3).tolist(), fixed=True)
        for y, shape, size in (
            (-0.2, "box", 0.04),
            (-0.07, "box", [0.03, 0.06, 0.04]),
            (0.07, "box", 0.03),
            (0.2, "cylinder", [0.035, 0.035, 0.06]),
        )
    ]


SCENES: dict[str, Callable[[Rng], list[Entry]] | None] = {
    "default": None,
    "mixed shapes": mixed,
    "stacks": stacks,
    "touching": touching,
    "in containers": contents,
    "half hidden": hidden,
    "tilted": tilted,
    "one-colour stacks": one_color,
    "one-colour touching": lambda rng: touching(rng, str(rng.choice(ANY_COLOR))),
    "30 blocks": lambda rng: [entry("block", "box", {"min": 0.025, "max": 0.04}, count=30)],
}


@dataclass(frozen=True)
class Trial:
    frame: Frame
    within: Mask
    catalogue: tuple[Part, ...]
    truth: list[tuple[Solid, str, bool]]
    """Solid, colour, and whether it shows. Poses are where the levelled camera would put them."""
    calibration_error: float


@dataclass
class Score:
    visible: int = 0
    spurious: int = 0
    misnamed: int = 0
    centre: list[float] = field(default_factory=list)
    size: list[float] = field(default_factory=list)
    yaw: list[float] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)


def smeared(frame: Frame, seed: int) -> Frame:
    """As a stereo camera would give it: soft edges, and errors of about 2 mm that span several pixels."""
    waves = cv2.GaussianBlur(np.random.default_rng(seed).normal(0, 0.014, frame.depth.shape), (0, 0), 2)
    depth = cv2.medianBlur(frame.depth, 5)
    soft = cv2.blur(depth, (3, 3))
    depth = np.where(np.abs(soft - depth) < 0.02, soft, depth) + waves * (depth > 0)
    return replace(frame, depth=depth.astype(np.float32), color=cv2.GaussianBlur(frame.color, (0, 0), 0.6))


def trial(name: str, seed: int, smear: bool = False) -> Trial:
    build, cell = SCENES[name], built_in_cell()
    scene = (
        Scene.model_validate({"objects": build(np.random.default_rng(seed))}) if build else load_scene(name)
    )
    world = MujocoWorld(cell, draw_layout(scene, cell, seed))
    frame = level(smeared(world.frame(), seed) if smear else world.frame())
    assert frame.T_base_camera is not None
    points = apply(frame.T_base_camera, pixel_rays(frame.intrinsics) * frame.depth[..., None])
    x, y, z = points.transpose(2, 0, 1)
    within = (x > 0.2) & (x < 0.85) & (np.abs(y) < 0.45) & (z < 0.3)
    errors, T_calibrated = world.layout.sensing, cell.camera.T_base_camera
    turned = rotation_from_vector(errors.camera_turn) @ T_calibrated[:3, :3]
    T_seen_true = frame.T_base_camera @ invert(transform(T_calibrated[:3, 3] + errors.camera_shift, turned))
    bodies = world.truth().values()
    solids = [body.solid.at(T_seen_true @ body.solid.T_base_solid) for body in bodies]
    apart = np.abs([solid.distance(points[within & (z > 0.006)]) for solid in solids])
    pixels = np.bincount(apart.argmin(axis=0), minlength=len(solids))
    truth = [(s, body.color, n >= MIN_VISIBLE) for s, body, n in zip(solids, bodies, pixels, strict=True)]
    drift = float(np.linalg.norm(apply(T_seen_true, np.array([0.5, 0.0, 0.0])) - (0.5, 0.0, 0.0)))
    return Trial(frame, within, scene.catalogue(), truth, drift)


def grade(case: Trial, detections: Sequence[Detection], score: Score) -> None:
    apart = np.array(
        [[math.dist(s.position, d.solid.position) for d in detections] for s, _, _ in case.truth]
    )
    # A bowl and the block in its middle have one centre, so size breaks the tie.
    unlike = np.array([[abs(max(s.size) - max(d.solid.size)) for d in detections] for s, _, _ in case.truth])
    pairs = zip(*linear_sum_assignment((apart + unlike / 10).clip(0, 0.03)), strict=True)
    pairs = [(t, d) for t, d in pairs if apart[t, d] < MAX_ERROR]
    score.visible += sum(shows for _, _, shows in case.truth)
    score.spurious += len(detections) - len(pairs)
    for t, d in pairs:
        (true, color, shows), found = case.truth[t], detections[d]
        if not shows:
            continue
        score.misnamed += found.color != color or found.solid.shape != true.shape
        score.centre.append(apart[t, d])
        score.size.append(np.abs(np.sort(true.size) - np.sort(found.solid.size)).max())
        if true.shape in ("box", "tray") and true.tilt < 0.05:
            score.yaw.append(abs(wrap(true.yaw - found.solid.yaw, math.pi / 2)))


def simulated(names: Sequence[str], seeds: int, smear: bool) -> Table:
    table = Table(
        *("scene", "catalogue", "found", "spurious", "wrong shape\nor colour"),
        *("centre mm\np50 / p99", "size mm\np50 / p99", "yaw deg\np50 / p99", "CPU ms\np50"),
    )
    drifts = []
    for name in names:
        scores = {"yes": Score(), "no": Score()}
        for seed in range(seeds):
            case = trial(name, seed, smear)
            drifts.append(case.calibration_error)
            for label, score in scores.items():
                start = time.process_time()
                detections = detect(case.frame, case.catalogue if label == "yes" else (), case.within)
                score.seconds.append(time.process_time() - start)
                grade(case, detections, score)
        for label, score in scores.items():
            table.add_row(
                *(
                    name,
                    label,
                    f"{len(score.centre)}/{score.visible}",
                    str(score.spurious),
                    str(score.misnamed),
                ),
                *(spread(score.centre, 1000), spread(score.size, 1000), spread(score.yaw, 180 / math.pi)),
                f"{1000 * np.median(score.seconds):.0f}",
            )
    table.caption = f"Calibration error left after levelling, not included: {spread(drifts, 1000)} mm"
    return table


def spread(values: Sequence[float], scale: float) -> str:
    return " / ".join(f"{scale * v:.1f}" for v in np.percentile(values, [50, 99])) if values else "-"


def real() -> Table:
    table = Table("frame", "found", "spurious", "missed", "CPU ms")
    for name, objects in json.loads((REAL / "objects.json").read_text()).items():
        frame = read_recording(
            REAL / f"{name}-color.png", REAL / f"{name}-depth.png", REAL / "camera.yaml"
        ).frame
        start = time.process_time()
        detections = detect(level(frame))
        seconds = time.process_time() - start
        covered = [[label for label, (x, y) in objects.items() if found.mask[y, x]] for found in detections]
        missed = [label for label in objects if [label] not in covered]
        found = f"{len(objects) - len(missed)}/{len(objects)}"
        table.add_row(name, found, str(covered.count([])), ", ".join(missed), f"{1000 * seconds:.0f}")
    return table


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", nargs="*", metavar="SCENE", help=f"any of: {', '.join(SCENES)}")
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--smear", action="store_true", help="blur the frames and warp their depth")
    arguments = parser.parse_args()
    if unknown := set(arguments.scenes) - set(SCENES):
        parser.error(f"no scene {min(unknown)!r}; choose from: {', '.join(SCENES)}")
    console = Console(width=130)
    if not arguments.scenes and not arguments.smear:
        console.print(real() if REAL.is_dir() else f"No real frames in {REAL}.")
    console.print(simulated(arguments.scenes or list(SCENES), max(arguments.seeds, 1), arguments.smear))


if __name__ == "__main__":
    main()
