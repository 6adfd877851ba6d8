"""Household-like things, drawn from a seed: their shapes, colours and print."""

import colorsys
import math
from dataclasses import dataclass, field

import cv2
import numpy as np

from caprig.robot.geometry.transforms import rotation_z

TEXELS = 128
SECTORS = 28
LYING = np.array([[0.0, 0, 1], [0, 1, 0], [-1, 0, 0]])


@dataclass
class Lathe:
    """A profile of (radius, height) pairs turned about z, then squared and flattened."""

    profile: list
    skin: np.ndarray
    """The sides' colours (TEXELS, TEXELS, 3), by height and angle."""
    ends: np.ndarray | None = None
    """Those of the faces across z, or of the inside."""
    flattening: float = 1.0
    squareness: float = 2.0
    offset: tuple = (0.0, 0.0, 0.0)
    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))

    def vertices(self):
        angles = (np.arange(SECTORS) + 0.5) * 2 * math.pi / SECTORS
        ring = np.column_stack([np.cos(angles), np.sin(angles)])
        ring *= (1, self.flattening) / (np.abs(ring) ** self.squareness).sum(1, keepdims=True) ** (
            1 / self.squareness
        )
        return np.vstack(
            [np.column_stack([ring * max(r, 1e-4), np.full(SECTORS, z)]) for r, z in self.profile]
        )

    def faces(self):
        a = np.arange((len(self.profile) - 1) * SECTORS)
        b = a - a % SECTORS + (a + 1) % SECTORS
        return np.vstack(
            [np.column_stack([a, b, b + SECTORS]), np.column_stack([a, b + SECTORS, a + SECTORS])]
        )


@dataclass
class Thing:
    kind: str
    parts: list
    flat_top: bool = False
    floor: tuple | None = None
    """A container's inner radius and the height of its floor."""
    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))
    position: np.ndarray = field(default_factory=lambda: np.zeros(3))
    on: int | None = None
    inside: int | None = None

    def points(self):
        own = np.vstack([part.vertices() @ part.rotation.T + part.offset for part in self.parts])
        return own @ self.rotation.T + self.position


def any_color(rng):
    kind = rng.random()
    if kind < 0.32:
        return rng.choice([0.07, 0.12, 0.5, 0.85, 0.9]) * rng.uniform(0.93, 1.07, 3)
    hue = (rng.choice([0, 0, 25, 50, 50, 120, 165, 215, 225, 300]) + rng.normal(0, 9)) / 360 % 1
    return np.array(colorsys.hsv_to_rgb(hue, rng.uniform(0.45, 0.92), rng.uniform(0.25, 0.95)))


def plain(color):
    return np.broadcast_to(np.float32(color), (TEXELS, TEXELS, 3)).copy()


def printed(rng, ground, low=0.0, high=1.0):
    """Bands, pictures and lettering on the `ground` colour, between two shares of the height."""
    inks = [ground, *(any_color(rng) for _ in range(3)), np.full(3, 0.88)]
    label = np.uint8(plain(inks[rng.integers(2)]).clip(0, 1) * 255)

    def ink():
        return (inks[rng.integers(len(inks))].clip(0, 1) * 255).tolist()

    for _ in range(rng.integers(3)):
        start = rng.integers(-20, TEXELS)
        label[max(start, 0) : max(start + rng.integers(8, 64), 0)] = ink()
    for _ in range(rng.integers(2, 9)):
        centre, axes = rng.integers(TEXELS, size=2).tolist(), rng.integers(3, (14, 26)).tolist()
        cv2.ellipse(label, centre, axes, 0, 0, 360, ink(), cv2.FILLED)
    for _ in range(rng.integers(2, 9)):
        word = "".join(rng.choice(list("ABEGHKMORSZ"), 7))
        cv2.putText(label, word, rng.integers(-20, TEXELS, 2).tolist(), 0, rng.uniform(0.2, 0.6), ink(), 1)
    for _ in range(rng.integers(3)):
        down, across, height, width = *rng.integers(TEXELS - 30, size=2), *rng.integers(10, 30, 2)
        picture = np.uint8((any_color(rng) + rng.normal(0, 0.22, (6, 6, 1))).clip(0, 1) * 255)
        label[down : down + height, across : across + width] = cv2.resize(picture, (width, height))
    skin, rows = plain(ground), slice(int(low * TEXELS), int(high * TEXELS))
    skin[rows] = label[rows] / 255
    return skin


