"""Bringing tracks up to date with one frame.

Known objects are fitted first, and only what they leave unexplained is searched. That keeps the identity of
objects that no single frame could tell apart, such as those in a tower of one colour.
"""

import math
from collections.abc import Sequence

import numpy as np

from caprig.monitors.perception.fitting.explanation import Explanation
from caprig.monitors.perception.fitting.refinement import position_error, refined
from caprig.monitors.perception.framing import Framing
from caprig.monitors.perception.resting import bears, is_flat
from caprig.monitors.tracking.association import Association
from caprig.monitors.tracking.following import follow
from caprig.monitors.tracking.hidden import hidden_supports, lacks_a_thin_part, may_have_an_underlay
from caprig.monitors.tracking.links import see_joints, share_status
from caprig.monitors.tracking.track import Track
from caprig.robot.model.cell import Volume
from caprig.robot.objects.parts import Part
from caprig.robot.objects.solid import Solid

_FEWEST_AGAINST, _FEWEST_TO_TELL = 12, 120
_STILL, _STILL_FROM_ELSEWHERE = 0.005, 0.009
"""A wrist camera's error of calibration turns with it, so two of its views differ by more."""
_SLIVER = 0.4
_FEWEST_TO_PLACE, _SLIVER_ERROR = 16, 0.008
_LANDED = 0.014
_MOSTLY = 0.6


