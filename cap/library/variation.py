"""A scene like the one that a skill was written in, with other names, colours, sizes and positions."""

import ast
from dataclasses import dataclass
from itertools import cycle

import numpy as np

from caprig.robot.objects.parts import COLORS, plain_words
from caprig.sim.scene.draws import Draw
from caprig.sim.scene.entry import SMALLEST, Entry
from caprig.sim.scene.scene import Scene

_PALETTE = [color for color in COLORS if color not in ("white", "black", "gray")]
"""The neutral ones would try perception more than the skill."""
_LOOSE, _FITTED, _BOWL = (0.85, 1.15), (0.88, 1.0), (0.95, 1.1)
"""Factors on sizes. A part that may have to fit into a tray or a drawer only shrinks."""
_EASY_GRASP, _SHIFT = 0.06, 0.04
_WIDEST_TWIN, _MOST_WITH_TWINS = 0.16, 8


@dataclass(frozen=True)
class Variation:
    scene: Scene
    entries: dict[str, Entry]
    """What has become of each entry, by its first name."""
    colors: dict[str, str]


def vary(scene: Scene, arguments: list[Entry], rng: np.random.Generator) -> Variation:
    """Objects that shared a colour still do. An argument that is alone of its kind may get a twin."""
    drawn = {entry.name: str(rng.choice(entry.colors)) for entry in scene.objects}
    colors = _other_colors(list(dict.fromkeys(drawn.values())), rng)
    colors |= {drawn[entry.name]: drawn[entry.name] for entry in scene.objects if _is_textured(entry)}
    has_fits = any(entry.shape == "tray" or entry.has_joints for entry in scene.objects)
    entries: dict[str, Entry] = {}
    for entry in scene.objects:
        changes = _named(entry, colors[drawn[entry.name]], list(entries.values()))
        entries[entry.name] = entry.model_copy(
            update=changes | _resized(entry, has_fits, rng) | _moved(entry)
        )
    names = {plain_words(name): entry.name for name, entry in entries.items()}
    for name, entry in entries.items():
        if entry.on_top_of:
            entries[name] = entry.model_copy(update={"on_top_of": names[plain_words(entry.on_top_of)]})
    objects, spare = (
        list(entries.values()),
        [color for color in _PALETTE if color not in {*colors, *colors.values()}],
    )
    for entry in (entries[one.name] for one in arguments):
        is_alone = sum(other.count.max for other in objects if other.kind == entry.kind) == 1
        has_room = sum(other.count.max for other in objects) < _MOST_WITH_TWINS
        is_free = (
            not (entry.on_top_of or entry.position) and max(e.max for e in entry.extents) <= _WIDEST_TWIN
        )
        can_differ = spare and not entry.has_joints and not _is_textured(entry)
        if is_alone and has_room and is_free and can_differ and rng.random() < 0.5:
            objects.append(entry.model_copy(update=_named(entry, spare.pop(), objects)))
    given = scene.given and _reworded(scene.given, colors | names)
    return Variation(Scene(objects=tuple(objects), given=given), entries, colors)


def _is_textured(entry: Entry) -> bool:
    """It looks the same whatever colour it is called."""
    return entry.asset is not None and not entry.asset.is_plain


def _other_colors(used: list[str], rng: np.random.Generator) -> dict[str, str]:
    """As far as the palette allows, none that the scene had, so that no name in it still means anything."""
    shuffled = [str(color) for color in rng.permutation(_PALETTE)]
    unused = [color for color in shuffled if color not in used]
    if len(unused) >= len(used):
        return dict(zip(used, unused, strict=False))
    choices = (
        shuffled if len(used) <= len(shuffled) else [str(color) for color in rng.permutation(list(COLORS))]
    )
    return dict(zip(used, cycle(choices)))


def _named(entry: Entry, color: str, others: list[Entry]) -> dict[str, object]:
    kind, taken = entry.part().kind, {other.name for other in others}
    names = (
        f"{color} {kind}{suffix}"
        for suffix in ("", *(f" {letter}{n}" for n in ("", 2, 3) for letter in "bcdefghjklmnpqrstuvwxyz"))
    )
    return {"name": next(name for name in names if name not in taken), "kind": kind, "color": (color,)}


def _resized(entry: Entry, has_fits: bool, rng: np.random.Generator) -> dict[str, object]:
    if entry.is_fixed or entry.shape == "tray" or len(entry.position or ()) == 3:
        return {}
    least, most = _BOWL if entry.shape == "bowl" else _FITTED if has_fits else _LOOSE
    if entry.shape != "bowl":
        most = min(most, max(1.0, _EASY_GRASP / min(extent.max for extent in entry.extents[:2])))
    if entry.asset:
        # Whatever went into a mesh's cavity must still fit.
        is_hollow = entry.part().sized(entry.part().largest).interior is not None
        least, most = (1.0, 1.0) if is_hollow else (least, min(most, 1.0))
    factor = 1.0 if entry.shape == "bowl" and entry.extents[0].min < 0.04 else float(rng.uniform(least, most))

    def scaled(length: float) -> float:
        return max(round(length * factor, 4), SMALLEST)

    sizes = (
        Draw(min=scaled(size.min), max=scaled(size.max), choices=tuple(map(scaled, size.choices)))
        for size in entry.size or entry.extents
    )
    if entry.asset and not entry.size:
        scale = entry.scale or Draw(min=1, max=1)
        factor = max(factor, SMALLEST / min(extent.min for extent in entry.extents))
        return {"scale": Draw(min=scale.min * factor, max=scale.max * factor)}
    return {"size": tuple(sizes)}


def _moved(entry: Entry) -> dict[str, object]:
    """What is loose goes anywhere. A fixture stays about where it was put, which is within reach."""
    if entry.position is None or entry.on_top_of:
        return {}
    if not (entry.is_fixed or len(entry.position) == 3):
        return {"position": None, "yaw": entry.yaw if entry.shape == "tray" else None}
    widened = [Draw(min=axis.min - _SHIFT, max=axis.max + _SHIFT) for axis in entry.position[:2]]
    return {"position": (*widened, *entry.position[2:])}


def _reworded(expression: str, words: dict[str, str]) -> str:
    tree = ast.parse(expression.strip(), mode="eval")
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = words.get(plain_words(node.value), node.value)
    return ast.unparse(tree)
