"""First estimates of a solid from its points, close enough for a fit to start from."""

import math

import cv2
import numpy as np

from caprig.monitors.perception.fit import Evidence
from caprig.monitors.perception.gaps import cross
from caprig.robot.geometry.transforms import Array, rotation_z, transform, vec3
from caprig.robot.objects.containers import BOWL_FLARE, WALL, Bowl, Tray
from caprig.robot.objects.parts import Shape
from caprig.robot.objects.primitives import Box, Cylinder, Sphere
from caprig.robot.objects.shapes import SHAPES
from caprig.robot.objects.solid import Solid

_THINNEST = 0.004


def upright_box(evidence: Evidence, bottom: float, turn: float = 0.0, shape: Shape = "box") -> Solid:
    """The smallest upright box round the points, or the one turned by `turn` from that."""
    top = top_of(evidence)
    points = evidence.points.copy()
    # Sliding the top face's points along their sight lines onto it takes their noise away.
    on_top = (points[:, 2] > top - 2 * evidence.noise) & (evidence.eye[2] > top + 0.05)
    sight = points[on_top] - evidence.eye
    points[on_top] += sight * ((top - points[on_top, 2]) / sight[:, 2])[:, None]
    yaw = math.radians(cv2.minAreaRect((points[:, :2] * 1000).astype(np.float32))[2]) + turn
    rotation = rotation_z(yaw)
    local = points @ rotation
    low, high = local.min(axis=0), local.max(axis=0)
    low[2], high[2] = min(bottom, top - _THINNEST), top
    return Solid(
        SHAPES[shape](vec3(np.maximum(high - low, _THINNEST))),
        transform(rotation @ (low + high) / 2, rotation),
    )


def upright_cylinder(box: Solid) -> Solid:
    width = (box.size[0] + box.size[1]) / 2
    return Solid(Cylinder((width, width, box.size[2])), box.T_base_solid)


def cylinder_along(box: Solid, axis: int) -> Solid:
    """The cylinder that fills the box along one of its axes."""
    order = [(axis + 1) % 3, (axis + 2) % 3, axis]
    width = max(box.size[order[0]], box.size[order[1]])
    return Solid(Cylinder((width, width, box.size[axis])), transform(box.position, box.rotation[:, order]))


def sphere(evidence: Evidence) -> Solid:
    centre, radius = round_fit(evidence.points)
    return Solid(Sphere(vec3([2 * min(radius, 0.5)] * 3)), transform(centre))


def bowl(evidence: Evidence, bottom: float) -> Solid | None:
    """The bowl whose wall passes through most points, whatever else they show."""
    points = evidence.points[evidence.points[:, 2] > bottom + 2 * WALL]
    if len(points) < 12:
        return None
    middle = points[:, :2].mean(axis=0)
    flat = points[:, :2] - middle
    terms, squares = np.column_stack([2 * flat, np.ones(len(flat))]), (flat**2).sum(axis=1)
    circles, radii = circles_through(flat[np.random.default_rng(0).integers(len(flat), size=(40, 3))])
    on_wall = np.abs(squares - circles @ terms.T) / (2 * radii[:, None]) < 2 * WALL
    wall = points[on_wall[np.argmax(on_wall.sum(axis=1) * (radii < 0.25))]]
    if len(wall) < 12:
        return None
    centre, radius = round_fit(wall[:, :2])
    top = float(np.sort(wall[:, 2])[len(wall) * 9 // 10])
    width = 2 * (radius + BOWL_FLARE * (top - float(wall[:, 2].mean()))) + WALL
    return Solid(Bowl((width, width, top - bottom)), transform((*centre, (top + bottom) / 2)))


def tray(evidence: Evidence, bottom: float) -> Solid:
    """The tray round the points, as high as those at its edge."""
    box = upright_box(evidence, bottom)
    inset = (np.array(box.size[:2]) / 2 - np.abs(box.to_local(evidence.points)[:, :2])).min(axis=1)
    heights = np.sort(evidence.points[inset <= max(2 * WALL, inset.min()), 2])
    top = max(float(heights[len(heights) * 8 // 10]), bottom + 2 * WALL)
    centre = (*box.position[:2], (top + bottom) / 2)
    return Solid(
        Tray((box.size[0] - WALL, box.size[1] - WALL, top - bottom)), transform(centre, box.rotation)
    )


def tilted_boxes(evidence: Evidence, count: int) -> list[Solid]:
    """Boxes round the points in the orientations that put most of them on a face."""
    points = evidence.points
    apart = ((points[::3, None] - points) ** 2).sum(axis=2)
    patches = points[np.argsort(apart, axis=1)[:, : max(len(points) // 7, 8)]]
    patches -= patches.mean(axis=1, keepdims=True)
    normals = np.linalg.eigh(patches.transpose(0, 2, 1) @ patches)[1][..., 0]
    first, other = normals[np.random.default_rng(0).integers(len(normals), size=(2, 120))]
    second = cross(first, other + 1e-3)
    second /= np.linalg.norm(second, axis=1, keepdims=True)
    rotations = np.stack([first, second, cross(first, second)], axis=2)
    local = (points - evidence.eye) @ rotations
    low, high = local.min(axis=1), local.max(axis=1)
    depth_in = np.where((low + high > 0)[:, None], local - low[:, None], high[:, None] - local).min(axis=2)
    cost = depth_in.mean(axis=1) + 0.2 * (high - low).prod(axis=1) ** (1 / 3)
    return [
        Solid(
            Box(vec3(np.maximum(high[k] - low[k] - 2 * evidence.noise, _THINNEST))),
            transform(evidence.eye + rotations[k] @ (low[k] + high[k]) / 2, rotations[k]),
        )
        for k in np.argsort(cost)[:count]
    ]


def top_of(evidence: Evidence) -> float:
    """The height of the highest level, without the noise that lifts its highest point."""
    heights = np.sort(evidence.points[:, 2])
    highest = heights[heights > heights[-1 - len(heights) // 50] - 3 * evidence.noise]
    return float(highest[len(highest) // 2])


def circles_through(triples: Array) -> tuple[Array, Array]:
    """For triples of points (k, 3, 2): a, b and c of x² + y² = 2ax + 2by + c, and the radii."""
    terms = np.concatenate([2 * triples, np.ones((len(triples), 3, 1))], axis=2) + 1e-9 * np.eye(3)
    circles = np.linalg.solve(terms, (triples**2).sum(axis=2, keepdims=True))[..., 0]
    return circles, np.sqrt(np.maximum(circles[:, 2] + (circles[:, :2] ** 2).sum(axis=1), 1e-9))


def round_fit(points: Array) -> tuple[Array, float]:
    """Centre and radius of the circle or sphere through points (n, d)."""
    middle = points.mean(axis=0)
    offsets = points - middle
    squares = (offsets**2).sum(axis=1)
    centre = np.linalg.solve(offsets.T @ offsets + 1e-12 * np.eye(len(middle)), offsets.T @ squares / 2)
    return middle + centre, math.sqrt(float(centre @ centre + squares.mean()))
