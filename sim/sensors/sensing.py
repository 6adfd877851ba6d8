"""The light and the sensor errors that each seed draws. Every published figure uses these ranges."""

from dataclasses import dataclass, replace

import numpy as np

from caprig.robot.geometry.transforms import Vec2, Vec3, vec3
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
    ripple: float
    """The standard deviation of depth at 1 m. It grows with the square of the range."""
    fattening: int
    """How far near things spread over their background. This and the next three are in pixels at VGA."""
    raggedness: float
    depth_shift: Vec2
    """How far depth is out of line with colour."""
    smoothing: int
    """A quarter of the matching window's width."""
    holes: float
    """Depth is lost where a field of noise is this many deviations high."""
    camera_shift: Vec3
    camera_turn: Vec3
    """With `camera_shift`, how the true camera differs from its calibration: a rotation vector."""
    latency: float
    """From a frame's exposure to its arrival."""
    effort_gain: float
    effort_noise: float
    """Standard deviation, in newton metres."""


def of_another_camera(first: Sensing, seed: int, index: int) -> Sensing:
    """With errors of its own, in the same light."""
    light = {name: getattr(first, name) for name in ("light", "ambient", "diffuse")}
    return replace(draw_sensing(seed, f"sensing {index}"), **light) if index else first


def draw_sensing(seed: int, purpose: str = "sensing") -> Sensing:
    rng = generator(seed, purpose)
    light = np.append(rng.uniform(-0.8, 0.8, 2), 1.0)
    return Sensing(
        light=vec3(light / np.linalg.norm(light)),
        ambient=rng.uniform(0.4, 0.65),
        diffuse=rng.uniform(0.2, 0.5),
        tint=vec3(rng.uniform(0.93, 1.07, 3)),
        color_noise=rng.uniform(1.0, 3.0),
        ripple=float(np.exp(rng.uniform(*np.log([0.0025, 0.0075])))),
        fattening=int(rng.integers(1, 5)),
        raggedness=rng.uniform(0.6, 1.7),
        depth_shift=(rng.uniform(-1.5, 1.5), rng.uniform(-1.5, 1.5)),
        smoothing=int(rng.integers(1, 4)),
        holes=rng.uniform(2.0, 3.2),
        camera_shift=vec3(rng.uniform(-0.002, 0.002, 3)),
        camera_turn=vec3(np.radians(rng.uniform(-0.15, 0.15, 3))),
        latency=rng.uniform(0.0, 0.1),
        effort_gain=rng.uniform(0.98, 1.02),
        effort_noise=rng.uniform(0.02, 0.06),
    )
