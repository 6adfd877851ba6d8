"""The light and the sensor errors that each seed draws. Every published figure uses these ranges."""

from dataclasses import dataclass

import numpy as np

from caprig.robot.geometry.transforms import Vec3, vec3
from caprig.sim.scene.draws import generator


@dataclass(frozen=True)
class Sensing:
    light: Vec3
    """A unit vector towards the lamp."""
    ambient: float
    diffuse: float
    tint: Vec3
    color_noise: float
    """Standard deviation, in levels of 255."""
    depth_noise: float
    """Standard deviation at 1 m. It grows with the square of the range."""
    dropped: float
    """The share of pixels that have no depth."""
    camera_shift: Vec3
    camera_turn: Vec3
    """With `camera_shift`, how the true camera differs from its calibration: a rotation vector."""
    latency: float
    """From a frame's exposure to its arrival."""
    effort_gain: float
    effort_noise: float
    """Standard deviation, in newton metres."""


def draw_sensing(seed: int) -> Sensing:
    rng = generator(seed, "sensing")
    light = np.append(rng.uniform(-0.8, 0.8, 2), 1.0)
    return Sensing(
        light=vec3(light / np.linalg.norm(light)),
        ambient=rng.uniform(0.45, 0.6),
        diffuse=rng.uniform(0.3, 0.5),
        tint=vec3(rng.uniform(0.96, 1.04, 3)),
        color_noise=rng.uniform(1.0, 3.0),
        depth_noise=rng.uniform(0.001, 0.002),
        dropped=rng.uniform(0.005, 0.03),
        camera_shift=vec3(rng.uniform(-0.002, 0.002, 3)),
        camera_turn=vec3(np.radians(rng.uniform(-0.15, 0.15, 3))),
        latency=rng.uniform(0.0, 0.1),
        effort_gain=rng.uniform(0.98, 1.02),
        effort_noise=rng.uniform(0.02, 0.06),
    )
