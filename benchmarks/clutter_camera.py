"""A cluttered table as a RealSense camera records it, with the truth about every pixel."""

import math
from dataclasses import dataclass

import cv2
import mujoco
import numpy as np
from clutter_scenes import FAMILIES, table_of
from clutter_things import TEXELS, any_color

from caprig.robot.geometry.camera import Frame, Intrinsics, pixel_rays
from caprig.robot.geometry.transforms import quaternion, rotation_from_vector

CAMERA = Intrinsics(640, 480, 612.9, 613.2, 322.5, 248.2)
SHAPE = (CAMERA.height, CAMERA.width)
BASELINE = 0.055
TABLES = ((0.42, 0.33, 0.26), (0.62, 0.48, 0.36), (0.22, 0.2, 0.19), (0.75, 0.74, 0.7), (0.4, 0.42, 0.45))


@dataclass(frozen=True)
class Shot:
    family: str
    frame: Frame
    owners: np.ndarray
    """For each pixel, the index of the thing that it shows, or -1."""
    things: list


def cast(model, data, eye, rays, skipped_body=-1):
    """For rays (n, 3): the geom that each hits (-1 for none), how many ray lengths away, and its normal."""
    count = len(rays)
    geoms, depths, normals = np.empty(count, np.int32), np.empty(count), np.zeros((count, 3))
    found = geoms, depths, normals.ravel()
    mujoco.mj_multiRay(model, data, eye, rays.ravel(), None, True, skipped_body, *found, count, 4.0)
    return geoms, depths, normals


def shot(seed):
    rng, family = np.random.default_rng(seed), FAMILIES[seed % len(FAMILIES)]
    pitch, distance = math.radians(rng.uniform(27, 58)), rng.uniform(0.58, 1.0)
    eye = distance * np.array([-math.cos(pitch), 0, math.sin(pitch)]) + (0, 0, 0.03)
    s, c = math.sin(pitch), math.cos(pitch)
    R_table_camera = np.array([[0, -s, c], [-1, 0, 0], [0, -c, -s]]) @ rotation_from_vector(
        rng.normal(0, 0.04, 3)
    )
    things = table_of(rng, family, np.zeros(2), distance * np.array([0.2, 0.29]))
    parts = [(index, thing, part) for index, thing in enumerate(things) for part in thing.parts]
    model = model_of(parts, rng.uniform(0.38, 0.6, 2))
    data = mujoco.MjData(model)
    mujoco.mj_kinematics(model, data)
    rays = pixel_rays(CAMERA).reshape(-1, 3) @ R_table_camera.T
    geoms, depth, normals = cast(model, data, eye, rays)
    points = eye + rays * depth[:, None]
    normals *= -np.sign(np.einsum("ij,ij->i", normals, rays))[:, None]

    def hidden_from(source):
        """Worked out at half the resolution."""
        few = points.reshape(*SHAPE, 3)[::2, ::2].reshape(-1, 3)
        reach = cast(model, data, source, few - source)[1].reshape(SHAPE[0] // 2, -1)
        return cv2.resize(np.float32((reach > 0) & (reach < 0.992)), SHAPE[::-1])

    albedo = table_colors(rng, points)
    albedo[geoms == 1] = any_color(rng) * 0.6
    mottle = (
        0.15 * waves(rng, 14)[..., None] + 0.05 * np.dstack([waves(rng, 25) for _ in range(3)])
    ).reshape(-1, 3)
    for geom, (_, thing, part) in enumerate(parts, start=2):
        own, rotation = geoms == geom, thing.rotation @ part.rotation
        local = (points[own] - thing.position - thing.rotation @ part.offset) @ rotation
        albedo[own] = painted(part, local, normals[own] @ rotation)
        albedo[own] *= 1 + mottle[own] * rng.uniform(0, 0.9) ** 2
    # A varnished table mirrors what stands on it.
    few = rays.reshape(*SHAPE, 3)[::4, ::4].reshape(-1, 3) * (1, 1, -1)
    mirrored = cast(model, data, eye * (1, 1, -1), few, model.body("room").id)[0]
    tints = np.float32(
        [(0, 0, 0), (0, 0, 0), *(part.skin.mean(axis=(0, 1)) - 1.2 for *_, part in parts), (0, 0, 0)]
    )
    sheen = cv2.resize(
        cv2.GaussianBlur(tints[mirrored].reshape(SHAPE[0] // 4, -1, 3), (0, 0), 1), SHAPE[::-1]
    )
    albedo[geoms == 0] *= 1 + sheen.reshape(-1, 3)[geoms == 0] * rng.uniform(0, 0.75) ** 2
    lamp = np.array([*rng.uniform(-0.9, 0.7, 2), 1.6])
    color = photographed(rng, albedo, normals, rays, lamp, hidden_from(lamp))
    shadowed = hidden_from(eye + BASELINE * R_table_camera[:, 0]) > 0.5
    measured = matched(
        rng, np.float32(np.where(geoms < 0, 4.0, depth)).reshape(SHAPE), shadowed, geoms.reshape(SHAPE) > 1
    )
    owners = np.array([-1, -1, *(index for index, _, _ in parts), -1])[geoms].reshape(SHAPE)
    return Shot(family, Frame(color, measured, CAMERA), owners, things)


def model_of(parts, half_table):
    spec = mujoco.MjSpec()
    room = spec.worldbody.add_body(name="room")
    room.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=[*half_table, 0.01], pos=[0, 0, -0.01])
    room.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1], pos=[0, 0, -0.7])
    load = spec.worldbody.add_body()
    for number, (_, thing, part) in enumerate(parts):
        mesh = spec.add_mesh(
            name=str(number), uservert=part.vertices().ravel(), userface=part.faces().ravel()
        )
        mesh.inertia = mujoco.mjtMeshInertia.mjMESH_INERTIA_SHELL
        load.add_geom(
            type=mujoco.mjtGeom.mjGEOM_MESH,
            meshname=mesh.name,
            pos=thing.position + thing.rotation @ part.offset,
            quat=np.roll(quaternion(thing.rotation @ part.rotation), 1),
            contype=0,
            conaffinity=0,
        )
    return spec.compile()


