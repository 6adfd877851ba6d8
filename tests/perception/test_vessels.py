import numpy as np
import pytest

from caprig.monitors.perception.vessels import bowl_of

EYE = np.array([-0.6, 0.0, 0.6])


def turned(profile, arc=(0, 2 * np.pi)):
    """Noisy points on a profile of radius and height, turned round the vertical through (0.1, 0.05)."""
    rng = np.random.default_rng(0)
    along, angles = rng.uniform(0, len(profile) - 1, 900), rng.uniform(*arc, 900)
    radii, heights = (np.interp(along, range(len(profile)), column) for column in np.transpose(profile))
    points = np.column_stack([0.1 + radii * np.cos(angles), 0.05 + radii * np.sin(angles), heights])
    return points + rng.normal(0, 0.0015, points.shape)


BOWL = [(0.03, 0.005), (0.06, 0.025), (0.075, 0.05)]
SPOON = np.linspace((0.1, 0.05, 0.03), (0.11, 0.06, 0.13), 60)


@pytest.mark.parametrize(
    "points",
    [turned(BOWL), turned(BOWL, (0, 4)), np.vstack([turned(BOWL), SPOON])],
    ids=["whole", "a third hidden", "with something in it"],
)
def test_a_bowl_is_measured_by_its_rim(points):
    bowl = bowl_of(points, EYE, 0.0)
    assert np.allclose(bowl.position[:2], (0.1, 0.05), atol=0.005)
    assert np.allclose(bowl.size, (0.15, 0.15, 0.05), atol=0.008)


@pytest.mark.parametrize(
    "points",
    [
        turned([(0.0, 0.05), (0.075, 0.05), (0.075, 0.0)]),
        turned([(0.075, 0.0), (0.075, 0.05)], (0.5 * np.pi, 1.5 * np.pi)),
        turned([(0.035, 0.005), (0.04, 0.1)]),
        turned([(0.075, 0.0), (0.05, 0.04), (0.0, 0.05)]),
        turned(BOWL)[:10],
    ],
    ids=["a tin", "a tin under a load", "a cup", "a dome", "a scrap"],
)
def test_other_round_things_are_no_bowls(points):
    assert bowl_of(points, EYE, 0.0) is None
