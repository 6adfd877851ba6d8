"""Objects with joints: searching a segment for one, and reading its joints' values from a frame."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from caprig.monitors.perception.fitting import scoring as s
from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.fitting.hypothesis import Hypothesis
from caprig.monitors.perception.fitting.proposals import Search, Segment
from caprig.monitors.perception.fitting.refinement import FREE, TELLING, refined, stride_for
from caprig.robot.geometry.transforms import Array, Vec2, Vec3, invert, rotation_z, transform, vec3
from caprig.robot.objects.assembly import Assembly, as_assembly, pieces_of
from caprig.robot.objects.parts import Part
from caprig.robot.objects.solid import Solid

_STEP, _FEWEST_STEPS, _MOST_STEPS = 0.005, 16, 60
"""How far a link's farthest point goes between two values that are tried."""
_LEAST_ERROR, _SLACK = 0.0015, 0.008
_SLIDES = 0.015 * np.array([-6, -5, -4, -3, -2, -1, 1, 2, 3, 4, 5, 6])
_MARGIN = 0.02
"""A value is ruled out once it gains less by this share of all that the link can gain."""
_CHANGES_ITS_OUTLINE, _WORTH_TURNING = 0.05, 0.6
_AJAR, _FITS_WELL = 0.25, 0.95
"""In radians, and as the share of its pixels that have its depth."""
_WORTH_FINISHING, _MOST_FINISHED, _ROUNDS = 0.75, 3, 3


class JointReading(NamedTuple):
    value: float
    span: Vec2
    """The least and the most that the frame does not rule out."""


class JointedSearch:
    """A `Search` with all joints at zero, and one with each joint half open and open."""

    def __init__(self, segment: Segment, part: Part, tone: Vec3 | None, may_float: bool) -> None:
        model = as_assembly(part.sized(part.largest))
        large = [index for index, joint in model.joints.items() if joint.travel > _CHANGES_ITS_OUTLINE]
        postures = [{}, *({index: share} for index in large for share in (0.45, 0.9))]
        postures += [dict.fromkeys(large, 0.9)] if len(large) > 1 else []
        searches = [Search(segment, part, tone, may_float)]
        # However its doors stand, some of a cupboard shows as it does when shut.
        if searches[0].promise > 0 or not part.is_furniture or len(large) == 1:
            searches += [Search(segment, part, tone, may_float, shares) for shares in postures[1:]]
        self._explanation, self._searches = (
            segment.explanation,
            sorted(searches, key=lambda one: -one.promise),
        )
        self.promise = self._searches[0].promise

    def fits(self) -> list[tuple[Hypothesis, float]]:
        searches = [one for one in self._searches if one.promise >= _WORTH_FINISHING * self.promise]
        fits = [fit for one in searches[:_MOST_FINISHED] or self._searches[:1] for fit, _ in one.fits()[:2]]
        gains = [self._explanation.sight(fit).gain for fit in fits]
        fits = [
            fit for fit, gain in zip(fits, gains, strict=True) if gain >= max(gains) - abs(max(gains)) / 4
        ]
        found = sorted((articulated(self._explanation, fit) for fit in fits), key=lambda fit: -fit[1])
        if found[0][0].part.is_furniture:
            # A door differs from its own back by little more than the handle.
            turned = _half_turned(found[0][0])
            if self._explanation.sight(turned).gain > _WORTH_TURNING * found[0][1]:
                found.append(articulated(self._explanation, turned))
            found += _ajar(self._explanation, *max(found, key=lambda fit: fit[1]))
        return sorted(found, key=lambda fit: -fit[1])


def _ajar(explanation: Explanation, whole: Hypothesis, gain: float) -> list[tuple[Hypothesis, float]]:
    """A door that is a little open may be fitted as shut, with its cupboard turned halfway towards it."""
    model = as_assembly(whole.solid.model)
    if explanation.sight(whole).depth_share > _FITS_WELL:
        return []
    doors = [
        (k, joint)
        for k, joint in model.joints.items()
        if joint.is_hinge and joint.travel > 2 * _CHANGES_ITS_OUTLINE
    ]
    values = [(k, joint.clip(model.values[k] + turn)) for k, joint in doors for turn in (-_AJAR, _AJAR)]
    starts = [posed(whole, k, value) for k, value in values if value != model.values[k]]
    fits = [refined(explanation, start, 2 * _SLACK) for start in starts]
    return [articulated(explanation, fit) for fit, its_gain in fits if its_gain > gain]


def _half_turned(whole: Hypothesis) -> Hypothesis:
    """About the middle of its first link, with its joints at zero."""
    model, pivot = as_assembly(whole.solid.model), pieces_of(whole.solid)[0].position
    T = transform(pivot, rotation_z(np.pi)) @ transform(-pivot) @ whole.solid.T_base_solid
    return whole.at(Solid(model.posed({index: joint.clip(0.0) for index, joint in model.joints.items()}), T))


def search_for(
    segment: Segment, part: Part, tone: Vec3 | None, may_float: bool = True
) -> Search | JointedSearch:
    has_joints = isinstance(part.sized(part.largest), Assembly)
    return (JointedSearch if has_joints else Search)(segment, part, tone, may_float)


