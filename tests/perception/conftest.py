from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.typing import NDArray

from caprig.monitors.perception.regions import grown, shrunk
from caprig.monitors.perception.table import level
from caprig.robot.geometry.camera import Frame, pixel_rays
from caprig.robot.geometry.raster import project, rasterise
from caprig.robot.geometry.transforms import Array, Mask, apply, invert, rotation_from_vector, transform
from caprig.robot.model.cell import built_in_cell
from caprig.robot.objects.parts import Part
from caprig.robot.objects.solid import Solid
from caprig.sim.scene.layout import draw_layout
from caprig.sim.scene.scene import Scene
from caprig.sim.world import MujocoWorld


@dataclass(frozen=True)
class Shot:
    """A simulated frame, and the truth as its levelled camera would place it."""

    raw: Frame
    frame: Frame
    points: Array
    within: Mask
    owners: NDArray[np.str_]
    """The name of what each pixel truly shows."""
    catalogue: tuple[Part, ...]
    solids: dict[str, Solid]
    colors: dict[str, str]

    def showing(self, name: str) -> Mask:
        return self.owners == name


def nearness_of(frame: Frame, solid: Solid) -> Array:
    """One over the depth of the solid alone."""
    mesh, nearness = solid.model.mesh, np.zeros(frame.depth.shape, np.float32)
    projected = np.empty((len(mesh.vertices), 5))
    project(mesh.vertices, invert(frame.pose) @ solid.T_base_solid, frame.intrinsics.optics, projected)
    rasterise(projected, mesh.faces, 0, len(mesh.faces), False, nearness, np.empty(nearness.shape, np.int32))
    return nearness


@pytest.fixture(scope="session")
def shoot() -> Callable[..., Shot]:
    def shot(*objects: dict[str, object], seed: int = 0) -> Shot:
        cell, scene = built_in_cell(), Scene.model_validate({"objects": objects})
        world = MujocoWorld(cell, draw_layout(scene, cell, seed))
        raw = world.frame()
        frame = level(raw)
        points = apply(frame.T_base_camera, pixel_rays(frame.intrinsics) * frame.depth[..., None])
        x, y, z = points.transpose(2, 0, 1)
        within = (x > 0.2) & (x < 0.85) & (np.abs(y) < 0.45) & (z < 0.3)
        within = shrunk(grown(within, 3), 3)
        errors, T_calibrated = world.layout.sensing, cell.camera.T_base_camera
        turned = rotation_from_vector(errors.camera_turn) @ T_calibrated[:3, :3]
        T_seen_true = frame.T_base_camera @ invert(
            transform(T_calibrated[:3, 3] + errors.camera_shift, turned)
        )
        truth = world.truth()
        solids = {name: body.solid.at(T_seen_true @ body.solid.T_base_solid) for name, body in truth.items()}
        colors = {name: body.color for name, body in truth.items()}
        owners, nearest = np.full(within.shape, "", "U40"), np.zeros(within.shape, np.float32)
        for name, solid in solids.items():
            own = nearness_of(frame, solid)
            owners[own > nearest], nearest = name, np.maximum(nearest, own)
        return Shot(raw, frame, points, within, owners, scene.catalogue(), solids, colors)

    return shot
