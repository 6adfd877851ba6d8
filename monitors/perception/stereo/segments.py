"""The pixels of each object in a stereo camera's view."""

from collections.abc import Sequence

import numpy as np

from caprig.monitors.perception.cells import Labels
from caprig.monitors.perception.irregular import loose_fit
from caprig.monitors.perception.mending import cups_rejoined
from caprig.monitors.perception.novelty import is_new, pitch_of_the_new
from caprig.monitors.perception.primitives import Piece
from caprig.monitors.perception.regions import grouped, grown
from caprig.monitors.perception.stacks import storeys_of
from caprig.monitors.perception.stereo.foreground import STRANGENESS, cell_features
from caprig.monitors.perception.stereo.merging import merged, without_scraps
from caprig.monitors.perception.stereo.mosaic import Mosaic, mosaic_of
from caprig.monitors.perception.stereo.network import trained
from caprig.monitors.perception.stereo.patch_features import pair_features, patch_features
from caprig.monitors.perception.stereo.patches import Patches
from caprig.monitors.perception.view import View
from caprig.robot.geometry.camera import Pixels
from caprig.robot.geometry.transforms import Array, Mask
from caprig.robot.objects.solid import Solid

_COARSE = 0.002
"""With pixels wider than this, the seam between two stacked blocks is lost, and colour has to part them."""
_WIDEST_HOLE = 0.012


def stereo_objects(view: View, known: Sequence[Solid]) -> list[Piece]:
    """The objects among the wanted pixels that are no part of the `known` solids."""
    if (pitch := pitch_of_the_new(view, view.wanted, known)) is None:
        return []
    groups = cups_rejoined(view, _segments(view, view.wanted, pitch))
    groups = [group for group in groups if is_new(view, group, known)]
    if pitch < _COARSE:
        return [loose_fit(view, group) for group in groups]
    return [piece for group in groups for piece in storeys_of(view, group)]


def _segments(view: View, free: Mask, pitch: float) -> list[Pixels]:
    mosaic = mosaic_of(view, pitch)
    usable = usable_pixels(mosaic, free)
    features = cell_features(mosaic)
    certainty = trained("object")(features)
    chosen = (certainty > 0.5) & (mosaic.means(usable) > 0.5)
    if not chosen.any():
        return []
    patches = merged(Patches.of(mosaic, chosen, certainty, features[STRANGENESS]), _sameness)
    patches, whole = without_scraps(patches, _sameness, _wholeness)
    owners = patches.owners[mosaic.cells]
    pixels = np.flatnonzero((owners >= 0) & whole[owners] & usable)
    return grouped(pixels, owners.take(pixels))


def usable_pixels(mosaic: Mosaic, free: Mask) -> Mask:
    """The free pixels and those near them that have no depth, but for the view's edge."""
    usable: Mask = free | ((mosaic.view.depth == 0) & grown(free, round(_WIDEST_HOLE / mosaic.pitch)))
    usable[[0, -1]] = usable[:, [0, -1]] = False
    return usable


def _sameness(patches: Patches, borders: Labels) -> Array:
    return trained("same")(pair_features(patches, borders))


def _wholeness(patches: Patches, sameness: Array) -> Array:
    return trained("whole")(patch_features(patches, sameness))
