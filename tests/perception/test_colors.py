import numpy as np
import pytest

from caprig.monitors.perception.colors import color_name, could_be
from caprig.robot.objects.parts import COLORS

NEUTRALS = {"black", "gray", "white"}
TINTS = [(1, 1, 1), (1.04, 1, 0.96), (0.96, 1, 1.04), (1, 0.96, 1.04)]


def lit(color, tint):
    """Pixels of an object with faces from deep shade to full light."""
    rng = np.random.default_rng(0)
    shades = np.outer(rng.uniform(0.45, 1.05, 500), np.multiply(COLORS[color], tint))
    return np.clip(255 * shades + rng.normal(0, 2, shades.shape), 0, 255).astype(np.uint8)


@pytest.mark.parametrize("color", COLORS)
def test_a_name_survives_shade_and_tint(color):
    assert {color_name(lit(color, tint)) for tint in TINTS} == {color}


@pytest.mark.parametrize("color", COLORS)
def test_pixels_could_be_their_own_colour_and_rarely_another(color):
    pixels = np.concatenate([lit(color, tint) for tint in TINTS])
    assert could_be(pixels, color).mean() > 0.98
    for other in set(COLORS) - (NEUTRALS if color in NEUTRALS else {color}):
        assert could_be(pixels, other).mean() < 0.25, other


def test_glints_do_not_outvote_the_hue():
    assert color_name(np.concatenate([lit("red", TINTS[0])[:200], lit("white", TINTS[0])[:250]])) == "red"