def painted(part, points, normals):
    radius, height = np.max(part.profile, axis=0)
    flat = points[:, :2] / (radius, radius * part.flattening)

    def texels(image, down, across):
        return image[tuple(np.clip(np.int32(share * TEXELS), 0, TEXELS - 1) for share in (down, across))]

    side = texels(part.skin, points[:, 2] / height, np.arctan2(flat[:, 1], flat[:, 0]) / math.pi % 1)
    if part.ends is None:
        return side
    on_end = (np.abs(normals[:, 2]) > 0.95) | (np.einsum("ij,ij->i", normals[:, :2], points[:, :2]) < 0)
    return np.where(on_end[:, None], texels(part.ends, *(flat.T / 2 + 0.5)), side)


def waves(rng, length):
    """Smooth noise over the image, with a deviation of 1, that changes within `length` pixels."""
    coarse = rng.standard_normal((int(SHAPE[0] / length) + 2, int(SHAPE[1] / length) + 2), np.float32)
    return cv2.resize(coarse, SHAPE[::-1], interpolation=cv2.INTER_CUBIC) / 0.85


def table_colors(rng, points):
    """Wood, with grain and the seams between planks, or a plain top."""
    turn = rng.uniform(0, math.pi)
    across = points[:, :2] @ (math.cos(turn), math.sin(turn))
    grain = np.interp(across + 0.003 * waves(rng, 60).ravel(), np.linspace(-1, 1, 500), rng.normal(0, 1, 500))
    shade = 1 + rng.uniform(0, 0.08) * grain + rng.uniform(0.01, 0.08) * waves(rng, 90).ravel()
    shade[(across % 0.23 < 0.003) & (rng.random() < 0.4)] *= 0.5
    return np.float32(shade[:, None] * TABLES[rng.integers(len(TABLES))])


