import cv2
import numpy as np
import pytest
from staging import block, scene_of, world_of

from caprig.monitors.perception.noise import depth_noise
from caprig.monitors.perception.table import level

SCENE = scene_of(block("red", 0.06, position=[0.5, 0.0]))


def test_a_pixel_reads_the_same_whichever_others_are_asked_for():
    world, pixels = world_of(SCENE), np.arange(11, 320 * 240, 37)
    whole, sparse = world.frame(), world.frame(pixels)
    assert (sparse.depth.take(pixels) == whole.depth.take(pixels)).all()
    assert (sparse.color.reshape(-1, 3)[pixels] == whole.color.reshape(-1, 3)[pixels]).all()


@pytest.mark.parametrize("seed", range(3))
def test_depth_has_a_stereo_camera_s_faults(seed):
    world = world_of(SCENE, seed)
    frame, ideal = world.frame(), world.camera.rendering(world.posed(-1), 0.0).depth[::2, ::2]
    error = np.where(frame.depth > 0, frame.depth - ideal, 0)
    assert depth_noise(level(frame)) == pytest.approx(world.layout.sensing.ripple, rel=0.3)
    table = error[160:230, 40:280]
    assert np.corrcoef(table[:, 2:].ravel(), table[:, :-2].ravel())[0, 1] > 0.5
    red = frame.color[..., 0] > 2 * frame.color[..., 1].astype(int)
    around = cv2.dilate(red.view(np.uint8), np.ones((9, 9))) > 0
    assert (error[around] < -0.03).sum() > (error[around] > 0.03).sum(), "near things are fattened"
    assert not frame.depth[:, :10].any(), "the second imager does not see this band"
