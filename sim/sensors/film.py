"""Pictures of a finished episode for people: a wider view than the robot's, with shadows and no noise."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from caprig.robot.geometry.camera import Intrinsics
from caprig.robot.geometry.transforms import Array, apply, invert, looking_at, vec3
from caprig.sim.sensors.camera import base_rays, cast, shade
from caprig.sim.world import TICK, World

_VIEW = Intrinsics(420, 340, 470.0, 470.0, 209.5, 169.5)
_T_BASE_VIEW = looking_at((1.6, -0.55, 0.85), (0.42, 0.0, 0.2))
_LAMP = Intrinsics(200, 200, 480.0, 480.0, 99.5, 99.5)
_T_BASE_LAMP = looking_at((1.2, -0.6, 3.0), (0.35, 0.0, 0.0))
_SHADOW = 0.2


def film(world: World, count: int) -> Iterator[tuple[float, NDArray[np.uint8]]]:
    """At most `count` evenly spaced times of its history, each with an RGB picture."""
    eye, lamp = _T_BASE_VIEW[:3, 3].copy(), _T_BASE_LAMP[:3, 3].copy()
    rays, beams = base_rays(_VIEW, _T_BASE_VIEW), base_rays(_LAMP, _T_BASE_LAMP)
    light = replace(
        world.layout.sensing, light=vec3(-_T_BASE_LAMP[:3, 2]), ambient=0.55, diffuse=0.5, tint=(1, 1, 1)
    )
    for tick in np.unique(
        np.linspace(world.tick + 1 - len(world.history), world.tick, count).astype(int)
    ).tolist():
        data = world.posed(tick)
        geoms, depths, normals = cast(world.model, data, eye, rays)
        from_lamp = apply(invert(_T_BASE_LAMP), eye + rays * depths[:, None] + normals * 0.008)
        columns, rows = np.rint(_LAMP.project(from_lamp)).astype(int).clip(0, _LAMP.width - 1).T
        lit_depth = cast(world.model, data, lamp, beams)[1][rows * _LAMP.width + columns]
        in_beam = (np.minimum(columns, rows) > 0) & (np.maximum(columns, rows) < _LAMP.width - 1)
        shadow = (in_beam & (geoms >= 0) & (from_lamp[:, 2] > lit_depth + 0.01)).astype(np.float32)
        dimming = 1 - _SHADOW * cv2.blur(shadow.reshape(_VIEW.height, _VIEW.width), (5, 5))
        picture = shade(world.model, geoms, normals, light).reshape(*dimming.shape, 3) * dimming[..., None]
        yield tick * TICK, picture.clip(0, 255).astype(np.uint8)


def in_view(points_base: Array) -> Array:
    """Where points fall in the pictures of `film`, as columns and rows."""
    return _VIEW.project(apply(invert(_T_BASE_VIEW), points_base))
