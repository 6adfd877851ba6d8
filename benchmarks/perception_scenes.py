"""Tables of simple shapes that are hard to see, drawn from a seed."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from caprig.robot.objects.parts import COLORS

Entry = dict[str, Any]
Rng = np.random.Generator
SMALL = {"min": 0.025, "max": 0.06}
ANY_COLOR = list(COLORS)


def entry(name: str, shape: str, size: object, color: object = ANY_COLOR, **more: object) -> Entry:
    return {"name": name, "shape": shape, "size": size, "color": color, **more}


def mixed(rng: Rng) -> list[Entry]:
    return [
        entry("block", "box", [SMALL] * 3, count=4),
        entry("cylinder", "cylinder", [SMALL] * 3, count=2),
        entry("roller", "cylinder", [0.03, 0.03, 0.07], rpy=[math.pi / 2, 0, rng.uniform(-3, 3)]),
        entry("ball", "sphere", SMALL),
        entry("bowl", "bowl", [0.12, 0.12, 0.04]),
        entry("tray", "tray", [0.12, 0.16, 0.025]),
    ]


def stacks(rng: Rng) -> list[Entry]:
    entries = []
    for tower, colors in enumerate(rng.permutation(ANY_COLOR).reshape(4, 3).tolist()):
        for storey, color in enumerate(colors):
            below = {"on_top_of": f"block {tower}{storey - 1}"} if storey else {}
            entries.append(entry(f"block {tower}{storey}", "box", {"min": 0.03, "max": 0.05}, color, **below))
    return entries


def touching(rng: Rng, colors: object = ANY_COLOR) -> list[Entry]:
    entries = []
    for row, y in enumerate((-0.18, 0.0, 0.18)):
        yaw, along = rng.uniform(-3, 3), 0.0
        for place, size in enumerate(rng.permutation([0.028, 0.04, 0.052]).tolist()):
            offset, aside = along + size / 2 - 0.06, rng.uniform(-0.01, 0.01)
            c, s = math.cos(yaw), math.sin(yaw)
            position = [0.5 + c * offset - s * aside, y + s * offset + c * aside]
            entries.append(entry(f"block {row}{place}", "box", size, colors, position=position, yaw=yaw))
            along += size + 0.0005
    return entries


def contents(rng: Rng) -> list[Entry]:
    first, second = rng.choice(ANY_COLOR, 2).tolist()
    return [
        entry("bowl", "bowl", [0.16, 0.16, 0.04], first),
        entry("tray", "tray", [0.14, 0.2, 0.025], second),
        entry("alike block", "box", 0.035, first, on_top_of="bowl"),
        entry("alike cylinder", "cylinder", [0.03, 0.03, 0.05], second, on_top_of="tray"),
        entry("block", "box", {"min": 0.025, "max": 0.04}, count=2, on_top_of="tray"),
        entry("other bowl", "bowl", [0.14, 0.14, 0.04]),
        entry("cube", "box", 0.03, count=2, on_top_of="other bowl"),
    ]


def one_color(rng: Rng) -> list[Entry]:
    color = str(rng.choice(ANY_COLOR))
    return [
        entry("large block", "box", 0.055, color),
        entry("medium block", "box", 0.04, color, on_top_of="large block"),
        entry("small block", "box", 0.027, color, on_top_of="medium block"),
        entry("base block", "box", 0.055, color),
        entry("cylinder", "cylinder", [0.035, 0.035, 0.04], color, on_top_of="base block"),
    ]


def hidden(rng: Rng) -> list[Entry]:
    entries = []
    for index, y in enumerate((-0.17, 0.0, 0.17)):
        behind = [0.55 - 0.07 - rng.uniform(0.019, 0.03), y + rng.uniform(-0.02, 0.02)]
        entries.append(entry(f"bowl {index}", "bowl", [0.14, 0.14, 0.04], position=[0.55, y]))
        entries.append(entry(f"block {index}", "box", 0.025, position=behind, yaw=rng.uniform(-3, 3)))
    return entries


def tilted(rng: Rng) -> list[Entry]:
    return [
        entry(f"{shape} {y}", shape, size, position=[0.5, y], rpy=rng.uniform(-1, 1, 3).tolist(), fixed=True)
        for y, shape, size in (
            (-0.2, "box", 0.04),
            (-0.07, "box", [0.03, 0.06, 0.04]),
            (0.07, "box", 0.03),
            (0.2, "cylinder", [0.035, 0.035, 0.06]),
        )
    ]


SCENES: dict[str, Callable[[Rng], list[Entry]] | None] = {
    "default": None,
    "mixed shapes": mixed,
    "stacks": stacks,
    "touching": touching,
    "in containers": contents,
    "half hidden": hidden,
    "tilted": tilted,
    "one-colour stacks": one_color,
    "one-colour touching": lambda rng: touching(rng, str(rng.choice(ANY_COLOR))),
    "30 blocks": lambda rng: [entry("block", "box", {"min": 0.025, "max": 0.04}, count=30)],
}
