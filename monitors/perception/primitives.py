"""The simple shape, of any size, that best explains a segment."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from caprig.monitors.perception.fitting.climbing import climb
from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.fitting.hypothesis import Hypothesis, solid_of
from caprig.monitors.perception.fitting.joints import articulated, search_for
from caprig.monitors.perception.fitting.proposals import Segment
from caprig.monitors.perception.fitting.refinement import FREE, limits_for, moves_for, refined, stride_for
from caprig.monitors.perception.fitting.shading import true_to_its_shading
from caprig.monitors.perception.fitting.surfaces import surface_of
from caprig.monitors.perception.regions import heading_of
from caprig.robot.geometry.transforms import Array, Vec3, rotation_from_vector, rotation_z, transform, vec3
from caprig.robot.objects.cabinet import SMALLEST_CABINET
from caprig.robot.objects.footprint import depth_within, footprint
from caprig.robot.objects.parts import Part
from caprig.robot.objects.shapes import SHAPES

_LARGEST = (0.6, 0.6, 0.6)
_SMALLEST: dict[str, Vec3] = {
    "bowl": (0.05, 0.05, 0.016),
    "tray": (0.05, 0.05, 0.014),
    "drawer": SMALLEST_CABINET,
}
_ANY = {
    shape: Part(model.kind, model.kind, shape, _SMALLEST.get(shape, (0.008, 0.008, 0.003)), _LARGEST, ())
    for shape, model in SHAPES.items()
}
_DRAWER = replace(_ANY["drawer"], fixed_up=(0.0, 0.0, 1.0))
_CUBE = replace(_ANY["box"], smallest=(0.008,) * 3, is_uniform=True)
_PRIORS = {_CUBE: 1.03, _ANY["sphere"]: 1.03, _ANY["cylinder"]: 1.02, _ANY["box"]: 1.0}
_OTHER_PRIOR = 0.99
"""A shape with more free sizes always gains a little more, by following the noise."""
_UNSTABLE = 0.7
_UNIT = {shape: SHAPES[shape]((0.05,) * 3) for shape in ("box", "cylinder", "sphere")}
"""These look the same at any size, so one surface serves all their searches."""
_LYING = rotation_from_vector((0.0, math.pi / 2, 0.0))
_YAWS = np.radians([0, 30, 60])
_TIPS = 0.5 * np.array([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])
_COARSE_PIXELS, _COARSE_SLACK = 260, 0.002
_WORTH_FINISHING = 0.85
"""As a share of the best coarse gain."""
_TOP_FACE = 0.008
_TRIMMED = (3, 97)


@dataclass(frozen=True, eq=False)
class _Fit:
    hypothesis: Hypothesis
    rest: float
    gain: float = 0.0


def best_primitive(
    segment: Segment, tone: Vec3 | None, finished: int, least_gain: float, floor: float | None = None
) -> Hypothesis | None:
    """Of the `finished` most promising shapes, if their first fit gains enough. It stands level.

    `tone` is None for any colour. Without a `floor`, it may be in the air.
    """
    explanation, best = segment.explanation, dict[tuple[Part, bool], _Fit]()
    for start in _starts(segment, tone, floor):
        fit = _coarsely(segment, start)
        kind = fit.hypothesis.part, fit.hypothesis.solid.is_round
        best[kind] = max(best.get(kind, fit), fit, key=lambda one: one.gain)
    fits = sorted(best.values(), key=lambda one: -one.gain * _prior(segment, one.hypothesis))[:finished]
    least = max(_WORTH_FINISHING * fits[0].gain, least_gain)
    step = 1.5 * explanation.pitch_at(segment.points[0]) * stride_for(explanation, fits[0].hypothesis.solid)
    options = [
        refined(explanation, fit.hypothesis, step, fit.rest, resize=True)[0]
        for fit in fits
        if fit.gain > least
    ]
    if tone:
        options += [
            *_drawers(segment, tone, least),
            *(d for box in options for d in _as_cabinet(explanation, box)),
        ]
    return max(options, key=lambda one: _score(segment, one), default=None)


def tilted_box(segment: Segment, tone: Vec3) -> Hypothesis:
    """The best box in any attitude, as when it leans on something."""
    explanation, middle = segment.explanation, segment.points.mean(axis=0)
    # A cube shows about one and a half of its faces, and its centre is behind them.
    side = math.sqrt(len(segment.pixels) / 1.5) * explanation.pitch_at(middle)
    centre = middle + side / 3 * (middle - explanation.eye) / math.dist(middle, explanation.eye)
    turns = (rotation_from_vector(tip) @ rotation_z(yaw) for tip in _TIPS for yaw in (0, math.pi / 4))
    solids = (solid_of(_ANY["box"], (side,) * 3, transform(centre, turn)) for turn in turns)
    fits = (
        _coarsely(segment, _Fit(Hypothesis(_ANY["box"], solid, tone), FREE), tilt=True) for solid in solids
    )
    best = max(fits, key=lambda fit: fit.gain).hypothesis
    return refined(explanation, best, 2 * explanation.pitch_at(middle), tilt=True, resize=True)[0]


def _score(segment: Segment, hypothesis: Hypothesis) -> float:
    shading = true_to_its_shading(segment.explanation, hypothesis, segment.pixels)
    return segment.explanation.sight(hypothesis).merit * _prior(segment, hypothesis) * shading


def _prior(segment: Segment, hypothesis: Hypothesis) -> float:
    solid = hypothesis.solid
    drops_its_load = any(depth_within(footprint(solid), load.position[:2]) < 0 for load in segment.loads)
    return _PRIORS.get(hypothesis.part, _OTHER_PRIOR) * (_UNSTABLE if drops_its_load else 1.0)


def _drawers(segment: Segment, tone: Vec3, least_gain: float) -> list[Hypothesis]:
    width = float(np.ptp(segment.points[:, :2], axis=0).min())
    if width < min(SMALLEST_CABINET[:2]) or segment.top < SMALLEST_CABINET[2]:
        return []
    search = search_for(segment, _DRAWER, tone)
    if search.promise < _WORTH_FINISHING * least_gain:
        return []
    return [fit for fit, _ in search.fits()]


def _as_cabinet(explanation: Explanation, box: Hypothesis) -> list[Hypothesis]:
    """With a handle on one of its sides, if that explains more."""
    solid, (x, y, z) = box.solid, box.solid.size
    if box.part is not _ANY["box"] or min(x, y) < max(SMALLEST_CABINET[:2]) or z < SMALLEST_CABINET[2]:
        return []
    poses = (solid.T_base_solid @ transform(rotation=rotation_z(k * math.pi / 2)) for k in range(4))
    drawers = (
        Hypothesis(_DRAWER, solid_of(_DRAWER, size, T), box.tone)
        for size, T in zip([(x, y, z), (y, x, z)] * 2, poses, strict=True)
    )
    best = max(drawers, key=lambda one: explanation.sight(one).gain)
    is_better = explanation.sight(best).gain > explanation.sight(box).gain
    return [articulated(explanation, best)[0]] if is_better else []


def _coarsely(segment: Segment, start: _Fit, tilt: bool = False) -> _Fit:
    explanation, hypothesis, body = segment.explanation, start.hypothesis, start.hypothesis.solid
    ray = body.position - explanation.eye if math.isnan(start.rest) else None
    states = hypothesis.state[None].copy()
    gains = climb(
        explanation.image,
        surface_of(_UNIT.get(body.shape, body.model), hypothesis.tone),
        states,
        np.array([start.rest]),
        moves_for(hypothesis, max(min(body.size) / 5, max(body.size) / 14), ray=ray, tilt=tilt, resize=True),
        limits_for(hypothesis, True),
        explanation.obstacles_near(body),
        2,
        stride_for(explanation, body, _COARSE_PIXELS),
        _COARSE_SLACK,
    )
    return _Fit(hypothesis.in_state(states[0]), start.rest, float(gains[0]))


def _starts(segment: Segment, tone: Vec3 | None, floor: float | None) -> Iterator[_Fit]:
    points, top = segment.points, segment.top
    sigma, lowest = segment.explanation.sigma_at(points[0]), float(np.percentile(points[:, 2], _TRIMMED[0]))
    centre, (length, width), heading = _footprint(points)
    if floor is None:
        # Its foot is always smeared into what it stands on, and may be behind something.
        level = max(z for z in segment.levels(centre) if z <= max(lowest + _TOP_FACE + sigma, 0))
        floor = level if lowest - level < 2 * _TOP_FACE + sigma else FREE
    height = top - (lowest - _TOP_FACE / 2 if math.isnan(floor) else floor)

    def start(part: Part, middle: Array, size: Vec3, rotation: Array, top: float = top) -> _Fit:
        size = vec3(np.clip(size, part.smallest, part.largest))
        T_base_body = transform((middle[0], middle[1], top - np.abs(rotation[2]) @ size / 2), rotation)
        # A cube that is far from filling the height stands on something of its own colour.
        is_afloat = part is _CUBE and size[2] < 0.6 * height
        return _Fit(Hypothesis(part, solid_of(part, size, T_base_body), tone), FREE if is_afloat else floor)

    for yaw in heading + _YAWS:
        low, high = np.percentile(points @ rotation_z(yaw), _TRIMMED, axis=0)
        x, y, _ = high - low
        yield start(_ANY["box"], rotation_z(yaw) @ (low + high) / 2, (x, y, height), rotation_z(yaw))
    yield start(_ANY["cylinder"], centre, (length, length, height), np.eye(3))
    if length < 2 * height:
        yield start(_ANY["sphere"], centre, (max(length, height),) * 3, np.eye(3))
    if width < 2 * height < 3 * length:
        diameter = (width + height) / 2
        yield start(_ANY["cylinder"], centre, (diameter, diameter, length), rotation_z(heading) @ _LYING)
    if width > 0.8 * _SMALLEST["bowl"][0] and not math.isnan(floor):
        yield start(_ANY["bowl"], centre, (length, length, height), np.eye(3))
        # A mug with its handle would pass for a deep one.
        if tone or height < width / 2:
            yield start(_ANY["tray"], centre, (length, width, height), rotation_z(heading))
    if tone is None:
        return
    # Its top face alone tells it from a neighbour of its colour. Under a load, only its width shows.
    middle, (side, _), yaw = _footprint(points[points[:, 2] > top - _TOP_FACE])
    anchors = [(middle, side, top), *((load.position, length, load.bottom) for load in segment.loads)]
    for middle, side, level in anchors:
        for turn in _YAWS:
            yield start(_CUBE, middle, (side,) * 3, rotation_z(yaw + turn), level)
        if side < 0.8 * length or level != top:
            yield start(_ANY["cylinder"], middle, (side, side, height), np.eye(3), level)


def _footprint(points: Array) -> tuple[Array, tuple[float, float], float]:
    """The centre, the length and width, and the heading of the length, without strays."""
    heading = heading_of(points)
    low, high = np.percentile(points @ rotation_z(heading), _TRIMMED, axis=0)
    x, y, _ = (high - low).tolist()
    return rotation_z(heading) @ (low + high) / 2, (max(x, y), min(x, y)), heading + (y > x) * math.pi / 2