def lid(rng):
    """Stamped metal, or plastic."""
    if rng.random() < 0.35:
        return plain(any_color(rng))
    radius = np.hypot(*(np.indices((TEXELS, TEXELS)) - TEXELS / 2))
    metal = np.array([(0.6, 0.62, 0.65), (0.6, 0.52, 0.3)][rng.random() < 0.3]) * rng.uniform(0.7, 1.2)
    return np.float32((1 + rng.uniform(0, 0.45) * np.sin(radius / rng.uniform(1.5, 4)))[..., None] * metal)


def prism(radius, height, skin, ends=None, **more):
    return Lathe([(0, 0), (radius, 0), (radius, height), (0, height)], skin, ends, **more)


def cuboid(size, skin, ends=None, squareness=40, **more):
    return prism(
        size[0] / 2, size[2], skin, ends, flattening=size[1] / size[0], squareness=squareness, **more
    )


def vessel(rng, foot, rim, height, bulge):
    wall = [(foot + (rim - foot) * t**bulge, height * t) for t in (0, 0.12, 0.3, 0.6, 1)]
    inner = [(r - 0.004, max(z, 0.005)) for r, z in reversed(wall)]
    color = any_color(rng)
    skin = printed(rng, color, 0.2, 0.85) if rng.random() < 0.15 else plain(color)
    return Lathe(
        [(0, 0), *wall, *inner, (0, 0.005)], skin, plain(np.full(3, 0.85) if rng.random() < 0.12 else color)
    )


def can(rng):
    radius = rng.uniform(0.018, 0.053)
    height = rng.uniform(0.035, 0.12) if rng.random() < 0.85 else radius * rng.uniform(3, 4.2)
    parts = [prism(radius, height, printed(rng, any_color(rng)), top := lid(rng))]
    if rng.random() < 0.35:
        parts.append(
            prism(radius + 0.002, rng.uniform(0.005, 0.02), plain(top[0, 0]), top, offset=(0, 0, height))
        )
    return Thing("can", parts, True)


def tin(rng):
    size = rng.uniform((0.08, 0.045, 0.03), (0.11, 0.07, 0.085))
    return Thing("tin", [cuboid(size, printed(rng, any_color(rng)), lid(rng), squareness=5)], True)


def carton(rng):
    size, color = rng.uniform((0.07, 0.03, 0.08), (0.17, 0.07, 0.22)), any_color(rng)
    size = size[[0, 2, 1]] if rng.random() < 0.35 else size
    return Thing("carton", [cuboid(size, printed(rng, color), printed(rng, color))], True)


def block(rng):
    return Thing("block", [cuboid(rng.uniform(0.03, (0.12, 0.06, 0.06)), plain(any_color(rng)))], True)


def bottle(rng):
    radius, height, color = rng.uniform(0.028, 0.05), rng.uniform(0.11, 0.21), any_color(rng)
    neck = rng.uniform(0.012, 0.02)
    profile = [
        (0, 0),
        (radius, 0),
        (radius, 0.7 * height),
        (0.8 * radius, 0.87 * height),
        (neck, height),
        (0, height),
    ]
    body = Lathe(profile, printed(rng, color, 0.15, 0.7), flattening=rng.choice([0.6, 1.0]))
    cap = plain(color if rng.random() < 0.4 else any_color(rng))
    return Thing("bottle", [body, prism(neck, rng.uniform(0.012, 0.03), cap, offset=(0, 0, height))])


def bowl(rng):
    rim = rng.uniform(0.06, 0.09)
    part = vessel(rng, 0.45 * rim, rim, rng.uniform(0.035, 0.075), 0.55)
    return Thing("bowl", [part], floor=(0.5 * rim, 0.005))


def plate(rng):
    rim = rng.uniform(0.08, 0.12)
    return Thing(
        "plate", [vessel(rng, 0.65 * rim, rim, rng.uniform(0.016, 0.025), 1)], floor=(0.62 * rim, 0.005)
    )


