"""Fitting a hypothesis that is already near its object."""

import math
from collections.abc import Sequence

import numpy as np

from caprig.monitors.perception.fitting import scoring as s
from caprig.monitors.perception.fitting.climbing import climb
from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.fitting.hypothesis import Hypothesis, solid_of
from caprig.monitors.perception.fitting.shading import true_to_its_shading
from caprig.monitors.perception.resting import gap_under, is_flat
from caprig.robot.geometry.transforms import Array, cross, rotation_from_vector, rotation_z, transform, vec3
from caprig.robot.objects.assembly import Assembly
from caprig.robot.objects.solid import Solid

FREE = math.nan
"""In place of the height that an underside rests at."""
LET_IN, _MOUNT_MUST_GAIN = 0.03, 0.02
"""How far into the table, or above it, furniture that stands on it may be."""
_MOST_PIXELS = 1500
_FINEST_STEP = 0.13
"""In pixels."""
_TILT_MUST_GAIN = 0.1
"""As a share of the gain. A freer fit always gains a little, by following the noise."""
_TIPS = 0.6 * np.array([(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])
_ASTRAY, _LYING, _IN_A_WALL = 0.04, 0.85, 0.6
_SURELY_DOWN, _HIGHEST_IN_DOUBT, _AFLOAT = 0.006, 0.028, 0.8
"""Between these gaps, a pose in the air with nothing to bear it counts for only this share of its gain."""
_UNDER = (0.005, 0.009, 0.013)
_SPREADS = (0.002, 0.004, 0.008, 0.016, 0.032)
TELLING = 3.0
"""A fall in gain that noise does not cause."""


def stride_for(explanation: Explanation, solid: Solid, most_pixels: int = _MOST_PIXELS) -> int:
    _, middle, longest = sorted(solid.size)
    return max(int(math.sqrt(middle * longest / most_pixels) / explanation.pitch_at(solid.position)), 1)


def pivot_of(solid: Solid) -> Array:
    """The point round which a turn about the vertical shows least: on a mug's axis, away from its handle."""
    if solid.model.is_symmetric or not solid.model.interior or abs(solid.T_base_interior[2, 2]) < 0.9:
        return solid.position
    return np.append(solid.opening_centre[:2], solid.position[2])


def moves_for(
    hypothesis: Hypothesis, step: float, *, ray: Array | None = None, tilt: bool = False, resize: bool = False
) -> Array:
    """Each takes its surface about `step` far. Along the `ray` from the camera, its outline stays put."""
    body, rows = hypothesis.solid, []

    def add(shift: Array | float = 0.0, size: Array | float = 0.0, turn: Array | float = 0.0) -> None:
        rows.append(row := np.zeros(s.MOVE))
        row[:3], row[s.SIZE : s.ROUND], row[s.TURN :] = shift, size, turn

    axes, lever, round_axes = np.eye(3), max(body.size) / 2, body.model.round_axes
    ray = axes[2] if hypothesis.part.is_furniture else ray
    for direction in (*axes[:2], *([] if ray is None else [ray / np.linalg.norm(ray)])):
        add(shift=step * direction)
    if round_axes < 3:
        for axis in (*([] if body.is_round and not tilt else axes[2:]), *(axes[:2] if tilt else [])):
            turn = axis * min(step / lever, 0.5)
            add(shift=cross(turn, body.position - pivot_of(body)) if axis[2] else 0.0, turn=turn)
    is_loose = not (tilt or hypothesis.part.fixed_up or body.model.is_symmetric)
    if is_loose and body.model.is_exact and _can_roll(body):
        add(turn=body.rotation[:, np.argmax(body.size)] * min(step / min(body.size) * 2, 0.5))
    free = np.greater(hypothesis.part.largest, hypothesis.part.smallest) & resize
    for tied in {0: axes, 2: np.array([(1.0, 1.0, 0.0), (0.0, 0.0, 1.0)]), 3: np.ones((1, 3))}[
        3 if hypothesis.part.is_uniform else round_axes
    ]:
        if (free * tied).any():
            outwards = body.rotation @ tied / 2 if tied.sum() == 1 else np.zeros(3)
            for side in (1, -1) if abs(outwards[2]) < 0.4 and outwards.any() else (np.sign(outwards[2]),):
                add(shift=side * step * outwards, size=step * tied)
    return np.array(rows)


def limits_for(hypothesis: Hypothesis, resize: bool) -> Array:
    sizes = (hypothesis.part.smallest, hypothesis.part.largest) if resize else (hypothesis.solid.size,) * 2
    return np.array([(-np.inf,) * 3 + (*sizes[0], 0.0), (np.inf,) * 3 + (*sizes[1], 0.0)])


def refined(
    explanation: Explanation,
    hypothesis: Hypothesis,
    step: float,
    rest: float = FREE,
    *,
    tilt: bool = False,
    resize: bool = False,
) -> tuple[Hypothesis, float]:
    """With its gain. It must not be in the explanation. It finds its object within two or three `step`s."""
    body = hypothesis.solid
    ray = body.position - explanation.eye if math.isnan(rest) else None
    moves = moves_for(hypothesis, step, ray=ray, tilt=tilt, resize=resize)
    states, stride = hypothesis.state[None].copy(), stride_for(explanation, body)
    halvings = max(round(math.log2(step / (_FINEST_STEP * stride * explanation.pitch_at(body.position)))), 1)
    limits, obstacles = limits_for(hypothesis, resize), explanation.obstacles_near(body)
    gains = climb(
        explanation.image,
        hypothesis.surface,
        states,
        np.array([rest]),
        moves,
        limits,
        obstacles,
        halvings,
        stride,
        0.0,
    )
    return hypothesis.in_state(states[0]), float(gains[0])


def rested(
    explanation: Explanation, hypothesis: Hypothesis, supports: Sequence[Solid], *, resize: bool = False
) -> tuple[Hypothesis, float]:
    """Set on what is under it, if the noise of depth can account for the gap. With its gain."""
    body, pitch = hypothesis.solid, explanation.pitch_at(hypothesis.solid.position)
    if hypothesis.part.is_furniture:
        return _mounted(explanation, hypothesis, supports)
    gap = gap_under(body, supports)
    is_borne = gap > _SURELY_DOWN and _shows_a_support(explanation, body)
    if gap <= _SURELY_DOWN + (0 if is_borne else 2 * explanation.sigma_at(body.position)):
        return _set_down(explanation, hypothesis, gap, resize)
    floating = refined(explanation, hypothesis, pitch, resize=resize, tilt=not is_flat(body))
    options = [_set_down(explanation, hypothesis, gap, resize)] if gap <= _HIGHEST_IN_DOUBT else []
    if resize and (taller := _reaching_down(hypothesis, gap)):
        options.append(_set_down(explanation, taller, 0.0, resize))
        is_borne &= not hypothesis.part.fixed_up
    share = 1.0 if is_borne else _AFLOAT
    best = max(options, key=lambda option: option[1], default=None)
    return best if best and best[1] >= share * floating[1] else floating


def _mounted(
    explanation: Explanation, hypothesis: Hypothesis, supports: Sequence[Solid]
) -> tuple[Hypothesis, float]:
    """Furniture stands on what is under it, unless it is plainly on feet that its model lacks, or let in."""
    free, gain = refined(explanation, hypothesis, 2 * explanation.pitch_at(hypothesis.solid.position))
    if abs(gap := gap_under(free.solid, supports)) > LET_IN:
        return free, gain
    down, less = _set_down(explanation, free, gap, False)
    return (down, less) if less > gain - _MOUNT_MUST_GAIN * abs(gain) - TELLING else (free, gain)


def _reaching_down(hypothesis: Hypothesis, gap: float) -> Hypothesis | None:
    """If its catalogue entry lets it be that tall. A foot in shade may pass for the table."""
    body, part = hypothesis.solid, hypothesis.part
    size = np.add(body.size, (0, 0, gap))
    stands = abs(body.rotation[2, 2]) > 0.999 and not isinstance(body.model, Assembly)
    if not (stands and part.colors) or part.is_uniform or size[2] > part.largest[2] + _SURELY_DOWN:
        return None
    size[2] = min(size[2], part.largest[2])
    centre = (*body.position[:2], body.bottom - gap + size[2] / 2)
    return hypothesis.at(solid_of(part, vec3(size), transform(centre, body.rotation)))


def _shows_a_support(explanation: Explanation, body: Solid) -> bool:
    """Whether something that is not explained yet shows just under its near edge."""
    towards = (explanation.eye - body.position) * (1, 1, 0)
    towards /= max(float(np.linalg.norm(towards)), 1e-9)
    edge = np.append(body.position[:2], body.bottom) + body.reach(towards) * towards
    pixels, _, _ = explanation.frame.pixels_of(edge - np.outer(_UNDER, (0, 0, 1)))
    return bool(np.median(explanation.image.pixels[..., s.TONE_COST].take(pixels)) > 0.5)


def _set_down(
    explanation: Explanation, hypothesis: Hypothesis, gap: float, resize: bool, steps: int = 1
) -> tuple[Hypothesis, float]:
    body, pitch = hypothesis.solid, explanation.pitch_at(hypothesis.solid.position)
    # Along the sight line, its outline stays on the same pixels.
    ray = body.position - explanation.eye
    shift = -gap * ray / min(ray[2], -np.linalg.norm(ray) / 2)
    lowered = hypothesis.at(
        hypothesis.solid.at(transform((*shift[:2], -gap)) @ hypothesis.solid.T_base_solid)
    )
    fitted, gain = refined(explanation, lowered, steps * pitch, body.bottom - gap, resize=resize)
    solid = fitted.solid
    return fitted.at(
        solid.at(transform((0, 0, body.bottom - gap - fitted.solid.bottom)) @ solid.T_base_solid)
    ), gain


def tilted_if_better(
    explanation: Explanation, hypothesis: Hypothesis, gain: float, step: float
) -> tuple[Hypothesis, float]:
    if hypothesis.solid.model.round_axes == 3 or hypothesis.part.fixed_up:
        return hypothesis, gain
    solid = hypothesis.solid
    turns = _TIPS if explanation.sight(hypothesis).doubt > _ASTRAY else _TIPS[:1]
    starts = (
        solid.at(transform(solid.position, rotation_from_vector(turn) @ solid.rotation)) for turn in turns
    )
    fits = [refined(explanation, hypothesis.at(start), step, tilt=True) for start in starts]
    tilted, more = max(fits, key=lambda fit: fit[1])
    if more > gain + _TILT_MUST_GAIN * abs(gain) + TELLING:
        tilted, more = refined(explanation, tilted, step / 2, tilt=True)
        if not is_flat(tilted.solid):
            return tilted, more
    return hypothesis, gain


def stood_if_as_good(
    explanation: Explanation, hypothesis: Hypothesis, supports: Sequence[Solid]
) -> Hypothesis:
    """Depth flattens a small part and its neighbours mislead, so one that seems to lie or hover may stand."""
    body = hypothesis.solid
    if not body.model.ends_alike or body.model.round_axes == 3 or np.ptp(body.size) < _SURELY_DOWN / 2:
        return hypothesis
    if abs(body.rotation[2, 2]) > 0.999 and gap_under(body, supports) < _SURELY_DOWN:
        return hypothesis
    own, options = np.flatnonzero(explanation.outline_of(hypothesis)), [(hypothesis, _LYING)]
    floor = body.bottom - gap_under(body, supports)
    for yaw in (0.0,) if body.model.round_axes else np.arange(6) * math.pi / 6:
        start = hypothesis.at(body.at(transform(body.position, rotation_z(yaw))))
        # Where it was fitted, its foot may seem to stand on a neighbour.
        gap = max(gap_under(start.solid, supports), start.solid.bottom - floor)
        if gap < _HIGHEST_IN_DOUBT:
            options.append((_set_down(explanation, start, gap, False, 2)[0], 1.0))

    vessels = [one for one in supports if one.opens_upwards and one.depth_inside(body.position[None])[0] > 0]

    def score(option: tuple[Hypothesis, float]) -> float:
        fit, prior = option
        is_in_a_wall = any(
            one.depth_inside(fit.solid.surface[0]).min() < -_SURELY_DOWN / 2 for one in vessels
        )
        prior *= true_to_its_shading(explanation, fit, own) * (_IN_A_WALL if is_in_a_wall else 1.0)
        return explanation.sight(fit).merit * prior

    return max(options, key=score)[0]


def position_error(explanation: Explanation, hypothesis: Hypothesis) -> float:
    """The least shift over the table, in any direction, that the frame tells from its pose."""
    image, surface, state = explanation.image, hypothesis.surface, hypothesis.state
    stride = stride_for(explanation, hypothesis.solid)
    gain = s.compare(image, surface, state, stride, 0.0, 0)[s.GAIN]
    shifts = np.zeros((4, s.STATE))
    shifts[:, :2] = (1, 0), (-1, 0), (0, 1), (0, -1)
    for spread in _SPREADS:
        falls = np.array(
            [gain - s.compare(image, surface, state + spread * d, stride, 0.0, 0)[s.GAIN] for d in shifts]
        )
        shifts = shifts[falls < TELLING]
        if not len(shifts):
            break
    return spread


def _can_roll(solid: Solid) -> bool:
    """It lies on its side, and is about as high as wide."""
    thinnest, middle, _ = sorted(solid.size)
    return bool(abs(solid.rotation[2, np.argmax(solid.size)]) < 0.3 and thinnest > 0.85 * middle)
