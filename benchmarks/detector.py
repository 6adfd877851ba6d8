"""How often a phrase finds the object that it describes, and how often one for an absent object finds none.

python benchmarks/detector.py [--frames N] [--development]

It needs the extras `owl` and `pybullet`. The phrases are model-written.
"""

import argparse
import json
from collections import Counter, defaultdict

import common
import numpy as np
import pybullet
import pybullet_data
from clutter import mark
from clutter_camera import CAMERA, SHAPE
from perception import REAL

from caprig.monitors.detectors.finder import Finder
from caprig.monitors.perception.detect import detect
from caprig.monitors.perception.recording import read_recording
from caprig.monitors.perception.table import level
from caprig.robot.geometry.camera import Frame
from caprig.robot.objects.parts import COLORS

NEVER_THERE = (
    *(
        "banana",
        "hammer",
        "scissors",
        "laptop",
        "tennis ball",
        "wine glass",
        "stapler",
        "shoe",
        "teapot",
        "sponge",
    ),
    *(
        "pineapple",
        "toaster",
        "headphones",
        "rolling pin",
        "light bulb",
        "baseball cap",
        "padlock",
        "croissant",
    ),
)
NEAR_MISSES = ("ketchup bottle", "milk carton", "soda can", "wine bottle", "frying pan", "paint brush")
"""Absent, but of a kind with something that may be there."""
WRONG_COLORS = {
    "000000": ("red mug", "yellow bowl", "blue drill", "green box", "purple bottle"),
    "000002": ("red mug", "yellow bowl", "blue drill", "green box", "white mug"),
    "000004": ("yellow cup", "blue block", "white cup"),
    "000007": ("red mug", "red marker", "blue block"),
}
ELSEWHERE = {
    "000000": ("marker", "toy brick"),
    "000002": ("marker", "toy brick"),
    "000004": ("drill", "mustard bottle", "bowl", "marker", "cracker box"),
    "000007": ("drill", "mustard bottle", "bowl", "soup can", "cracker box"),
}
# A model of pybullet_data, its longest extent, and whether it takes any colour.
MODELS = {
    "rubber duck": ("duck_vhacd.urdf", 0.1, False),
    "soccer ball": ("soccerball.urdf", 0.09, False),
    "teddy bear": ("teddy_vhacd.urdf", 0.14, True),
    "mug": ("objects/mug.urdf", 0.11, True),
    "lego brick": ("lego/lego.urdf", 0.07, True),
    "toy car": ("racecar/racecar.urdf", 0.19, False),
    "cube": ("cube_small.urdf", 0.06, True),
    "tray": ("tray/traybox.urdf", 0.17, True),
}
PAINTS = ("red", "green", "blue", "yellow")


def real_cases():
    """Each is a frame, its present phrases with a pixel of their objects, and its absent phrases by kind."""
    for name, objects in json.loads((REAL / "objects.json").read_text()).items():
        files = REAL / f"{name}-color.png", REAL / f"{name}-depth.png", REAL / "camera.yaml"
        present = {phrase: y * CAMERA.width + x for phrase, (x, y) in objects.items()}
        absent = {"other kind": NEVER_THERE + ELSEWHERE[name], "other colour": WRONG_COLORS[name]}
        yield read_recording(*files).frame, present, absent | {"near miss": NEAR_MISSES}


