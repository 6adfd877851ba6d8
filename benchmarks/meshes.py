"""Pick-and-place of pybullet_data's random shapes, with no catalogue. See docs/foreign.md.

meshes.py [FIRST_MESH [SEEDS [MESHES]]]
"""

import math
import sys
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import common
import mujoco
import numpy as np
import pybullet_data
from scipy.sparse.csgraph import connected_components
from scipy.spatial import ConvexHull

from caprig.cap.rehearsal.episode import play
from caprig.cap.rehearsal.setup import Setup
from caprig.monitors.perception.scanning import box_axes
from caprig.robot.assets.mesh_reader import Sources, read_mesh
from caprig.robot.model.cell import built_in_cell
from caprig.sim.scene.scene import Scene

SHAPES = Path(pybullet_data.getDataPath(), "random_urdfs")
SCALE = 0.015
"""As in their URDFs."""
NARROWEST, WIDEST = 0.01, 0.07
_TOUCHING = 0.001
COLORS = ("blue", "red", "green", "orange", "yellow", "pink", "cyan", "brown", "gray", "purple")
TARGET, NEAR = (0.5, -0.15), 0.04
PROGRAM = f'put(largest(find_all("object")), at({TARGET}))\n'
GOAL = f'is_at(largest(find_all("object")), at({TARGET}))'


def parts_of(number):
    return [
        replace(p, vertices=p.vertices * SCALE)
        for p in read_mesh(SHAPES / f"{number:03}" / f"{number:03}.obj", Sources())
    ]


def fits(parts):
    """It is in one piece, and its bulkiest part goes between the fingers however it lies."""
    low, high = (np.array([end(part.vertices, axis=0) for part in parts]) for end in (np.min, np.max))
    touching = ((low[:, None] < high + _TOUCHING) & (high[:, None] > low - _TOUCHING)).all(axis=2)
    bulkiest = max(parts, key=lambda part: ConvexHull(part.vertices).volume).vertices
    across = np.sort(np.ptp(bulkiest @ np.linalg.eigh(np.cov(bulkiest.T))[1], axis=0))[:2]
    return connected_components(touching)[0] == 1 and across[0] >= NARROWEST and across[1] <= WIDEST


def resting_rotation(parts, seed):
    """How it lies after a drop in a random orientation. On even seeds its file is square to it."""
    spec = mujoco.MjSpec()
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(1, 1, 1))
    body = spec.worldbody.add_body(pos=(0, 0, 0.15), quat=np.random.default_rng(seed).normal(size=4))
    body.add_freejoint()
    for index, part in enumerate(parts):
        spec.add_mesh(name=str(index), uservert=part.vertices.ravel())
        body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=str(index))
    model = spec.compile()
    data = mujoco.MjData(model)
    mujoco.mj_step(model, data, 1500)
    rotation = data.xmat[1].reshape(3, 3)
    if seed % 2:
        return rotation
    return box_axes(np.vstack([part.vertices for part in parts]) @ rotation.T).T @ rotation


def set_up(number, seed, folder):
    parts, lines = parts_of(number), []
    rotation = resting_rotation(parts, seed)
    for index, part in enumerate(parts):
        lines += [f"o {index}", *(f"v {x} {y} {z}" for x, y, z in part.vertices @ rotation.T)]
        lines += [f"f {a} {b} {c}" for a, b, c in part.faces - len(part.vertices)]
    (file := Path(folder, f"{number}-{seed}.obj")).write_text("\n".join(lines))
    shape = {
        "name": "shape",
        "shape": "mesh",
        "file": str(file),
        "color": COLORS[number % len(COLORS)],
        "mass": 0.1,
        "region": {"x": [0.35, 0.65], "y": [0.0, 0.3]},
    }
    return Setup(Scene.model_validate({"objects": [shape]}), built_in_cell(), GOAL, use_catalogue=False)


def outcome(number, seed, folder):
    episode, world = play(PROGRAM, set_up(number, seed, folder), seed)
    shape, passed = world.truth()["shape"], episode.verdict == "pass"
    if episode.failure:
        print(f"{number:03} seed {seed}: {episode.failure.message}", file=sys.stderr)
    near = shape.on_table and shape.at_rest and math.dist(shape.solid.position[:2], TARGET) < NEAR
    return np.array([episode.success, near, passed, passed and not episode.success], int)


def main(first=20, seeds=5, count=20):
    common.header("mesh", "extents (mm)", "success", "within 4 cm", "verdict pass", "passed wrongly")
    total = np.zeros(4, int)
    with TemporaryDirectory() as folder:
        for number in islice((n for n in range(first, 1000) if fits(parts_of(n))), count):
            counts = sum(outcome(number, number * seeds + k, folder) for k in range(seeds))
            extents = np.ptp(np.vstack([part.vertices for part in parts_of(number)]), axis=0)
            common.row(f"{number:03}", " x ".join(f"{extent * 1000:.0f}" for extent in extents), *counts)
            total += counts
    common.row("all", "", *total)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