def mug(rng):
    rim, height = rng.uniform(0.035, 0.047), rng.uniform(0.065, 0.115)
    parts = [vessel(rng, rim * rng.uniform(0.7, 1), rim, height, 1)]
    if rng.random() < 0.65:
        skin = plain(parts[0].skin[0, 0])
        parts.append(prism(0.006, 0.5 * height, skin, offset=(rim + 0.024, 0, 0.3 * height)))
        parts += [
            prism(0.006, 0.034, skin, offset=(rim + 0.028, 0, z * height), rotation=LYING.T)
            for z in (0.3, 0.8)
        ]
    return Thing("mug", parts, floor=(0.6 * rim, 0.005))


def fruit(rng):
    radius, length = rng.uniform(0.022, 0.042), rng.uniform(0.85, 1.15)
    profile = [
        (radius * math.sin(a), radius * length * (1 - math.cos(a))) for a in np.linspace(0, math.pi, 11)
    ]
    blush = cv2.resize(np.float32(rng.normal(1, 0.1, (4, 4, 3))), (TEXELS, TEXELS))
    return Thing("fruit", [Lathe(profile, plain(any_color(rng)) * blush)])


def drill(rng):
    color, grip = plain(any_color(rng)), plain(np.full(3, 0.08))
    parts = [
        cuboid((0.085, 0.05, 0.04), color, squareness=5),
        prism(0.018, 0.1, grip if rng.random() < 0.6 else color, offset=(-0.015, 0, 0.035)),
        prism(0.026, 0.11, printed(rng, color[0, 0], 0.3, 0.7), offset=(-0.06, 0, 0.15), rotation=LYING),
        prism(0.018, 0.04, grip, offset=(0.05, 0, 0.15), rotation=LYING),
    ]
    return Thing(
        "drill",
        parts,
        rotation=rotation_z(1) @ LYING @ rotation_z(math.pi / 2) if rng.random() < 0.5 else np.eye(3),
    )


def cube(rng):
    width, skin = rng.uniform(0.027, 0.055), plain(any_color(rng))
    return Thing("cube", [prism(width / 2, width, skin, squareness=40 if rng.random() < 0.8 else 2)], True)


def toy(rng):
    """A body with knobs or limbs, mostly of one colour."""
    size, skin = rng.uniform((0.06, 0.025, 0.02), (0.16, 0.06, 0.045)), plain(any_color(rng))
    parts = [cuboid(size, skin, squareness=rng.choice([2, 4, 40]))]
    for x in np.linspace(-0.33, 0.33, rng.integers(1, 4)) * size[0]:
        turn = rotation_z(rng.uniform(0.8, 2.3)) @ LYING if rng.random() < 0.4 else np.eye(3)
        own, length = skin if rng.random() < 0.85 else plain(any_color(rng)), rng.uniform(0.6, 1.3) * size[2]
        parts.append(
            prism(0.4 * size[1:].min(), length + 0.01, own, offset=(x, 0, size[2] / 2), rotation=turn)
        )
    return Thing("toy", parts)


def marker(rng):
    radius, cap = rng.uniform(0.008, 0.012), plain(any_color(rng))
    barrel = prism(radius, 0.085, printed(rng, any_color(rng)))
    return Thing(
        "marker",
        [barrel, prism(radius + 0.001, 0.04, cap, offset=(0, 0, 0.085))],
        rotation=LYING if rng.random() < 0.75 else np.eye(3),
    )


def slab(rng):
    """A book, a phone or a pack of cards."""
    size, color = rng.uniform((0.08, 0.055, 0.006), (0.2, 0.13, 0.022)), any_color(rng)
    cover = printed(rng, color) if rng.random() < 0.7 else plain(color)
    return Thing(
        "slab", [cuboid(size, plain(color if rng.random() < 0.6 else np.full(3, 0.85)), cover)], True
    )


STANDING = (can, can, tin, carton, carton, block, bottle, bowl, mug, mug, fruit, toy, drill)
FLAT = (marker, marker, slab, slab, plate)