class Tracker:
    """For one frame. The explanation holds the fixed geometry and what the hand carries.

    With the `framing` of a camera that moves, nothing is measured or lost that the picture's edge cuts.
    One that `fills_in` is for a further camera. It leaves alone what this look has seen already.
    """

    def __init__(
        self, explanation: Explanation, tracks: list[Track], framing: Framing | None, fills_in: bool = False
    ) -> None:
        self._before = {t: (t.status, t.out_of_view) for t in tracks if fills_in}
        self._seen = {t for t in tracks if fills_in and t.status == "seen"}
        self._explanation, self._tracks, self._framing = explanation, tracks, framing
        self._standing = [track for track in tracks if track.status != "lost"]
        self._shown = {track: track.hypothesis for track in self._standing}
        for hypothesis in self._shown.values():
            explanation.add(hypothesis)

    def update(self, catalogue: Sequence[Part], carried: Sequence[Track], workspace: Volume) -> list[Track]:
        """Updates the tracks in place, and returns those that are new."""
        explanation, tracks = self._explanation, self._tracks
        for track in [track for track in self._standing if track.has_joints]:
            if self._before:
                self._align(track)
            see_joints(explanation, track, self._shown, self._framing, fills_in=bool(self._before))
            if track.is_anchored:
                track.status, track.disturbed = "remembered", False
        expected = {track: track.solid for track in tracks}
        loose = [track for track in self._standing if not (track.is_anchored or track in self._seen)]
        for track in [track for track in self._standing if track in self._seen]:
            self._align(track)
        # What is gone would hide what stands behind it, so it goes before anything is fitted.
        gone = [track for track in loose if explanation.sight(self._shown[track]).is_gone]
        for track in gone:
            explanation.remove(self._shown[track])
        for track in sorted(loose, key=lambda track: (track in gone, track.solid.bottom)):
            self._follow(track)
        added = Association(explanation, self._shown, self._framing, workspace).explain_the_rest(
            tracks, carried, catalogue
        )
        # At another camera's edges and close to its lens, scraps of what is known pass for strangers.
        added = [track for track in added if track.is_catalogued or not (self._before and catalogue)]
        for track in (track for track in added if track.has_joints):
            see_joints(explanation, track, self._shown, self._framing)
        is_one_missing = lacks_a_thin_part(catalogue, [*tracks, *added, *carried])
        for track in (t for t in (*tracks, *added) if t.status == "seen" and t not in self._seen):
            self._grade(track, is_new=track in added)
            if track in added or track.has_underlay:
                track.has_underlay = may_have_an_underlay(explanation, self._shown[track], is_one_missing)
            if track in expected:
                self._note_if_settled(track, expected[track])
        for track, (status, out_of_view) in self._before.items():
            if track.status == "unseen":
                track.status, track.out_of_view = status, out_of_view
        for track in tracks:
            track.set_down_gently &= track.status == "unseen"
            if track.status == "unseen" and track in self._shown and track.in_view_when_measured > 0:
                track.disturbed |= _has_upset_neighbour(track, tracks)
                track.status = "remembered" if self._is_behind_others(track) else "unseen"
        for track in (track for track in (*tracks, *added) if track.has_joints):
            share_status(track)
        return added + hidden_supports(explanation, added, [*tracks, *carried], catalogue)

    def _align(self, track: Track) -> None:
        """To this camera's calibration, so that nothing of it is left unexplained."""
        explanation, expected = self._explanation, self._shown[track]
        explanation.remove(expected)
        fit, gain = refined(explanation, expected, _STILL, expected.solid.bottom)
        is_near = gain > 0 and math.dist(fit.solid.position, expected.solid.position) < _LANDED
        self._shown[track] = fit if is_near else expected
        explanation.add(self._shown[track])

    def _follow(self, track: Track) -> None:
        explanation, framing, expected = self._explanation, self._framing, self._shown[track]
        explanation.remove(expected)
        track.out_of_view = bool(framing and not framing.holds(track.solid))
        if track.out_of_view:
            # A part of it cannot show that it is there, but may show that it is not.
            fit, sighting, track.status = expected, explanation.sight(expected), "unseen"
            track.disturbed |= sighting.contradicted > max(2 * sighting.confirmed, _FEWEST_AGAINST)
        else:
            fit, sighting = follow(explanation, track, expected)
            track.status = "seen" if sighting.is_there else "lost" if sighting.is_gone else "unseen"
            if framing and sighting.is_gone and sighting.in_view < _SLIVER:
                # From a new side, a sliver may miss by the error of calibration alone.
                track.status, track.disturbed = "unseen", True
        if track.status == "lost":
            del self._shown[track]
            return
        track.disturbed |= math.dist(fit.solid.position, track.solid.position) > _LANDED
        track.solid, self._shown[track] = fit.solid, fit
        explanation.add(fit)

    def _grade(self, track: Track, is_new: bool) -> None:
        explanation, hypothesis = self._explanation, self._shown[track]
        with explanation.without(hypothesis):
            sighting, error = explanation.sight(hypothesis), position_error(explanation, hypothesis)
        error = max(error, _SLIVER_ERROR) if sighting.visible < _FEWEST_TO_PLACE else error
        # What has stayed put is known as well as its best view had it.
        is_fresh = is_new or track.disturbed or not track.settled
        track.error = error if is_fresh else min(track.error, error)
        if is_fresh or sighting.visible >= _FEWEST_TO_TELL:
            track.is_coarse = bool(
                sighting.visible < _FEWEST_TO_TELL and np.ptp(track.solid.size) > _STILL / 2
            )
        if is_new:
            # A mesh builds its distance field on first use, which must not hold up the watch on a motion.
            track.solid.distance(track.solid.position[None])
            track.quality = sighting.gain / max(sighting.visible, 1)
            track.in_view_when_measured = sighting.in_view

    def _note_if_settled(self, track: Track, expected: Solid) -> None:
        landed = track.disturbed and is_flat(track.solid) and not track.solid.rolls
        allowed = _LANDED if landed else _STILL_FROM_ELSEWHERE if self._framing or self._before else _STILL
        track.settled = math.dist(track.solid.position, expected.position) < max(allowed, track.error)
        track.disturbed, track.room = False, None

    def _is_behind_others(self, track: Track) -> bool:
        """An object stays known behind other objects for as long as nothing round it is upset.

        A camera that has been turned away may have missed its going, so then it must bear one of them.
        """
        others = [other for other in self._tracks if other is not track and other.status != "lost"]
        if track.disturbed or track.out_of_view:
            return False
        if self._framing and not any(bears(track.solid, other.solid) for other in others):
            return False
        return self._explanation.covered_share(self._shown[track]) > _MOSTLY


def _has_upset_neighbour(track: Track, tracks: list[Track]) -> bool:
    solid = track.solid
    upset = (t.solid for t in tracks if t is not track and (t.status == "lost" or not t.settled))
    return any(math.dist(s.position, solid.position) < s.radius + 2 * solid.radius for s in upset)
