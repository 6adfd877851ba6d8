"""Cluttered tables, drawn from a seed: things apart, touching, stacked, nested and flat."""

import math

import clutter_things as things
import cv2
import numpy as np

from caprig.robot.geometry.transforms import rotation_z

FAMILIES = ("apart", "touching", "stacked", "nested", "flat", "blocks")


def outline(thing):
    return cv2.convexHull(np.float32(thing.points()[:, :2] * 1000))


def collides(thing, others):
    own = outline(thing)
    return any(cv2.intersectConvexConvex(own, other)[0] > 0 for other in others)


def drawn(rng, makers):
    """Turned at random, with its middle over the origin and its underside at z = 0."""
    thing = makers[rng.integers(len(makers))](rng)
    if thing.kind in ("can", "bottle") and rng.random() < 0.12:
        thing.rotation, thing.flat_top = things.LYING, False
    thing.rotation = rotation_z(rng.uniform(-math.pi, math.pi)) @ thing.rotation
    low, high = thing.points().min(axis=0), thing.points().max(axis=0)
    thing.position = -np.array([*(low + high)[:2] / 2, low[2]])
    return thing


def radius(thing):
    return cv2.minEnclosingCircle(outline(thing))[1] / 1000


def set_down(rng, thing, table, centre, spread, touching):
    """Puts it on a free spot and, if `touching`, slides it up to a neighbour. False if there is no room."""
    others, start = [outline(other) for other in table], thing.position
    for _ in range(30):
        thing.position = start + np.append(centre + rng.uniform(-1, 1, 2) * spread, 0)
        if not collides(thing, others):
            break
    else:
        return False
    if touching and table:
        way = (table[rng.integers(len(table))].position - thing.position) * (1, 1, 0)
        step = way / np.linalg.norm(way) * 0.003
        for _ in range(200):
            thing.position = thing.position + step
            if collides(thing, others):
                break
        thing.position = thing.position - step
    return True


def load_for(rng, table, index, makers):
    """Something that stands on or in that thing, or None."""
    base = table[index]
    if not base.flat_top and not base.floor:
        return None
    middle = np.array(cv2.minAreaRect(outline(base))[0]) / 1000 if base.flat_top else base.position[:2]
    for _ in range(20):
        load = drawn(rng, makers)
        if load.kind == "marker" and base.floor:
            load.rotation, load.position = np.eye(3), np.zeros(3)
        top = base.points()[:, 2].max()
        if base.flat_top and radius(load) < 1.25 * radius(base) and top + load.points()[:, 2].max() < 0.27:
            load.position += (*middle + rng.uniform(-0.15, 0.15, 2) * radius(base), top)
            load.on = index
            return load
        # Bowls and cups sink into a wider one of their kind.
        nests = (
            base.floor
            and load.kind == base.kind
            and len(load.parts) == 1
            and radius(load) < base.parts[0].profile[5][0] - 0.006
        )
        if base.floor and (radius(load) < base.floor[0] or nests):
            room = max(base.floor[0] - radius(load), 0) * 0.7
            load.position += (*middle + rng.uniform(-room, room, 2), base.floor[1] + 0.012 * nests)
            load.inside = index
            return load if load.points()[:, 2].max() > top - 0.02 else None
    return None


def table_of(rng, family, centre, spread):
    """Things within `spread` of the point `centre` of the table."""
    special = {
        "stacked": (things.can, things.tin, things.carton, things.block, things.slab),
        "nested": (things.bowl, things.bowl, things.bowl, things.mug, things.plate),
        "flat": things.FLAT,
        "blocks": (things.cube, things.cube, things.bowl),
    }.get(family, things.STANDING)
    usual = (things.cube,) if family == "blocks" else (*things.STANDING, things.marker)
    table = []
    for count in range(rng.integers(5, 10)):
        thing = drawn(rng, special if count < 3 else usual)
        touching = rng.random() < {"apart": 0.0, "touching": 0.9}.get(family, 0.3)
        if set_down(rng, thing, table, centre, spread, touching):
            table.append(thing)
    if family in ("stacked", "nested", "blocks"):
        for index in range(min(len(table), 4)):
            load = load_for(rng, table, index, usual)
            if load and not collides(load, [outline(other) for other in table if other is not table[index]]):
                table.append(load)
    return table