def articulated(explanation: Explanation, whole: Hypothesis) -> tuple[Hypothesis, float]:
    """With its joints and its pose fitted in turn, and its gain. It must not be in the explanation."""
    resize, gain = whole.part.smallest != whole.part.largest and not whole.part.model, -np.inf
    whole = _slid(explanation, whole) if whole.part.is_furniture else whole
    for _ in range(_ROUNDS):
        model = as_assembly(whole.solid.model)
        for index in model.joints:
            whole = posed(whole, index, read_joint(explanation, whole, index).value)
            whole = _traded(explanation, whole, index) if resize else _rebased(explanation, whole, index)
        step, before = 2 * explanation.pitch_at(whole.solid.position), gain
        rest = FREE if whole.part.is_furniture else whole.solid.bottom
        whole, gain = refined(explanation, whole, step, rest, resize=resize)
        if gain < before + TELLING:
            break
    return whole, gain


def posed(whole: Hypothesis, index: int, value: float) -> Hypothesis:
    model = as_assembly(whole.solid.model)
    return whole.at(replace(whole.solid, model=model.posed({index: value})))


def read_joint(explanation: Explanation, whole: Hypothesis, index: int) -> JointReading:
    """The whole must not be in the explanation."""
    model = as_assembly(whole.solid.model)
    joint, moved, links = model.joints[index], model.moved_by(index), [*map(whole.at, pieces_of(whole.solid))]
    T_base_link, stride = links[index].solid.T_base_solid, stride_for(explanation, links[index].solid)

    def gains(values: Array) -> Array:
        total = np.zeros(len(values))
        for row, value in enumerate(values):
            T = T_base_link @ joint.motion(value - model.values[index]) @ invert(T_base_link)
            for link in (links[k] for k in moved):
                state = link.at(link.solid.at(T @ link.solid.T_base_solid)).state
                total[row] += s.compare(explanation.image, link.surface, state, stride, 0.0, 0)[s.GAIN]
        return total

    others = [link for k, link in enumerate(links) if k not in moved]
    for link in others:
        explanation.add(link)
    count = int(np.clip(np.ptp(joint.limits) * joint.lever / _STEP, _FEWEST_STEPS, _MOST_STEPS))
    values, step = np.linspace(*joint.limits, count + 1, retstep=True)
    rough = gains(values)
    finer = np.clip(values[rough.argmax()] + step * np.array([-3, -2, -1, 1, 2, 3]) / 4, *joint.limits)
    values, found = np.append(values, finer), np.append(rough, gains(finer))
    for link in others:
        explanation.remove(link)
    possible = values[found > found.max() - 2 * TELLING * stride - _MARGIN * np.ptp(found)]
    error = _LEAST_ERROR / joint.lever
    span = joint.clip(possible.min() - error), joint.clip(possible.max() + error)
    return JointReading(float(values[found.argmax()]), span)


def _slid(explanation: Explanation, whole: Hypothesis) -> Hypothesis:
    """A door's face fits anywhere along itself. Only its frame tells where, and no small step leads there."""
    solid, stride = whole.solid, stride_for(explanation, whole.solid)
    shifts = (slide * axis for axis in solid.rotation.T if abs(axis[2]) < 0.5 for slide in _SLIDES)
    options = [whole, *(whole.at(solid.at(transform(shift) @ solid.T_base_solid)) for shift in shifts)]
    best = max(
        options,
        key=lambda one: s.compare(explanation.image, one.surface, one.state, stride, _SLACK, 0)[s.GAIN],
    )
    return whole if best is whole else refined(explanation, best, _SLACK)[0]


def _rebased(explanation: Explanation, whole: Hypothesis, index: int) -> Hypothesis:
    """A fit may have found the door and not the cupboard, so here the link stays and the rest moves."""
    model, stride = as_assembly(whole.solid.model), stride_for(explanation, whole.solid)
    T_base_link, options = pieces_of(whole.solid)[index].T_base_solid, [whole]
    for value in np.linspace(*model.joints[index].limits, _FEWEST_STEPS):
        other = model.posed({index: value})
        T = T_base_link @ invert(other.pieces[index].T_base_solid)
        if np.abs(T[2] - whole.solid.T_base_solid[2]).max() < _LEAST_ERROR:
            options.append(whole.at(Solid(other, T)))
    return max(
        options, key=lambda one: s.compare(explanation.image, one.surface, one.state, stride, 0.0, 0)[s.GAIN]
    )


def _traded(explanation: Explanation, whole: Hypothesis, index: int) -> Hypothesis:
    """A long cabinet has the outline of a short one with its drawer out, and no small step leads there."""
    solid, part = whole.solid, whole.part
    model = as_assembly(solid.model)
    joint, value, options = model.joints[index], model.values[index], [whole]
    for change in () if joint.is_hinge else np.arange(-value, joint.limits[1] - value, _STEP):
        size = solid.size - change * np.abs(joint.axis)
        if (size >= part.smallest).all() and (size <= part.largest).all():
            T = solid.T_base_solid @ transform(np.multiply(joint.axis, -change / 2))
            options.append(whole.at(Solid(model.resized(vec3(size)).posed({index: value + change}), T)))
    return max(options, key=lambda one: explanation.sight(one).gain)