def photographed(rng, albedo, normals, rays, lamp, shadow):
    towards = lamp / np.linalg.norm(lamp)
    lit = 1 - cv2.GaussianBlur(shadow, (0, 0), rng.uniform(1.5, 6)).ravel()
    light = (
        rng.uniform(0.35, 0.6)
        + 0.15 * normals[:, 2]
        + rng.uniform(0.2, 0.5) * lit * (normals @ towards).clip(0)
    )
    halfway = towards - rays / np.linalg.norm(rays, axis=1, keepdims=True)
    glint = (np.einsum("ij,ij->i", normals, halfway) / np.linalg.norm(halfway, axis=1)).clip(0) ** 60
    color = (albedo * light[:, None] + (rng.uniform(0, 0.4) * glint * lit)[:, None]) * rng.normal(1, 0.05, 3)
    color = np.float32(color.reshape(*SHAPE, 3) * rng.uniform(180, 340)).clip(0, 255)
    # The camera sends colour at a lower resolution than brightness.
    gray = color.mean(axis=2, keepdims=True)
    color = cv2.GaussianBlur(color - gray, (0, 0), 1.3) + cv2.GaussianBlur(gray, (0, 0), 0.7)[..., None]
    color += np.dstack([waves(rng, 2) for _ in range(3)]) * rng.uniform(0.8, 2.5)
    return np.uint8(color.clip(0, 255))


def matched(rng, depth, shadowed, glossy):
    """Stereo matching fattens near things, rounds creases, ramps over small steps and loses large ones."""
    rows, columns = np.indices(SHAPE, np.float32)
    ragged, shift = rng.uniform(0.6, 1.7), np.float32(rng.normal(0, 1.2, 2))
    warp = (columns + shift[0] + ragged * waves(rng, 7), rows + shift[1] + ragged * waves(rng, 7))
    # In places a matching window bridges a narrow gap, or passes over a thin or a low thing.
    for operation, deepest in ((cv2.MORPH_OPEN, 0.12), (cv2.MORPH_CLOSE, 0.035)):
        evened = cv2.morphologyEx(depth, operation, np.ones((rng.choice([7, 13, 21]),) * 2, np.uint8))
        share = (waves(rng, 30) * 0.35 + rng.uniform(0, 0.8)).clip(0, 1 if deepest > 0.1 else 0.8)
        depth = depth + (evened - depth) * share * (np.abs(evened - depth) < deepest)
    fattened = cv2.erode(
        depth, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(rng.choice([3, 5, 7, 9])),) * 2)
    )
    depth = cv2.remap(
        np.float32(np.where(depth - fattened > 0.03, fattened, depth)),
        *warp,
        cv2.INTER_NEAREST,
        None,
        cv2.BORDER_REPLICATE,
    )
    depth, reach, blur = cv2.medianBlur(depth, 5), rng.uniform(0.015, 0.04), rng.uniform(2, 4)
    for _ in range(rng.integers(1, 4)):
        depth = cv2.bilateralFilter(depth, 11, reach, blur)
    step = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    lost = (step > 0.04 + 0.02 * waves(rng, 6).clip(-1)) & (waves(rng, 9) > -0.4)
    lost |= cv2.remap(np.uint8(shadowed), *warp, cv2.INTER_NEAREST) * (waves(rng, 14) > -1.2) > 0
    lost |= (waves(rng, 10) > np.where(glossy, rng.uniform(1.6, 3.5), 3.3)) | (columns < rng.uniform(20, 50))
    depth += (
        rng.uniform(0.002, 0.0075)
        * depth**2
        * (1 + glossy * rng.uniform(0, 0.8))
        * (0.75 * waves(rng, 11) + 0.5 * waves(rng, 40) + 0.2 * waves(rng, 3))
    )
    return np.float32(np.where(lost | (depth > 3), 0, depth).round(3))
