import pytest
from staging import scene_of

from caprig.cap.rehearsal.episode import play
from caprig.cap.rehearsal.goal_vetting import vet_goal
from caprig.cap.rehearsal.setup import Setup
from caprig.cap.rehearsal.vetting import vet_for
from caprig.cap.suite.catalogue import built_in_tasks, find_scene
from caprig.robot.objects.parts import COLORS

TASKS = {task.name: task for task in built_in_tasks()}
SAMPLE = ("beside_bowl", "kit_tray", "line_up", "put_in_drawer", "stack_all", "untidy_clutter")
"""benchmarks/matrices plays every task."""
EACH = 'for n, block in enumerate(find_all("block")):\n    '
NEAR_MISSES = {
    "mismatched_bowls": EACH + 'put(block, inside(find("bowl", A if n < 2 or block.color == A else B)))',
    "different_corners": EACH + 'put(block, at(["top left corner", "top right corner"][n % 2]))',
    "stack_at_place": 'stack(find_all("block"), at("center"))',
    "untidy_identical": 'stack([*find_all("block", COLOR), find("block", TARGET)])',
    "block_by_direction": 'put(nth(find_all("block"), 2, SIDE), at(SPOT))',
    "beside_bowl": 'put(find("block", COLOR), beside(find("bowl", TARGET), SIDE, 0.13 - GAP))',
    "corner_by_distance": TASKS["corner_by_distance"].source.replace("==", "!="),
    "block_by_distance": TASKS["block_by_distance"].source.replace("==", "!="),
}


def setup_of(name, cell):
    return Setup(TASKS[name].scene, cell, TASKS[name].scene.goal)


def test_every_task_is_a_scene_by_name_and_has_an_instruction():
    for name, task in TASKS.items():
        assert find_scene(name) == task.scene and "$" not in task.scene.for_seed(0).instruction


@pytest.mark.slow
@pytest.mark.parametrize("name", TASKS)
def test_the_reference_program_passes_the_check_and_has_work_to_do(name, cell):
    setup = setup_of(name, cell)
    assert vet_for(TASKS[name].source, setup) == [] and not vet_goal(setup, 5000).holds_at_start


@pytest.mark.slow
@pytest.mark.parametrize("name", SAMPLE)
@pytest.mark.sample(1)
def test_the_reference_program_meets_the_goal(name, cell):
    setup = setup_of(name, cell)
    episode, _ = play(TASKS[name].source, setup, 5000)
    assert episode.success and episode.verdict == "pass", episode.failure


@pytest.mark.slow
@pytest.mark.parametrize("name", ["beside_bowl", "block_by_distance"])
def test_a_near_miss_fails_the_goal(name, cell):
    episode, _ = play(NEAR_MISSES[name], setup_of(name, cell), 5000)
    assert not episode.success and episode.failure.kind == "goal"


@pytest.mark.slow
def test_a_scene_of_thirty_objects(cell):
    cubes = {"name": "cube", "shape": "box", "size": 0.03, "count": 28, "color": list(COLORS)[:10]}
    can = {"name": "white can", "shape": "cylinder", "size": [0.04, 0.04, 0.05]}
    scene = scene_of(cubes, can, {"name": "gray bowl", "shape": "bowl", "size": [0.12, 0.12, 0.04]})
    program = 'assert len(find_all("object")) == 30\nput("can", inside("bowl"))'
    episode, _ = play(program, Setup(scene, cell, 'is_at("can", inside("bowl"))'), 5000)
    assert episode.success and episode.verdict == "pass" and not episode.mishaps, episode.failure
