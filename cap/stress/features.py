"""The quantities of a layout that a program may be sensitive to."""

import math
from itertools import combinations

from caprig.robot.geometry.transforms import wrap
from caprig.robot.objects.assembly import Assembly
from caprig.sim.scene.layout import Layout

Feature = tuple[tuple[str, ...], str]
"""The objects that it is about, and what it measures. Each object goes by its place in the scene."""
_MOST_OBJECTS = 8
"""Pairs of more would swamp the rest."""


def features_of(layout: Layout) -> dict[Feature, float]:
    sensing, bodies = layout.sensing, layout.objects
    found: dict[Feature, float] = {
        ((), "count"): len(bodies),
        ((), "camera latency"): sensing.latency,
        ((), "camera error"): math.hypot(*sensing.camera_shift),
    }
    names = [str(index) for index in range(len(bodies))]
    for name, body in zip(names, bodies, strict=True):
        solid = body.solid
        gaps = (math.dist(solid.position, o.solid.position) - o.solid.radius for o in bodies if o is not body)
        own = {
            "x": solid.position[0],
            "y": solid.position[1],
            "turn": 0.0 if solid.is_round else wrap(solid.yaw, math.pi / 2),
            "width": max(solid.size[:2]),
            "height": solid.top - solid.bottom,
            "mass": body.mass,
            "friction": body.friction,
            "room": min(gaps, default=0.0),
        }
        if isinstance(solid.model, Assembly):
            opening = max(solid.model.values, key=abs)
            own |= {"heading": solid.yaw, "opening": abs(opening), "resistance": body.resistance}
        found |= {((name,), what): float(value) for what, value in own.items()}
    for (a, first), (b, second) in combinations(list(zip(names, bodies, strict=True))[:_MOST_OBJECTS], 2):
        found[(a, b), "distance"] = math.dist(first.solid.position, second.solid.position)
        found[(a, b), "size ratio"] = first.solid.radius / second.solid.radius
    return found
