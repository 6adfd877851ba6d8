"""How closely hulls follow scans, and how still those lie in each resting pose. See docs/assets.md.

assets.py MESH...
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import common
import numpy as np
from scipy.spatial import KDTree

from caprig.robot.assets.decomposition import decompose
from caprig.robot.geometry.transforms import apply, rotation_z, transform
from caprig.robot.model.cell import built_in_cell
from caprig.sim.engines.open import open_world
from caprig.sim.scene.layout import draw_layout
from caprig.sim.scene.scene import Scene


def gaps(model):
    """From points on the hulls that lie outside the mesh to its surface, in millimetres."""
    points, normals, _ = model.mesh.sample(0.0007)
    skin = np.vstack([hull.sample(0.003)[0] for hull in model.hull_meshes])
    distances, nearest = KDTree(points).query(skin)
    return 1000 * distances[((skin - points[nearest]) * normals[nearest]).sum(axis=1) > 0]


def drift(layout, engine):
    """The farthest that a corner moves from the start to a second after, over its resting poses."""
    (body,), farthest = layout.bodies, 0.0
    for turn, pose in enumerate(body.solid.model.resting_poses):
        solid = body.solid.at(transform(rotation=rotation_z(turn) @ pose.rotation))
        solid = solid.at(transform((0.55, 0, -solid.bottom), solid.rotation))
        world = open_world(engine, built_in_cell(), replace(layout, bodies=(replace(body, solid=solid),)))
        world.wait(1.0)
        start, end = (apply(s.T_base_solid, s.model.corners) for s in (solid, world.truth()["it"].solid))
        farthest = max(farthest, 1000 * np.linalg.norm(end - start, axis=1).max())
    return farthest


def main(*files):
    common.header("mesh", "hulls", "CPU-s", "gap: median, 99% (mm)", "poses", "drift: MuJoCo, PyBullet (mm)")
    for file in map(Path, files):
        scene = Scene.model_validate({"objects": [{"name": "it", "file": file}]})
        layout = draw_layout(scene, built_in_cell(), 0)
        model, began = layout.bodies[0].solid.model, time.process_time()
        decompose(model.mesh)
        seconds, gap = time.process_time() - began, np.percentile(gaps(model), [50, 99])
        drifts = [drift(layout, engine) for engine in ("mujoco", "pybullet")]
        pairs = ["{:.1f}, {:.1f}".format(*pair) for pair in (gap, drifts)]
        common.row(
            file.parent.name, len(model.hulls), f"{seconds:.1f}", pairs[0], len(model.resting_poses), pairs[1]
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
