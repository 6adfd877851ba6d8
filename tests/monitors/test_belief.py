import numpy as np
import pytest
from staging import block, bowl, episode_of, scene_of, world_of

from caprig.monitors.tracking.belief import Belief
from caprig.sim.engines.physics import body_name


class Watching:
    """A belief about a world in which the test moves things itself."""

    def __init__(self, cell, *objects, catalogue=True):
        scene = scene_of(*objects)
        self.world, self.belief = world_of(scene), Belief(cell, scene.catalogue() if catalogue else ())
        self.look()

    def look(self):
        self.world.wait(0.3)
        self.belief.see(self.world.frame(), self.world.state())
        return self.belief.objects

    def move(self, index, *position):
        start = self.world.model.jnt_qposadr[self.world.model.body(body_name(index)).jntadr[0]]
        self.world.data.qpos[start : start + 3] = position
        self.look()
        return self.look()


@pytest.mark.parametrize("catalogue", [True, False])
def test_it_starts_with_names_poses_and_supports(cell, catalogue):
    objects = (
        block("blue", 0.05),
        block("red", 0.03, on_top_of="blue block"),
        bowl("red"),
        block("green", on_top_of="red bowl"),
    )
    scene = Watching(cell, *objects, catalogue=catalogue)
    truth, believed = scene.world.truth(), scene.belief.objects
    assert set(believed) == set(truth)
    for name, thing in truth.items():
        assert believed[name].solid.position == pytest.approx(thing.solid.position, abs=0.005)
        assert (believed[name].rests_on, believed[name].on_table) == (thing.rests_on, thing.on_table)


def test_twins_keep_their_names_when_one_passes_the_other(cell):
    twins = (
        block("red", name="block 1", position=[0.5, 0.1]),
        block("red", name="block 2", position=[0.5, 0.0]),
    )
    believed = Watching(cell, *twins).move(0, 0.45, -0.2, 0.02)
    assert [believed[name].solid.position[1] for name in ("block 1", "block 2")] == pytest.approx(
        [-0.2, 0], abs=0.005
    )
    assert len(believed) == 2


def test_an_object_behind_another_is_remembered_and_one_that_is_gone_is_not(cell):
    scene = Watching(
        cell,
        block("red", 0.025, position=[0.45, 0]),
        block("blue", [0.03, 0.1, 0.12], position=[0.55, 0.2]),
        block("green", position=[0.5, -0.2]),
    )
    scene.move(2, 3.0, 0.0, 0.02)
    believed = scene.move(1, 0.53, 0.0, 0.06)
    assert scene.belief.tracks["red block"].status == "remembered" and believed["red block"].doubt is None
    assert "no longer where it was" in believed["green block"].doubt


def test_a_block_under_a_larger_one_is_inferred(cell):
    objects = block("red", 0.025, position=[0.64, 0]), block("blue", 0.06, on_top_of="red block")
    believed = Watching(cell, *objects).belief.objects
    assert believed["blue block"].rests_on == {"red block"} and believed["red block"].doubt


def test_a_tower_of_one_colour_is_remembered_block_by_block():
    program = 'a, b, c = find_all("block")\nstack([a, b, c])\nput(b, at("center"))\nput(a, on(b))'
    episode = episode_of(program, scene_of(block("red", name="block", count=3)), use_catalogue=False)
    assert episode.verdict == "pass" and len(episode.trace.seen_last) == 3
    for number in (1, 2, 3):
        believed = episode.trace.seen_last[f"red block {number}"].position
        assert np.linalg.norm(np.subtract(believed, episode.objects[f"block {number}"].end)) < 0.006
