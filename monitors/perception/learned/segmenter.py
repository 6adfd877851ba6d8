"""The pixels of each object in a stereo camera's view."""

import numpy as np

from caprig.monitors.perception.learned.cells import Labels
from caprig.monitors.perception.learned.foreground import STRANGENESS, cell_features
from caprig.monitors.perception.learned.merging import merged, without_scraps
from caprig.monitors.perception.learned.mosaic import Mosaic, mosaic_of
from caprig.monitors.perception.learned.network import trained
from caprig.monitors.perception.learned.patch_features import pair_features, patch_features
from caprig.monitors.perception.learned.patches import Patches
from caprig.monitors.perception.learned.rejoining import rejoined
from caprig.monitors.perception.learned.view import View, view_of
from caprig.monitors.perception.regions import grouped, grown
from caprig.robot.geometry.camera import Frame, Pixels
from caprig.robot.geometry.transforms import Array, Mask

_WIDEST_HOLE = 0.012


def learned_segments(frame: Frame, within: Mask) -> list[Mask]:
    """One mask for each object among the pixels `within`."""
    view = view_of(frame, within)
    raised = np.flatnonzero(view.raised & view.wanted)
    if not len(raised):
        return []
    masks = []
    for group in rejoined(view, _segments(view, view.wanted, view.pitch(raised))):
        masks.append(mask := np.zeros(frame.depth.shape, bool))
        mask[view.window] = view.mask(group)
    return masks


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
