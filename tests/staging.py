"""Scenes and episodes for tests."""

from pathlib import Path

from caprig.cap.rehearsal.episode import play
from caprig.cap.rehearsal.setup import Setup
from caprig.robot.model.cell import built_in_cell
from caprig.sim.scene.layout import draw_layout
from caprig.sim.scene.scene import Scene, load_scene
from caprig.sim.world import MujocoWorld

EXAMPLES = Path(__file__).parents[1] / "examples"
PUT = 'put("red block", on("blue block"))'
ON = 'is_at("red block", on("blue block"))'


def block(color, size=0.04, **keys):
    return {"name": f"{color} block", "shape": "box", "size": size, "color": color, **keys}


def bowl(color, size=(0.14, 0.14, 0.04), **keys):
    return {"name": f"{color} bowl", "shape": "bowl", "size": list(size), "color": color, **keys}


def scene_of(*objects):
    return Scene.model_validate({"objects": objects})


def two_blocks():
    return scene_of(block("red", position=[0.5, -0.15]), block("blue", position=[0.5, 0.1]))


def world_of(scene, seed=0, cell=None):
    cell = cell or built_in_cell()
    return MujocoWorld(cell, draw_layout(scene, cell, seed))


def played(source, scene=None, goal=None, seed=0, cell=None, **options):
    """The episode and its world."""
    return play(source, Setup(scene or two_blocks(), cell or built_in_cell(), goal, **options), seed)


def episode_of(*arguments, **options):
    return played(*arguments, **options)[0]


def example(name):
    """Its program, scene and goal."""
    scene = load_scene(EXAMPLES / "scenes" / f"{name}.yaml")
    return (EXAMPLES / "policies" / f"{name}.py").read_text(), scene, scene.goal


def steps_of(steps):
    """All steps of a trace, depth first."""
    return [inner for step in steps for inner in (step, *steps_of(step.steps))]


def assert_clean(episode):
    outcome = episode.success, episode.verdict, episode.failure, episode.alarms, episode.mishaps
    assert outcome == (True, "pass", None, [], []), outcome
