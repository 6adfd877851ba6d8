"""Pictures of a finished episode for people: a wider view than the robot's, with no noise."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from caprig.robot.geometry.camera import Intrinsics
from caprig.robot.geometry.transforms import Array, apply, invert, looking_at
from caprig.sim.sensors.arm_meshes import arm_meshes
from caprig.sim.sensors.rendering import Lamp, Renderer
from caprig.sim.sensors.visuals import Visuals
from caprig.sim.world import TICK, World

_VIEW = Intrinsics(512, 384, 600.0, 600.0, 255.5, 191.5)
_SAMPLED = Intrinsics(1024, 768, 1200.0, 1200.0, 511.5, 383.5)
"""Four samples to a pixel smooth the edges."""
_T_BASE_VIEW = looking_at((1.6, -0.55, 0.85), (0.42, 0.0, 0.24))
_LIGHT = (0.267, -0.189, 0.945)


def film(world: World, count: int) -> Iterator[tuple[float, NDArray[np.uint8]]]:
    """At most `count` evenly spaced times of its history, each with an RGB picture."""
    light = replace(world.layout.sensing, light=_LIGHT, ambient=0.6, diffuse=0.5, tint=(1.0, 1.0, 1.0))
    visuals = Visuals(world.model, world.layout, arm_meshes(world.cell.arm.urdf))
    pixels = np.arange(_VIEW.width * _VIEW.height)
    renderer, lamp = Renderer(visuals, _SAMPLED), Lamp(visuals, light)
    ticks = np.linspace(world.tick + 1 - len(world.history), world.tick, count).astype(int)
    for tick in np.unique(ticks).tolist():
        colors = renderer.render(visuals.poses(world.posed(tick)), _T_BASE_VIEW).colors(lamp, pixels, 2)
        yield tick * TICK, colors.clip(0, 255).astype(np.uint8).reshape(_VIEW.height, _VIEW.width, 3)


def in_view(points_base: Array) -> Array:
    """Where points fall in the pictures of `film`, as columns and rows."""
    return _VIEW.project(apply(invert(_T_BASE_VIEW), points_base))
