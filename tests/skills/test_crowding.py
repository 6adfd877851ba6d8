import pytest
from staging import block, bowl, episode_of, example, scene_of, steps_of

from caprig.cap.rehearsal.episode import start_world
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.suite.catalogue import find_scene
from caprig.monitors.temporal.signals import Monitoring
from caprig.skills.runtime.context import SkillContext

SQUARE = {"red": (0.5, -0.1), "green": (0.546, -0.1), "pink": (0.5, -0.054), "cyan": (0.546, -0.054)}


def test_four_blocks_in_a_square_are_nudged_apart_to_grasp_one():
    blocks = [block(color, position=list(spot)) for color, spot in SQUARE.items()]
    scene = scene_of(*blocks, bowl("blue", position=[0.5, 0.2]))
    episode = episode_of('put("red block", inside("bowl"))', scene, 'is_at("red block", inside("bowl"))')
    assert episode.success and episode.verdict == "pass" and not episode.alarms
    assert "nudge" in [step.skill for step in steps_of(episode.trace.steps)]


@pytest.mark.slow
def test_a_bowl_is_packed_so_that_the_last_object_need_not_be_dropped():
    episode = episode_of(*example("all_into_bowl"), seed=5033)
    assert episode.success and episode.mishaps == []


def test_a_mostly_hidden_block_does_not_take_the_colour_of_the_one_on_it(cell):
    setup = Setup(find_scene("untidy_stacked"), cell).for_seed(5005)
    world, _ = start_world(setup, 5005)
    seen = SkillContext(world, cell, setup.catalogue, Monitoring("off"), lambda _: None).belief.objects
    assert set(seen) == set(world.truth())


@pytest.mark.parametrize(
    "part",
    [
        {"shape": "box", "size": [0.025, 0.025, 0.02], "position": [0.4255, 0.2535], "yaw": 0},
        {"shape": "cylinder", "size": [0.03, 0.03, 0.02], "position": [0.425, 0.253]},
    ],
)
def test_a_part_with_no_room_for_a_finger_is_dragged_out_of_the_bins_corner(part):
    walls = {"shape": "tray", "size": [0.2, 0.24, 0.05], "position": [0.5, 0.16], "yaw": 0, "fixed": True}
    scene = scene_of(
        {"name": "bin", "color": "yellow", **walls},
        {"name": "nut", "color": "red", "on_top_of": "bin", **part},
        bowl("blue", position=[0.5, -0.2]),
    )
    episode = episode_of('put("nut", inside("bowl"))', scene, 'is_at("nut", inside("bowl"))')
    assert episode.passed and not episode.alarms and not episode.mishaps
    assert "drag" in [step.skill for step in steps_of(episode.trace.steps)]


@pytest.mark.slow
def test_a_finger_that_lands_on_the_bins_rim_feels_its_way_past():
    scene, goal = find_scene("empty_bin"), 'is_at("spacer 1", inside("tray"))'
    episode = episode_of('put("spacer 1", inside("tray"))', scene, goal, seed=12015)
    assert [step.skill for step in steps_of(episode.trace.steps)].count("grasp") == 1
    assert episode.verdict == "pass"


@pytest.mark.parametrize("seed", [12008, 12012, 12014])
def test_a_full_bin_on_a_table_of_its_parts_colour_is_counted_rightly(cell, seed):
    setup = Setup(find_scene("empty_bin"), cell).for_seed(seed)
    world, _ = start_world(setup, seed)
    seen = SkillContext(world, cell, setup.catalogue, Monitoring("off"), lambda _: None).belief.objects
    assert set(seen) == set(world.truth())
    assert all(abs(thing.solid.rotation[2, 2]) > 0.99 for thing in seen.values())


@pytest.mark.slow
def test_a_fruit_that_is_wedged_between_another_and_the_wall_is_in_the_bowl():
    scene = find_scene("fruit_into_bowl")
    program = 'put("lemon", inside("bowl"))\nput("apple", inside("bowl"))'
    episode = episode_of(program, scene, 'is_at("apple", inside("bowl"))', seed=14007)
    assert episode.passed and "clear away" not in [step.skill for step in steps_of(episode.trace.steps)]