def rendered_case(seed):
    rng = np.random.default_rng(seed)
    pybullet.connect(pybullet.DIRECT)
    pybullet.setAdditionalSearchPath(pybullet_data.getDataPath())
    top = pybullet.createVisualShape(
        pybullet.GEOM_BOX, halfExtents=(1, 1, 0.01), rgbaColor=(0.62, 0.55, 0.48, 1)
    )
    pybullet.createMultiBody(baseVisualShapeIndex=top, basePosition=(0, 0, -0.01))
    chosen, bodies, other_colors = rng.permutation(list(MODELS)).tolist(), {}, []
    for name, spot in zip(chosen, ((-0.1, -0.12), (-0.1, 0.12), (0.13, -0.14), (0.13, 0.14)), strict=False):
        body, (paint, other) = loaded(name, spot, rng.uniform(-3, 3)), rng.permutation(PAINTS)[:2]
        if MODELS[name][2]:
            pybullet.changeVisualShape(body, -1, rgbaColor=(*COLORS[paint], 1), textureUniqueId=-1)
            other_colors.append(f"{other} {name}")
        bodies[f"{paint} {name}" if MODELS[name][2] and rng.random() < 0.5 else name] = body
    near, far, field = 0.1, 3.0, np.degrees(2 * np.arctan(CAMERA.height / 2 / CAMERA.fy))
    view = pybullet.computeViewMatrix((-0.55, 0, rng.uniform(0.4, 0.6)), (0, 0, 0.03), (0, 0, 1))
    lens = pybullet.computeProjectionMatrixFOV(field, CAMERA.width / CAMERA.height, near, far)
    color, buffer, owners = pybullet.getCameraImage(*SHAPE[::-1], view, lens, lightDirection=(-1, 0.6, 2))[2:]
    pybullet.disconnect()
    depth = far * near / (far - (far - near) * np.reshape(buffer, SHAPE)) + rng.normal(0, 0.001, SHAPE)
    frame = Frame(np.uint8(np.reshape(color, (*SHAPE, 4))[..., :3]).copy(), np.float32(depth), CAMERA)
    present = {phrase: mark(np.reshape(owners, SHAPE) == body) for phrase, body in bodies.items()}
    unrelated = [name for name in NEVER_THERE if "ball" not in name]
    return frame, present, {"other kind": (*chosen[4:], *unrelated), "other colour": other_colors}


def loaded(name, spot, yaw):
    file, extent, _ = MODELS[name]
    turn = pybullet.getQuaternionFromEuler((np.pi / 2 * (name in ("rubber duck", "teddy bear")), 0, yaw))

    def bounds(body):
        corners = np.vstack([pybullet.getAABB(body, link) for link in range(-1, pybullet.getNumJoints(body))])
        return corners.min(axis=0), corners.max(axis=0)

    low, high = bounds(body := pybullet.loadURDF(file))
    pybullet.removeBody(body)
    low, high = bounds(
        body := pybullet.loadURDF(file, (0, 0, 0), turn, globalScaling=extent / (high - low).max())
    )
    shift = (*spot - (low + high)[:2] / 2, -low[2])
    position, orientation = pybullet.getBasePositionAndOrientation(body)
    pybullet.resetBasePositionAndOrientation(body, np.add(position, shift), orientation)
    return body


def graded(cases):
    scores = defaultdict(Counter)
    for frame, present, absent in cases:
        masks = dict(enumerate(mask for _, mask in detect(level(frame))))
        finder = Finder(frame, masks)
        for phrase, pixel in present.items():
            hits = [bool(masks[key].take(pixel)) for key in finder.find(f"the {phrase}").matches]
            outcome = (
                "absent" if not hits else "several" if len(hits) > 1 else "right" if hits[0] else "wrong"
            )
            scores["present"][outcome] += 1
        for kind, phrases in absent.items():
            for phrase in phrases:
                count = len(finder.find(f"the {phrase}").matches)
                scores[f"absent: {kind}"][("right", "wrong", "several")[min(count, 2)]] += 1
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--frames", type=int, default=12, help="rendered ones")
    parser.add_argument("--development", action="store_true", help="render the seeds from 5000")
    arguments = parser.parse_args()
    rendered = (rendered_case(5000 * arguments.development + seed) for seed in range(arguments.frames))
    results = {"real": graded(real_cases() if REAL.is_dir() else ()), "rendered": graded(rendered)}
    common.header("Frames", "Phrases", "Right", "A wrong object", "Several match", "Said to be absent")
    for frames, scores in results.items():
        for kind, s in scores.items():
            missed = s["absent"] if kind == "present" else ""
            common.row(frames, kind, f"{s['right']} of {s.total()}", s["wrong"], s["several"], missed)


if __name__ == "__main__":
    main()
